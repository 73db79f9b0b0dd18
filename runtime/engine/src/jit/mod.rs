//! From PTX to code that can be called: the cache first, and the compiler's process on a miss.

mod cache;
mod process;
mod program;

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use vgpu_abi::wire::{self, Code, Failure, FailureKind, ModuleInfo, Reply, Request, Variant};
use xxhash_rust::xxh3::xxh3_128;

use self::cache::Cache;
use self::process::Process;
pub(crate) use self::program::{Entry, Program, Resume};
use crate::{Error, Result, lock};

/// A module's text.
pub(crate) struct Source {
    ptx: String,
    hash: u128,
}

impl Source {
    pub fn new(ptx: String) -> Self {
        Self { hash: xxh3_128(ptx.as_bytes()), ptx }
    }
}

pub(crate) struct Compiler {
    path: PathBuf,
    cache: Cache,
    /// With the identity of the file that it was started from.
    process: Mutex<Option<(u128, Process)>>,
}

impl Compiler {
    pub fn new(path: Option<PathBuf>) -> Result<Self> {
        let path = path.unwrap_or_else(|| installation().join("libexec/vgpu-compile"));
        Ok(Self { path, cache: Cache::from_environment()?, process: Mutex::default() })
    }

    pub fn inspect(&self, source: &Source) -> Result<ModuleInfo> {
        match self.ask(source, |ptx| Request::Inspect { ptx })? {
            Reply::Module(info) => Ok(info),
            other => Err(refusal(other)),
        }
    }

    pub fn compile(&self, source: &Source, kernel: &str, variant: &Variant) -> Result<Code> {
        let request =
            |ptx| Request::Compile { ptx, kernel: kernel.into(), variant: variant.clone() };
        match self.ask(source, request)? {
            Reply::Code(code) => Ok(code),
            other => Err(refusal(other)),
        }
    }

    fn ask(&self, source: &Source, request: impl Fn(String) -> Request) -> Result<Reply> {
        let missing = |cause| Error::NoCompiler { path: self.path.clone(), cause };
        let identity = identity(&self.path).map_err(missing)?;
        // The text's hash stands in for it, so a module of many kernels is hashed once.
        let key = xxh3_128(&encode(|out| {
            wire::send(out, &(identity, source.hash, request(String::new())))
        }));
        if let Some(reply) = self.cache.get(key).and_then(|b| wire::receive(&mut &b[..]).ok()) {
            return Ok(reply);
        }
        let mut slot = lock(&self.process);
        let mut process = match slot.take() {
            Some((started_from, process)) if started_from == identity && process.is_alive() => {
                process
            }
            _ => Process::start(&self.path).map_err(missing)?,
        };
        let Ok(reply) = process.exchange(&request(source.ptx.clone())) else {
            return Err(match process.finish() {
                Some(status) if status.code() == Some(process::CANNOT_EXECUTE) => {
                    missing(io::Error::other("it cannot be executed"))
                }
                Some(status) => internal(format!("the kernel compiler ended with {status}")),
                None => internal("the kernel compiler ended".into()),
            });
        };
        *slot = Some((identity, process));
        drop(slot);
        if !matches!(reply, Reply::Failed(_)) {
            self.cache.put(key, encode(|out| wire::send(out, &reply)));
        }
        Ok(reply)
    }
}

fn encode(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes).expect("messages serialise, and a Vec takes every write");
    bytes
}

fn internal(message: String) -> Error {
    Error::Compile(Failure { kind: FailureKind::Internal, message })
}

fn refusal(reply: Reply) -> Error {
    match reply {
        Reply::Failed(failure) => Error::Compile(failure),
        _ => internal("the kernel compiler answered another question".into()),
    }
}

/// Tells builds apart without reading 50 MB. Images may give every file one date, but the first
/// page holds the linker's build ID.
fn identity(path: &Path) -> io::Result<u128> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let mut bytes = Vec::with_capacity(8192);
    wire::send(&mut bytes, &(metadata.len(), metadata.mtime(), metadata.mtime_nsec()))?;
    file.take(4096).read_to_end(&mut bytes)?;
    Ok(xxh3_128(&bytes))
}

/// The folder above the one that holds this library.
fn installation() -> PathBuf {
    // SAFETY: all zeros is a valid `Dl_info`, and on success its file name is a C string.
    let library = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let found = libc::dladdr(installation as *const _, &mut info) != 0;
        if found { CStr::from_ptr(info.dli_fname) } else { c"" }
    };
    let library = Path::new(OsStr::from_bytes(library.to_bytes()));
    let library = library.canonicalize().unwrap_or_else(|_| library.into());
    library.ancestors().nth(2).unwrap_or(Path::new("..")).into()
}
