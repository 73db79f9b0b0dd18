//! Compiling and launching kernels.

use std::ffi::c_void;
use std::slice;

use vgpu_runtime::{Kernel, LaunchConfig, Module, Stream};

use crate::device::{device, or_default};
use crate::status::{Result, Status, Text, edge, invalid, required};

/// `vgpuDim3_t`.
#[repr(C)]
struct Dim3([u32; 3]);

fn give(
    out: Option<&mut *mut Kernel>,
    name: Text,
    load: impl FnOnce() -> Result<Module>,
) -> Status {
    edge(|| {
        let out = required(out, "the kernel")?;
        *out = std::ptr::null_mut();
        let kernel = match name.get() {
            Some(_) => load()?.kernel(&name.name("the kernel's name")?),
            None => load()?.only_kernel(),
        };
        *out = Box::into_raw(kernel?.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn vgpuCompileKernel(out: Option<&mut *mut Kernel>, source: Text, name: Text) -> Status {
    give(out, name, || Ok(device()?.compile(&source.name("the source")?, "kernel.cu")?))
}

#[unsafe(no_mangle)]
extern "C" fn vgpuLoadKernel(out: Option<&mut *mut Kernel>, ptx: Text, name: Text) -> Status {
    give(out, name, || Ok(device()?.load_ptx(&ptx.name("the PTX")?)?))
}

#[unsafe(no_mangle)]
extern "C" fn vgpuKernelDestroy(kernel: Option<Box<Kernel>>) -> Status {
    edge(|| {
        drop(kernel);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn vgpuLaunchKernel(
    kernel: Option<&Kernel>,
    grid: Dim3,
    block: Dim3,
    args: *const *mut c_void,
) -> Status {
    vgpuLaunchKernelOn(kernel, grid, block, args, 0, None)
}

#[unsafe(no_mangle)]
extern "C" fn vgpuLaunchKernelOn(
    kernel: Option<&Kernel>,
    grid: Dim3,
    block: Dim3,
    args: *const *mut c_void,
    shared_bytes: u32,
    stream: Option<&Stream>,
) -> Status {
    edge(|| {
        let kernel = required(kernel, "the kernel")?;
        let signature = kernel.signature();
        // SAFETY: the header asks for one pointer for each parameter.
        let args = (!args.is_null())
            .then(|| unsafe { slice::from_raw_parts(args, signature.params.len()) });
        let args = args.unwrap_or_default();
        if args.len() < signature.params.len() || args.iter().any(|arg| arg.is_null()) {
            return Err(invalid(format!("args must point to each argument of {signature}")));
        }
        let config = LaunchConfig { grid: grid.0, block: block.0, shared_bytes };
        let stream = or_default(stream)?;
        // SAFETY: the header asks that each point to a value of its parameter's type.
        Ok(unsafe { stream.launch_raw(kernel, config, args) }?)
    })
}
