//! `libcufft.so.11`: a C edge over vgpu-ops. `cufft.h` declares each function.
//!
//! Arrays of lengths are the caller's promise: each that is not null has `rank` elements.

mod plan;
mod status;

use std::collections::BTreeMap;
use std::ffi::{c_int, c_longlong, c_void};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use plan::{Description, Kind, Plan, Side};
use status::{Failure, Result, Status, edge, required};

/// Major, minor and patch, as in the header.
const VERSION: [c_int; 3] = [11, 3, 3];

type Handle = c_int;
type Out<'a, T> = Option<&'a mut T>;

#[derive(Clone, Default)]
struct Entry {
    plan: Option<std::sync::Arc<Plan>>,
    stream: usize,
}

fn entries() -> MutexGuard<'static, BTreeMap<Handle, Entry>> {
    static ENTRIES: Mutex<BTreeMap<Handle, Entry>> = Mutex::new(BTreeMap::new());
    ENTRIES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with<T>(handle: Handle, work: impl FnOnce(&mut Entry) -> T) -> Result<T> {
    let unknown = || Failure(Status::InvalidPlan, format!("there is no plan {handle}"));
    entries().get_mut(&handle).map(work).ok_or_else(unknown)
}

fn create(handle: Out<Handle>, plan: Option<Plan>) -> Result {
    static NEXT: AtomicI32 = AtomicI32::new(1);
    let handle = required(handle, "plan")?;
    *handle = NEXT.fetch_add(1, Ordering::Relaxed);
    entries().insert(*handle, Entry { plan: plan.map(Into::into), stream: 0 });
    Ok(())
}

/// The library brings its own working memory. A size of zero would make some programs' call of
/// `cudaMalloc` look like a failure.
fn work_size(size: Out<usize>) -> Result {
    size.into_iter().for_each(|size| *size = 256);
    Ok(())
}

fn make(handle: Handle, description: Description, size: Out<usize>) -> Result {
    let plan = Plan::new(description)?;
    with(handle, |entry| entry.plan = Some(plan.into())).and(work_size(size))
}

