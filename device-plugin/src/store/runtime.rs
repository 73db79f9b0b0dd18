//! The node's copy of the libraries and the kernel compiler.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tracing::warn;

use super::delivery::runtime_files;
use super::files::{self, FileError, doing};

/// The link to the newest copy.
const CURRENT: &str = "current";

pub(super) struct Runtime {
    /// This copy, in a directory named after its content.
    pub dir: PathBuf,
    /// A link to `dir`, which a later version points at its own copy.
    pub link: PathBuf,
}

impl Runtime {
    /// Copies the files from `dist` to under `root`. A sound copy is left untouched, and one that a
    /// loss of power has torn is made again.
    pub fn install(dist: &Path, root: &Path) -> Result<Self, FileError> {
        let sources = runtime_files().map(|file| dist.join(file));
        let digests = sources.map(|path| files::digest(&path).map_err(doing("read", &path)));
        let digests = digests.collect::<Result<Vec<_>, _>>()?;
        let address = files::address(&digests.concat());
        let runtime = Self { dir: root.join(&address), link: root.join(CURRENT) };

        for (file, digest) in runtime_files().zip(digests) {
            let (source, copy) = (&dist.join(file), runtime.dir.join(file));
            if !files::digest(&copy).is_ok_and(|found| found == digest) {
                files::replace(&copy, 0o755, File::open(source).map_err(doing("read", source))?)?;
            }
        }

        let previous = fs::read_link(&runtime.link).ok().map(|name| root.join(name));
        if previous.as_ref() != Some(&runtime.dir) {
            runtime.prune(root, previous.as_deref())?;
            let draft = runtime.link.with_added_extension("tmp");
            symlink(&address, &draft)
                .and_then(|()| fs::rename(&draft, &runtime.link))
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
