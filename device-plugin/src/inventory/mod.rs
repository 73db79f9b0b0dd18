//! What a node has to offer, and what a set of its units comes to.
//!
//! The kubelet fails a pod for good on any error, so all of this answers from memory.

pub mod cpu;
mod gpu;
mod placement;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use tokio::sync::watch;
use tracing::{info, warn};
use vgpu_grant::{BACKEND_LABEL, Backend, Grant};
use vgpu_ledger::MAX_CARDS;

use crate::cards::Cards;
use crate::cards::driver::Driver;
use crate::store::{COMPILER_PATH, LEDGER_PATH, MEMORY_PATH, POLICIES_FILE, POLICY_DIR};
pub use placement::Placement;

const LABEL_PREFIX: &str = "vgpu.spacewink.io/";

/// One unit of the resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    /// At most 63 characters, and the same after a restart.
    pub id: String,
    pub healthy: bool,
    pub numa_node: Option<u32>,
}

/// CPU and memory: of one unit, or of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amounts {
    pub cpu_millis: u64,
    pub memory_bytes: u64,
}

#[derive(Clone, Debug)]
pub struct Policy {
    /// Neither amount is zero.
    pub unit: Amounts,
    /// A count of CPU units, in place of as many as fit the node.
    pub cpu_units: Option<u32>,
    pub whole_cards: bool,
    pub placement: Placement,
    pub wipe: bool,
    /// Whether slices get their namespace's VGPUPolicies, which takes an API server.
    pub namespaced: bool,
}

/// The node's labels. `None` is one that it must not have.
pub type Labels = BTreeMap<String, Option<String>>;

/// One container's units, fused.
pub struct Slice {
    pub grant: Grant,
    /// See [`first_unit`].
    pub first_unit: String,
    /// For a slice of cards, their driver and their device files.
    pub driver: Option<Driver>,
    pub devices: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum GrantError {
    #[error("a slice needs at least one unit")]
    Empty,
    #[error("{0:?} is not one of this node's units")]
    Unknown(String),
    #[error("the units lie on {0} cards, and a slice can span at most {MAX_CARDS}")]
    Scattered(usize),
}

pub struct Inventory {
    pub policy: Policy,
    state: Mutex<State>,
    units: watch::Sender<Vec<Unit>>,
    labels: watch::Sender<Labels>,
}

struct State {
    backend: Backend,
    cpu_units: Option<u32>,
    cards: Cards,
}

fn id(owner: &str, number: u32) -> String {
    format!("{owner}-{number}")
}

/// A unit's card, or `cpu`, and its number there.
pub fn parse(id: &str) -> Option<(&str, u32)> {
    let (owner, number) = id.rsplit_once('-')?;
    Some((owner, number.parse().ok()?))
}

/// Stands for a container: the kubelet names none, and no two running ones share a unit.
pub fn first_unit(ids: &[String]) -> Option<&String> {
    ids.iter().min()
}

impl Inventory {
    /// A node that starts with the CPU turns to cards for good once it is told of one.
    pub fn new(policy: Policy, backend: Backend) -> Self {
        let state = State { backend, cpu_units: policy.cpu_units, cards: Cards::default() };
        let (units, labels) = Default::default();
        let inventory = Self { policy, state: state.into(), units, labels };
        inventory.publish(&inventory.state());
        inventory
    }

    pub fn backend(&self) -> Backend {
        self.state().backend
    }

    pub fn cards(&self) -> Cards {
        self.state().cards.clone()
    }

    /// The whole list. It signals only when something in it has changed.
    pub fn units(&self) -> watch::Receiver<Vec<Unit>> {
        self.units.subscribe()
    }

    pub fn labels(&self) -> watch::Receiver<Labels> {
        self.labels.subscribe()
    }

    /// Whether the list waits for [`Self::set_allocatable`].
    pub fn needs_allocatable(&self) -> bool {
        let state = self.state();
        state.backend == Backend::Cpu && state.cpu_units.is_none()
    }

    /// Told what the kubelet leaves for pods, whenever that may have changed.
    pub fn set_allocatable(&self, allocatable: Amounts) {
        let (mut state, unit) = (self.state(), self.policy.unit);
        if state.backend == Backend::Gpu || self.policy.cpu_units.is_some() {
            return;
        }
        let units = cpu::units_that_fit(allocatable, unit);
        if units == 0 {
            warn!(?allocatable, ?unit, "no unit fits this node: make units smaller");
        }
        if state.cpu_units.replace(units) != Some(units) {
            info!(units, ?allocatable, "counted the units that fit this node");
            self.publish(&state);
        }
    }

    pub fn set_cards(&self, cards: Cards) {
        let mut state = self.state();
        for card in cards.list.iter().skip(state.cards.list.len()) {
            state.backend = Backend::Gpu;
            if self.policy.units_of(card) == 0 {
                warn!(card = card.facts.uuid, "no unit fits this card: make units smaller");
            }
        }
        state.cards = cards;
        if state.backend == Backend::Gpu {
            self.publish(&state);
        }
    }

