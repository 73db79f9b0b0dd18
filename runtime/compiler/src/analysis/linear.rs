//! Where lanes wait while others run.
//!
//! Masked code visits blocks in [`Loops::order`], always going to the earliest block at which lanes
//! may wait, so lanes reconverge as soon as they can. Branches on which all lanes agree stay
//! branches. This is the partial linearisation of Moll and Hack (PLDI 2018).

use super::loops::Loops;
use crate::ir::{BlockId, End, Function};

pub struct Linear {
    /// In order of position.
    waiting: Vec<Vec<BlockId>>,
    join: Vec<bool>,
    ragged: Vec<bool>,
}

impl Linear {
    pub fn new(f: &Function) -> Linear {
        let count = f.blocks.len();
        Linear {
            waiting: vec![Vec::new(); count],
            join: vec![false; count],
            ragged: vec![false; count],
        }
    }

    /// The blocks at which lanes may wait while this one runs. If none, every lane is here.
    pub fn waiting(&self, block: BlockId) -> &[BlockId] {
        &self.waiting[block.index()]
    }

    /// Whether lanes that run this block together may have come by different edges, or at
    /// different times.
    pub fn is_join(&self, block: BlockId) -> bool {
        self.join[block.index()]
    }

    /// Whether lanes that go on may leave this loop in different iterations.
    pub fn is_ragged(&self, header: BlockId) -> bool {
        self.ragged[header.index()]
    }

    /// The block to visit once `from` has sent its lanes to `targets`.
    pub fn next(&self, loops: &Loops, from: BlockId, targets: &[BlockId]) -> BlockId {
        let candidates = self.waiting(from).first().into_iter().chain(targets);
        *candidates.min_by_key(|&&block| loops.position(block)).expect("lanes are somewhere")
    }

    /// Follows a block's edges. Returns whether anything was learnt about earlier blocks.
    pub fn follow(&mut self, f: &Function, loops: &Loops, block: BlockId, diverges: bool) -> bool {
        let targets: Vec<BlockId> = f.successors(block).collect();
        if let [header] = targets[..]
            && loops.is_back_edge(block, header)
        {
            self.go(f, loops, block, &[]);
            return self.add_waiting(loops, header, self.waiting(block).to_vec());
        }
        let together = if diverges { 2 } else { 1 };
        let mut changed = self.go(f, loops, block, &[]);
        for targets in targets.chunks(together) {
            changed |= self.go(f, loops, block, targets);
        }
        changed
    }

    /// With no targets, this is the path that skips a block which no lane has reached.
    fn go(&mut self, f: &Function, loops: &Loops, from: BlockId, targets: &[BlockId]) -> bool {
        if targets.is_empty() && self.waiting(from).is_empty() {
            return false;
        }
        let next = self.next(loops, from, targets);
        let mut changed = false;
        for &target in targets {
            self.join[target.index()] |= self.waiting[from.index()].contains(&target);
            let ends = f[target].end == End::Exit;
            for header in loops.around(from).take_while(|&header| !loops.contains(header, target)) {
                if loops.contains(header, next) && !ends {
                    changed |= !std::mem::replace(&mut self.ragged[header.index()], true);
                }
            }
        }
        let others = self.waiting(from).iter().chain(targets).filter(|&&block| block != next);
        self.add_waiting(loops, next, others.copied().collect());
        changed
    }

    fn add_waiting(&mut self, loops: &Loops, block: BlockId, more: Vec<BlockId>) -> bool {
        let waiting = &mut self.waiting[block.index()];
        let before = waiting.len();
        waiting.extend(more);
        waiting.sort_by_key(|&block| loops.position(block));
        waiting.dedup();
        waiting.len() > before
    }
}
