//! Attributes of launches and streams, and values that streams write or wait for.

use crate::*;

enums! { LAUNCH_ENUMS:
    CUlaunchAttributeID {
        CU_LAUNCH_ATTRIBUTE_IGNORE = 0,
        CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW = 1,
        CU_LAUNCH_ATTRIBUTE_COOPERATIVE = 2,
        CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY = 3,
        CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION = 4,
        CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE = 5,
        CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
        CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT = 7,
        CU_LAUNCH_ATTRIBUTE_PRIORITY = 8,
        CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP = 9,
        CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN = 10,
        CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION = 11,
        CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT = 12,
        CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE = 13,
        CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 14,
    }
    CUaccessProperty {
        CU_ACCESS_PROPERTY_NORMAL = 0,
        CU_ACCESS_PROPERTY_STREAMING = 1,
        CU_ACCESS_PROPERTY_PERSISTING = 2,
    }
    CUsynchronizationPolicy {
        CU_SYNC_POLICY_AUTO = 1,
        CU_SYNC_POLICY_SPIN = 2,
        CU_SYNC_POLICY_YIELD = 3,
        CU_SYNC_POLICY_BLOCKING_SYNC = 4,
    }
    CUclusterSchedulingPolicy {
        CU_CLUSTER_SCHEDULING_POLICY_DEFAULT = 0,
        CU_CLUSTER_SCHEDULING_POLICY_SPREAD = 1,
        CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING = 2,
    }
    CUlaunchMemSyncDomain {
        CU_LAUNCH_MEM_SYNC_DOMAIN_DEFAULT = 0,
        CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE = 1,
    }
    CUstreamBatchMemOpType {
        CU_STREAM_MEM_OP_WAIT_VALUE_32 = 1,
        CU_STREAM_MEM_OP_WRITE_VALUE_32 = 2,
        CU_STREAM_MEM_OP_WAIT_VALUE_64 = 4,
        CU_STREAM_MEM_OP_WRITE_VALUE_64 = 5,
        CU_STREAM_MEM_OP_BARRIER = 6,
        CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES = 3,
    }
    CUstreamWaitValue_flags {
        CU_STREAM_WAIT_VALUE_GEQ = 0,
        CU_STREAM_WAIT_VALUE_EQ = 1,
        CU_STREAM_WAIT_VALUE_AND = 2,
        CU_STREAM_WAIT_VALUE_NOR = 3,
        CU_STREAM_WAIT_VALUE_FLUSH = 1073741824,
    }
    CUstreamWriteValue_flags {
        CU_STREAM_WRITE_VALUE_DEFAULT = 0,
        CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER = 1,
    }
}

records! { LAUNCH_RECORDS:
    struct CUaccessPolicyWindow {
        base_ptr: *mut c_void, num_bytes: usize, hitRatio: f32, hitProp: CUaccessProperty,
        missProp: CUaccessProperty,
    }
    struct CUlaunchMemSyncDomainMap { default_: u8, remote: u8 }
    struct Cluster { x: c_uint, y: c_uint, z: c_uint }
    struct ProgrammaticEvent { event: CUevent, flags: c_int, triggerAtBlockStart: c_int }
    struct CompletionEvent { event: CUevent, flags: c_int }
    struct Updatable { deviceUpdatable: c_int, devNode: CUgraphDeviceNode }
    union CUlaunchAttributeValue {
        pad: [c_char; 64], accessPolicyWindow: CUaccessPolicyWindow, cooperative: c_int,
        syncPolicy: CUsynchronizationPolicy, clusterDim: Cluster,
        clusterSchedulingPolicyPreference: CUclusterSchedulingPolicy,
        programmaticStreamSerializationAllowed: c_int, programmaticEvent: ProgrammaticEvent,
        launchCompletionEvent: CompletionEvent, priority: c_int,
        memSyncDomainMap: CUlaunchMemSyncDomainMap, memSyncDomain: CUlaunchMemSyncDomain,
        preferredClusterDim: Cluster, deviceUpdatableKernelNode: Updatable,
        sharedMemCarveout: c_uint,
    }
    struct CUlaunchAttribute {
        id: CUlaunchAttributeID, pad: [c_char; 4], value: CUlaunchAttributeValue,
    }
    struct CUlaunchConfig {
        gridDimX: c_uint, gridDimY: c_uint, gridDimZ: c_uint, blockDimX: c_uint, blockDimY: c_uint,
        blockDimZ: c_uint, sharedMemBytes: c_uint, hStream: CUstream, attrs: *mut CUlaunchAttribute,
        numAttrs: c_uint,
    }
    union Operand { value: cuuint32_t, value64: cuuint64_t }
    struct ValueOperation {
        operation: CUstreamBatchMemOpType, address: CUdeviceptr, anonymous: Operand, flags: c_uint,
        alias: CUdeviceptr,
    }
    struct FenceOperation { operation: CUstreamBatchMemOpType, flags: c_uint }
    union CUstreamBatchMemOpParams {
        operation: CUstreamBatchMemOpType, waitValue: ValueOperation, writeValue: ValueOperation,
        flushRemoteWrites: FenceOperation, memoryBarrier: FenceOperation, pad: [cuuint64_t; 6],
    }
}
