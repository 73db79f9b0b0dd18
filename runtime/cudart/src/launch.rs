//! Launching kernels, and asking about them.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use crate::context::current_device;
use crate::nested::with_children;
use crate::prelude::*;
use crate::properties::*;
use crate::registry::kernel;

/// What stands between `<<<` and `>>>`.
#[derive(Clone, Copy)]
struct Configuration {
    grid: dim3,
    block: dim3,
    shared_bytes: usize,
    stream: cudaStream_t,
}

/// A kernel's arguments may themselves launch kernels, so configurations nest.
struct Pending {
    configuration: Configuration,
    outer: Option<Box<Pending>>,
}

thread_local! {
    // With no destructor it outlives the thread's other locals, whose own destructors may launch.
    static PENDING: Cell<ManuallyDrop<Option<Box<Pending>>>> = const { Cell::new(ManuallyDrop::new(None)) };
}

/// Whether the device can have a grid and block of this shape.
fn fits(grid: dim3, block: dim3) -> Result<bool> {
    let device = current_device()?;
    let limits = [
        (grid.x, cudaDevAttrMaxGridDimX),
        (grid.y, cudaDevAttrMaxGridDimY),
        (grid.z, cudaDevAttrMaxGridDimZ),
        (block.x, cudaDevAttrMaxBlockDimX),
        (block.y, cudaDevAttrMaxBlockDimY),
        (block.z, cudaDevAttrMaxBlockDimZ),
        (block.x.saturating_mul(block.y).saturating_mul(block.z), cudaDevAttrMaxThreadsPerBlock),
    ];
    limits.into_iter().try_fold(true, |fits, (size, limit)| {
        Ok(fits && (1..=attribute(limit, device)? as c_uint).contains(&size))
    })
}

/// # Safety
/// `args` must point to one pointer for each of the kernel's parameters.
unsafe fn launch(
    stub: *const c_void,
    with: Configuration,
    args: *mut *mut c_void,
    cooperative: bool,
) -> Result {
    let (function, cu, stream) = (kernel(stub)?, driver()?, resolve(with.stream));
    let (g, b) = (with.grid, with.block);
    let shared = c_uint::try_from(with.shared_bytes).or(Err(cudaErrorInvalidValue))?;
    // SAFETY: the caller's promise.
    let start = || unsafe {
        match cooperative {
            true => cu.cuLaunchCooperativeKernel(
                function, g.x, g.y, g.z, b.x, b.y, b.z, shared, stream, args,
            ),
            false => cu.cuLaunchKernel(
                function,
                g.x,
                g.y,
                g.z,
                b.x,
                b.y,
                b.z,
                shared,
                stream,
                args,
                null_mut(),
            ),
        }
    };
    explain(with_children(function, stream, start), g, b)
}

/// The runtime has an error of its own for a bad shape.
fn explain(result: Result, grid: dim3, block: dim3) -> Result {
    match result {
        Err(cudaErrorInvalidValue) if !fits(grid, block)? => Err(cudaErrorInvalidConfiguration),
        other => other,
    }
}

