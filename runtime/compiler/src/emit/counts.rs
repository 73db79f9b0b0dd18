//! The counters of a profile. They stay in registers until the function returns.

use std::mem::offset_of;

use inkwell::values::InstructionOpcode;
use vgpu_abi::call::Frame;
use vgpu_abi::probe::Counts;

use super::flow::Active;
use super::llvm::{Llvm, V, Variable};
use super::values::Group;
use crate::ir::{BlockId, Op, Space};

/// A variable for each field of [`Counts`].
pub struct Counters<'c>(Vec<Variable<'c>>);

impl<'c> Counters<'c> {
    pub fn new(ll: &Llvm<'c>) -> Self {
        let counters =
            Self((0..size_of::<Counts>() / 8).map(|_| ll.variable(ll.int(64))).collect());
        counters.0.iter().for_each(|&counter| ll.set(counter, counter.ty.const_zero()));
        counters
    }

    /// Adds them to the frame's.
    pub fn store(&self, ll: &Llvm<'c>, frame: V<'c>) {
        for (&counter, offset) in self.0.iter().zip((offset_of!(Frame, counts)..).step_by(8)) {
            let field = ll.offset(frame, offset as i64);
            ll.store(field, ll.add(ll.load(counter.ty, field), ll.get(counter)));
        }
    }

    fn add(&self, ll: &Llvm<'c>, field: usize, lanes: V<'c>, times: usize) {
        let counter = self.0[field / 8];
        let amount = ll.binary(InstructionOpcode::Mul, lanes, ll.constant(64, times as i64));
        ll.set(counter, ll.add(ll.get(counter), amount));
    }
}

impl<'c> Group<'_, 'c> {
    pub fn count_block(&self, block: BlockId, active: Active<'_, 'c>) {
        let Some(counters) = &self.launch.counters else { return };
        let (ll, lanes) = (self.ll, self.active_lanes(active));
        let insts = || self.f[block].insts.iter().map(|&value| &self.f[value]);
        let work = insts().filter(|inst| !inst.op.is_leaf()).count();
        // Scalar code leaves the rest of a vector idle.
        let offered = self.width.max(self.masks.isa.lanes());
        counters.add(ll, offset_of!(Counts, lanes), ll.constant(64, offered.into()), work);
        counters.add(ll, offset_of!(Counts, active_lanes), lanes, work);

        let accesses = insts().filter(|inst| inst.op.space().is_some());
        let singly = accesses.clone().filter(|inst| {
            let apart = !self.shapes.is_uniform(inst.args[0]);
            self.width == 1 || apart && matches!(inst.op, Op::Atomic(..))
        });
        let global = accesses.clone().filter(|inst| inst.op.space() == Some(Space::Global));
        let bytes = global.map(|inst| self.f.moved(inst)).map(|(ty, parts)| ty.bytes() * parts);
        counters.add(ll, offset_of!(Counts, accesses), lanes, accesses.count());
        counters.add(ll, offset_of!(Counts, gathered), lanes, singly.count());
        counters.add(ll, offset_of!(Counts, bytes), lanes, bytes.sum::<u32>() as usize);
    }

    pub fn count_gather(&self, active: Active<'_, 'c>) {
        if let Some(counters) = &self.launch.counters {
            counters.add(self.ll, offset_of!(Counts, gathered), self.active_lanes(active), 1);
        }
    }

    fn active_lanes(&self, active: Active<'_, 'c>) -> V<'c> {
        let ll = self.ll;
        active.mask.map_or(ll.constant(64, self.width.into()), |mask| {
            ll.resize(ll.call("ctpop", &[self.masks.bits(mask)]), 64, false)
        })
    }
}