    /// Adds the best of the `free` units to the `taken` ones, up to `size` in all.
    pub fn choose(&self, taken: Vec<String>, free: Vec<String>, size: usize) -> Vec<String> {
        let cards = &self.state().cards.list;
        let hot = |uuid: &str| cards.iter().any(|c| c.facts.uuid == uuid && c.cap_millis.is_some());
        self.policy.placement.choose(taken, free, size, hot)
    }

    /// Fuses units into one slice. An init container's units are asked for again for the next
    /// container, and no call says when they are given back, so this keeps no account. Units that
    /// have just failed or left the list are good too: the kubelet may not have heard yet.
    pub fn slice(&self, ids: &[String]) -> Result<Slice, GrantError> {
        let Cards { driver, list } = &self.state().cards;
        let first_unit = first_unit(ids).ok_or(GrantError::Empty)?.clone();
        let on_cpu = parse(&first_unit).is_some_and(|(owner, _)| owner == cpu::OWNER);
        let mut counts = BTreeMap::<usize, u32>::new();
        for id in ids.iter().collect::<BTreeSet<_>>() {
            let card = parse(id).and_then(|(owner, _)| match on_cpu {
                true => (owner == cpu::OWNER).then_some(0),
                false => list.iter().position(|card| card.facts.uuid == owner),
            });
            *counts.entry(card.ok_or_else(|| GrantError::Unknown(id.clone()))?).or_default() += 1;
        }
        if counts.len() > MAX_CARDS {
            return Err(GrantError::Scattered(counts.len()));
        }

        let (units, unit) = (counts.values().sum::<u32>(), self.policy.unit);
        let common = Grant {
            units,
            cpu_millis: unit.cpu_millis.saturating_mul(units.into()),
            compiler: Some(COMPILER_PATH.into()),
            ledger: Some(LEDGER_PATH.into()),
            policies: self.policy.namespaced.then(|| [POLICY_DIR, POLICIES_FILE].iter().collect()),
            ..Grant::default()
        };
        if on_cpu {
            let memory_bytes = unit.memory_bytes.saturating_mul(units.into());
            let grant = Grant { memory_bytes, memory_dir: Some(MEMORY_PATH.into()), ..common };
            return Ok(Slice { grant, first_unit, driver: None, devices: Vec::new() });
        }
        let cards: Vec<_> = counts.iter().map(|(&i, &n)| self.policy.part(&list[i], n)).collect();
        let minors: Vec<_> = counts.keys().map(|&index| list[index].facts.minor).collect();
        let memory_bytes = cards.iter().map(|card| card.memory_bytes).sum();
        let (backend, wipe) = (Backend::Gpu, self.policy.wipe);
        Ok(Slice {
            grant: Grant { backend, memory_bytes, cards, wipe, ..common },
            first_unit,
            devices: driver.iter().flat_map(|driver| driver.devices(&minors)).collect(),
            driver: driver.clone(),
        })
    }

    /// The inventory, for a person or a script to read.
    pub fn describe(&self) -> Value {
        let State { backend, cards: Cards { driver, list }, .. } = &*self.state();
        let cards = list.iter().map(|card| {
            json!({
                "uuid": card.facts.uuid,
                "name": card.facts.name,
                "minor": card.facts.minor,
                "memoryBytes": card.facts.memory_bytes,
                "computeCapability": card.facts.capability,
                "numaNode": card.facts.numa_node,
                "units": self.policy.units_of(card),
                "fault": card.health.fault.as_ref().map(ToString::to_string),
                "celsius": card.gauges.celsius,
                "watts": card.gauges.watts,
                "limitWatts": card.gauges.limit_watts,
            })
        });
        let driver = driver.as_ref().map(|Driver { version, cuda, nvml, helpers, smi, .. }| {
            json!({"version": version, "cuda": cuda, "nvml": nvml, "helpers": helpers, "smi": smi})
        });
        let mut labels = self.labels.borrow().clone();
        labels.retain(|_, value| value.is_some());
        let cards: Vec<_> = cards.collect();
        json!({"backend": backend, "driver": driver, "cards": cards, "labels": labels})
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn publish(&self, state: &State) {
        let (units, mut values) = match state.backend {
            Backend::Cpu => (cpu::list(state.cpu_units.unwrap_or(0)), BTreeMap::new()),
            Backend::Gpu => {
                let units = state.cards.list.iter().flat_map(|card| self.policy.list(card));
                (units.collect(), self.policy.labels(&state.cards))
            }
        };
        let of_cards =
            gpu::LABELS.map(|name| (LABEL_PREFIX.to_owned() + name, values.remove(name)));
        let backend = (BACKEND_LABEL.into(), Some(state.backend.to_string()));
        update(&self.labels, of_cards.into_iter().chain([backend]).collect());
        update(&self.units, units);
    }
}

fn update<T: PartialEq>(sender: &watch::Sender<T>, value: T) {
    if *sender.borrow() != value {
        sender.send_replace(value);
    }
}
