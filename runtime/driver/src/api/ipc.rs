//! Allocations and events that processes share.
//!
//! A handle names the exporter's memory file by its path under `/proc`, so the importer must be of
//! the same user and see the exporter's process.

use std::collections::BTreeMap;
use std::os::fd::IntoRawFd;
use std::sync::{Arc, Mutex};

use vgpu_cuda::*;
use vgpu_engine::{Block, Context, Imported, Kind, Share, Stream, Word};

use super::event::{self, EventEntry};
use super::pool::{self, Pool, is_shareable};
use crate::edge::{Failure, INVALID_VALUE, Out, Result, lock, require};
use crate::state::{driver, healthy};

/// By address. Opening one handle again gives the same address, and must be closed again.
static IMPORTS: Mutex<BTreeMap<u64, Import>> = Mutex::new(BTreeMap::new());

struct Import {
    share: Share,
    memory: Arc<Imported>,
    opened: usize,
    context: u64,
}

/// The 64 bytes of each kind of handle.
#[derive(Clone, Copy)]
#[repr(C)]
struct Handle {
    share: Share,
    unused: [u8; CU_IPC_HANDLE_SIZE - size_of::<Share>()],
}

/// Turns one form of a handle into another.
fn convert<From: Copy, To: Copy>(handle: From) -> To {
    const { assert!(size_of::<From>() == size_of::<Handle>() && size_of::<To>() == size_of::<From>()) };
    // SAFETY: each form is plain numbers with no padding.
    unsafe { std::mem::transmute_copy(&handle) }
}

fn export<T: Copy>(address: u64) -> Result<T> {
    Ok(convert(Handle { share: driver()?.device.share(address)?, unused: Default::default() }))
}

fn open(Handle { share, .. }: Handle) -> Result<Imported> {
    if share.is_own() {
        return Err(CUDA_ERROR_INVALID_CONTEXT.into());
    }
    Ok(share.open(driver()?.device)?)
}

fn import(handle: Handle) -> Result<u64> {
    let (context, mut imports) = (healthy()?.core.id(), lock(&IMPORTS));
    if let Some((address, import)) = imports.iter_mut().find(|(_, i)| i.share == handle.share) {
        import.opened += 1;
        return Ok(*address);
    }
    let memory = Arc::new(open(handle)?);
    let address = memory.address();
    imports.insert(address, Import { share: handle.share, memory, opened: 1, context });
    Ok(address)
}

/// The memory stays mapped for as long as the result is held.
pub fn close(address: u64) -> Option<Arc<Imported>> {
    let mut imports = lock(&IMPORTS);
    let import = imports.get_mut(&address)?;
    import.opened -= 1;
    if import.opened > 0 {
        Some(import.memory.clone())
    } else {
        Some(imports.remove(&address)?.memory)
    }
}

pub fn forget_imports(context: u64) {
    lock(&IMPORTS).retain(|_, import| import.context != context);
}

pub fn cuIpcGetMemHandle(handle: Out<CUipcMemHandle>, address: CUdeviceptr) -> Result {
    let allocation = driver()?.device.allocation_at(address).filter(|a| a.kind == Kind::Device);
    handle.fill(|| export(allocation.ok_or(INVALID_VALUE)?.address))
}

pub fn cuIpcOpenMemHandle_v2(
    address: Out<CUdeviceptr>,
    handle: CUipcMemHandle,
    flags: c_uint,
) -> Result {
    require(flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS.0)?;
    address.fill(|| import(convert(handle)))
}

pub use cuIpcOpenMemHandle_v2 as cuIpcOpenMemHandle;

pub fn cuIpcCloseMemHandle(address: CUdeviceptr) -> Result {
    let _memory = close(address).ok_or(INVALID_VALUE)?;
    driver()?.quiesce();
    Ok(())
}

