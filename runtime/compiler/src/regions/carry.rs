//! Decides how each value reaches the other regions that use it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Partition;
use crate::analysis::shape::{Shapes, Structure};
use crate::ir::{BlockId, Function, Op, Ty, Value};
use crate::passes::layout::Layout;

/// The most instructions that recomputing one value may take.
const RECOMPUTE_BUDGET: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Carry {
    Recompute,
    /// In a uniform word, numbered as the value is.
    Uniform,
    /// In an array of the context.
    Context,
}

pub struct Carried {
    pub carry: Vec<Carry>,
    /// Whether the whole block agrees on each value.
    pub uniform: Vec<bool>,
    homes: Vec<BlockId>,
    /// What each region needs from earlier ones, apart from its entry's parameters.
    pub live: Vec<Vec<Value>>,
    pub offsets: FxHashMap<Value, u32>,
    pub bytes: u32,
}

/// Conditions are kept as masks.
pub fn stored_type(ty: Ty) -> Ty {
    if ty == Ty::I1 { Ty::I32 } else { ty }
}

impl Carried {
    /// `shapes` are those of the whole block, if it runs in lockstep. The context's first
    /// `reserved` bytes are taken.
    pub fn new(
        f: &Function,
        partition: &Partition,
        shapes: Option<(&Structure, &Shapes)>,
        layout: Layout,
        reserved: u32,
    ) -> Carried {
        let mut this = Carried {
            carry: classify(f, shapes),
            uniform: (0..f.insts.len() as u32)
                .map(|value| shapes.is_some_and(|(_, shapes)| shapes.is_uniform(Value(value))))
                .collect(),
            homes: f.homes(),
            live: vec![Vec::new(); partition.entries.len()],
            offsets: FxHashMap::default(),
            bytes: reserved,
        };
        this.find_live(f, partition);
        this.allocate(f, partition, layout.threads());
        this
    }

    fn find_live(&mut self, f: &Function, partition: &Partition) {
        let mut preds = vec![Vec::new(); partition.entries.len()];
        let mut work = Vec::new();
        for (block, region) in f.block_ids().filter_map(|block| Some((block, partition.of(block)?)))
        {
            for next in f.successors(block).filter_map(|next| partition.started_by(next)) {
                preds[next as usize].push(region);
            }
            let operands = f[block].insts.iter().flat_map(|&value| f[value].args.iter().copied());
            work.extend(operands.chain(f[block].end.uses()).map(|value| (value, region)));
        }
        let mut seen = FxHashSet::default();
        while let Some((value, region)) = work.pop() {
            let own = partition.of(self.homes[value.index()]) == Some(region);
            if own || !seen.insert((value, region)) {
                continue;
            } else if self.carry[value.index()] == Carry::Recompute {
                work.extend(f[value].args.iter().map(|&arg| (arg, region)));
            } else {
                self.live[region as usize].push(value);
                work.extend(preds[region as usize].iter().map(|&pred| (value, pred)));
            }
        }
    }

    /// Values share an array unless one region needs both. A parameter shares with its arguments
    /// where it can, which saves the copy.
    fn allocate(&mut self, f: &Function, partition: &Partition, threads: u32) {
        let mut needed_by: std::collections::BTreeMap<Value, Vec<usize>> = Default::default();
        let mut related: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        let incoming = f.incoming();
        for (region, &entry) in partition.entries.iter().enumerate() {
            for &value in f[entry].params.iter().chain(&self.live[region]) {
                if self.carry[value.index()] == Carry::Context {
                    needed_by.entry(value).or_default().push(region);
                }
            }
            for &param in &f[entry].params {
                for &arg in &incoming[param.index()] {
                    related.entry(param).or_default().push(arg);
                    related.entry(arg).or_default().push(param);
                }
            }
        }
        let mut taken = FxHashSet::default();
        let mut arrays: FxHashMap<Ty, Vec<u32>> = FxHashMap::default();
        for (value, regions) in needed_by {
            let ty = stored_type(f[value].ty);
            let arrays = arrays.entry(ty).or_default();
            let preferred = related.get(&value).into_iter().flatten();
            let mut choices = preferred.filter_map(|other| self.offsets.get(other)).chain(&*arrays);
            let free = choices.find(|&&at| regions.iter().all(|&r| !taken.contains(&(r, at))));
            let offset = free.copied().unwrap_or_else(|| {
                arrays.push(self.bytes);
                self.bytes += (ty.bytes() * threads).next_multiple_of(64);
                arrays[arrays.len() - 1]
            });
            taken.extend(regions.iter().map(|&region| (region, offset)));
            self.offsets.insert(value, offset);
        }
    }
}

/// Recomputes cheap functions of the thread's index and of uniform values: it costs no memory,
/// and the region then knows their shapes.
fn classify(f: &Function, shapes: Option<(&Structure, &Shapes)>) -> Vec<Carry> {
    let mut carry = vec![Carry::Context; f.insts.len()];
    let mut cost = vec![u32::MAX; f.insts.len()];
    for block in crate::cfg::reverse_postorder(f) {
        for &value in f[block].params.iter().chain(&f[block].insts) {
            let inst = &f[value];
            let repeatable = match (inst.op, shapes) {
                (Op::Keep(depth), Some((structure, shapes))) => {
                    !shapes.leaves_raggedly(&structure.loops, block, depth)
                }
                (op, _) => op.is_pure() && !op.reads_floats(),
            };
            let own = u32::from(!inst.op.is_leaf());
            let total =
                inst.args.iter().map(|arg| cost[arg.index()]).fold(own, u32::saturating_add);
            if repeatable && total <= RECOMPUTE_BUDGET {
                (carry[value.index()], cost[value.index()]) = (Carry::Recompute, total);
            } else if shapes.is_some_and(|(_, shapes)| shapes.is_uniform(value)) {
                (carry[value.index()], cost[value.index()]) = (Carry::Uniform, 0);
            }
        }
    }
    carry
}
