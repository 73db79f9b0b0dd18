//! Errors and arguments at the C boundary.

use std::cell::RefCell;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use vgpu_checkpoint::Error as StoreError;
use vgpu_runtime::Error;

/// `vgpuStatus_t`.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum Status {
    Success = 0,
    InvalidValue = 1,
    Internal = 2,
    Device = 3,
    OutOfMemory = 4,
    Storage = 5,
    DifferentProgram = 6,
    NewerFormat = 7,
    Key = 8,
    Replaced = 9,
    Compile = 10,
}

pub struct Failure(Status, String);

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        let status = match error {
            StoreError::Io { .. } | StoreError::Damaged { .. } => Status::Storage,
            StoreError::NewerFormat { .. } => Status::NewerFormat,
            StoreError::DifferentProgram { .. } => Status::DifferentProgram,
            StoreError::Key { .. } => Status::Key,
            StoreError::Replaced { .. } => Status::Replaced,
            StoreError::Invalid(_) => Status::InvalidValue,
            StoreError::Transfer(_) => Status::Device,
        };
        Self(status, error.to_string())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Checkpoint(error) => return error.into(),
            Error::OutOfMemory { .. } => Status::OutOfMemory,
            Error::Compile(_) | Error::Ptx(_) => Status::Compile,
            Error::NoDriver | Error::NoDevice { .. } | Error::Driver { .. } => Status::Device,
            _ => Status::InvalidValue,
        };
        Self(status, error.to_string())
    }
}

pub fn invalid(message: impl Into<String>) -> Failure {
    Failure(Status::InvalidValue, message.into())
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

pub fn last_message() -> *const c_char {
    MESSAGE.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of an exported function.
pub fn edge(body: impl FnOnce() -> Result) -> Status {
    let internal = |_| Err(Failure(Status::Internal, "a fault in libvgpu".into()));
    let Err(Failure(status, message)) =
        catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(internal)
    else {
        return Status::Success;
    };
    let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
    // A thread that is ending has lost its variables.
    let _ = MESSAGE.try_with(|last| last.replace(message));
    status
}

pub fn required<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| invalid(format!("{name} is null")))
}

/// A `const char *` argument. Only a C caller makes one, and passes null or a string.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    /// `None` for null or an empty string.
    pub fn get(&self) -> Option<&OsStr> {
        // SAFETY: the header asks for a NUL-terminated string that lasts for the call.
        let bytes = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes());
        bytes.filter(|bytes| !bytes.is_empty()).map(OsStr::from_bytes)
    }

    pub fn name(&self, what: &str) -> Result<String> {
        let wrong = || invalid(format!("{what} must be UTF-8 text that is not empty"));
        Ok(self.get().and_then(OsStr::to_str).ok_or_else(wrong)?.into())
    }
}
