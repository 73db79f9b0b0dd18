//! Nodes whose parameters the driver takes in another form.

use crate::context::current_handle;
use crate::copy::part;
use crate::prelude::*;
use crate::registry::{kernel, stub_of};
use crate::volume::{Side, from_driver, plan, to_driver};

records! { RECORDS:
    struct cudaKernelNodeParams {
        func: *mut c_void, gridDim: dim3, blockDim: dim3, sharedMemBytes: c_uint,
        kernelParams: *mut *mut c_void, extra: *mut *mut c_void,
    }
    struct cudaMemcpyNodeParams { flags: c_int, reserved: [c_int; 3], copyParams: cudaMemcpy3DParms }
    struct cudaConditionalNodeParams {
        handle: CUgraphConditionalHandle, r#type: CUgraphConditionalNodeType, size: c_uint,
        phGraph_out: *mut CUgraph,
    }
    union AnyNode {
        reserved1: [c_longlong; 29], kernel: cudaKernelNodeParams, memcpy: cudaMemcpyNodeParams,
        memset: CUDA_MEMSET_NODE_PARAMS, host: CUDA_HOST_NODE_PARAMS,
        graph: CUDA_CHILD_GRAPH_NODE_PARAMS, eventWait: CUDA_EVENT_WAIT_NODE_PARAMS,
        eventRecord: CUDA_EVENT_RECORD_NODE_PARAMS, alloc: CUDA_MEM_ALLOC_NODE_PARAMS,
        free: CUDA_MEM_FREE_NODE_PARAMS, conditional: cudaConditionalNodeParams,
    }
    struct cudaGraphNodeParams {
        r#type: CUgraphNodeType, reserved0: [c_int; 3], anonymous: AnyNode, reserved2: c_longlong,
    }
}

fn launch(p: cudaKernelNodeParams) -> Result<CUDA_KERNEL_NODE_PARAMS> {
    Ok(CUDA_KERNEL_NODE_PARAMS {
        func: kernel(p.func)?,
        gridDimX: p.gridDim.x,
        gridDimY: p.gridDim.y,
        gridDimZ: p.gridDim.z,
        blockDimX: p.blockDim.x,
        blockDimY: p.blockDim.y,
        blockDimZ: p.blockDim.z,
        sharedMemBytes: p.sharedMemBytes,
        kernelParams: p.kernelParams,
        extra: p.extra,
        ..Default::default()
    })
}

fn line(
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
    kind: cudaMemcpyKind,
) -> Result<CUDA_MEMCPY3D> {
    let extent = cudaExtent { width: bytes, height: 1, depth: 1 };
    plan(Side::memory(to, 0), Side::memory(from, 0), extent, kind)
}

fn to_symbol(
    symbol: *const c_void,
    from: *const c_void,
    bytes: usize,
    offset: usize,
    kind: cudaMemcpyKind,
) -> Result<CUDA_MEMCPY3D> {
    line(part(symbol, offset, bytes, kind, cudaMemcpyHostToDevice)?, from, bytes, kind)
}

fn from_symbol(
    to: *mut c_void,
    symbol: *const c_void,
    bytes: usize,
    offset: usize,
    kind: cudaMemcpyKind,
) -> Result<CUDA_MEMCPY3D> {
    line(to, part(symbol, offset, bytes, kind, cudaMemcpyDeviceToHost)?, bytes, kind)
}

/// Calls the driver with its form of the parameters, and hands back what it writes in them.
///
/// # Safety
/// `given` must be null or valid, with the member set that its type names.
unsafe fn general(
    given: *mut cudaGraphNodeParams,
    call: impl FnOnce(*mut CUgraphNodeParams) -> Result,
) -> Result {
    let context = current().and(current_handle())?;
    // SAFETY: the caller's promise. The two structures agree, apart from what is converted here.
    unsafe {
        let given = given.as_mut().ok_or(cudaErrorInvalidValue)?;
        let (mut params, own) = (
            std::mem::transmute::<cudaGraphNodeParams, CUgraphNodeParams>(*given),
            &mut given.anonymous,
        );
        match params.r#type {
            CU_GRAPH_NODE_TYPE_KERNEL => params.anonymous.kernel = launch(own.kernel)?,
            CU_GRAPH_NODE_TYPE_MEMSET => params.anonymous.memset.ctx = context,
            CU_GRAPH_NODE_TYPE_CONDITIONAL => params.anonymous.conditional.ctx = context,
            CU_GRAPH_NODE_TYPE_MEMCPY => {
                params.anonymous.memcpy.copyParams = to_driver(own.memcpy.copyParams)?;
                params.anonymous.memcpy.copyCtx = context;
            }
            _ => {}
        }
        call(&raw mut params)?;
        match params.r#type {
            CU_GRAPH_NODE_TYPE_MEM_ALLOC => own.alloc.dptr = params.anonymous.alloc.dptr,
            CU_GRAPH_NODE_TYPE_CONDITIONAL => {
                own.conditional.phGraph_out = params.anonymous.conditional.phGraph_out;
            }
            _ => {}
        }
    }
    Ok(())
}

