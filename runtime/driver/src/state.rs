//! What the driver remembers: for the process, for each context, and for each thread.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use vgpu_cuda::*;
use vgpu_engine::{Context, Device, Function, Module, Role, Stream, report};

use crate::api::event::EventEntry;
use crate::edge::{Failure, Result, lock};
use crate::handles::{self, Handles};
use crate::hints::Hints;

pub struct Driver {
    pub device: &'static Device,
    pub contexts: Handles<ContextEntry>,
    pub streams: Handles<StreamEntry>,
    pub events: Handles<EventEntry>,
    pub modules: Handles<ModuleEntry>,
    pub functions: Handles<FunctionEntry>,
    primary: Mutex<Primary>,
}

/// Its handle stays the same when it is reset.
pub struct Primary {
    pub handle: usize,
    pub users: usize,
    pub flags: c_uint,
}

pub struct ContextEntry {
    pub core: Arc<Context>,
    legacy: Arc<StreamEntry>,
    preferences: Mutex<Preferences>,
    pub attached: AtomicUsize,
}

/// Settings that tune a GPU. They are kept, to be read back, and change nothing on a CPU.
#[derive(Default)]
pub struct Preferences {
    pub flags: c_uint,
    pub cache: CUfunc_cache,
    pub banks: Option<CUsharedconfig>,
    pub limits: HashMap<CUlimit, usize>,
}

pub struct StreamEntry {
    core: Stream,
    pub hints: Mutex<Hints>,
}

impl StreamEntry {
    pub fn new(context: &Arc<Context>, role: Role, priority: i32) -> Self {
        Self { core: Stream::new(context.clone(), role, priority), hints: Mutex::default() }
    }
}

impl std::ops::Deref for StreamEntry {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.core
    }
}

pub struct ModuleEntry {
    pub core: Module,
    pub context: u64,
    pub functions: BTreeMap<Vec<u8>, usize>,
}

pub struct FunctionEntry {
    pub core: Arc<Function>,
    pub context: u64,
    pub module: usize,
    pub name: CString,
    pub carveout: std::sync::atomic::AtomicI32,
}

static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
/// A forked child has no workers, and its device memory is still its parent's.
static FORKED: AtomicBool = AtomicBool::new(false);

// Programs call CUDA from their exit handlers, after thread-locals with destructors have gone.
thread_local! {
    static CURRENT: Cell<CUcontext> = const { Cell::new(std::ptr::null_mut()) };
    static COVERED: ManuallyDrop<RefCell<Vec<CUcontext>>> =
        const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    static PER_THREAD_DEFAULT: Cell<bool> = const { Cell::new(false) };
    static OWN_STREAMS: RefCell<Vec<Arc<StreamEntry>>> = const { RefCell::new(Vec::new()) };
}

pub fn initialize() -> Result {
    extern "C" fn forked() {
        FORKED.store(true, Relaxed);
    }
    DRIVER.get_or_init(|| {
        let device = Device::open().inspect_err(|error| report(error))?;
        // SAFETY: the handler only stores a flag.
        unsafe { libc::pthread_atfork(None, None, Some(forked)) };
        let handle = handles::fresh::<CUctx_st>() as usize;
        let (contexts, streams, events, modules, functions) = Default::default();
        let primary = Mutex::new(Primary { handle, users: 0, flags: 0 });
        Ok(Driver { device, contexts, streams, events, modules, functions, primary })
    });
    driver().map(drop)
}

pub fn driver() -> Result<&'static Driver> {
    match DRIVER.get() {
        Some(driver) if !FORKED.load(Relaxed) => driver.as_ref().map_err(|failure| *failure),
        _ => Err(Failure(CUDA_ERROR_NOT_INITIALIZED)),
    }
}

/// The driver, if `device` is the one device.
pub fn driver_of(device: CUdevice) -> Result<&'static Driver> {
    let driver = driver()?;
    if device == 0 { Ok(driver) } else { Err(Failure(CUDA_ERROR_INVALID_DEVICE)) }
}