/// The four calls that describe a transform in the same way.
macro_rules! planners {
    ($($($plan:ident $estimate:ident,)? [$make:ident $size:ident] $parameters:tt => $description:expr;)*) => {$(
        planners!(@one $($plan $estimate,)? [$make $size] $parameters => $description);
    )*};
    (@one $plan:ident $estimate:ident, $others:tt ($($name:ident: $type:ty),*) => $description:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn $plan(handle: Out<Handle>, $($name: $type),*) -> Status {
            edge(stringify!($plan), || create(handle, Some(Plan::new($description?)?)))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $estimate($($name: $type,)* size: Out<usize>) -> Status {
            edge(stringify!($estimate), || $description.and(work_size(size)))
        }

        planners!(@one $others ($($name: $type),*) => $description);
    };
    (@one [$make:ident $size:ident] ($($name:ident: $type:ty),*) => $description:expr) => {
        #[unsafe(no_mangle)]
        extern "C" fn $make(handle: Handle, $($name: $type,)* size: Out<usize>) -> Status {
            edge(stringify!($make), || make(handle, $description?, size))
        }

        #[unsafe(no_mangle)]
        extern "C" fn $size(handle: Handle, $($name: $type,)* size: Out<usize>) -> Status {
            edge(stringify!($size), || with(handle, |_| ()).and($description).and(work_size(size)))
        }
    };
}

planners! {
    cufftPlan1d cufftEstimate1d, [cufftMakePlan1d cufftGetSize1d]
    (nx: c_int, kind: c_int, batch: c_int) => Description::new(vec![nx.into()], None, kind, batch.into());

    cufftPlan2d cufftEstimate2d, [cufftMakePlan2d cufftGetSize2d]
    (nx: c_int, ny: c_int, kind: c_int) => Description::new(vec![nx.into(), ny.into()], None, kind, 1);

    cufftPlan3d cufftEstimate3d, [cufftMakePlan3d cufftGetSize3d]
    (nx: c_int, ny: c_int, nz: c_int, kind: c_int)
        => Description::new(vec![nx.into(), ny.into(), nz.into()], None, kind, 1);

    cufftPlanMany cufftEstimateMany, [cufftMakePlanMany cufftGetSizeMany]
    (rank: c_int, n: Lengths<c_int>, inembed: Lengths<c_int>, istride: c_int, idist: c_int,
     onembed: Lengths<c_int>, ostride: c_int, odist: c_int, kind: c_int, batch: c_int)
        => many(rank, n, [(inembed, istride, idist), (onembed, ostride, odist)], kind, batch);

    [cufftMakePlanMany64 cufftGetSizeMany64]
    (rank: c_int, n: Lengths<c_longlong>, inembed: Lengths<c_longlong>, istride: c_longlong, idist: c_longlong,
     onembed: Lengths<c_longlong>, ostride: c_longlong, odist: c_longlong, kind: c_int, batch: c_longlong)
        => many(rank, n, [(inembed, istride, idist), (onembed, ostride, odist)], kind, batch);
}

/// An argument that is null or has a length for each axis. Only a C caller makes one.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Lengths<T>(*const T);

fn many<T: Copy + Into<i64>>(
    rank: c_int,
    n: Lengths<T>,
    sides: [(Lengths<T>, T, T); 2],
    kind: c_int,
    batch: T,
) -> Result<Description> {
    if !(1..=3).contains(&rank) {
        return Err(Failure(Status::InvalidSize, format!("rank must be from 1 to 3, not {rank}")));
    }
    let read = |Lengths(first): Lengths<T>| {
        // SAFETY: the caller's promise.
        (!first.is_null())
            .then(|| (0..rank as usize).map(|axis| unsafe { *first.add(axis) }.into()).collect())
    };
    let [input, output] = sides.map(|(embed, stride, distance)| {
        read(embed).map(|embed| Side { embed, stride: stride.into(), distance: distance.into() })
    });
    Description::new(required(read(n), "n")?, input.zip(output).map(Into::into), kind, batch.into())
}

fn execute(
    handle: Handle,
    kind: Option<Kind>,
    input: u64,
    output: u64,
    direction: c_int,
) -> Result {
    let Entry { plan, stream } = with(handle, |entry| entry.clone())?;
    let plan =
        plan.ok_or_else(|| Failure(Status::InvalidPlan, "the plan has not been made".into()))?;
    // SAFETY: cuFFT's caller keeps the stream and both arrays until the transform is done.
    unsafe { plan.execute(stream as _, kind, [input, output], direction) }
}

macro_rules! executors {
    ($($name:ident($($parameter:ident)?) $kind:expr, $direction:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(handle: Handle, input: u64, output: u64 $(, $parameter: c_int)?) -> Status {
            edge(stringify!($name), || execute(handle, $kind, input, output, $direction))
        }
    )*};
}

executors! {
    cufftExecC2C(direction) Some(Kind::C2C), direction;
    cufftExecZ2Z(direction) Some(Kind::Z2Z), direction;
    cufftExecR2C() Some(Kind::R2C), 0;
    cufftExecD2Z() Some(Kind::D2Z), 0;
    cufftExecC2R() Some(Kind::C2R), 0;
    cufftExecZ2D() Some(Kind::Z2D), 0;
    cufftXtExec(direction) None, direction;
}

#[unsafe(no_mangle)]
extern "C" fn cufftXtMakePlanMany(
    handle: Handle,
    rank: c_int,
    n: Lengths<c_longlong>,
    inembed: Lengths<c_longlong>,
    istride: c_longlong,
    idist: c_longlong,
    input_type: c_int,
    onembed: Lengths<c_longlong>,
    ostride: c_longlong,
    odist: c_longlong,
    output_type: c_int,
    batch: c_longlong,
    size: Out<usize>,
    _execution_type: c_int,
) -> Status {
    edge("cufftXtMakePlanMany", || {
        let (sides, kind) = (
            [(inembed, istride, idist), (onembed, ostride, odist)],
            Kind::between(input_type, output_type)?,
        );
        make(handle, many(rank, n, sides, kind as c_int, batch)?, size)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cufftCreate(handle: Out<Handle>) -> Status {
    edge("cufftCreate", || create(handle, None))
}

#[unsafe(no_mangle)]
extern "C" fn cufftDestroy(handle: Handle) -> Status {
    edge("cufftDestroy", || with(handle, |_| ()).map(|()| drop(entries().remove(&handle))))
}

#[unsafe(no_mangle)]
extern "C" fn cufftSetStream(handle: Handle, stream: *mut c_void) -> Status {
    edge("cufftSetStream", || with(handle, |entry| entry.stream = stream as usize))
}

#[unsafe(no_mangle)]
extern "C" fn cufftGetSize(handle: Handle, size: Out<usize>) -> Status {
    edge("cufftGetSize", || with(handle, |_| ()).and(work_size(size)))
}

#[unsafe(no_mangle)]
extern "C" fn cufftSetWorkArea(handle: Handle, _area: *mut c_void) -> Status {
    edge("cufftSetWorkArea", || with(handle, |_| ()))
}

#[unsafe(no_mangle)]
extern "C" fn cufftSetAutoAllocation(handle: Handle, _automatic: c_int) -> Status {
    edge("cufftSetAutoAllocation", || with(handle, |_| ()))
}

#[unsafe(no_mangle)]
extern "C" fn cufftGetVersion(version: Out<c_int>) -> Status {
    let [major, minor, patch] = VERSION;
    edge("cufftGetVersion", || {
        required(version, "version").map(|to| *to = major * 1000 + minor * 100 + patch)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cufftGetProperty(property: c_int, value: Out<c_int>) -> Status {
    edge("cufftGetProperty", || {
        let unknown = || Failure(Status::InvalidType, format!("there is no property {property}"));
        *required(value, "value")? = *VERSION.get(property as usize).ok_or_else(unknown)?;
        Ok(())
    })
}

vgpu_ops::unsupported! {
    Status::NotSupported;
    cufftXtSetGPUs cufftXtMalloc cufftXtMemcpy cufftXtFree cufftXtSetWorkArea
    cufftXtGetSizeMany cufftXtExecDescriptor cufftXtExecDescriptorC2C
    cufftXtExecDescriptorZ2Z cufftXtSetCallback cufftXtClearCallback cufftXtSetCallbackSharedSize
}