api! {
    fn cudaGraphAddNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        params: *mut cudaGraphNodeParams,
    ) {
        general(params, |params| driver()?.cuGraphAddNode(node, graph, after, count, params))
    }

    fn cudaGraphAddNode_v2(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode,
        edges: *const CUgraphEdgeData, count: usize, params: *mut cudaGraphNodeParams,
    ) {
        general(params, |p| driver()?.cuGraphAddNode_v2(node, graph, after, edges, count, p))
    }

    fn cudaGraphNodeSetParams(node: CUgraphNode, params: *mut cudaGraphNodeParams) {
        general(params, |params| driver()?.cuGraphNodeSetParams(node, params))
    }

    fn cudaGraphExecNodeSetParams(
        exec: CUgraphExec, node: CUgraphNode, params: *mut cudaGraphNodeParams,
    ) {
        general(params, |params| driver()?.cuGraphExecNodeSetParams(exec, node, params))
    }

    fn cudaGraphConditionalHandleCreate(
        handle: *mut CUgraphConditionalHandle, graph: CUgraph, initial: c_uint = 0, flags: c_uint = 0,
    ) {
        current()?.cuGraphConditionalHandleCreate(handle, graph, current_handle()?, initial, flags)
    }

    fn cudaGraphMemFreeNodeGetParams(node: CUgraphNode, address: *mut c_void) {
        current()?.cuGraphMemFreeNodeGetParams(node, address.cast())
    }

    fn cudaGraphKernelNodeGetParams(node: CUgraphNode, params: *mut cudaKernelNodeParams) {
        let p = fetch(|found| current()?.cuGraphKernelNodeGetParams_v2(node, found))?;
        put(params, cudaKernelNodeParams {
            func: stub_of(p.func).ok_or(cudaErrorInvalidDeviceFunction)?,
            gridDim: dim3 { x: p.gridDimX, y: p.gridDimY, z: p.gridDimZ },
            blockDim: dim3 { x: p.blockDimX, y: p.blockDimY, z: p.blockDimZ },
            sharedMemBytes: p.sharedMemBytes,
            kernelParams: p.kernelParams,
            extra: p.extra,
        })
    }

    fn cudaGraphMemcpyNodeGetParams(node: CUgraphNode, params: *mut cudaMemcpy3DParms) {
        put(params, from_driver(fetch(|found| current()?.cuGraphMemcpyNodeGetParams(node, found))?)?)
    }

    fn cudaGraphAddKernelNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        params: *const cudaKernelNodeParams,
    ) {
        current()?.cuGraphAddKernelNode_v2(node, graph, after, count, &launch(get(params)?)?)
    }

    fn cudaGraphKernelNodeSetParams(node: CUgraphNode, params: *const cudaKernelNodeParams) {
        current()?.cuGraphKernelNodeSetParams_v2(node, &launch(get(params)?)?)
    }

    fn cudaGraphExecKernelNodeSetParams(
        exec: CUgraphExec, node: CUgraphNode, params: *const cudaKernelNodeParams,
    ) {
        current()?.cuGraphExecKernelNodeSetParams_v2(exec, node, &launch(get(params)?)?)
    }

    fn cudaGraphAddMemsetNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        params: *const CUDA_MEMSET_NODE_PARAMS,
    ) {
        current()?.cuGraphAddMemsetNode(node, graph, after, count, params, current_handle()?)
    }

    fn cudaGraphExecMemsetNodeSetParams(
        exec: CUgraphExec, node: CUgraphNode, params: *const CUDA_MEMSET_NODE_PARAMS,
    ) {
        current()?.cuGraphExecMemsetNodeSetParams(exec, node, params, current_handle()?)
    }

    fn cudaGraphAddMemcpyNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        params: *const cudaMemcpy3DParms,
    ) {
        let params = &to_driver(get(params)?)?;
        current()?.cuGraphAddMemcpyNode(node, graph, after, count, params, current_handle()?)
    }

    fn cudaGraphMemcpyNodeSetParams(node: CUgraphNode, params: *const cudaMemcpy3DParms) {
        current()?.cuGraphMemcpyNodeSetParams(node, &to_driver(get(params)?)?)
    }

    fn cudaGraphExecMemcpyNodeSetParams(
        exec: CUgraphExec, node: CUgraphNode, params: *const cudaMemcpy3DParms,
    ) {
        let params = &to_driver(get(params)?)?;
        current()?.cuGraphExecMemcpyNodeSetParams(exec, node, params, current_handle()?)
    }

    fn cudaGraphAddMemcpyNode1D(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        to: *mut c_void, from: *const c_void, bytes: usize, kind: cudaMemcpyKind,
    ) {
        let params = &line(to, from, bytes, kind)?;
        current()?.cuGraphAddMemcpyNode(node, graph, after, count, params, current_handle()?)
    }

    fn cudaGraphMemcpyNodeSetParams1D(
        node: CUgraphNode, to: *mut c_void, from: *const c_void, bytes: usize, kind: cudaMemcpyKind,
    ) {
        current()?.cuGraphMemcpyNodeSetParams(node, &line(to, from, bytes, kind)?)
    }

    fn cudaGraphExecMemcpyNodeSetParams1D(
        exec: CUgraphExec, node: CUgraphNode, to: *mut c_void, from: *const c_void, bytes: usize,
        kind: cudaMemcpyKind,
    ) {
        let params = &line(to, from, bytes, kind)?;
        current()?.cuGraphExecMemcpyNodeSetParams(exec, node, params, current_handle()?)
    }

    fn cudaGraphAddMemcpyNodeToSymbol(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        symbol: *const c_void, from: *const c_void, bytes: usize, offset: usize,
        kind: cudaMemcpyKind,
    ) {
        let params = &to_symbol(symbol, from, bytes, offset, kind)?;
        current()?.cuGraphAddMemcpyNode(node, graph, after, count, params, current_handle()?)
    }

    fn cudaGraphMemcpyNodeSetParamsToSymbol(
        node: CUgraphNode, symbol: *const c_void, from: *const c_void, bytes: usize, offset: usize,
        kind: cudaMemcpyKind,
    ) {
        current()?.cuGraphMemcpyNodeSetParams(node, &to_symbol(symbol, from, bytes, offset, kind)?)
    }

    fn cudaGraphExecMemcpyNodeSetParamsToSymbol(
        exec: CUgraphExec, node: CUgraphNode, symbol: *const c_void, from: *const c_void,
        bytes: usize, offset: usize, kind: cudaMemcpyKind,
    ) {
        let params = &to_symbol(symbol, from, bytes, offset, kind)?;
        current()?.cuGraphExecMemcpyNodeSetParams(exec, node, params, current_handle()?)
    }

    fn cudaGraphAddMemcpyNodeFromSymbol(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        to: *mut c_void, symbol: *const c_void, bytes: usize, offset: usize, kind: cudaMemcpyKind,
    ) {
        let params = &from_symbol(to, symbol, bytes, offset, kind)?;
        current()?.cuGraphAddMemcpyNode(node, graph, after, count, params, current_handle()?)
    }

    fn cudaGraphMemcpyNodeSetParamsFromSymbol(
        node: CUgraphNode, to: *mut c_void, symbol: *const c_void, bytes: usize, offset: usize,
        kind: cudaMemcpyKind,
    ) {
        current()?.cuGraphMemcpyNodeSetParams(node, &from_symbol(to, symbol, bytes, offset, kind)?)
    }

    fn cudaGraphExecMemcpyNodeSetParamsFromSymbol(
        exec: CUgraphExec, node: CUgraphNode, to: *mut c_void, symbol: *const c_void, bytes: usize,
        offset: usize, kind: cudaMemcpyKind,
    ) {
        let params = &from_symbol(to, symbol, bytes, offset, kind)?;
        current()?.cuGraphExecMemcpyNodeSetParams(exec, node, params, current_handle()?)
    }
}
