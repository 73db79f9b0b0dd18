//! The slice as this process sees it: the grant's cards, matched with the driver's devices.

use std::fs::File;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use vgpu_cuda::*;
use vgpu_grant::Grant;
use vgpu_ledger::locks::Locks;
use vgpu_ledger::{Account, Ledger, MAX_CARDS};

use crate::context::Contexts;
use crate::memory::Memory;
use crate::meter::{Clock, Meter};
use crate::real::{self, get};
use crate::{Result, report};

pub struct Slice {
    pub cards: Vec<Card>,
    pub wipe: bool,
    pub time_limit: Option<Duration>,
    pub contexts: Contexts,
    pub memory: Memory,
    pub meter: Meter,
}

pub struct Card {
    pub device: CUdevice,
    pub account: Account,
    pub limit: u64,
    /// How many threads the card keeps live at once. Each has a stack in every context.
    pub resident_threads: u64,
    pub clock: Clock,
}

static SLICE: OnceLock<Result<Slice>> = OnceLock::new();
/// The driver does not work in a child, and our locks may have been held at the fork.
static FORKED: AtomicBool = AtomicBool::new(false);

/// The slice, once the driver has been initialised.
#[inline]
pub fn slice() -> Result<&'static Slice> {
    if FORKED.load(Relaxed) {
        return Err(CUDA_ERROR_NOT_INITIALIZED);
    }
    let slice = match SLICE.get() {
        Some(slice) => slice,
        None => {
            let devices = get(real::cuDeviceGetCount)?;
            SLICE.get_or_init(|| Slice::open(devices))
        }
    };
    slice.as_ref().map_err(|code| *code)
}

impl Slice {
    fn open(devices: c_int) -> Result<Self> {
        extern "C" fn forked() {
            FORKED.store(true, Relaxed);
        }
        // SAFETY: the handler only stores a flag.
        unsafe { libc::pthread_atfork(None, None, Some(forked)) };

        // With no limits to keep, there is no device.
        let refuse = |cause: &dyn std::fmt::Display| {
            report(cause);
            CUDA_ERROR_NO_DEVICE
        };
        let grant = Grant::load_for_gate().map_err(|error| refuse(&error))?;
        let ledger = Ledger::join(grant.ledger.as_deref()).map_err(|error| refuse(&error))?;
        let board = real::path().and_then(|path| File::open(path).ok()).map(Locks::keep);

        let uuids = (0..devices).map(|device| get(|uuid| real::cuDeviceGetUuid_v2(uuid, device)));
        let uuids: Vec<_> = uuids.collect::<Result<_>>()?;
        let names: Vec<_> = uuids.iter().map(vgpu_grant::uuid_text).collect();
        let mut cards = Vec::new();
        for (device, uuid) in (0..devices).zip(uuids) {
            let Some(index) = grant.card_of(&names, device as usize).filter(|&n| n < MAX_CARDS)
            else {
                continue;
            };
            let (granted, account) = (&grant.cards[index], ledger.account(index));
            let total = get(|bytes| real::cuDeviceTotalMem_v2(bytes, device))?;
            let resident_threads = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
                * attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
            let clock = Clock::new(account, granted.share_millis, &grant.policy, board, uuid);
            let limit = granted.memory_bytes.min(total);
            cards.push(Card { device, account, limit, resident_threads, clock });
        }
        let (contexts, memory, meter) = Default::default();
        let time_limit = grant.policy.profile.kernel_time_limit();
        Ok(Self { cards, wipe: grant.wipe, time_limit, contexts, memory, meter })
    }

    pub fn card(&self, device: CUdevice) -> Result<&Card> {
        self.cards.iter().find(|card| card.device == device).ok_or(CUDA_ERROR_INVALID_DEVICE)
    }

    pub fn current_card(&self) -> Result<&Card> {
        self.card(get(real::cuCtxGetDevice)?)
    }

    /// Adds the likely cause to the driver's refusal of a module.
    pub fn explain_load(&self, outcome: Result) -> Result {
        static SAID: AtomicBool = AtomicBool::new(false);
        if outcome.is_err()
            && let Ok(Some(cause)) = self.current_card().and_then(Card::too_old)
            && !SAID.swap(true, Relaxed)
        {
            report(cause);
        }
        outcome
    }
}

impl Card {
    fn too_old(&self) -> Result<Option<String>> {
        let major = attribute(self.device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(self.device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let driver = get(real::cuDriverGetVersion)? as u32;
        Ok(vgpu_grant::too_old((major as u32, minor as u32), (driver / 1000, driver % 1000 / 10)))
    }
}

fn attribute(device: CUdevice, attribute: CUdevice_attribute) -> Result<u64> {
    get(|value| real::cuDeviceGetAttribute(value, attribute, device)).map(|value| value as u64)
}