impl Driver {
    pub fn primary(&self) -> MutexGuard<'_, Primary> {
        lock(&self.primary)
    }

    pub fn retain_primary(&self) -> CUcontext {
        let mut primary = self.primary();
        if primary.users == 0 {
            self.create_context(primary.handle as _, primary.flags);
        }
        primary.users += 1;
        primary.handle as _
    }

    /// Waits for the work of every context, before a change to memory that belongs to none.
    pub fn quiesce(&self) {
        self.contexts.all().iter().for_each(|context| _ = context.core.synchronize());
    }

    pub fn create_context(&self, handle: CUcontext, flags: c_uint) {
        let core = Context::new(self.device);
        let legacy = Arc::new(StreamEntry::new(&core, Role::Legacy, 0));
        let preferences = Mutex::new(Preferences { flags, ..Preferences::default() });
        self.contexts
            .insert(handle, ContextEntry { core, legacy, preferences, attached: 0.into() });
    }

    pub fn destroy_context(&self, handle: CUcontext) -> Result {
        let context = self.context(handle)?;
        context.core.destroy();
        let id = context.core.id();
        crate::api::forget_context(id);
        self.streams.remove_all(|stream| stream.context().id() == id);
        self.events.remove_all(|event| event.context == id);
        self.modules.remove_all(|module| module.context == id);
        self.functions.remove_all(|function| function.context == id);
        self.contexts.remove(handle).map(drop)
    }

    pub fn context(&self, handle: CUcontext) -> Result<Arc<ContextEntry>> {
        self.contexts.get(handle).map_err(|_| Failure(CUDA_ERROR_INVALID_CONTEXT))
    }

    pub fn handle_of(&self, context: u64) -> CUcontext {
        self.contexts.find(|entry| entry.core.id() == context).unwrap_or_default()
    }
}

impl ContextEntry {
    pub fn preferences(&self) -> MutexGuard<'_, Preferences> {
        lock(&self.preferences)
    }
}

pub fn current_handle() -> CUcontext {
    CURRENT.get()
}

pub fn push(context: CUcontext) {
    let covered = CURRENT.replace(context);
    if !covered.is_null() {
        COVERED.with(|stack| stack.borrow_mut().push(covered));
    }
}

pub fn pop() -> CUcontext {
    CURRENT.replace(COVERED.with(|stack| stack.borrow_mut().pop()).unwrap_or_default())
}

pub fn replace_current(context: CUcontext) {
    CURRENT.set(context);
}

pub fn current() -> Result<Arc<ContextEntry>> {
    let (driver, handle) = (driver()?, CURRENT.get());
    let code =
        if handle.is_null() { CUDA_ERROR_INVALID_CONTEXT } else { CUDA_ERROR_CONTEXT_IS_DESTROYED };
    driver.contexts.get(handle).map_err(|_| Failure(code))
}

/// The current context, if no kernel has failed in it.
pub fn healthy() -> Result<Arc<ContextEntry>> {
    let context = current()?;
    context.core.check()?;
    Ok(context)
}

pub fn with_per_thread_default(body: impl FnOnce() -> CUresult) -> CUresult {
    PER_THREAD_DEFAULT.set(true);
    let result = body();
    PER_THREAD_DEFAULT.set(false);
    result
}

pub const DEFAULT_STREAM: CUstream = std::ptr::null_mut();

pub fn stream(handle: CUstream) -> Result<Arc<StreamEntry>> {
    match handle as usize {
        CU_STREAM_PER_THREAD => own_stream(),
        0 if PER_THREAD_DEFAULT.get() => own_stream(),
        0 | CU_STREAM_LEGACY => Ok(current()?.legacy.clone()),
        _ => driver()?.streams.get(handle),
    }
}

fn own_stream() -> Result<Arc<StreamEntry>> {
    let (driver, context) = (driver()?, current()?);
    let own = OWN_STREAMS.try_with(|streams| {
        let mut streams = streams.borrow_mut();
        if let Some(own) = streams.iter().find(|own| own.context().id() == context.core.id()) {
            return own.clone();
        }
        streams.retain(|own| !driver.handle_of(own.context().id()).is_null());
        let own = Arc::new(StreamEntry::new(&context.core, Role::Blocking, 0));
        streams.push(own.clone());
        own
    });
    // In a thread that is ending, the legacy stream still comes after all that its own one held.
    Ok(own.unwrap_or_else(|_| context.legacy.clone()))
}
