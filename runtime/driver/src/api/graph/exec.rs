//! Instantiating, updating and launching graphs.

use std::sync::Arc;

use vgpu_cuda::*;

use crate::edge::{INVALID_VALUE, Out, Result, require, unsupported, write_text};
use crate::graph::plan::{Exec, Plan, Step};
use crate::graph::task::Task;
use crate::graph::{Id, capture, graphs};
use crate::handles::Handles;
use crate::state::{self, healthy};

static EXECS: Handles<Exec> = Handles::new();

fn entry(exec: CUgraphExec) -> Result<Arc<Exec>> {
    EXECS.get(exec).map_err(|_| INVALID_VALUE)
}

pub fn cuGraphInstantiateWithFlags(exec: Out<CUgraphExec>, graph: CUgraph, flags: u64) -> Result {
    healthy()?;
    require(flags < u64::from(2 * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY.0))?;
    if flags as u32 & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH.0 != 0 {
        return Err(unsupported("launching a graph from a kernel"));
    }
    exec.fill(|| {
        let (mut graphs, graph) = (graphs(), graph as Id);
        if graphs.has_state(graph)? && graphs.graph(graph)?.instance.strong_count() > 0 {
            return Err(CUDA_ERROR_NOT_SUPPORTED.into());
        }
        let handle = EXECS.add(Exec::new(Plan::new(&graphs, graph)?, flags));
        graphs.graph_mut(graph)?.instance = Arc::downgrade(&entry(handle)?);
        Ok(handle)
    })
}

pub fn cuGraphInstantiateWithParams(
    exec: Out<CUgraphExec>,
    graph: CUgraph,
    params: Option<&mut CUDA_GRAPH_INSTANTIATE_PARAMS>,
) -> Result {
    let params = params.ok_or(INVALID_VALUE)?;
    let result = cuGraphInstantiateWithFlags(exec, graph, params.flags);
    params.hErrNode_out = std::ptr::null_mut();
    params.result_out =
        result.map_or(CUDA_GRAPH_INSTANTIATE_ERROR, |()| CUDA_GRAPH_INSTANTIATE_SUCCESS);
    result
}

pub unsafe fn cuGraphInstantiate(
    exec: Out<CUgraphExec>,
    graph: CUgraph,
    bad_node: Out<CUgraphNode>,
    log: *mut c_char,
    log_bytes: usize,
) -> Result {
    bad_node.offer(std::ptr::null_mut());
    // SAFETY: the log is absent, or has that many bytes.
    _ = unsafe { write_text(log, log_bytes, "") };
    cuGraphInstantiateWithFlags(exec, graph, 0)
}

pub use cuGraphInstantiate as cuGraphInstantiate_v2;

pub fn cuGraphExecDestroy(exec: CUgraphExec) -> Result {
    EXECS.remove(exec).map(drop).map_err(|_| INVALID_VALUE)
}

pub fn cuGraphExecGetFlags(exec: CUgraphExec, flags: Out<u64>) -> Result {
    flags.set(entry(exec)?.flags & !u64::from(CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD.0))
}

/// Its kernels were compiled, and its memory taken, as its nodes were added.
pub fn cuGraphUpload(exec: CUgraphExec, stream: CUstream) -> Result {
    entry(exec).and(state::stream(stream)).map(drop)
}

pub fn cuGraphLaunch(exec: CUgraphExec, stream: CUstream) -> Result {
    let stream = state::stream(stream)?;
    capture::refuse(&stream)?;
    entry(exec)?.launch(&stream)
}

pub fn cuGraphExecUpdate(
    exec: CUgraphExec,
    graph: CUgraph,
    bad_node: Out<CUgraphNode>,
    result: Out<CUgraphExecUpdateResult>,
) -> Result {
    let mut info = CUgraphExecUpdateResultInfo::default();
    let status = cuGraphExecUpdate_v2(exec, graph, Some(&mut info));
    bad_node.offer(info.errorNode);
    result.offer(info.result);
    status
}

pub fn cuGraphExecUpdate_v2(
    exec: CUgraphExec,
    graph: CUgraph,
    info: Option<&mut CUgraphExecUpdateResultInfo>,
) -> Result {
    let info = info.ok_or(INVALID_VALUE)?;
    *info =
        CUgraphExecUpdateResultInfo { result: CU_GRAPH_EXEC_UPDATE_ERROR, ..Default::default() };
    let new = Plan::new(&graphs(), graph as Id)?;
    let mismatch = entry(exec)?.plan().update(new).err();
    let (result, node) = mismatch.unwrap_or((CU_GRAPH_EXEC_UPDATE_SUCCESS, 0));
    (info.result, info.errorNode) = (result, node as _);
    mismatch.map_or(Ok(()), |_| Err(CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE.into()))
}

pub unsafe fn cuGraphExecNodeSetParams(
    exec: CUgraphExec,
    node: CUgraphNode,
    params: Option<&mut CUgraphNodeParams>,
) -> Result {
    let (exec, params) = (entry(exec)?, params.ok_or(INVALID_VALUE)?);
    // SAFETY: the type says which member of the union is set.
    match unsafe { Task::new(params) }? {
        Some(task) => exec.plan().step(node as Id)?.task.replace(task),
        None if params.r#type == CU_GRAPH_NODE_TYPE_GRAPH => {
            // SAFETY: as above.
            let child = Plan::new(&graphs(), unsafe { params.anonymous.graph.graph } as Id)?;
            exec.plan().update_child(node as Id, child)
        }
        None => Err(INVALID_VALUE),
    }
}

fn with_switch(
    exec: CUgraphExec,
    node: CUgraphNode,
    action: impl FnOnce(&mut bool) -> Result,
) -> Result {
    match entry(exec)?.plan().step(node as Id)? {
        Step { task: Task::Kernel(..) | Task::Copy(_) | Task::Fill(_), enabled, .. } => {
            action(enabled)
        }
        _ => Err(INVALID_VALUE),
    }
}

pub fn cuGraphNodeGetEnabled(exec: CUgraphExec, node: CUgraphNode, out: Out<c_uint>) -> Result {
    with_switch(exec, node, |enabled| out.set((*enabled).into()))
}

pub fn cuGraphNodeSetEnabled(exec: CUgraphExec, node: CUgraphNode, value: c_uint) -> Result {
    with_switch(exec, node, |enabled| {
        *enabled = value != 0;
        Ok(())
    })
}
