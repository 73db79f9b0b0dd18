//! Beginning, steering and ending a capture.

use std::ptr::{null, null_mut};

use vgpu_cuda::*;

use super::{Edges, Nodes, read_nodes};
use crate::edge::{INVALID_VALUE, Out, Result, require};
use crate::graph::capture::THREAD_MODE;
use crate::graph::{Id, graphs};
use crate::state;

fn checked(mode: CUstreamCaptureMode) -> Result<CUstreamCaptureMode> {
    require(mode.0 <= CU_STREAM_CAPTURE_MODE_RELAXED.0).map(|()| mode)
}

pub fn cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode) -> Result {
    let stream = state::stream(stream)?;
    graphs().begin(&stream, checked(mode)?, None)
}

pub unsafe fn cuStreamBeginCaptureToGraph(
    stream: CUstream,
    graph: CUgraph,
    after: Nodes,
    edges: Edges,
    count: usize,
    mode: CUstreamCaptureMode,
) -> Result {
    // SAFETY: the lists have `count` items.
    let (stream, after) = (state::stream(stream)?, unsafe { read_nodes(after, edges, count) }?);
    graphs().begin(&stream, checked(mode)?, Some((graph as Id, after)))
}

pub fn cuStreamEndCapture(stream: CUstream, graph: Out<CUgraph>) -> Result {
    let stream = state::stream(stream)?;
    let ended = graphs().end(&stream);
    graph.offer(ended.unwrap_or(0) as _);
    ended.map(drop)
}

pub fn cuStreamIsCapturing(stream: CUstream, status: Out<CUstreamCaptureStatus>) -> Result {
    cuStreamGetCaptureInfo(stream, status, Out::NONE)
}

pub fn cuStreamGetCaptureInfo(
    stream: CUstream,
    status: Out<CUstreamCaptureStatus>,
    id: Out<u64>,
) -> Result {
    cuStreamGetCaptureInfo_v2(stream, status, id, Out::NONE, Out::NONE, Out::NONE)
}

pub fn cuStreamGetCaptureInfo_v2(
    stream: CUstream,
    status: Out<CUstreamCaptureStatus>,
    id: Out<u64>,
    graph: Out<CUgraph>,
    after: Out<Nodes>,
    count: Out<usize>,
) -> Result {
    cuStreamGetCaptureInfo_v3(stream, status, id, graph, after, Out::NONE, count)
}

/// The list is good until the next call on the stream. Every edge is plain, so they have no list.
pub fn cuStreamGetCaptureInfo_v3(
    stream: CUstream,
    status: Out<CUstreamCaptureStatus>,
    id: Out<u64>,
    graph: Out<CUgraph>,
    after: Out<Nodes>,
    edges: Out<Edges>,
    count: Out<usize>,
) -> Result {
    let (stream, mut graphs) = (state::stream(stream)?, graphs());
    let capture = graphs.capture_of(&stream)?.map(|capture| &*capture);
    let nodes = capture.map_or(&[][..], |capture| &capture.streams[&stream.id()]);
    id.offer(capture.map_or(0, |capture| capture.id as u64));
    graph.offer(capture.map_or(null_mut(), |capture| capture.graph as _));
    after.offer(if nodes.is_empty() { null() } else { nodes.as_ptr().cast() });
    edges.offer(null());
    count.offer(nodes.len());
    status.set(match capture {
        None => CU_STREAM_CAPTURE_STATUS_NONE,
        Some(capture) if capture.valid => CU_STREAM_CAPTURE_STATUS_ACTIVE,
        Some(_) => CU_STREAM_CAPTURE_STATUS_INVALIDATED,
    })
}

pub unsafe fn cuStreamUpdateCaptureDependencies(
    stream: CUstream,
    after: *mut CUgraphNode,
    count: usize,
    flags: c_uint,
) -> Result {
    // SAFETY: the same contract.
    unsafe { cuStreamUpdateCaptureDependencies_v2(stream, after, null(), count, flags) }
}

pub unsafe fn cuStreamUpdateCaptureDependencies_v2(
    stream: CUstream,
    after: *mut CUgraphNode,
    edges: Edges,
    count: usize,
    flags: c_uint,
) -> Result {
    require(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES.0)?;
    // SAFETY: the lists have `count` items.
    let (stream, mut new) = (state::stream(stream)?, unsafe { read_nodes(after, edges, count) }?);
    let mut graphs = graphs();
    let graph = graphs.valid_capture_of(&stream)?.ok_or(CUDA_ERROR_ILLEGAL_STATE)?.graph;
    graphs.check_nodes(graph, &new)?;
    let capture = graphs.capture_of(&stream)?.ok_or(CUDA_ERROR_ILLEGAL_STATE)?;
    let after = capture.streams.entry(stream.id()).or_default();
    if flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES.0 {
        capture.dropped.append(after);
    }
    new.retain(|node| !after.contains(node));
    after.extend(new);
    Ok(())
}

pub fn cuThreadExchangeStreamCaptureMode(mode: Option<&mut CUstreamCaptureMode>) -> Result {
    let mode = mode.ok_or(INVALID_VALUE)?;
    *mode = THREAD_MODE.replace(checked(*mode)?);
    Ok(())
}
