//! Memory in stream order, and its pools.
//!
//! Every pool draws on the device's one heap, which keeps freed pages for all of them. So a pool
//! only counts and limits: it reserves just what it has lent.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex};

use vgpu_cuda::*;

use crate::edge::{INVALID_VALUE, Out, Result, copied, lock, require, unsupported};
use crate::graph::capture;
use crate::handles::{self, Handles};
use crate::state::{self, driver, driver_of};

pub static POOLS: Handles<Pool> = Handles::new();
/// By address.
static LOANS: Mutex<BTreeMap<u64, Loan>> = Mutex::new(BTreeMap::new());
static CURRENT: Mutex<Option<usize>> = Mutex::new(None);
static DEFAULT: LazyLock<usize> = LazyLock::new(|| Pool::add(u64::MAX, false) as usize);

pub struct Pool {
    handle: usize,
    limit: u64,
    pub shareable: bool,
    /// The value of each attribute, by its number.
    figures: Mutex<[u64; 9]>,
}

const USED: usize = CU_MEMPOOL_ATTR_USED_MEM_CURRENT.0 as usize;
const RESERVED: usize = CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT.0 as usize;

impl Pool {
    pub fn add(limit: u64, shareable: bool) -> CUmemoryPool {
        let (handle, figures) = (handles::fresh(), Mutex::new([0, 1, 1, 1, 0, 0, 0, 0, 0]));
        POOLS.insert(handle, Self { handle: handle as usize, limit, shareable, figures });
        handle
    }

    /// Each amount's high mark is the attribute after it.
    fn count(&self, change: impl Fn(u64) -> Option<u64>) -> Result {
        let mut figures = lock(&self.figures);
        let used = change(figures[USED]).filter(|used| *used <= self.limit);
        for amount in [USED, RESERVED] {
            figures[amount] = used.ok_or(CUDA_ERROR_OUT_OF_MEMORY)?;
            figures[amount + 1] = figures[amount + 1].max(figures[amount]);
        }
        Ok(())
    }
}

struct Loan {
    pool: Arc<Pool>,
    bytes: u64,
    context: u64,
}

impl Drop for Loan {
    fn drop(&mut self) {
        _ = self.pool.count(|used| used.checked_sub(self.bytes));
    }
}

/// Call it before the address is freed, and so can be lent again.
pub fn end_loan(address: u64) {
    lock(&LOANS).remove(&address);
}

pub fn forget_loans(context: u64) {
    lock(&LOANS).retain(|_, loan| loan.context != context);
}

/// The pool that lent the allocation that starts at `address`.
pub fn lender(address: u64) -> Option<CUmemoryPool> {
    lock(&LOANS).get(&address).map(|loan| loan.pool.handle as _)
}

pub fn entry(pool: CUmemoryPool) -> Result<Arc<Pool>> {
    POOLS.get(pool).or(Err(INVALID_VALUE))
}

/// The host's memory is the device's, so any place that exists will do.
pub fn check_location(location: CUmemLocation) -> Result {
    match location.r#type {
        CU_MEM_LOCATION_TYPE_DEVICE => driver_of(location.id).map(drop),
        CU_MEM_LOCATION_TYPE_HOST_NUMA => require(location.id == 0),
        CU_MEM_LOCATION_TYPE_HOST | CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT => Ok(()),
        _ => Err(INVALID_VALUE),
    }
}

/// Whether memory is to be shared. A file descriptor is the only means.
pub fn is_shareable(kinds: CUmemAllocationHandleType) -> Result<bool> {
    match kinds {
        CU_MEM_HANDLE_TYPE_NONE => Ok(false),
        CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR => Ok(true),
        _ => Err(unsupported("sharing memory by other means than a file descriptor")),
    }
}

fn current_pool() -> CUmemoryPool {
    lock(&CURRENT).unwrap_or(*DEFAULT) as _
}

pub fn cuMemAllocAsync(address: Out<CUdeviceptr>, bytes: usize, stream: CUstream) -> Result {
    cuMemAllocFromPoolAsync(address, bytes, current_pool(), stream)
}

