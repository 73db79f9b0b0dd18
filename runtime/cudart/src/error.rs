//! Status codes, and each thread's last error.

use std::cell::Cell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use vgpu_cuda::{CUresult, c_char, c_int};

pub(crate) type cudaError_t = cudaError;
pub(crate) type Result<T = ()> = std::result::Result<T, cudaError>;

/// The runtime numbers its errors as the driver does, so only those of its own have a description.
macro_rules! errors {
    ($($name:ident = $value:literal $(, $description:literal)?;)*) => {
        enums! { cudaError { $($name = $value),* } }

        const ERRORS: &[(cudaError, &str, &[&CStr])] =
            &[$(($name, concat!(stringify!($name), "\0"), &[$($description)?])),*];
    };
}

errors! {
    cudaSuccess = 0;
    cudaErrorInvalidValue = 1;
    cudaErrorMemoryAllocation = 2;
    cudaErrorInitializationError = 3;
    cudaErrorCudartUnloading = 4;
    cudaErrorProfilerDisabled = 5;
    cudaErrorProfilerNotInitialized = 6;
    cudaErrorProfilerAlreadyStarted = 7;
    cudaErrorProfilerAlreadyStopped = 8;
    cudaErrorInvalidConfiguration = 9, c"invalid configuration argument";
    cudaErrorInvalidPitchValue = 12, c"invalid pitch argument";
    cudaErrorInvalidSymbol = 13, c"invalid device symbol";
    cudaErrorInvalidHostPointer = 16, c"invalid host pointer";
    cudaErrorInvalidDevicePointer = 17, c"invalid device pointer";
    cudaErrorInvalidTexture = 18, c"invalid texture";
    cudaErrorInvalidTextureBinding = 19, c"the texture is not bound";
    cudaErrorInvalidChannelDescriptor = 20, c"invalid channel descriptor";
    cudaErrorInvalidMemcpyDirection = 21, c"invalid copy direction for memcpy";
    cudaErrorAddressOfConstant = 22, c"a constant has no address";
    cudaErrorTextureFetchFailed = 23, c"the texture fetch failed";
    cudaErrorTextureNotBound = 24, c"the texture is not bound";
    cudaErrorSynchronizationError = 25, c"synchronization failed";
    cudaErrorInvalidFilterSetting = 26, c"this texture cannot be filtered";
    cudaErrorInvalidNormSetting = 27, c"this texture cannot be read as normalized";
    cudaErrorMixedDeviceExecution = 28, c"device and emulated code were mixed";
    cudaErrorNotYetImplemented = 31, c"not implemented";
    cudaErrorMemoryValueTooLarge = 32, c"the value is too large";
    cudaErrorStubLibrary = 34;
    cudaErrorInsufficientDriver = 35, c"no usable CUDA driver was found";
    cudaErrorCallRequiresNewerDriver = 36, c"this call needs a newer driver";
    cudaErrorInvalidSurface = 37, c"invalid surface";
    cudaErrorDuplicateVariableName = 43, c"two variables have the same name";
    cudaErrorDuplicateTextureName = 44, c"two textures have the same name";
    cudaErrorDuplicateSurfaceName = 45, c"two surfaces have the same name";
    cudaErrorDevicesUnavailable = 46;
    cudaErrorIncompatibleDriverContext = 49, c"the driver's current context is not compatible";
    cudaErrorMissingConfiguration = 52, c"the launch has no configuration";
    cudaErrorPriorLaunchFailure = 53, c"an earlier launch failed";
    cudaErrorLaunchMaxDepthExceeded = 65, c"launches are nested too deeply";
    cudaErrorLaunchFileScopedTex = 66, c"a nested launch uses a file-scope texture";
    cudaErrorLaunchFileScopedSurf = 67, c"a nested launch uses a file-scope surface";
    cudaErrorSyncDepthExceeded = 68, c"synchronization is nested too deeply";
    cudaErrorLaunchPendingCountExceeded = 69, c"too many nested launches are pending";
    cudaErrorInvalidDeviceFunction = 98, c"invalid device function";
    cudaErrorNoDevice = 100;
    cudaErrorInvalidDevice = 101;
    cudaErrorDeviceNotLicensed = 102;
    cudaErrorSoftwareValidityNotEstablished = 103, c"a self-test failed";
    cudaErrorStartupFailure = 127, c"the runtime did not start";
    cudaErrorInvalidKernelImage = 200;
    cudaErrorDeviceUninitialized = 201;
    cudaErrorMapBufferObjectFailed = 205;
    cudaErrorUnmapBufferObjectFailed = 206;
    cudaErrorArrayIsMapped = 207;
    cudaErrorAlreadyMapped = 208;
    cudaErrorNoKernelImageForDevice = 209;
    cudaErrorAlreadyAcquired = 210;
    cudaErrorNotMapped = 211;
    cudaErrorNotMappedAsArray = 212;
    cudaErrorNotMappedAsPointer = 213;
    cudaErrorECCUncorrectable = 214;
    cudaErrorUnsupportedLimit = 215;
    cudaErrorDeviceAlreadyInUse = 216;
    cudaErrorPeerAccessUnsupported = 217;
    cudaErrorInvalidPtx = 218;
    cudaErrorInvalidGraphicsContext = 219;
    cudaErrorNvlinkUncorrectable = 220;
    cudaErrorJitCompilerNotFound = 221;
    cudaErrorUnsupportedPtxVersion = 222;
    cudaErrorJitCompilationDisabled = 223;
    cudaErrorUnsupportedExecAffinity = 224;
    cudaErrorInvalidSource = 300;
    cudaErrorFileNotFound = 301;
    cudaErrorSharedObjectSymbolNotFound = 302;
    cudaErrorSharedObjectInitFailed = 303;
    cudaErrorOperatingSystem = 304;
    cudaErrorInvalidResourceHandle = 400;
    cudaErrorIllegalState = 401;
    cudaErrorSymbolNotFound = 500;
    cudaErrorNotReady = 600;
    cudaErrorIllegalAddress = 700;
    cudaErrorLaunchOutOfResources = 701;
    cudaErrorLaunchTimeout = 702;
    cudaErrorLaunchIncompatibleTexturing = 703;
    cudaErrorPeerAccessAlreadyEnabled = 704;
    cudaErrorPeerAccessNotEnabled = 705;
    cudaErrorSetOnActiveProcess = 708;
    cudaErrorContextIsDestroyed = 709;
    cudaErrorAssert = 710;
    cudaErrorTooManyPeers = 711;
    cudaErrorHostMemoryAlreadyRegistered = 712;
    cudaErrorHostMemoryNotRegistered = 713;
    cudaErrorHardwareStackError = 714;
    cudaErrorIllegalInstruction = 715;
    cudaErrorMisalignedAddress = 716;
    cudaErrorInvalidAddressSpace = 717;
    cudaErrorInvalidPc = 718;
    cudaErrorLaunchFailure = 719;
    cudaErrorCooperativeLaunchTooLarge = 720;
    cudaErrorNotPermitted = 800;
    cudaErrorNotSupported = 801;
    cudaErrorSystemNotReady = 802;
    cudaErrorSystemDriverMismatch = 803;
    cudaErrorCompatNotSupportedOnDevice = 804;
    cudaErrorStreamCaptureUnsupported = 900;
    cudaErrorStreamCaptureInvalidated = 901;
    cudaErrorStreamCaptureMerge = 902;
    cudaErrorStreamCaptureUnmatched = 903;
    cudaErrorStreamCaptureUnjoined = 904;
    cudaErrorStreamCaptureIsolation = 905;
    cudaErrorStreamCaptureImplicit = 906;
    cudaErrorCapturedEvent = 907;
    cudaErrorStreamCaptureWrongThread = 908;
    cudaErrorTimeout = 909;
    cudaErrorGraphExecUpdateFailure = 910;
    cudaErrorExternalDevice = 911;
    cudaErrorInvalidClusterSize = 912;
    cudaErrorUnknown = 999;
    cudaErrorApiFailureBase = 10000, c"the driver failed";
}

