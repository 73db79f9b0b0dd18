//! What a node does.

use std::sync::Arc;

use vgpu_cuda::*;
use vgpu_engine::Completion::Deferred;
use vgpu_engine::{Arguments, Shape, Stream};

use super::memory::Slot;
use super::{Condition, Id};
use crate::api::{event, launch, module, transfer, value};
use crate::edge::{INVALID_VALUE, Result, copied, require, unsupported};
use crate::hints::Hints;
use crate::state::{self, driver};

#[derive(Clone)]
pub enum Task {
    Empty,
    Kernel(Arc<Kernel>, Hints),
    Copy(Box<CUDA_MEMCPY3D>),
    Fill(CUDA_MEMSET_NODE_PARAMS),
    Host(CUDA_HOST_NODE_PARAMS),
    Record(CUevent),
    Wait(CUevent),
    Values(Arc<[CUstreamBatchMemOpParams]>),
    Allocate(Box<CUDA_MEM_ALLOC_NODE_PARAMS>, Arc<Slot>),
    Free(Arc<Slot>),
    Child(Id),
    Conditional(Arc<Condition>, CUgraphConditionalNodeType, Arc<[Id]>),
}

/// A launch, with its own copy of the arguments.
pub struct Kernel {
    function: CUfunction,
    shape: Shape,
    /// To each of `_values`.
    pointers: Vec<*mut c_void>,
    _values: Vec<Vec<u64>>,
}

// SAFETY: the pointers are handles, or the program's, or to values that never change.
unsafe impl Send for Task {}
// SAFETY: as above.
unsafe impl Sync for Task {}
// SAFETY: as above.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

impl Task {
    /// # Safety
    ///
    /// The arguments are as `cuLaunchKernel` takes them.
    pub unsafe fn kernel(
        function: CUfunction,
        shape: Shape,
        params: *mut *mut c_void,
        extra: *mut *mut c_void,
    ) -> Result<Self> {
        let function = module::resolve(function)?;
        let entry = module::entry(function)?;
        // SAFETY: passed on to the caller. Once `check` passes, each parameter has a value.
        let mut values: Vec<_> = unsafe {
            entry.core.check(shape, launch::arguments(&entry.core, params, extra)?)?;
            let buffer = launch::buffer_in(extra)?;
            let copy = |(index, param): (usize, &vgpu_abi::wire::Param)| {
                let from = match buffer {
                    Some(buffer) => buffer.as_ptr().add(param.offset as usize),
                    None => (*params.add(index)).cast_const().cast(),
                };
                let mut value = vec![0u64; param.size.div_ceil(8) as usize];
                value.as_mut_ptr().cast::<u8>().copy_from(from, param.size as usize);
                value
            };
            entry.core.info().params.iter().enumerate().map(copy).collect()
        };
        let pointers = values.iter_mut().map(|value| value.as_mut_ptr().cast()).collect();
        let mut hints = Hints::default();
        let cooperative = CUlaunchAttributeValue { cooperative: shape.cooperative.into() };
        hints.set(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, cooperative)?;
        Ok(Self::Kernel(Arc::new(Kernel { function, shape, pointers, _values: values }), hints))
    }

    pub fn copy(copy: CUDA_MEMCPY3D) -> Result<Self> {
        let (context, (to, from, extent)) = (state::healthy()?, transfer::volume(&copy)?);
        context.core.check_target(to, extent)?;
        context.core.check_source(from, extent)?;
        Ok(Self::Copy(copy.into()))
    }

    pub fn fill(fill: CUDA_MEMSET_NODE_PARAMS) -> Result<Self> {
        let (to, _, extent) = transfer::rows(&fill)?;
        state::healthy()?.core.check_target(to, extent)?;
        Ok(Self::Fill(fill))
    }

    pub fn values(operations: Vec<CUstreamBatchMemOpParams>) -> Result<Self> {
        value::decode(&state::healthy()?.core, &operations)?;
        Ok(Self::Values(operations.into()))
    }

    /// `None` is a kind that involves other nodes or graphs.
    ///
    /// # Safety
    ///
    /// The member that the type names is set, and its pointers are as the API documents.
    pub unsafe fn new(params: &CUgraphNodeParams) -> Result<Option<Self>> {
        let (p, known) = (&params.anonymous, |event| driver()?.events.get(event).map(|_| event));
        // SAFETY: passed on to the caller.
        Ok(Some(unsafe {
            match params.r#type {
                CU_GRAPH_NODE_TYPE_EMPTY => Self::Empty,
                CU_GRAPH_NODE_TYPE_KERNEL => {
                    let k = &p.kernel;
                    let shape = Shape {
                        grid: [k.gridDimX, k.gridDimY, k.gridDimZ],
                        block: [k.blockDimX, k.blockDimY, k.blockDimZ],
                        dynamic_shared_bytes: k.sharedMemBytes,
                        cooperative: false,
                    };
                    let function = if k.func.is_null() { k.kern.cast() } else { k.func };
                    Self::kernel(function, shape, k.kernelParams, k.extra)?
                }
                CU_GRAPH_NODE_TYPE_MEMCPY => Self::copy(p.memcpy.copyParams)?,
                // The shorter form is the longer one's beginning.
                CU_GRAPH_NODE_TYPE_MEMSET => Self::fill(std::mem::transmute_copy(&p.memset))?,
                CU_GRAPH_NODE_TYPE_HOST => {
                    require(p.host.r#fn.is_some()).map(|()| Self::Host(p.host))?
                }
                CU_GRAPH_NODE_TYPE_EVENT_RECORD => Self::Record(known(p.eventRecord.event)?),
                CU_GRAPH_NODE_TYPE_WAIT_EVENT => Self::Wait(known(p.eventWait.event)?),
                CU_GRAPH_NODE_TYPE_BATCH_MEM_OP => {
                    Self::values(copied(p.memOp.paramArray, p.memOp.count as usize)?)?
                }
                CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL | CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT => {
                    return Err(unsupported("an external semaphore"));
                }
                _ => return Ok(None),
            }
        }))
    }

