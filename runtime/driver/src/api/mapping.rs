//! Virtual memory management.

use std::collections::BTreeMap;
use std::os::fd::{BorrowedFd, IntoRawFd};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use vgpu_cuda::*;
use vgpu_engine::limits::GRANULARITY;
use vgpu_engine::{Access, Physical};

use super::pool::{check_location, is_shareable};
use crate::edge::{INVALID_VALUE, Out, Result, copied, lock, require};
use crate::handles;
use crate::state::driver;

type Handle = CUmemGenericAllocationHandle;

/// It outlives its release while it is mapped, as an address can then give the handle back.
struct Entry {
    physical: Weak<Physical>,
    /// One for each reference that the program holds.
    held: Vec<Arc<Physical>>,
    location: CUmemLocation,
    kinds: CUmemAllocationHandleType,
}

fn entries() -> MutexGuard<'static, BTreeMap<Handle, Entry>> {
    static ENTRIES: Mutex<BTreeMap<Handle, Entry>> = Mutex::new(BTreeMap::new());
    lock(&ENTRIES)
}

fn add(physical: Physical, location: CUmemLocation, kinds: CUmemAllocationHandleType) -> Handle {
    let (handle, physical) = (handles::fresh::<()>() as Handle, Arc::new(physical));
    let entry =
        Entry { physical: Arc::downgrade(&physical), held: vec![physical], location, kinds };
    entries().insert(handle, entry);
    handle
}

fn read<T>(handle: Handle, action: impl FnOnce(&Entry, &Arc<Physical>) -> Result<T>) -> Result<T> {
    let entries = entries();
    let entry = entries.get(&handle).ok_or(INVALID_VALUE)?;
    action(entry, entry.held.first().ok_or(INVALID_VALUE)?)
}

fn sweep() {
    entries().retain(|_, entry| entry.physical.strong_count() > 0);
}

