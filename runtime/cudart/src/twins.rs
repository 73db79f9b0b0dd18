//! Types that are the driver's under another name. The code uses the driver's, so a call needs no
//! conversion, and only the header has these names.

macro_rules! twin_enums {
    ($($name:ident = $twin:ident { $($constant:ident = $value:expr,)* })*) => {
        /// Each with the driver's name for it.
        pub(crate) const ENUMS: &[(crate::header::Enum, &str)] = &[$(
            ((stringify!($name), &[$((stringify!($constant), $value)),*]), stringify!($twin))
        ),*];
    };
}

/// The runtime's name, and the driver's. Each comes after those that it holds.
pub(crate) const RECORDS: &[(&str, &str)] = &[
    ("cudaMemLocation", "CUmemLocation"),
    ("cudaMemAccessDesc", "CUmemAccessDesc"),
    ("cudaMemPoolProps", "CUmemPoolProps"),
    ("cudaMemPoolPtrExportData", "CUmemPoolPtrExportData"),
    ("cudaIpcMemHandle_t", "CUipcMemHandle"),
    ("cudaIpcEventHandle_t", "CUipcEventHandle"),
    ("cudaAccessPolicyWindow", "CUaccessPolicyWindow"),
    ("cudaLaunchMemSyncDomainMap", "CUlaunchMemSyncDomainMap"),
    ("cudaLaunchAttributeValue", "CUlaunchAttributeValue"),
    ("cudaLaunchAttribute", "CUlaunchAttribute"),
    ("cudaMemsetParams", "CUDA_MEMSET_NODE_PARAMS"),
    ("cudaHostNodeParams", "CUDA_HOST_NODE_PARAMS"),
    ("cudaChildGraphNodeParams", "CUDA_CHILD_GRAPH_NODE_PARAMS"),
    ("cudaEventWaitNodeParams", "CUDA_EVENT_WAIT_NODE_PARAMS"),
    ("cudaEventRecordNodeParams", "CUDA_EVENT_RECORD_NODE_PARAMS"),
    ("cudaMemAllocNodeParams", "CUDA_MEM_ALLOC_NODE_PARAMS"),
    ("cudaMemFreeNodeParams", "CUDA_MEM_FREE_NODE_PARAMS"),
    ("cudaGraphEdgeData", "CUgraphEdgeData"),
    ("cudaGraphInstantiateParams", "CUDA_GRAPH_INSTANTIATE_PARAMS"),
    ("cudaGraphExecUpdateResultInfo", "CUgraphExecUpdateResultInfo"),
];

/// The same for fields, and for types that have no name in the runtime's header.
pub(crate) const WORDS: &[(&str, &str)] = &[
    ("uploadStream", "hUploadStream"),
    ("errNode_out", "hErrNode_out"),
    ("*mut c_void", "CUdeviceptr"),
    ("*const c_void", "ConstAddress"),
    ("c_ulonglong", "cuuint64_t"),
];

