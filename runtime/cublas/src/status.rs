//! Errors at the C boundary.

use std::ffi::{CStr, c_char, c_int};

use vgpu_ops::{Error, edge::guard};

/// The values of `cublasStatus_t` that this library returns.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum Status {
    Success = 0,
    NotInitialized = 1,
    AllocFailed = 3,
    InvalidValue = 7,
    ExecutionFailed = 13,
    Internal = 14,
    NotSupported = 15,
}

const NAMES: [(c_int, &CStr, &CStr); 10] = [
    (0, c"CUBLAS_STATUS_SUCCESS", c"success"),
    (1, c"CUBLAS_STATUS_NOT_INITIALIZED", c"there is no device, or the handle is not valid"),
    (3, c"CUBLAS_STATUS_ALLOC_FAILED", c"the device's memory is used up"),
    (7, c"CUBLAS_STATUS_INVALID_VALUE", c"an argument is not valid"),
    (8, c"CUBLAS_STATUS_ARCH_MISMATCH", c"the device lacks a feature"),
    (11, c"CUBLAS_STATUS_MAPPING_ERROR", c"the device's memory could not be reached"),
    (13, c"CUBLAS_STATUS_EXECUTION_FAILED", c"the device failed to run the work"),
    (14, c"CUBLAS_STATUS_INTERNAL_ERROR", c"the library failed unexpectedly"),
    (15, c"CUBLAS_STATUS_NOT_SUPPORTED", c"the call is not supported"),
    (16, c"CUBLAS_STATUS_LICENSE_ERROR", c"a licence is missing"),
];

#[unsafe(no_mangle)]
extern "C" fn cublasGetStatusName(status: c_int) -> *const c_char {
    NAMES.iter().find(|row| row.0 == status).map_or(c"<unknown>", |row| row.1).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn cublasGetStatusString(status: c_int) -> *const c_char {
    NAMES.iter().find(|row| row.0 == status).map_or(c"<unknown>", |row| row.2).as_ptr()
}

#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct Failure(pub Status, pub String);

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use vgpu_runtime::Error::{NoDevice, NoDriver, NotAllocated, OutOfMemory};
        let status = match error {
            Error::Device(NoDriver | NoDevice { .. }) => Status::NotInitialized,
            Error::Device(OutOfMemory { .. }) => Status::AllocFailed,
            Error::Device(NotAllocated { .. }) | Error::Value(_) => Status::InvalidValue,
            Error::Device(_) => Status::ExecutionFailed,
            _ => Status::Internal,
        };
        Self(status, error.to_string())
    }
}

/// Runs the body of an exported function.
pub fn edge(call: &'static str, body: &mut dyn FnMut() -> Result) -> Status {
    guard(call, body).map_or_else(|Failure(status, _)| status, |()| Status::Success)
}

pub fn invalid(cause: impl Into<String>) -> Failure {
    Failure(Status::InvalidValue, cause.into())
}

pub fn unsupported(what: impl std::fmt::Display) -> Failure {
    Failure(Status::NotSupported, format!("{what} is not supported"))
}
