//! Streams that write a value, or wait for one.

use vgpu_cuda::*;
use vgpu_engine::{Context, Stream, Word};

use crate::edge::{INVALID_VALUE, Result, copied, require};
use crate::graph::capture;
use crate::graph::task::Task;
use crate::state;

pub enum Operation {
    Write(Word, u64),
    /// Both numbers are moved up to the top of 64 bits, by this shift.
    Wait(Word, u32, fn(u64, u64) -> bool, u64),
}

/// Flushes and barriers are left out: every store is already in order.
pub fn decode(context: &Context, given: &[CUstreamBatchMemOpParams]) -> Result<Vec<Operation>> {
    let decode = |given: &CUstreamBatchMemOpParams| {
        // SAFETY: every member is plain numbers, and begins with the operation.
        let (op, value) = unsafe { (given.waitValue, given.waitValue.anonymous.value64) };
        let (wide, waits) = match op.operation {
            CU_STREAM_MEM_OP_WAIT_VALUE_32 => (false, true),
            CU_STREAM_MEM_OP_WAIT_VALUE_64 => (true, true),
            CU_STREAM_MEM_OP_WRITE_VALUE_32 => (false, false),
            CU_STREAM_MEM_OP_WRITE_VALUE_64 => (true, false),
            CU_STREAM_MEM_OP_BARRIER | CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES => return Ok(None),
            _ => return Err(INVALID_VALUE),
        };
        let (word, shift) = (Word::new(context, op.address, wide)?, if wide { 0 } else { 32 });
        if !waits {
            require(op.flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER.0)?;
            return Ok(Some(Operation::Write(word, value)));
        }
        let test: fn(u64, u64) -> bool =
            match CUstreamWaitValue_flags(op.flags & !CU_STREAM_WAIT_VALUE_FLUSH.0) {
                CU_STREAM_WAIT_VALUE_GEQ => |found, value| found.wrapping_sub(value) as i64 >= 0,
                CU_STREAM_WAIT_VALUE_EQ => |found, value| found == value,
                CU_STREAM_WAIT_VALUE_AND => |found, value| found & value != 0,
                CU_STREAM_WAIT_VALUE_NOR if wide => |found, value| !(found | value) != 0,
                CU_STREAM_WAIT_VALUE_NOR => |found, value| !(found | value) >> 32 != 0,
                _ => return Err(INVALID_VALUE),
            };
        Ok(Some(Operation::Wait(word, shift, test, value << shift)))
    };
    given.iter().filter_map(|given| decode(given).transpose()).collect()
}

pub fn queue(stream: &Stream, given: &[CUstreamBatchMemOpParams]) -> Result {
    for operation in decode(stream.context(), given)? {
        match operation {
            Operation::Write(word, value) => stream.update(word, move |_| value),
            Operation::Wait(word, shift, test, value) => {
                stream.wait_until(word, move |found| test(found << shift, value))
            }
        }?;
    }
    Ok(())
}

fn submit(stream: CUstream, given: Vec<CUstreamBatchMemOpParams>) -> Result {
    let stream = state::stream(stream)?;
    let captured = capture::divert(&stream, || Task::values(given.clone()))?;
    if captured { Ok(()) } else { queue(&stream, &given) }
}

pub unsafe fn cuStreamBatchMemOp_v2(
    stream: CUstream,
    count: c_uint,
    operations: *mut CUstreamBatchMemOpParams,
    flags: c_uint,
) -> Result {
    require(flags == 0 && count < 256)?;
    // SAFETY: the array has `count` items.
    submit(stream, unsafe { copied(operations, count as usize) }?)
}

macro_rules! singles {
    ($($name:ident: $ty:ty = $operation:ident;)*) => {$(
        pub fn $name(stream: CUstream, address: CUdeviceptr, value: $ty, flags: c_uint) -> Result {
            let anonymous = Operand { value64: value.into() };
            let waitValue = ValueOperation { operation: $operation, address, anonymous, flags, alias: 0 };
            submit(stream, vec![CUstreamBatchMemOpParams { waitValue }])
        }
    )*};
}

singles! {
    cuStreamWaitValue32_v2: u32 = CU_STREAM_MEM_OP_WAIT_VALUE_32;
    cuStreamWaitValue64_v2: u64 = CU_STREAM_MEM_OP_WAIT_VALUE_64;
    cuStreamWriteValue32_v2: u32 = CU_STREAM_MEM_OP_WRITE_VALUE_32;
    cuStreamWriteValue64_v2: u64 = CU_STREAM_MEM_OP_WRITE_VALUE_64;
}
