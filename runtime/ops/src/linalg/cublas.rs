//! Products on a card, by the cuBLAS that the image has.

use std::ffi::{c_int, c_void};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use cudarc::cublas::result::{self, CublasError};
use cudarc::cublas::sys::cublasComputeType_t::*;
use cudarc::cublas::sys::cublasOperation_t::{self, CUBLAS_OP_N, CUBLAS_OP_T};
use cudarc::cublas::sys::cudaDataType_t::*;
use cudarc::cublas::sys::{self, cublasGemmAlgo_t};
use vgpu_linalg::Method;

use super::merged;
use crate::{Array, DType, Error, Queue, Result};

/// A handle holds a workspace in the card's memory.
const KEPT_HANDLES: usize = 4;

/// A handle serves one stream, so that no two streams share a workspace.
struct Handle {
    queue: Queue,
    raw: sys::cublasHandle_t,
}

// SAFETY: cuBLAS lets any thread use a handle, and `HANDLES` lets one at a time.
unsafe impl Send for Handle {}

/// The most recently used is last.
static HANDLES: Mutex<Vec<Handle>> = Mutex::new(Vec::new());

fn failed(cause: CublasError) -> Error {
    Error::Internal(format!("cuBLAS returned {:?}", cause.0))
}

impl Handle {
    fn new(queue: &Queue) -> Result<Self> {
        queue.device().bind()?;
        let handle = Self { queue: queue.clone(), raw: result::create_handle().map_err(failed)? };
        // SAFETY: the handle keeps the stream alive.
        unsafe { result::set_stream(handle.raw, queue.stream().handle().cast()) }
            .map_err(failed)?;
        Ok(handle)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        _ = self.queue.stream().synchronize();
        // SAFETY: this is the only owner, its work is done, and its device is bound.
        _ = unsafe { result::destroy_handle(self.raw) };
    }
}

/// A stack's transposes, as cuBLAS's column-major interface takes them.
struct Operand {
    array: Array,
    operation: cublasOperation_t,
    leading: c_int,
    next: i64,
}

impl Operand {
    fn of(array: &Array) -> Option<Self> {
        let (&[rows, cols], &[down, across]) =
            (array.shape.last_chunk()?, array.strides.last_chunk()?);
        let leading = |(lines, step): (usize, isize), (length, within): (usize, isize)| {
            let step = if lines == 1 { length as isize } else { step };
            c_int::try_from(step)
                .ok()
                .filter(|_| (length == 1 || within == 1) && step >= length as isize)
        };
        let plain = leading((rows, down), (cols, across)).map(|step| (CUBLAS_OP_N, step));
        let (operation, leading) =
            plain.or(leading((cols, across), (rows, down)).map(|step| (CUBLAS_OP_T, step)))?;
        let next = merged(array, 0..array.ndim() - 2)?.1 as i64;
        let aligned = array.address().is_multiple_of(array.dtype.size() as u64);
        (next >= 0 && aligned).then(|| Self { array: array.clone(), operation, leading, next })
    }

    fn new(queue: &Queue, array: &Array) -> Result<Self> {
        match Self::of(array) {
            Some(operand) => Ok(operand),
            None => Ok(Self::of(&queue.copy(array, array.dtype)?).expect("it is contiguous")),
        }
    }
}

/// Queues `c = a * b` for a new `c`, unless this is no card, or has no cuBLAS that can do it.
pub(super) fn multiply(queue: &Queue, [c, a, b]: [&Array; 3], method: Method) -> Result<bool> {
    // SAFETY: loading cuBLAS runs only its own initialisers.
    static IS_PRESENT: LazyLock<bool> = LazyLock::new(|| unsafe { sys::is_culib_present() });
    if queue.device().is_host() || !*IS_PRESENT {
        return Ok(false);
    }
    let (batch, &[m, n]) = c.shape.split_last_chunk().expect("two axes");
    let sizes = [m, n, a.shape[a.ndim() - 1], batch.iter().product()];
    let [Ok(m), Ok(n), Ok(k @ 1..), Ok(count)] = sizes.map(c_int::try_from) else {
        return Ok(false);
    };
    [a, b].iter().try_for_each(|factor| queue.device().expect_same(factor.device()))?;
    let (kind, compute) = match c.dtype {
        DType::F32 if method == Method::Bf16 => (CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_16BF),
        DType::F32 => (CUDA_R_32F, CUBLAS_COMPUTE_32F),
        DType::C32 => (CUDA_C_32F, CUBLAS_COMPUTE_32F),
        DType::F64 => (CUDA_R_64F, CUBLAS_COMPUTE_64F),
        _ => (CUDA_C_64F, CUBLAS_COMPUTE_64F),
    };
    // A 1 and then zeros are alpha and beta, whether they are real or complex.
    let (singles, doubles) = ([1.0f32, 0.0, 0.0, 0.0], [1.0f64, 0.0, 0.0, 0.0]);
    let [alpha, beta]: [*const c_void; 2] = [0, 2].map(|i| match c.dtype.real() {
        DType::F32 => singles[i..].as_ptr().cast(),
        _ => doubles[i..].as_ptr().cast(),
    });
    let (a, b) = (Operand::new(queue, a)?, Operand::new(queue, b)?);

    let mut handles = HANDLES.lock().unwrap_or_else(PoisonError::into_inner);
    let known = handles.iter().position(|h| Arc::ptr_eq(h.queue.stream(), queue.stream()));
    let handle = known.map_or_else(|| Handle::new(queue), |index| Ok(handles.remove(index)))?;
    if handles.len() == KEPT_HANDLES {
        handles.remove(0);
    }
    queue.device().bind()?;
    // SAFETY: the arrays have these shapes, and their drops wait for the stream.
    let queued = unsafe {
        result::gemm_strided_batched_ex(
            handle.raw,
            b.operation,
            a.operation,
            n,
            m,
            k,
            alpha,
            b.array.address() as _,
            kind,
            b.leading,
            b.next,
            a.array.address() as _,
            kind,
            a.leading,
            a.next,
            beta,
            c.address() as _,
            kind,
            n,
            i64::from(m) * i64::from(n),
            count,
            compute,
            cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
        )
    };
    handles.push(handle);
    queued.map(|()| true).map_err(failed)
}
