//! Device memory that the driver allocates for its own objects.

use std::sync::Arc;

use crate::{Context, Error, Kind, Result};

/// It is freed when dropped, so its holder first waits for the work that uses it.
pub struct Block {
    context: Arc<Context>,
    address: u64,
    bytes: u64,
    id: u64,
}

impl Block {
    pub fn new(context: &Arc<Context>, bytes: u64) -> Result<Self> {
        context.check()?;
        let address = context.allocate(bytes, Kind::Internal)?;
        let allocation = context.device.heap.find(address);
        let id = allocation.ok_or(Error::Invalid("the context was destroyed"))?.id;
        Ok(Self { context: context.clone(), address, bytes, id })
    }

    pub fn holding<T: Copy>(context: &Arc<Context>, value: T) -> Result<Self> {
        let block = Self::new(context, size_of::<T>() as u64)?;
        // SAFETY: the allocation is new, and has room for the value.
        unsafe { (block.address as *mut T).write_unaligned(value) };
        Ok(block)
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // The id guards against a context that was destroyed first.
        self.context.device.heap.reclaim(self.address, self.id);
    }
}
