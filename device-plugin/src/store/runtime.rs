//! The node's copy of the library and the kernel compiler.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tracing::warn;

use super::COMPILER_PATH;
use super::files::{self, FileError, doing};

pub(super) struct RuntimeFile {
    /// Its directory in a `dist` tree.
    dist_dir: &'static str,
    pub name: &'static str,
    pub container_paths: &'static [&'static str],
}

pub(super) const FILES: [RuntimeFile; 2] = [
    RuntimeFile {
        dist_dir: "lib",
        name: "libcuda.so.1",
        // Every glibc searches one of these directories with no cache and no environment.
        container_paths: &[
            "/usr/lib/libcuda.so.1",
            "/usr/lib/libcuda.so",
            "/usr/lib64/libcuda.so.1",
            "/usr/lib64/libcuda.so",
        ],
    },
    RuntimeFile { dist_dir: "libexec", name: "vgpu-compile", container_paths: &[COMPILER_PATH] },
];

/// The link to the newest copy.
const CURRENT: &str = "current";

pub(super) struct Runtime {
    /// This copy, in a directory named after its content.
    pub dir: PathBuf,
    /// A link to `dir`, which a later version points at its own copy.
    pub link: PathBuf,
}

impl Runtime {
    /// Copies the files from `dist` to under `root`. A sound copy is left untouched.
    pub fn install(dist: &Path, root: &Path) -> Result<Self, FileError> {
        let sources = FILES.map(|file| dist.join(file.dist_dir).join(file.name));
        let digests = sources.iter().map(|path| files::digest(path).map_err(doing("read", path)));
        let digests = digests.collect::<Result<Vec<_>, _>>()?;
        let address = files::address(&digests.concat());
        let runtime = Self { dir: root.join(&address), link: root.join(CURRENT) };

        files::make_dir(&runtime.dir)?;
        for ((file, source), digest) in FILES.iter().zip(&sources).zip(digests) {
            let copy = runtime.dir.join(file.name);
            if !files::digest(&copy).is_ok_and(|found| found == digest) {
                files::replace(&copy, 0o755, File::open(source).map_err(doing("read", source))?)?;
            }
        }

        let previous = fs::read_link(&runtime.link).ok().map(|name| root.join(name));
        if previous.as_ref() != Some(&runtime.dir) {
            runtime.prune(root, previous.as_deref())?;
            let draft = runtime.link.with_added_extension("tmp");
            symlink(&address, &draft)
                .and_then(|()| files::rename(&draft, &runtime.link))
                .map_err(doing("link", &runtime.link))?;
        }
        Ok(runtime)
    }

    /// Files are mounted one by one, and a mounted file outlives its name, so running containers
    /// lose nothing here. The `previous` copy stays for those that are created but not yet started.
    fn prune(&self, root: &Path, previous: Option<&Path>) -> Result<(), FileError> {
        for path in files::entries(root)? {
            let keep = previous.is_some_and(|previous| path == previous || path == self.link);
            if !keep
                && path != self.dir
                && let Err(error) = fs::remove_dir_all(&path)
            {
                warn!(path = %path.display(), %error, "cannot delete an old copy of the runtime");
            }
        }
        Ok(())
    }
}
