use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;

use vgpu_abi::wire::Failure;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(&'static str),
    #[error("out of device memory")]
    OutOfMemory,
    #[error("{0}")]
    OutOfResources(&'static str),
    #[error("a cooperative launch has more blocks than the device has workers")]
    TooLargeToCooperate,
    #[error("the memory is already registered")]
    AlreadyRegistered,
    #[error("an earlier kernel failed with error {}", .0.0)]
    Fault(Fault),
    #[error("{}", .0.message)]
    Compile(Failure),
    #[error("cannot run the kernel compiler {}: {cause}", path.display())]
    NoCompiler { path: PathBuf, cause: io::Error },
    #[error("cannot {action}: {cause}")]
    System { action: &'static str, cause: io::Error },
    #[error("{0}")]
    Setting(String),
    #[error(transparent)]
    Grant(#[from] vgpu_grant::Error),
}

impl Error {
    pub(crate) fn system(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::System { action, cause }
    }
}

/// How a kernel failed, as CUDA's error code. It stays with the context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault(pub u32);

impl Fault {
    pub const ILLEGAL_ADDRESS: Self = Self(700);
    pub const OUT_OF_RESOURCES: Self = Self(701);
    pub const TIMEOUT: Self = Self(702);
    pub const ASSERT: Self = Self(710);
    pub const ILLEGAL_INSTRUCTION: Self = Self(715);
    pub const MISALIGNED: Self = Self(716);
    pub const FAILED: Self = Self(719);
}

/// Prints one line on standard error, for the many programs that check no error code.
pub fn report(message: impl Display) {
    // One write, so that lines from several threads stay whole. A closed stderr is not an error.
    _ = io::stderr().write_all(format!("vgpu: {message}\n").as_bytes());
}
