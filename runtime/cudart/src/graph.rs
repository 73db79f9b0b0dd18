//! Graphs, their instances and stream capture, where the driver's calls serve as they are.

use crate::prelude::*;

api! {
    fn cudaGraphCreate(graph: *mut CUgraph, flags: c_uint) { => cuGraphCreate }
    fn cudaGraphDestroy(graph: CUgraph) { => cuGraphDestroy }
    fn cudaGraphClone(clone: *mut CUgraph, original: CUgraph) { => cuGraphClone }
    fn cudaGraphNodeFindInClone(node: *mut CUgraphNode, original: CUgraphNode, clone: CUgraph)
        { => cuGraphNodeFindInClone }
    fn cudaGraphDestroyNode(node: CUgraphNode) { => cuGraphDestroyNode }
    fn cudaGraphGetNodes(graph: CUgraph, nodes: *mut CUgraphNode, count: *mut usize)
        { => cuGraphGetNodes }
    fn cudaGraphGetRootNodes(graph: CUgraph, nodes: *mut CUgraphNode, count: *mut usize)
        { => cuGraphGetRootNodes }
    fn cudaGraphGetEdges(
        graph: CUgraph, from: *mut CUgraphNode, to: *mut CUgraphNode, count: *mut usize,
    ) { => cuGraphGetEdges }
    fn cudaGraphGetEdges_v2(
        graph: CUgraph, from: *mut CUgraphNode, to: *mut CUgraphNode, edges: *mut CUgraphEdgeData,
        count: *mut usize,
    ) { => cuGraphGetEdges_v2 }
    fn cudaGraphNodeGetType(node: CUgraphNode, kind: *mut CUgraphNodeType) { => cuGraphNodeGetType }
    fn cudaGraphNodeGetDependencies(node: CUgraphNode, after: *mut CUgraphNode, count: *mut usize)
        { => cuGraphNodeGetDependencies }
    fn cudaGraphNodeGetDependencies_v2(
        node: CUgraphNode, after: *mut CUgraphNode, edges: *mut CUgraphEdgeData, count: *mut usize,
    ) { => cuGraphNodeGetDependencies_v2 }
    fn cudaGraphNodeGetDependentNodes(node: CUgraphNode, nodes: *mut CUgraphNode, count: *mut usize)
        { => cuGraphNodeGetDependentNodes }
    fn cudaGraphNodeGetDependentNodes_v2(
        node: CUgraphNode, nodes: *mut CUgraphNode, edges: *mut CUgraphEdgeData, count: *mut usize,
    ) { => cuGraphNodeGetDependentNodes_v2 }
    fn cudaGraphAddDependencies(
        graph: CUgraph, from: *const CUgraphNode, to: *const CUgraphNode, count: usize,
    ) { => cuGraphAddDependencies }
    fn cudaGraphAddDependencies_v2(
        graph: CUgraph, from: *const CUgraphNode, to: *const CUgraphNode,
        edges: *const CUgraphEdgeData, count: usize,
    ) { => cuGraphAddDependencies_v2 }
    fn cudaGraphRemoveDependencies(
        graph: CUgraph, from: *const CUgraphNode, to: *const CUgraphNode, count: usize,
    ) { => cuGraphRemoveDependencies }
    fn cudaGraphRemoveDependencies_v2(
        graph: CUgraph, from: *const CUgraphNode, to: *const CUgraphNode,
        edges: *const CUgraphEdgeData, count: usize,
    ) { => cuGraphRemoveDependencies_v2 }
    fn cudaGraphDebugDotPrint(graph: CUgraph, path: *const c_char, flags: c_uint)
        { => cuGraphDebugDotPrint }

    fn cudaUserObjectCreate(
        object: *mut CUuserObject, address: *mut c_void, destroy: cudaHostFn_t, count: c_uint,
        flags: c_uint,
    ) { => cuUserObjectCreate }
    fn cudaUserObjectRetain(object: CUuserObject, count: c_uint = 1) { => cuUserObjectRetain }
    fn cudaUserObjectRelease(object: CUuserObject, count: c_uint = 1) { => cuUserObjectRelease }
    fn cudaGraphRetainUserObject(
        graph: CUgraph, object: CUuserObject, count: c_uint = 1, flags: c_uint = 0,
    ) { => cuGraphRetainUserObject }
    fn cudaGraphReleaseUserObject(graph: CUgraph, object: CUuserObject, count: c_uint = 1)
        { => cuGraphReleaseUserObject }

    fn cudaGraphAddEmptyNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
    ) { => cuGraphAddEmptyNode }
    fn cudaGraphAddHostNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        params: *const CUDA_HOST_NODE_PARAMS,
    ) { => cuGraphAddHostNode }
    fn cudaGraphHostNodeGetParams(node: CUgraphNode, params: *mut CUDA_HOST_NODE_PARAMS)
        { => cuGraphHostNodeGetParams }
    fn cudaGraphHostNodeSetParams(node: CUgraphNode, params: *const CUDA_HOST_NODE_PARAMS)
        { => cuGraphHostNodeSetParams }
    fn cudaGraphAddChildGraphNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        child: CUgraph,
    ) { => cuGraphAddChildGraphNode }
    fn cudaGraphChildGraphNodeGetGraph(node: CUgraphNode, graph: *mut CUgraph)
        { => cuGraphChildGraphNodeGetGraph }
    fn cudaGraphAddEventRecordNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        event: cudaEvent_t,
    ) { => cuGraphAddEventRecordNode }
    fn cudaGraphEventRecordNodeGetEvent(node: CUgraphNode, event: *mut cudaEvent_t)
        { => cuGraphEventRecordNodeGetEvent }
    fn cudaGraphEventRecordNodeSetEvent(node: CUgraphNode, event: cudaEvent_t)
        { => cuGraphEventRecordNodeSetEvent }
    fn cudaGraphAddEventWaitNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        event: cudaEvent_t,
    ) { => cuGraphAddEventWaitNode }
    fn cudaGraphEventWaitNodeGetEvent(node: CUgraphNode, event: *mut cudaEvent_t)
        { => cuGraphEventWaitNodeGetEvent }
    fn cudaGraphEventWaitNodeSetEvent(node: CUgraphNode, event: cudaEvent_t)
        { => cuGraphEventWaitNodeSetEvent }
    fn cudaGraphAddMemAllocNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        params: *mut CUDA_MEM_ALLOC_NODE_PARAMS,
    ) { => cuGraphAddMemAllocNode }
    fn cudaGraphMemAllocNodeGetParams(node: CUgraphNode, params: *mut CUDA_MEM_ALLOC_NODE_PARAMS)
        { => cuGraphMemAllocNodeGetParams }
    fn cudaGraphAddMemFreeNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        address: CUdeviceptr,
    ) { => cuGraphAddMemFreeNode }
    fn cudaGraphMemsetNodeGetParams(node: CUgraphNode, params: *mut CUDA_MEMSET_NODE_PARAMS)
        { => cuGraphMemsetNodeGetParams }
    fn cudaGraphMemsetNodeSetParams(node: CUgraphNode, params: *const CUDA_MEMSET_NODE_PARAMS)
        { => cuGraphMemsetNodeSetParams }
    fn cudaGraphKernelNodeGetAttribute(
        node: CUgraphNode, attribute: CUlaunchAttributeID, value: *mut CUlaunchAttributeValue,
    ) { => cuGraphKernelNodeGetAttribute }
    fn cudaGraphKernelNodeSetAttribute(
        node: CUgraphNode, attribute: CUlaunchAttributeID, value: *const CUlaunchAttributeValue,
    ) { => cuGraphKernelNodeSetAttribute }
    fn cudaDeviceGetGraphMemAttribute(
        device: c_int, attribute: CUgraphMem_attribute, value: *mut c_void,
    ) { => cuDeviceGetGraphMemAttribute }
    fn cudaDeviceSetGraphMemAttribute(
        device: c_int, attribute: CUgraphMem_attribute, value: *mut c_void,
    ) { => cuDeviceSetGraphMemAttribute }
    fn cudaDeviceGraphMemTrim(device: c_int) { => cuDeviceGraphMemTrim }

    fn cudaGraphInstantiate(exec: *mut CUgraphExec, graph: CUgraph, flags: c_ulonglong = 0)
        { => cuGraphInstantiateWithFlags }
    fn cudaGraphInstantiateWithFlags(exec: *mut CUgraphExec, graph: CUgraph, flags: c_ulonglong = 0)
        { => cuGraphInstantiateWithFlags }
    fn cudaGraphInstantiateWithParams(
        exec: *mut CUgraphExec, graph: CUgraph, params: *mut CUDA_GRAPH_INSTANTIATE_PARAMS,
    ) { => cuGraphInstantiateWithParams }
    fn cudaGraphExecDestroy(exec: CUgraphExec) { => cuGraphExecDestroy }
    fn cudaGraphExecGetFlags(exec: CUgraphExec, flags: *mut c_ulonglong) { => cuGraphExecGetFlags }
    fn cudaGraphUpload(exec: CUgraphExec, stream: cudaStream_t) { => cuGraphUpload }
    fn cudaGraphLaunch(exec: CUgraphExec, stream: cudaStream_t) { => cuGraphLaunch }
    fn cudaGraphExecUpdate(
        exec: CUgraphExec, graph: CUgraph, result: *mut CUgraphExecUpdateResultInfo,
    ) { => cuGraphExecUpdate_v2 }
    fn cudaGraphExecHostNodeSetParams(
        exec: CUgraphExec, node: CUgraphNode, params: *const CUDA_HOST_NODE_PARAMS,
    ) { => cuGraphExecHostNodeSetParams }
    fn cudaGraphExecChildGraphNodeSetParams(exec: CUgraphExec, node: CUgraphNode, child: CUgraph)
        { => cuGraphExecChildGraphNodeSetParams }
    fn cudaGraphExecEventRecordNodeSetEvent(
        exec: CUgraphExec, node: CUgraphNode, event: cudaEvent_t,
    ) { => cuGraphExecEventRecordNodeSetEvent }
    fn cudaGraphExecEventWaitNodeSetEvent(exec: CUgraphExec, node: CUgraphNode, event: cudaEvent_t)
        { => cuGraphExecEventWaitNodeSetEvent }
    fn cudaGraphNodeGetEnabled(exec: CUgraphExec, node: CUgraphNode, enabled: *mut c_uint)
        { => cuGraphNodeGetEnabled }
    fn cudaGraphNodeSetEnabled(exec: CUgraphExec, node: CUgraphNode, enabled: c_uint)
        { => cuGraphNodeSetEnabled }

    fn cudaStreamBeginCapture(stream: cudaStream_t, mode: CUstreamCaptureMode)
        { => cuStreamBeginCapture_v2 }
    fn cudaStreamBeginCaptureToGraph(
        stream: cudaStream_t, graph: CUgraph, after: *const CUgraphNode,
        edges: *const CUgraphEdgeData, count: usize, mode: CUstreamCaptureMode,
    ) { => cuStreamBeginCaptureToGraph }
    fn cudaStreamEndCapture(stream: cudaStream_t, graph: *mut CUgraph) { => cuStreamEndCapture }
    fn cudaStreamIsCapturing(stream: cudaStream_t, status: *mut CUstreamCaptureStatus)
        { => cuStreamIsCapturing }
    fn cudaStreamGetCaptureInfo(
        stream: cudaStream_t, status: *mut CUstreamCaptureStatus, id: *mut c_ulonglong = 0,
        graph: *mut CUgraph = 0, after: *mut *const CUgraphNode = 0, count: *mut usize = 0,
    ) { => cuStreamGetCaptureInfo_v2 }
    fn cudaStreamGetCaptureInfo_v2(
        stream: cudaStream_t, status: *mut CUstreamCaptureStatus, id: *mut c_ulonglong = 0,
        graph: *mut CUgraph = 0, after: *mut *const CUgraphNode = 0, count: *mut usize = 0,
    ) { => cuStreamGetCaptureInfo_v2 }
    fn cudaStreamGetCaptureInfo_v3(
        stream: cudaStream_t, status: *mut CUstreamCaptureStatus, id: *mut c_ulonglong = 0,
        graph: *mut CUgraph = 0, after: *mut *const CUgraphNode = 0,
        edges: *mut *const CUgraphEdgeData = 0, count: *mut usize = 0,
    ) { => cuStreamGetCaptureInfo_v3 }
    fn cudaStreamUpdateCaptureDependencies(
        stream: cudaStream_t, after: *mut CUgraphNode, count: usize, flags: c_uint = 0,
    ) { => cuStreamUpdateCaptureDependencies }
    fn cudaStreamUpdateCaptureDependencies_v2(
        stream: cudaStream_t, after: *mut CUgraphNode, edges: *const CUgraphEdgeData, count: usize,
        flags: c_uint = 0,
    ) { => cuStreamUpdateCaptureDependencies_v2 }
    fn cudaThreadExchangeStreamCaptureMode(mode: *mut CUstreamCaptureMode)
        { => cuThreadExchangeStreamCaptureMode }
    fn cudaGraphKernelNodeCopyAttributes(to: CUgraphNode, from: CUgraphNode)
        { => cuGraphKernelNodeCopyAttributes }
}
