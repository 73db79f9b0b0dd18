//! Runs the kernels that kernels launch.
//!
//! A launch on the device adds a record to a list in its module (`vgpu/device_runtime.h`). The host
//! waits for each grid, and runs its children one at a time, each with its own descendants.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::driver::Driver;
use crate::prelude::*;

/// The list is made of these. The first is its head, and a child's arguments follow its record.
type Record = [u32; 16];
const RECORD_BYTES: usize = size_of::<Record>();

/// Spares every other program a look-up at each launch.
static ANY_LIST: AtomicBool = AtomicBool::new(false);

struct List {
    cu: &'static Driver,
    module: CUmodule,
    address: CUdeviceptr,
    bytes: usize,
}

struct Child {
    record: Record,
    arguments: Vec<Record>,
}

/// Called for each module as it is loaded.
pub(crate) fn notice(module: CUmodule) {
    ANY_LIST.fetch_or(List::in_module(module).is_some(), Ordering::Relaxed);
}

/// Calls `launch`, which starts `kernel`, and sees to any kernels that it launches in turn.
pub(crate) fn with_children(
    kernel: CUfunction,
    stream: cudaStream_t,
    launch: impl FnOnce() -> Result,
) -> Result {
    if !ANY_LIST.load(Ordering::Relaxed) {
        return launch();
    }
    let (cu, mut capture) = (driver()?, CU_STREAM_CAPTURE_STATUS_NONE);
    // SAFETY: both results go to locals.
    let module = unsafe {
        cu.cuStreamIsCapturing(stream, &mut capture)?;
        fetch(|module| cu.cuFuncGetModule(module, kernel))?
    };
    // A graph runs without the host, so nothing can watch a captured kernel.
    match List::in_module(module).filter(|_| capture == CU_STREAM_CAPTURE_STATUS_NONE) {
        Some(list) => list.run(stream, launch),
        None => launch(),
    }
}

/// The children in `records`, in the order in which they run: tail launches come last.
fn children(mut records: &[Record]) -> Option<Vec<Child>> {
    let mut found = Vec::new();
    while let Some((&record, rest)) = records.split_first() {
        let arguments;
        (arguments, records) =
            rest.split_at_checked((record[9] as usize).div_ceil(RECORD_BYTES))?;
        if wide(&record, 0) != 0 {
            found.push(Child { record, arguments: arguments.to_vec() });
        }
    }
    found.sort_by_key(|child| child.record[10]);
    Some(found)
}

fn wide(record: &Record, at: usize) -> u64 {
    u64::from(record[at]) | u64::from(record[at + 1]) << 32
}

impl List {
    fn in_module(module: CUmodule) -> Option<Self> {
        let (cu, mut bytes, name) = (driver().ok()?, 0, c"__vgpu_children".as_ptr());
        // SAFETY: both results go to locals, and the name ends in NUL.
        let address = fetch(|at| unsafe { cu.cuModuleGetGlobal_v2(at, &mut bytes, module, name) });
        Some(Self { cu, module, address: address.ok()?, bytes })
    }

    /// Returns when the grid that `launch` starts and all its descendants have ended.
    fn run(&self, stream: cudaStream_t, launch: impl FnOnce() -> Result) -> Result {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let family = || {
            let (mut waiting, mut kernels) = (Vec::new(), HashMap::new());
            self.watch(stream, launch, &mut waiting)?;
            while let Some(child) = waiting.pop() {
                let kernel = match kernels.entry(wide(&child.record, 0)) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => *new.insert(self.kernel(stream, wide(&child.record, 0))?),
                };
                self.watch(stream, || self.launch(stream, kernel, &child), &mut waiting)?;
            }
            Ok(())
        };
        family().and(self.empty(stream, false))
    }

    fn empty(&self, stream: cudaStream_t, watched: bool) -> Result {
        let head = [u64::from(watched), 0];
        // SAFETY: the source is 16 bytes, and a copy from pageable memory has read them on return.
        unsafe { self.cu.cuMemcpyHtoDAsync_v2(self.address, head.as_ptr().cast(), 16, stream) }
    }

    /// Runs one grid, and stacks its children so that the first to run is on top.
    fn watch(
        &self,
        stream: cudaStream_t,
        launch: impl FnOnce() -> Result,
        waiting: &mut Vec<Child>,
    ) -> Result {
        self.empty(stream, true)?;
        launch()?;
        let used = wide(&self.read(stream, self.address, 1, [0; 16])?[0], 2) as usize;
        if used >= self.bytes / RECORD_BYTES {
            // Few kernels check a launch's status.
            eprintln!("vgpu: one grid launched more kernels than fit in {} MiB", self.bytes >> 20);
            return Err(cudaErrorLaunchPendingCountExceeded);
        }
        let records = self.read(stream, self.address + RECORD_BYTES as u64, used, [0; 16])?;
        waiting.extend(children(&records).ok_or(cudaErrorLaunchFailure)?.into_iter().rev());
        Ok(())
    }

    fn read<T: Copy>(
        &self,
        stream: cudaStream_t,
        at: u64,
        count: usize,
        zero: T,
    ) -> Result<Vec<T>> {
        let mut values = vec![zero; count];
        if count > 0 {
            let (to, bytes) = (values.as_mut_ptr().cast(), count * size_of::<T>());
            // SAFETY: `values` has that many bytes of plain integers, and outlives the copy.
            unsafe {
                self.cu.cuMemcpyDtoHAsync_v2(to, at, bytes, stream)?;
                self.cu.cuStreamSynchronize(stream)?;
            }
        }
        Ok(values)
    }

    /// The kernel whose name is at `address`, after a 16-bit length.
    fn kernel(&self, stream: cudaStream_t, address: u64) -> Result<CUfunction> {
        let length = self.read(stream, address, 1, 0u16)?[0];
        let mut name = self.read(stream, address + 2, length.into(), 0u8)?;
        name.push(0);
        // SAFETY: `fetch` passes a writable pointer, and the name ends in NUL.
        fetch(|at| unsafe { self.cu.cuModuleGetFunction(at, self.module, name.as_ptr().cast()) })
            .or(Err(cudaErrorInvalidDeviceFunction))
    }

    fn launch(&self, stream: cudaStream_t, kernel: CUfunction, child: &Child) -> Result {
        let [_, _, gx, gy, gz, bx, by, bz, shared, bytes, ..] = child.record;
        let mut bytes = bytes as usize;
        // CU_LAUNCH_PARAM_BUFFER_POINTER is 1, its size is 2, and 0 ends the list.
        let mut extra = [1, child.arguments.as_ptr() as usize, 2, &raw mut bytes as usize, 0];
        let extra = extra.as_mut_ptr().cast();
        // SAFETY: `extra` names a buffer of at least `bytes`, which the driver copies.
        unsafe {
            self.cu.cuLaunchKernel(
                kernel,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared,
                stream,
                null_mut(),
                extra,
            )
        }
    }
}
