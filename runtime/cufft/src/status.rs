//! Errors at the C boundary.

use vgpu_ops::{Error, edge::guard};

/// `cufftResult`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum Status {
    Success = 0,
    InvalidPlan = 1,
    InvalidType = 3,
    InvalidValue = 4,
    Internal = 5,
    ExecFailed = 6,
    SetupFailed = 7,
    InvalidSize = 8,
    NotSupported = 16,
}

#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct Failure(pub Status, pub String);

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use vgpu_runtime::Error::{NoDevice, NoDriver, NotAllocated};
        let status = match error {
            Error::Internal(_) => Status::Internal,
            Error::Device(NoDriver | NoDevice { .. }) => Status::SetupFailed,
            Error::Device(ref cause) if !matches!(cause, NotAllocated { .. }) => Status::ExecFailed,
            _ => Status::InvalidValue,
        };
        Self(status, error.to_string())
    }
}

/// Runs the body of an exported function.
pub fn edge(call: &'static str, body: impl FnOnce() -> Result) -> Status {
    guard(call, body).map_or_else(|failure| failure.0, |()| Status::Success)
}

pub fn required<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| Failure(Status::InvalidValue, format!("{name} is null")))
}