    pub fn kind(&self) -> CUgraphNodeType {
        match self {
            Self::Empty => CU_GRAPH_NODE_TYPE_EMPTY,
            Self::Kernel(..) => CU_GRAPH_NODE_TYPE_KERNEL,
            Self::Copy(_) => CU_GRAPH_NODE_TYPE_MEMCPY,
            Self::Fill(_) => CU_GRAPH_NODE_TYPE_MEMSET,
            Self::Host(_) => CU_GRAPH_NODE_TYPE_HOST,
            Self::Record(_) => CU_GRAPH_NODE_TYPE_EVENT_RECORD,
            Self::Wait(_) => CU_GRAPH_NODE_TYPE_WAIT_EVENT,
            Self::Values(_) => CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
            Self::Allocate(..) => CU_GRAPH_NODE_TYPE_MEM_ALLOC,
            Self::Free(_) => CU_GRAPH_NODE_TYPE_MEM_FREE,
            Self::Child(_) => CU_GRAPH_NODE_TYPE_GRAPH,
            Self::Conditional(..) => CU_GRAPH_NODE_TYPE_CONDITIONAL,
        }
    }

    /// New parameters leave a kernel's attributes as they were.
    pub fn replace(&mut self, new: Self) -> Result {
        require(self.kind() == new.kind())?;
        match (self, new) {
            (Self::Kernel(kernel, _), Self::Kernel(new, _)) => *kernel = new,
            (task, new) => *task = new,
        }
        Ok(())
    }

    pub fn bodies(&self) -> &[Id] {
        match self {
            Self::Child(graph) => std::slice::from_ref(graph),
            Self::Conditional(.., bodies) => bodies,
            _ => &[],
        }
    }

    pub fn slot(&self) -> Option<&Arc<Slot>> {
        match self {
            Self::Allocate(_, slot) | Self::Free(slot) => Some(slot),
            _ => None,
        }
    }

    /// Queues the kinds that are a stream's own calls. Handles and addresses are checked anew.
    pub fn queue(&self, stream: &Stream) -> Result {
        match self {
            Self::Kernel(kernel, hints) => {
                let function = &module::entry(kernel.function)?.core;
                // SAFETY: there is a pointer for each parameter.
                let arguments =
                    unsafe { Arguments::gather(function, kernel.pointers.as_ptr().cast()) }?;
                let shape = Shape { cooperative: hints.is_cooperative(), ..kernel.shape };
                Ok(stream.launch(function, shape, arguments)?)
            }
            Self::Copy(copy) => {
                let (to, from, extent) = transfer::volume(copy)?;
                // SAFETY: a program keeps the host memory that a graph names until it has run.
                Ok(unsafe { stream.copy(to, from, extent, Deferred) }?)
            }
            Self::Fill(fill) => {
                let (to, pattern, extent) = transfer::rows(fill)?;
                Ok(stream.fill(to, pattern, extent, Deferred)?)
            }
            // SAFETY: it is the program's function, with its own data.
            Self::Host(host) => unsafe { launch::call(stream, host.r#fn, host.userData) },
            Self::Record(handle) => event::entry(*handle)?.record(stream),
            Self::Wait(handle) => event::entry(*handle)?.hold_back(stream),
            Self::Values(operations) => value::queue(stream, operations),
            Self::Empty | Self::Allocate(..) | Self::Free(_) => Ok(()),
            Self::Child(_) | Self::Conditional(..) => Err(INVALID_VALUE),
        }
    }
}

impl Kernel {
    /// Its pointers are good for as long as this is.
    pub fn params(&self) -> CUDA_KERNEL_NODE_PARAMS {
        let [gridDimX, gridDimY, gridDimZ] = self.shape.grid;
        let [blockDimX, blockDimY, blockDimZ] = self.shape.block;
        CUDA_KERNEL_NODE_PARAMS {
            func: self.function,
            gridDimX,
            gridDimY,
            gridDimZ,
            blockDimX,
            blockDimY,
            blockDimZ,
            sharedMemBytes: self.shape.dynamic_shared_bytes,
            kernelParams: self.pointers.as_ptr().cast_mut(),
            ..Default::default()
        }
    }
}