pub fn cuMemAllocFromPoolAsync(
    address: Out<CUdeviceptr>,
    bytesize: usize,
    pool: CUmemoryPool,
    stream: CUstream,
) -> Result {
    let (stream, pool, bytes) = (state::stream(stream)?, entry(pool)?, bytesize as u64);
    let context = stream.context();
    context.check()?;
    address.fill(|| {
        let mut node = CUDA_MEM_ALLOC_NODE_PARAMS { bytesize, ..Default::default() };
        node.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
        node.poolProps.location.r#type = CU_MEM_LOCATION_TYPE_DEVICE;
        if bytes == 0
            || capture::divert_with(&stream, |all, graph, after| {
                all.allocation(graph, after, &mut node)
            })?
        {
            return Ok(node.dptr);
        }
        pool.count(|used| used.checked_add(bytes))?;
        let loan = Loan { pool, bytes, context: context.id() };
        let address = context.allocate_in_order(bytes)?;
        lock(&LOANS).insert(address, loan);
        Ok(address)
    })
}

pub fn cuDeviceGetDefaultMemPool(pool: Out<CUmemoryPool>, device: CUdevice) -> Result {
    driver_of(device).and_then(|_| pool.set(*DEFAULT as _))
}

pub fn cuDeviceGetMemPool(pool: Out<CUmemoryPool>, device: CUdevice) -> Result {
    driver_of(device).and_then(|_| pool.set(current_pool()))
}

pub fn cuDeviceSetMemPool(device: CUdevice, pool: CUmemoryPool) -> Result {
    *lock(&CURRENT) = Some(driver_of(device).and(entry(pool))?.handle);
    Ok(())
}

pub fn cuMemPoolCreate(pool: Out<CUmemoryPool>, given: Option<&CUmemPoolProps>) -> Result {
    let given = driver().and(given.ok_or(INVALID_VALUE))?;
    require(given.allocType == CU_MEM_ALLOCATION_TYPE_PINNED)?;
    check_location(given.location)?;
    let limit = if given.maxSize == 0 { u64::MAX } else { given.maxSize as u64 };
    pool.fill(|| Ok(Pool::add(limit, is_shareable(given.handleTypes)?)))
}

/// What it has lent stays valid.
pub fn cuMemPoolDestroy(pool: CUmemoryPool) -> Result {
    require(pool as usize != *DEFAULT)?;
    lock(&CURRENT).take_if(|current| *current == pool as usize);
    POOLS.remove(pool).map(drop).or(Err(INVALID_VALUE))
}

/// The policies of reuse are `int`s, and the rest have 64 bits.
fn is_narrow(attribute: CUmemPool_attribute) -> Result<bool> {
    require((1..=CU_MEMPOOL_ATTR_USED_MEM_HIGH.0).contains(&attribute.0))?;
    Ok(attribute.0 < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD.0)
}

pub unsafe fn cuMemPoolGetAttribute(
    pool: CUmemoryPool,
    attribute: CUmemPool_attribute,
    value: *mut c_void,
) -> Result {
    let (narrow, pool) = (is_narrow(attribute)?, entry(pool)?);
    let figure = lock(&pool.figures)[attribute.0 as usize];
    // SAFETY: the value has the attribute's type.
    unsafe { if narrow { Out::at(value).set(figure as c_int) } else { Out::at(value).set(figure) } }
}

pub unsafe fn cuMemPoolSetAttribute(
    pool: CUmemoryPool,
    attribute: CUmemPool_attribute,
    value: *mut c_void,
) -> Result {
    let (narrow, pool, index) = (is_narrow(attribute)?, entry(pool)?, attribute.0 as usize);
    require(!value.is_null())?;
    // SAFETY: the value has the attribute's type.
    let value = unsafe {
        if narrow {
            (*value.cast::<c_int>() != 0).into()
        } else {
            value.cast::<u64>().read_unaligned()
        }
    };
    let mut figures = lock(&pool.figures);
    figures[index] = match index {
        ..RESERVED => value,
        RESERVED | USED => return Err(INVALID_VALUE),
        _ => require(value == 0).map(|()| figures[USED])?,
    };
    Ok(())
}

pub fn cuMemPoolGetAccess(
    flags: Out<CUmemAccess_flags>,
    pool: CUmemoryPool,
    location: Option<&mut CUmemLocation>,
) -> Result {
    entry(pool).and(check_location(*location.ok_or(INVALID_VALUE)?))?;
    flags.set(CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
}

/// A pool's own device cannot lose its access, and there is no other.
pub unsafe fn cuMemPoolSetAccess(
    pool: CUmemoryPool,
    access: *const CUmemAccessDesc,
    count: usize,
) -> Result {
    entry(pool)?;
    // SAFETY: the array has `count` items.
    unsafe { copied(access, count) }?.into_iter().try_for_each(|access| {
        check_location(access.location)?;
        require(access.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
    })
}

pub fn cuMemPoolTrimTo(pool: CUmemoryPool, _keep: usize) -> Result {
    entry(pool)?;
    driver()?.device.trim();
    Ok(())
}
