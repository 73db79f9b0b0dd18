//! What can go wrong.

use std::ffi::CStr;

use cudarc::driver::sys::CUresult;

use crate::Scalar;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot load libcuda.so.1: in a pod, ask for vgpu.spacewink.io/gpu; \
         elsewhere, start the program with `vgpu exec`"
    )]
    NoDriver,
    #[error("there is no device {ordinal}: the driver has {count}")]
    NoDevice { ordinal: usize, count: usize },
    #[error("cannot {action}: {cause}")]
    Driver { action: &'static str, cause: DriverError },
    #[error("out of device memory: {wanted} bytes wanted, {free} of {total} free")]
    OutOfMemory { wanted: usize, free: usize, total: usize },
    #[error(transparent)]
    Compile(#[from] vgpu_toolkit::Error),
    #[error("the driver refused the module: {0}")]
    Ptx(String),
    #[error("there is no kernel {name}; the kernels are: {}", known.join(", "))]
    NoKernel { name: String, known: Vec<String> },
    #[error("{}", match .0.is_empty() {
        true => "the source has no __global__ function".into(),
        false => format!("name one of the kernels: {}", .0.join(", ")),
    })]
    NotOneKernel(Vec<String>),
    #[error("more than one kernel is called {name}: {}", matches.join(", "))]
    AmbiguousKernel { name: String, matches: Vec<String> },
    #[error("{signature} takes {wanted} argument{}, not {given}", if *wanted == 1 { "" } else { "s" })]
    ArgumentCount { signature: String, wanted: usize, given: usize },
    /// `position` counts from 1.
    #[error("argument {position} of {signature} must be {wanted}, not {given}")]
    ArgumentType { signature: String, position: usize, wanted: String, given: String },
    #[error("{what} is {value}, but must be from {min} to {max}")]
    LaunchShape { what: &'static str, value: u64, min: u64, max: u64 },
    #[error("{len} bytes at offset {offset} do not fit a buffer of {size} bytes")]
    OutOfBounds { offset: usize, len: usize, size: usize },
    #[error("the buffer holds {actual}, not {asked}")]
    ElementType { actual: Scalar, asked: Scalar },
    #[error("a buffer, its kernel and their stream must belong to one device")]
    WrongDevice,
    #[error("{size} bytes at {address:#x} are not inside one allocation of the device's")]
    NotAllocated { address: u64, size: usize },
    #[error("shape {shape:?} does not fit a buffer of {size} bytes")]
    Shape { shape: Vec<usize>, size: usize },
    #[error(transparent)]
    Checkpoint(#[from] vgpu_checkpoint::Error),
    /// The program should now end, with 128 plus the signal's number as its exit code.
    #[error("stopped by signal {signal}; the next run resumes from checkpoint {checkpoint}")]
    Stopped { signal: i32, checkpoint: vgpu_checkpoint::Id },
}

/// A `CUresult` other than success.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} ({:?})", self.0.error_string().map_or("unknown error".into(), CStr::to_string_lossy), self.0.0)]
pub struct DriverError(pub(crate) cudarc::driver::DriverError);

impl DriverError {
    /// The number that CUDA gives this error.
    pub fn code(self) -> u32 {
        self.0.0 as u32
    }

    /// Whether the fault lies in a kernel or its launch, and not in the device or the driver.
    pub fn is_program_fault(self) -> bool {
        use CUresult::*;
        matches!(
            self.0.0,
            CUDA_ERROR_INVALID_VALUE
                | CUDA_ERROR_INVALID_PTX
                | CUDA_ERROR_ILLEGAL_ADDRESS
                | CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
                | CUDA_ERROR_LAUNCH_TIMEOUT
                | CUDA_ERROR_ASSERT
                | CUDA_ERROR_HARDWARE_STACK_ERROR
                | CUDA_ERROR_ILLEGAL_INSTRUCTION
                | CUDA_ERROR_MISALIGNED_ADDRESS
                | CUDA_ERROR_INVALID_ADDRESS_SPACE
                | CUDA_ERROR_INVALID_PC
                | CUDA_ERROR_LAUNCH_FAILED
                | CUDA_ERROR_NOT_SUPPORTED
        )
    }
}

/// For `map_err`: names the action that the driver failed at.
pub(crate) fn failed_to(action: &'static str) -> impl Fn(cudarc::driver::DriverError) -> Error {
    move |cause| Error::Driver { action, cause: DriverError(cause) }
}
