//! `libnvidia-ml.so.1` for GPU slices. It shows the slice's cards, memory, use and processes, and
//! leaves all else to the real library, on which it depends.

use std::ffi::{CStr, c_uint};
use std::sync::OnceLock;

use vgpu_grant::Grant;
use vgpu_nvml::*;

/// Calls the real library.
macro_rules! real {
    ($symbol:literal($($value:expr => $ty:ty),*)) => {{
        let address = real($symbol)?;
        // SAFETY: each use gives the documented signature, and references for its pointers.
        let function: extern "C" fn($($ty),*) -> Code = unsafe { std::mem::transmute(address) };
        Some(function($($value),*)).filter(|&code| code != 0).map_or(Ok(()), Err)
    }};
}

fn real(symbol: &CStr) -> Result<usize> {
    // SAFETY: both names are C strings, and the library stays loaded, as a dependency.
    let address = unsafe {
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD;
        let library = libc::dlopen(c"libnvidia-ml-real.so.1".as_ptr(), flags).as_mut();
        libc::dlsym(library.ok_or(DRIVER_NOT_LOADED)?, symbol.as_ptr())
    };
    if address.is_null() { Err(FUNCTION_NOT_FOUND) } else { Ok(address as usize) }
}

fn grant() -> Result<&'static Grant> {
    static GRANT: OnceLock<Result<Grant>> = OnceLock::new();
    let load = || Grant::load_for_gate().map_err(|error| failed(NO_PERMISSION, error));
    GRANT.get_or_init(load).as_ref().map_err(|code| *code)
}

/// The slice's devices, each with its index in the grant.
fn devices() -> Result<Vec<(Device, usize)>> {
    let mut count = 0;
    real!(c"nvmlDeviceGetCount_v2"(&mut count => &mut c_uint))?;
    let identify = |index| -> Result<(Device, String)> {
        let (mut device, mut uuid) = (0, [0_u8; 96]);
        real!(c"nvmlDeviceGetHandleByIndex_v2"(index => c_uint, &mut device => &mut Device))?;
        real!(c"nvmlDeviceGetUUID"(device => Device, &mut uuid => &mut [u8; 96], 96 => c_uint))?;
        let uuid = CStr::from_bytes_until_nul(&uuid).or(Err(UNKNOWN))?;
        Ok((device, uuid.to_string_lossy().into_owned()))
    };
    // A card that is lost, or not ours to open, must not hide the others.
    let (handles, uuids): (Vec<_>, Vec<_>) = (0..count).flat_map(identify).unzip();
    let grant = grant()?;
    let granted = |(ordinal, device)| Some((device, grant.card_of(&uuids, ordinal)?));
    Ok(handles.into_iter().enumerate().filter_map(granted).collect())
}

fn view(device: Device) -> Result<View> {
    let mut memory = [0; 3];
    real!(c"nvmlDeviceGetMemoryInfo"(device => Device, &mut memory => &mut [u64; 3]))?;
    let (_, card) =
        devices()?.into_iter().find(|(ours, _)| *ours == device).ok_or(NO_PERMISSION)?;
    View::read(grant()?, card, grant()?.cards[card].memory_bytes.min(memory[0]))
}
export_view!(view);

exports! {
    nvmlDeviceGetCount, nvmlDeviceGetCount_v2(out: Out<c_uint>) {
        set(out, devices()?.len() as c_uint)
    }
    nvmlDeviceGetHandleByIndex, nvmlDeviceGetHandleByIndex_v2(index: c_uint, out: Out<Device>) {
        set(out, devices()?.get(index as usize).ok_or(INVALID_ARGUMENT)?.0)
    }
    nvmlDeviceGetIndex(device: Device, out: Out<c_uint>) {
        let index = devices()?.iter().position(|(ours, _)| *ours == device);
        set(out, index.ok_or(INVALID_ARGUMENT)? as c_uint)
    }
}
