//! Starting, versions and errors.

use std::ffi::CStr;

use vgpu_cuda::*;

use crate::edge::{Out, Result, Text, require};
use crate::{exports, state};

pub fn cuInit(flags: c_uint) -> Result {
    require(flags == 0)?;
    state::initialize()
}

pub fn cuDriverGetVersion(version: Out<c_int>) -> Result {
    version.set(CUDA_VERSION)
}

pub fn cuGetErrorName(error: CUresult, name: Out<*const c_char>) -> Result {
    give(error.name(), name)
}

pub fn cuGetErrorString(error: CUresult, description: Out<*const c_char>) -> Result {
    give(error.description(), description)
}

fn give(text: Option<&'static CStr>, out: Out<*const c_char>) -> Result {
    out.set(text.map(CStr::as_ptr).unwrap_or_default())?;
    require(text.is_some())
}

pub fn cuGetProcAddress_v2(
    symbol: Text,
    function: Out<*mut c_void>,
    version: c_int,
    flags: u64,
    status: Out<CUdriverProcAddressQueryResult>,
) -> Result {
    let found = look_up(symbol, version, flags)?;
    status.offer(found.err().unwrap_or(CU_GET_PROC_ADDRESS_SUCCESS));
    function.set(found.unwrap_or_default())
}

pub fn cuGetProcAddress(
    symbol: Text,
    function: Out<*mut c_void>,
    version: c_int,
    flags: u64,
) -> Result {
    let found = look_up(symbol, version, flags)?;
    function.set(found.unwrap_or_default())?;
    Ok(found.map(drop).map_err(|_| CUDA_ERROR_NOT_FOUND)?)
}

type Found = std::result::Result<*mut c_void, CUdriverProcAddressQueryResult>;

fn look_up(symbol: Text, version: c_int, flags: u64) -> Result<Found> {
    let per_thread = u64::from(CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM.0);
    require(flags <= per_thread)?;
    let found = exports::find(symbol.bytes()?, version, flags == per_thread);
    Ok(found.map(|function| function as *mut c_void))
}

/// With no profiler attached, a real driver does nothing either.
pub fn cuProfilerStart() -> Result {
    state::current().map(drop)
}

pub use cuProfilerStart as cuProfilerStop;