/// A pool holds no pages, and each exported pointer says where its own are. So the descriptor is
/// only a token to pass along.
pub unsafe fn cuMemPoolExportToShareableHandle(
    descriptor: *mut c_void,
    pool: CUmemoryPool,
    kind: CUmemAllocationHandleType,
    flags: u64,
) -> Result {
    require(flags == 0 && is_shareable(kind)? && pool::entry(pool)?.shareable)?;
    let token = || std::fs::File::open("/dev/null").or(Err(Failure(CUDA_ERROR_OPERATING_SYSTEM)));
    // SAFETY: for this kind of handle, it points to an `int`.
    unsafe { Out::at(descriptor) }.fill(|| Ok(token()?.into_raw_fd()))
}

/// An imported pool lends nothing.
pub fn cuMemPoolImportFromShareableHandle(
    pool: Out<CUmemoryPool>,
    descriptor: *mut c_void,
    kind: CUmemAllocationHandleType,
    flags: u64,
) -> Result {
    driver().and(require(flags == 0 && is_shareable(kind)? && descriptor as c_int >= 0))?;
    pool.fill(|| Ok(Pool::add(0, true)))
}

pub fn cuMemPoolExportPointer(out: Out<CUmemPoolPtrExportData>, address: CUdeviceptr) -> Result {
    require(pool::entry(pool::lender(address).ok_or(INVALID_VALUE)?)?.shareable)?;
    out.fill(|| export(address))
}

pub fn cuMemPoolImportPointer(
    address: Out<CUdeviceptr>,
    pool: CUmemoryPool,
    exported: Option<&mut CUmemPoolPtrExportData>,
) -> Result {
    require(pool::entry(pool)?.shareable)?;
    address.fill(|| import(convert(*exported.ok_or(INVALID_VALUE)?)))
}

/// Two counters in shared memory: the event's records, and the last that a stream has reached.
pub struct SharedEvent {
    context: Arc<Context>,
    address: u64,
    recorded: Word,
    reached: Word,
    _memory: Box<dyn Send + Sync>,
}

impl SharedEvent {
    pub fn new() -> Result<Self> {
        let block = Block::holding(&healthy()?.core, [0u64; 2])?;
        Self::at(block.address(), Box::new(block))
    }

    fn at(address: u64, _memory: Box<dyn Send + Sync>) -> Result<Self> {
        let context = healthy()?.core.clone();
        let recorded = Word::new(&context, address, true)?;
        let reached = Word::new(&context, address + 8, true)?;
        Ok(Self { context, address, recorded, reached, _memory })
    }

    pub fn record(self: &Arc<Self>, stream: &Stream) -> Result {
        let (this, number) = (self.clone(), self.recorded.update(|count| Some(count + 1)) + 1);
        Ok(stream.then(move || _ = this.reached.update(|last| Some(last.max(number))))?)
    }

    pub fn hold_back(self: &Arc<Self>, stream: &Stream) -> Result {
        let (this, number) = (self.clone(), self.recorded.load());
        if self.reached.load() >= number {
            return Ok(());
        }
        Ok(stream.wait_until(self.reached, move |_| this.reached.load() >= number)?)
    }

    pub fn is_done(&self) -> bool {
        self.recorded.load() <= self.reached.load()
    }

    pub fn synchronize(&self) -> Result {
        let number = self.recorded.load();
        self.reached.wait(&self.context, |reached| reached >= number)?;
        Ok(self.context.check()?)
    }
}

pub fn cuIpcGetEventHandle(handle: Out<CUipcEventHandle>, event: CUevent) -> Result {
    handle.fill(|| export(event::entry(event)?.shared.as_ref().ok_or(INVALID_VALUE)?.address))
}

pub fn cuIpcOpenEventHandle(event: Out<CUevent>, handle: CUipcEventHandle) -> Result {
    event.fill(|| {
        let memory = open(convert(handle))?;
        EventEntry::add(false, Some(SharedEvent::at(memory.address(), Box::new(memory))?))
    })
}