const UNRECOGNIZED: &CStr = c"unrecognized error code";

/// Errors that ruin the context. Reading one does not clear it.
const STICKY: [cudaError; 9] = [
    cudaErrorIllegalAddress,
    cudaErrorLaunchTimeout,
    cudaErrorAssert,
    cudaErrorHardwareStackError,
    cudaErrorIllegalInstruction,
    cudaErrorMisalignedAddress,
    cudaErrorInvalidAddressSpace,
    cudaErrorInvalidPc,
    cudaErrorLaunchFailure,
];

/// How many times a device has been reset. A reset ends every thread's sticky error.
static RESETS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// The error, and `RESETS` when it came.
    static LAST: Cell<(cudaError, u32)> = const { Cell::new((cudaSuccess, 0)) };
}

pub(crate) fn require(condition: bool, error: cudaError) -> Result {
    if condition { Ok(()) } else { Err(error) }
}

pub(crate) fn check(status: CUresult) -> Result {
    require(status.0 == 0, cudaError(status.0 as c_int))
}

pub(crate) fn record(result: Result) -> cudaError {
    let status = result.err().unwrap_or(cudaSuccess);
    if !matches!(status, cudaSuccess | cudaErrorNotReady) {
        LAST.set((status, RESETS.load(Relaxed)));
    }
    status
}

pub(crate) fn note_reset() {
    RESETS.fetch_add(1, Relaxed);
}

fn last() -> cudaError {
    match LAST.get() {
        (error, resets) if STICKY.contains(&error) && resets != RESETS.load(Relaxed) => cudaSuccess,
        (error, _) => error,
    }
}

fn description(error: cudaError) -> Option<&'static CStr> {
    let (.., own) = ERRORS.iter().find(|row| row.0 == error)?;
    own.first().copied().or(CUresult(error.0 as u32).description())
}

plain_api! {
    fn cudaPeekAtLastError() -> cudaError_t { last() } else cudaErrorUnknown;

    fn cudaGetLastError() -> cudaError_t {
        let error = last();
        if !STICKY.contains(&error) {
            LAST.set((cudaSuccess, 0));
        }
        error
    } else cudaErrorUnknown;

    fn cudaGetErrorName(error: cudaError_t) -> *const c_char {
        let row = ERRORS.iter().find(|row| row.0 == error);
        row.map_or(UNRECOGNIZED.as_ptr(), |row| row.1.as_ptr().cast())
    } else UNRECOGNIZED.as_ptr();

    fn cudaGetErrorString(error: cudaError_t) -> *const c_char {
        description(error).unwrap_or(UNRECOGNIZED).as_ptr()
    } else UNRECOGNIZED.as_ptr();
}

#[test]
fn every_error_has_a_description() {
    for &(error, name, _) in ERRORS {
        assert!(description(error).is_some(), "{name}");
    }
}
