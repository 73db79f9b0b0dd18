//! Attributes of streams, launches and kernel nodes. Most tune a GPU's caches or its scheduler:
//! they are kept, to be read back, and change nothing on a CPU.

use vgpu_cuda::*;

use crate::edge::{INVALID_VALUE, Result, unsupported};

#[derive(Clone, Default)]
pub struct Hints(Vec<(CUlaunchAttributeID, CUlaunchAttributeValue)>);

// SAFETY: the pointers in a value are never followed.
unsafe impl Send for Hints {}

impl Hints {
    pub fn get(&self, id: CUlaunchAttributeID) -> Result<CUlaunchAttributeValue> {
        check(id, &Default::default())?;
        let mut value = self.0.iter().find(|(known, _)| *known == id).map(|(_, value)| *value);
        if id == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY {
            value = value.or(Some(CUlaunchAttributeValue { syncPolicy: CU_SYNC_POLICY_AUTO }));
        }
        Ok(value.unwrap_or_default())
    }

    pub fn set(&mut self, id: CUlaunchAttributeID, value: CUlaunchAttributeValue) -> Result {
        check(id, &value)?;
        self.0.retain(|(known, _)| *known != id);
        self.0.push((id, value));
        Ok(())
    }

    pub fn is_cooperative(&self) -> bool {
        // SAFETY: the attribute says which member is set.
        self.get(CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            .is_ok_and(|value| unsafe { value.cooperative } != 0)
    }
}

/// Refuses those that would change what a kernel computes.
pub fn check(id: CUlaunchAttributeID, value: &CUlaunchAttributeValue) -> Result {
    // SAFETY: the attribute says which member is set.
    unsafe {
        match id {
            CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
                if (value.clusterDim.x | value.clusterDim.y | value.clusterDim.z) > 1 =>
            {
                Err(unsupported("a cluster of blocks"))
            }
            CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE
                if value.deviceUpdatableKernelNode.deviceUpdatable != 0 =>
            {
                Err(unsupported("a node that kernels update"))
            }
            _ if id.0 > CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT.0 => {
                Err(INVALID_VALUE)
            }
            _ => Ok(()),
        }
    }
}