twin_enums! {
    cudaTextureAddressMode = CUaddress_mode {
        cudaAddressModeWrap = 0, cudaAddressModeClamp = 1, cudaAddressModeMirror = 2,
        cudaAddressModeBorder = 3,
    }
    cudaTextureFilterMode = CUfilter_mode {
        cudaFilterModePoint = 0, cudaFilterModeLinear = 1,
    }
    cudaResourceType = CUresourcetype {
        cudaResourceTypeArray = 0, cudaResourceTypeMipmappedArray = 1, cudaResourceTypeLinear = 2,
        cudaResourceTypePitch2D = 3,
    }
    cudaResourceViewFormat = CUresourceViewFormat {
        cudaResViewFormatNone = 0, cudaResViewFormatUnsignedChar1 = 1,
        cudaResViewFormatUnsignedChar2 = 2, cudaResViewFormatUnsignedChar4 = 3,
        cudaResViewFormatSignedChar1 = 4, cudaResViewFormatSignedChar2 = 5,
        cudaResViewFormatSignedChar4 = 6, cudaResViewFormatUnsignedShort1 = 7,
        cudaResViewFormatUnsignedShort2 = 8, cudaResViewFormatUnsignedShort4 = 9,
        cudaResViewFormatSignedShort1 = 10, cudaResViewFormatSignedShort2 = 11,
        cudaResViewFormatSignedShort4 = 12, cudaResViewFormatUnsignedInt1 = 13,
        cudaResViewFormatUnsignedInt2 = 14, cudaResViewFormatUnsignedInt4 = 15,
        cudaResViewFormatSignedInt1 = 16, cudaResViewFormatSignedInt2 = 17,
        cudaResViewFormatSignedInt4 = 18, cudaResViewFormatHalf1 = 19, cudaResViewFormatHalf2 = 20,
        cudaResViewFormatHalf4 = 21, cudaResViewFormatFloat1 = 22, cudaResViewFormatFloat2 = 23,
        cudaResViewFormatFloat4 = 24, cudaResViewFormatUnsignedBlockCompressed1 = 25,
        cudaResViewFormatUnsignedBlockCompressed2 = 26,
        cudaResViewFormatUnsignedBlockCompressed3 = 27,
        cudaResViewFormatUnsignedBlockCompressed4 = 28,
        cudaResViewFormatSignedBlockCompressed4 = 29,
        cudaResViewFormatUnsignedBlockCompressed5 = 30,
        cudaResViewFormatSignedBlockCompressed5 = 31,
        cudaResViewFormatUnsignedBlockCompressed6H = 32,
        cudaResViewFormatSignedBlockCompressed6H = 33,
        cudaResViewFormatUnsignedBlockCompressed7 = 34,
    }
    cudaMemAllocationType = CUmemAllocationType {
        cudaMemAllocationTypeInvalid = 0, cudaMemAllocationTypePinned = 1,
    }
    cudaMemAllocationHandleType = CUmemAllocationHandleType {
        cudaMemHandleTypeNone = 0, cudaMemHandleTypePosixFileDescriptor = 1,
        cudaMemHandleTypeWin32 = 2, cudaMemHandleTypeWin32Kmt = 4, cudaMemHandleTypeFabric = 8,
    }
    cudaMemLocationType = CUmemLocationType {
        cudaMemLocationTypeInvalid = 0, cudaMemLocationTypeDevice = 1, cudaMemLocationTypeHost = 2,
        cudaMemLocationTypeHostNuma = 3, cudaMemLocationTypeHostNumaCurrent = 4,
    }
    cudaMemAccessFlags = CUmemAccess_flags {
        cudaMemAccessFlagsProtNone = 0, cudaMemAccessFlagsProtRead = 1,
        cudaMemAccessFlagsProtReadWrite = 3,
    }
    cudaMemPoolAttr = CUmemPool_attribute {
        cudaMemPoolReuseFollowEventDependencies = 1, cudaMemPoolReuseAllowOpportunistic = 2,
        cudaMemPoolReuseAllowInternalDependencies = 3, cudaMemPoolAttrReleaseThreshold = 4,
        cudaMemPoolAttrReservedMemCurrent = 5, cudaMemPoolAttrReservedMemHigh = 6,
        cudaMemPoolAttrUsedMemCurrent = 7, cudaMemPoolAttrUsedMemHigh = 8,
    }
    cudaDeviceP2PAttr = CUdevice_P2PAttribute {
        cudaDevP2PAttrPerformanceRank = 1, cudaDevP2PAttrAccessSupported = 2,
        cudaDevP2PAttrNativeAtomicSupported = 3, cudaDevP2PAttrCudaArrayAccessSupported = 4,
    }
    cudaLaunchAttributeID = CUlaunchAttributeID {
        cudaLaunchAttributeIgnore = 0, cudaLaunchAttributeAccessPolicyWindow = 1,
        cudaLaunchAttributeCooperative = 2, cudaLaunchAttributeSynchronizationPolicy = 3,
        cudaLaunchAttributeClusterDimension = 4,
        cudaLaunchAttributeClusterSchedulingPolicyPreference = 5,
        cudaLaunchAttributeProgrammaticStreamSerialization = 6,
        cudaLaunchAttributeProgrammaticEvent = 7, cudaLaunchAttributePriority = 8,
        cudaLaunchAttributeMemSyncDomainMap = 9, cudaLaunchAttributeMemSyncDomain = 10,
        cudaLaunchAttributePreferredClusterDimension = 11,
        cudaLaunchAttributeLaunchCompletionEvent = 12,
        cudaLaunchAttributeDeviceUpdatableKernelNode = 13,
        cudaLaunchAttributePreferredSharedMemoryCarveout = 14,
    }
    cudaAccessProperty = CUaccessProperty {
        cudaAccessPropertyNormal = 0, cudaAccessPropertyStreaming = 1,
        cudaAccessPropertyPersisting = 2,
    }
    cudaSynchronizationPolicy = CUsynchronizationPolicy {
        cudaSyncPolicyAuto = 1, cudaSyncPolicySpin = 2, cudaSyncPolicyYield = 3,
        cudaSyncPolicyBlockingSync = 4,
    }
    cudaClusterSchedulingPolicy = CUclusterSchedulingPolicy {
        cudaClusterSchedulingPolicyDefault = 0, cudaClusterSchedulingPolicySpread = 1,
        cudaClusterSchedulingPolicyLoadBalancing = 2,
    }
    cudaLaunchMemSyncDomain = CUlaunchMemSyncDomain {
        cudaLaunchMemSyncDomainDefault = 0, cudaLaunchMemSyncDomainRemote = 1,
    }
    cudaGraphNodeType = CUgraphNodeType {
        cudaGraphNodeTypeKernel = 0, cudaGraphNodeTypeMemcpy = 1, cudaGraphNodeTypeMemset = 2,
        cudaGraphNodeTypeHost = 3, cudaGraphNodeTypeGraph = 4, cudaGraphNodeTypeEmpty = 5,
        cudaGraphNodeTypeWaitEvent = 6, cudaGraphNodeTypeEventRecord = 7,
        cudaGraphNodeTypeExtSemaphoreSignal = 8, cudaGraphNodeTypeExtSemaphoreWait = 9,
        cudaGraphNodeTypeMemAlloc = 10, cudaGraphNodeTypeMemFree = 11,
        cudaGraphNodeTypeConditional = 13,
    }
    cudaGraphDependencyType = CUgraphDependencyType {
        cudaGraphDependencyTypeDefault = 0, cudaGraphDependencyTypeProgrammatic = 1,
    }
    cudaGraphConditionalNodeType = CUgraphConditionalNodeType {
        cudaGraphCondTypeIf = 0, cudaGraphCondTypeWhile = 1, cudaGraphCondTypeSwitch = 2,
    }
    cudaGraphInstantiateFlags = CUgraphInstantiate_flags {
        cudaGraphInstantiateFlagAutoFreeOnLaunch = 1, cudaGraphInstantiateFlagUpload = 2,
        cudaGraphInstantiateFlagDeviceLaunch = 4, cudaGraphInstantiateFlagUseNodePriority = 8,
    }
    cudaGraphInstantiateResult = CUgraphInstantiateResult {
        cudaGraphInstantiateSuccess = 0, cudaGraphInstantiateError = 1,
        cudaGraphInstantiateInvalidStructure = 2, cudaGraphInstantiateNodeOperationNotSupported = 3,
        cudaGraphInstantiateMultipleDevicesNotSupported = 4,
        cudaGraphInstantiateConditionalHandleUnused = 5,
    }
    cudaGraphExecUpdateResult = CUgraphExecUpdateResult {
        cudaGraphExecUpdateSuccess = 0, cudaGraphExecUpdateError = 1,
        cudaGraphExecUpdateErrorTopologyChanged = 2, cudaGraphExecUpdateErrorNodeTypeChanged = 3,
        cudaGraphExecUpdateErrorFunctionChanged = 4, cudaGraphExecUpdateErrorParametersChanged = 5,
        cudaGraphExecUpdateErrorNotSupported = 6,
        cudaGraphExecUpdateErrorUnsupportedFunctionChange = 7,
        cudaGraphExecUpdateErrorAttributesChanged = 8,
    }
    cudaGraphMemAttributeType = CUgraphMem_attribute {
        cudaGraphMemAttrUsedMemCurrent = 0, cudaGraphMemAttrUsedMemHigh = 1,
        cudaGraphMemAttrReservedMemCurrent = 2, cudaGraphMemAttrReservedMemHigh = 3,
    }
    cudaGraphDebugDotFlags = CUgraphDebugDot_flags {
        cudaGraphDebugDotFlagsVerbose = 1, cudaGraphDebugDotFlagsKernelNodeParams = 4,
        cudaGraphDebugDotFlagsMemcpyNodeParams = 8, cudaGraphDebugDotFlagsMemsetNodeParams = 16,
        cudaGraphDebugDotFlagsHostNodeParams = 32, cudaGraphDebugDotFlagsEventNodeParams = 64,
        cudaGraphDebugDotFlagsExtSemasSignalNodeParams = 128,
        cudaGraphDebugDotFlagsExtSemasWaitNodeParams = 256,
        cudaGraphDebugDotFlagsKernelNodeAttributes = 512, cudaGraphDebugDotFlagsHandles = 1024,
        cudaGraphDebugDotFlagsConditionalNodeParams = 32768,
    }
    cudaStreamCaptureMode = CUstreamCaptureMode {
        cudaStreamCaptureModeGlobal = 0, cudaStreamCaptureModeThreadLocal = 1,
        cudaStreamCaptureModeRelaxed = 2,
    }
    cudaStreamCaptureStatus = CUstreamCaptureStatus {
        cudaStreamCaptureStatusNone = 0, cudaStreamCaptureStatusActive = 1,
        cudaStreamCaptureStatusInvalidated = 2,
    }
    cudaStreamUpdateCaptureDependenciesFlags = CUstreamUpdateCaptureDependencies_flags {
        cudaStreamAddCaptureDependencies = 0, cudaStreamSetCaptureDependencies = 1,
    }
    cudaUserObjectFlags = CUuserObject_flags {
        cudaUserObjectNoDestructorSync = 1,
    }
    cudaUserObjectRetainFlags = CUuserObjectRetain_flags {
        cudaGraphUserObjectMove = 1,
    }
    cudaGetDriverEntryPointFlags = CUdriverProcAddress_flags {
        cudaEnableDefault = 0, cudaEnableLegacyStream = 1, cudaEnablePerThreadDefaultStream = 2,
    }
    cudaDriverEntryPointQueryResult = CUdriverProcAddressQueryResult {
        cudaDriverEntryPointSuccess = 0, cudaDriverEntryPointSymbolNotFound = 1,
        cudaDriverEntryPointVersionNotSufficent = 2,
    }
    cudaJitOption = CUjit_option {
        cudaJitMaxRegisters = 0, cudaJitThreadsPerBlock = 1, cudaJitWallTime = 2,
        cudaJitInfoLogBuffer = 3, cudaJitInfoLogBufferSizeBytes = 4, cudaJitErrorLogBuffer = 5,
        cudaJitErrorLogBufferSizeBytes = 6, cudaJitOptimizationLevel = 7,
        cudaJitFallbackStrategy = 10, cudaJitGenerateDebugInfo = 11, cudaJitLogVerbose = 12,
        cudaJitGenerateLineInfo = 13, cudaJitCacheMode = 14, cudaJitPositionIndependentCode = 30,
        cudaJitMinCtaPerSm = 31, cudaJitMaxThreadsPerBlock = 32,
        cudaJitOverrideDirectiveValues = 33,
    }
    cudaLibraryOption = CUlibraryOption {
        cudaLibraryHostUniversalFunctionAndDataTable = 0, cudaLibraryBinaryIsPreserved = 1,
    }
}
