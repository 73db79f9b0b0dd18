//! Transforms on a card, by the cuFFT that the image has.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::{LazyLock, Mutex, PoisonError};

use cudarc::cufft::result::{self, CufftError};
use cudarc::cufft::sys::{self, cufftType};
use vgpu_runtime::{Arg, Kernel, LaunchConfig, Number};
use vgpu_signal::{Domain, Transform};

use crate::{Array, DType, Error, Queue, Result};

/// A plan holds a work area in the card's memory.
const KEPT_PLANS: usize = 8;

/// cuFFT does not scale. `T` stands for the type, and `SIZE` for its bytes.
const SCALE: &str = "
.version 7.0
.target sm_50
.address_size 64
.visible .entry scale(.param .u64 values, .param .u64 count, .param .T factor) {
    .reg .u32 %block, %thread;
    .reg .u64 %index, %wide, %address;
    .reg .T %value, %factor;
    .reg .pred %done;
    mov.u32 %block, %ctaid.x;
    mov.u32 %thread, %tid.x;
    cvt.u64.u32 %wide, %thread;
    mad.wide.u32 %index, %block, 256, %wide;
    ld.param.u64 %wide, [count];
    setp.ge.u64 %done, %index, %wide;
    @%done ret;
    ld.param.u64 %address, [values];
    mad.lo.u64 %address, %index, SIZE, %address;
    ld.param.T %factor, [factor];
    ld.T %value, [%address];
    mul.T %value, %value, %factor;
    st.T [%address], %value;
    ret;
}";

#[derive(PartialEq)]
struct Geometry {
    kind: cufftType,
    lengths: Vec<c_int>,
    batch: c_int,
}

/// A plan serves one stream, because its work area cannot be shared.
struct Plan {
    queue: Queue,
    geometry: Geometry,
    handle: sys::cufftHandle,
    scale: Kernel,
}

/// The most recently used is last.
static PLANS: Mutex<Vec<Plan>> = Mutex::new(Vec::new());

fn failed(cause: CufftError) -> Error {
    Error::Internal(format!("cuFFT returned {:?}", cause.0))
}

/// cuFFT takes a batch of dense arrays of up to three axes, and real ones in one direction only.
fn geometry(transform: &Transform, input: &Array, output: &Array) -> Option<Geometry> {
    let kind = match (transform.domain, transform.inverse, input.dtype) {
        (Domain::Complex, _, DType::C32) => cufftType::CUFFT_C2C,
        (Domain::Complex, _, DType::C64) => cufftType::CUFFT_Z2Z,
        (Domain::RealToHalf, false, DType::F32) => cufftType::CUFFT_R2C,
        (Domain::RealToHalf, false, DType::F64) => cufftType::CUFFT_D2Z,
        (Domain::HalfToReal, true, DType::C32) => cufftType::CUFFT_C2R,
        (Domain::HalfToReal, true, DType::C64) => cufftType::CUFFT_Z2D,
        _ => return None,
    };
    let (Transform { shape, axes, .. }, first) = (transform, input.ndim() - transform.axes.len());
    let fits = axes.len() <= 3
        && axes.iter().copied().eq(first..shape.len())
        && input.is_contiguous()
        && input.address().is_multiple_of(input.dtype.complex().size() as u64)
        && input.shape[..] == transform.fitted_shape()
        && (1..1 << 30).contains(&input.len().max(output.len()));
    let lengths = shape[first..].iter().map(|&length| length as c_int).collect();
    fits.then(|| Geometry {
        kind,
        lengths,
        batch: shape[..first].iter().product::<usize>() as c_int,
    })
}