fn function_attributes(stub: *const c_void) -> Result<cudaFuncAttributes> {
    let (function, cu) = (kernel(stub)?, driver()?);
    // SAFETY: `fetch` passes a writable pointer.
    let read = |which| fetch(|value| unsafe { cu.cuFuncGetAttribute(value, which, function) });
    // A device with no clusters may refuse these.
    let cluster = |which| read(which).unwrap_or(0);
    Ok(cudaFuncAttributes {
        sharedSizeBytes: read(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)? as usize,
        constSizeBytes: read(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)? as usize,
        localSizeBytes: read(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? as usize,
        maxThreadsPerBlock: read(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        numRegs: read(CU_FUNC_ATTRIBUTE_NUM_REGS)?,
        ptxVersion: read(CU_FUNC_ATTRIBUTE_PTX_VERSION)?,
        binaryVersion: read(CU_FUNC_ATTRIBUTE_BINARY_VERSION)?,
        cacheModeCA: read(CU_FUNC_ATTRIBUTE_CACHE_MODE_CA)?,
        maxDynamicSharedSizeBytes: read(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)?,
        preferredShmemCarveout: read(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)?,
        clusterDimMustBeSet: cluster(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET),
        requiredClusterWidth: cluster(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
        requiredClusterHeight: cluster(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
        requiredClusterDepth: cluster(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH),
        clusterSchedulingPolicyPreference: cluster(
            CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
        ),
        nonPortableClusterSizeAllowed: cluster(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED),
        reserved: [0; 16],
    })
}

api! {
    fn __cudaPushCallConfiguration(
        grid: dim3, block: dim3, shared_bytes: usize = 0, stream: cudaStream_t = 0,
    ) {
        let configuration = Configuration { grid, block, shared_bytes, stream: resolve(stream) };
        let outer = ManuallyDrop::into_inner(PENDING.take());
        PENDING.set(ManuallyDrop::new(Some(Box::new(Pending { configuration, outer }))));
        Ok(())
    }

    fn __cudaPopCallConfiguration(
        grid: *mut dim3, block: *mut dim3, shared_bytes: *mut usize, stream: *mut cudaStream_t,
    ) {
        // The stub launches whatever this returns, so with nothing pending give it an empty grid.
        put(grid, dim3 { x: 0, y: 0, z: 0 })?;
        put(stream, null_mut())?;
        let pending = ManuallyDrop::into_inner(PENDING.take()).ok_or(cudaErrorMissingConfiguration)?;
        PENDING.set(ManuallyDrop::new(pending.outer));
        put(grid, pending.configuration.grid)?;
        put(block, pending.configuration.block)?;
        put(shared_bytes, pending.configuration.shared_bytes)?;
        put(stream, pending.configuration.stream)
    }

    fn cudaLaunchKernel(
        stub: *const c_void, grid: dim3, block: dim3, args: *mut *mut c_void, shared_bytes: usize,
        stream: cudaStream_t,
    ) {
        launch(stub, Configuration { grid, block, shared_bytes, stream }, args, false)
    }

    fn cudaLaunchCooperativeKernel(
        stub: *const c_void, grid: dim3, block: dim3, args: *mut *mut c_void, shared_bytes: usize,
        stream: cudaStream_t,
    ) {
        launch(stub, Configuration { grid, block, shared_bytes, stream }, args, true)
    }

    fn cudaFuncGetAttributes(result: *mut cudaFuncAttributes, stub: *const c_void) {
        put(result, function_attributes(stub)?)
    }

    fn cudaFuncSetAttribute(stub: *const c_void, which: cudaFuncAttribute, value: c_int) {
        driver()?.cuFuncSetAttribute(kernel(stub)?, CUfunction_attribute(which.0 as u32), value)
    }

    fn cudaFuncSetCacheConfig(stub: *const c_void, config: cudaFuncCache) {
        driver()?.cuFuncSetCacheConfig(kernel(stub)?, CUfunc_cache(config.0 as u32))
    }

    fn cudaFuncSetSharedMemConfig(stub: *const c_void, config: cudaSharedMemConfig) {
        driver()?.cuFuncSetSharedMemConfig(kernel(stub)?, CUsharedconfig(config.0 as u32))
    }

    fn cudaFuncGetName(name: *mut *const c_char, stub: *const c_void) {
        driver()?.cuFuncGetName(name, kernel(stub)?)
    }

    fn cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut c_int, stub: *const c_void, block_size: c_int, shared_bytes: usize,
    ) {
        driver()?.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            blocks, kernel(stub)?, block_size, shared_bytes,
        )
    }

    fn cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks: *mut c_int, stub: *const c_void, block_size: c_int, shared_bytes: usize,
        flags: c_uint,
    ) {
        driver()?.cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
            blocks, kernel(stub)?, block_size, shared_bytes, flags,
        )
    }

    fn cudaOccupancyAvailableDynamicSMemPerBlock(
        bytes: *mut usize, stub: *const c_void, blocks: c_int, block_size: c_int,
    ) {
        driver()?.cuOccupancyAvailableDynamicSMemPerBlock(bytes, kernel(stub)?, blocks, block_size)
    }

    // Behind the C++ templates cudaOccupancyMaxPotentialBlockSize and its variants.
    fn __vgpuOccupancyBlockSize(
        min_grid: *mut c_int, block_size: *mut c_int, stub: *const c_void,
        shared_for_block: __vgpuSharedSize, limit: c_int, flags: c_uint,
    ) {
        driver()?.cuOccupancyMaxPotentialBlockSizeWithFlags(
            min_grid, block_size, kernel(stub)?, shared_for_block, 0, limit, flags,
        )
    }

    fn cudaLaunchKernelExC(
        config: *const cudaLaunchConfig_t, stub: *const c_void, args: *mut *mut c_void,
    ) {
        let (function, given) = (kernel(stub)?, get(config)?);
        let (grid, block) = (given.gridDim, given.blockDim);
        let config = CUlaunchConfig {
            gridDimX: grid.x, gridDimY: grid.y, gridDimZ: grid.z,
            blockDimX: block.x, blockDimY: block.y, blockDimZ: block.z,
            sharedMemBytes: given.dynamicSmemBytes.try_into().or(Err(cudaErrorInvalidValue))?,
            hStream: resolve(given.stream), attrs: given.attrs, numAttrs: given.numAttrs,
        };
        let start = || driver()?.cuLaunchKernelEx(&config, function, args, null_mut());
        explain(with_children(function, config.hStream, start), grid, block)
    }

    fn cudaFuncGetParamInfo(stub: *const c_void, index: usize, offset: *mut usize, bytes: *mut usize) {
        driver()?.cuFuncGetParamInfo(kernel(stub)?, index, offset, bytes)
    }
}