fn checked(given: Option<&CUmemAllocationProp>) -> Result<&CUmemAllocationProp> {
    let given = driver().and(given.ok_or(INVALID_VALUE))?;
    require(given.r#type == CU_MEM_ALLOCATION_TYPE_PINNED)?;
    check_location(given.location).and(is_shareable(given.requestedHandleTypes))?;
    Ok(given)
}

pub fn cuMemGetAllocationGranularity(
    bytes: Out<usize>,
    given: Option<&CUmemAllocationProp>,
    option: CUmemAllocationGranularity_flags,
) -> Result {
    checked(given).and(require(option.0 <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED.0))?;
    bytes.set(GRANULARITY as usize)
}

pub fn cuMemAddressReserve(
    address: Out<CUdeviceptr>,
    bytes: usize,
    align: usize,
    hint: CUdeviceptr,
    flags: u64,
) -> Result {
    require(flags == 0)?;
    address.fill(|| Ok(driver()?.device.reserve_addresses(bytes as u64, align as u64, hint)?))
}

pub fn cuMemAddressFree(address: CUdeviceptr, bytes: usize) -> Result {
    Ok(driver()?.device.free_addresses(address, bytes as u64)?)
}

/// Compression is a hint, and the handle's properties then say that it was not taken.
pub fn cuMemCreate(
    handle: Out<Handle>,
    bytes: usize,
    given: Option<&CUmemAllocationProp>,
    flags: u64,
) -> Result {
    let given = require(flags == 0).and(checked(given))?;
    handle.fill(|| {
        let physical = Physical::new(driver()?.device, bytes as u64)?;
        Ok(add(physical, given.location, given.requestedHandleTypes))
    })
}

pub fn cuMemRelease(handle: Handle) -> Result {
    entries().get_mut(&handle).and_then(|entry| entry.held.pop()).ok_or(INVALID_VALUE)?;
    sweep();
    Ok(())
}

pub fn cuMemMap(
    address: CUdeviceptr,
    bytes: usize,
    offset: usize,
    handle: Handle,
    flags: u64,
) -> Result {
    require(flags == 0)?;
    let physical = read(handle, |_, physical| Ok(physical.clone()))?;
    Ok(driver()?.device.map(address, bytes as u64, physical, offset as u64)?)
}

pub fn cuMemUnmap(address: CUdeviceptr, bytes: usize) -> Result {
    let driver = driver()?;
    driver.quiesce();
    driver.device.unmap(address, bytes as u64)?;
    sweep();
    Ok(())
}

pub unsafe fn cuMemSetAccess(
    address: CUdeviceptr,
    bytes: usize,
    given: *const CUmemAccessDesc,
    count: usize,
) -> Result {
    let (driver, mut widest) = (driver()?, None);
    // SAFETY: the array has `count` items.
    for given in unsafe { copied(given, count) }? {
        check_location(given.location)?;
        widest = widest.max(Some(match given.flags {
            CU_MEM_ACCESS_FLAGS_PROT_NONE => Access::None,
            CU_MEM_ACCESS_FLAGS_PROT_READ => Access::Read,
            CU_MEM_ACCESS_FLAGS_PROT_READWRITE => Access::Write,
            _ => return Err(INVALID_VALUE),
        }));
    }
    if widest != Some(Access::Write) {
        driver.quiesce();
    }
    Ok(driver.device.set_access(address, bytes as u64, widest.ok_or(INVALID_VALUE)?)?)
}

pub fn access_flags(access: Access) -> CUmemAccess_flags {
    match access {
        Access::None => CU_MEM_ACCESS_FLAGS_PROT_NONE,
        Access::Read => CU_MEM_ACCESS_FLAGS_PROT_READ,
        Access::Write => CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
    }
}

pub fn cuMemGetAccess(
    flags: Out<u64>,
    location: Option<&CUmemLocation>,
    address: CUdeviceptr,
) -> Result {
    check_location(*location.ok_or(INVALID_VALUE)?)?;
    let mapping = driver()?.device.mapping_at(address).ok_or(INVALID_VALUE)?;
    flags.set(access_flags(mapping.access).0.into())
}

pub fn cuMemRetainAllocationHandle(handle: Out<Handle>, address: *mut c_void) -> Result {
    let physical = driver()?.device.mapping_at(address as u64).ok_or(INVALID_VALUE)?.physical;
    handle.fill(|| {
        let mut entries = entries();
        let found = entries.iter_mut().find(|(_, e)| e.physical.as_ptr() == Arc::as_ptr(&physical));
        let (handle, entry) = found.ok_or(INVALID_VALUE)?;
        entry.held.push(physical);
        Ok(*handle)
    })
}

pub fn cuMemGetAllocationPropertiesFromHandle(
    out: Out<CUmemAllocationProp>,
    handle: Handle,
) -> Result {
    read(handle, |entry, _| {
        out.set(CUmemAllocationProp {
            r#type: CU_MEM_ALLOCATION_TYPE_PINNED,
            requestedHandleTypes: entry.kinds,
            location: entry.location,
            ..Default::default()
        })
    })
}

pub unsafe fn cuMemExportToShareableHandle(
    descriptor: *mut c_void,
    handle: Handle,
    kind: CUmemAllocationHandleType,
    flags: u64,
) -> Result {
    read(handle, |entry, physical| {
        require(flags == 0 && is_shareable(kind)? && entry.kinds == kind)?;
        // SAFETY: for this kind of handle, it points to an `int`.
        unsafe { Out::at(descriptor) }.fill(|| Ok(physical.export()?.into_raw_fd()))
    })
}

pub unsafe fn cuMemImportFromShareableHandle(
    handle: Out<Handle>,
    descriptor: *mut c_void,
    kind: CUmemAllocationHandleType,
) -> Result {
    require(is_shareable(kind)? && descriptor as c_int >= 0)?;
    // SAFETY: for this kind of handle, the pointer's value is an open descriptor.
    let own = unsafe { BorrowedFd::borrow_raw(descriptor as c_int) }.try_clone_to_owned();
    let physical = Physical::import(driver()?.device, own.or(Err(INVALID_VALUE))?.into())?;
    let location = CUmemLocation { r#type: CU_MEM_LOCATION_TYPE_DEVICE, id: 0 };
    handle.fill(|| Ok(add(physical, location, kind)))
}