impl Plan {
    fn new(queue: &Queue, mut geometry: Geometry, precision: DType) -> Result<Self> {
        let name = if precision == DType::F32 { ".f32" } else { ".f64" };
        let source = SCALE.replace(".T", name).replace("SIZE", &precision.size().to_string());
        let scale = queue.device().load_ptx(&source)?.kernel("scale")?;
        let Geometry { kind, ref mut lengths, batch } = geometry;
        let (rank, lengths) = (lengths.len() as c_int, lengths.as_mut_ptr());
        // SAFETY: there are `rank` lengths, and null asks for dense arrays.
        let handle = unsafe {
            result::plan_many(rank, lengths, null_mut(), 1, 0, null_mut(), 1, 0, kind, batch)
        };
        let plan = Self { queue: queue.clone(), geometry, handle: handle.map_err(failed)?, scale };
        // SAFETY: the plan keeps the stream alive.
        unsafe { result::set_stream(plan.handle, queue.stream().handle().cast()) }
            .map_err(failed)?;
        Ok(plan)
    }

    fn run(&self, transform: &Transform, input: &Array, output: &Array) -> Result<()> {
        // A transform to real numbers overwrites its input.
        let copy = (transform.domain == Domain::HalfToReal)
            .then(|| self.queue.copy(input, input.dtype))
            .transpose()?;
        let (from, to) = (copy.as_ref().unwrap_or(input).address(), output.address());
        let (plan, sign) = (self.handle, if transform.inverse { 1 } else { -1 });
        // SAFETY: the arrays have the plan's geometry, and their drops wait for the stream.
        let queued = unsafe {
            match self.geometry.kind {
                cufftType::CUFFT_C2C => result::exec_c2c(plan, from as _, to as _, sign),
                cufftType::CUFFT_Z2Z => result::exec_z2z(plan, from as _, to as _, sign),
                cufftType::CUFFT_R2C => result::exec_r2c(plan, from as _, to as _),
                cufftType::CUFFT_D2Z => result::exec_d2z(plan, from as _, to as _),
                cufftType::CUFFT_C2R => result::exec_c2r(plan, from as _, to as _),
                cufftType::CUFFT_Z2D => result::exec_z2d(plan, from as _, to as _),
            }
        };
        queued.map_err(failed)?;
        if transform.scale == 1.0 {
            return Ok(());
        }
        let (count, values) = (output.span().len() / output.dtype.real().size(), output.buffer()?);
        let numbers = [Number::Int(count as i128), Number::Float(transform.scale)];
        let arguments = [Arg::Buffer(&values), Arg::Number(numbers[0]), Arg::Number(numbers[1])];
        let config = LaunchConfig::new([count.div_ceil(256) as u32, 1, 1], [256, 1, 1]);
        Ok(self.queue.stream().launch(&self.scale, config, &arguments)?)
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        _ = self.queue.stream().synchronize();
        // SAFETY: this is the only owner, its work is done, and its device is bound.
        _ = unsafe { result::destroy(self.handle) };
    }
}

/// Queues the transform, unless this is no card, or has no cuFFT that can do it.
pub(super) fn transform(
    queue: &Queue,
    transform: &Transform,
    input: &Array,
    output: &Array,
) -> Result<bool> {
    // SAFETY: loading cuFFT runs only its own initialisers.
    static IS_PRESENT: LazyLock<bool> = LazyLock::new(|| unsafe { sys::is_culib_present() });
    if queue.device().is_host() || !*IS_PRESENT {
        return Ok(false);
    }
    let Some(geometry) = geometry(transform, input, output) else { return Ok(false) };
    queue.device().expect_same(input.device())?;
    let mut plans = PLANS.lock().unwrap_or_else(PoisonError::into_inner);
    let same = |plan: &Plan| {
        std::sync::Arc::ptr_eq(plan.queue.stream(), queue.stream()) && plan.geometry == geometry
    };
    let plan = match plans.iter().position(same) {
        Some(index) => plans.remove(index),
        None => {
            if plans.len() == KEPT_PLANS {
                plans.remove(0);
            }
            Plan::new(queue, geometry, output.dtype.real())?
        }
    };
    queue.device().bind()?;
    plan.run(transform, input, output)?;
    plans.push(plan);
    Ok(true)
}
