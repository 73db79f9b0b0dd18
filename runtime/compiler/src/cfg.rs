//! Order and dominance of a function's reachable blocks.

use crate::ir::{BlockId, ENTRY, Function};

const UNREACHABLE: u32 = u32::MAX;

pub struct Cfg {
    order: Vec<BlockId>,
    rank: Vec<u32>,
    preds: Vec<Vec<BlockId>>,
    idom: Vec<BlockId>,
    children: Vec<Vec<BlockId>>,
    /// Each block's subtree, as a range of the dominator tree's preorder.
    span: Vec<(u32, u32)>,
}

impl Cfg {
    pub fn new(f: &Function) -> Cfg {
        let count = f.blocks.len();
        let mut cfg = Cfg {
            order: reverse_postorder(f),
            rank: vec![UNREACHABLE; count],
            preds: vec![Vec::new(); count],
            idom: vec![BlockId(UNREACHABLE); count],
            children: vec![Vec::new(); count],
            span: vec![(0, 1); count],
        };
        for (rank, &block) in cfg.order.iter().enumerate() {
            cfg.rank[block.index()] = rank as u32;
            for next in f.successors(block) {
                cfg.preds[next.index()].push(block);
            }
        }
        cfg.find_dominators();
        cfg
    }

    /// The iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self) {
        self.idom[ENTRY.index()] = ENTRY;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let preds = self.preds[block.index()].iter().rev().copied();
                let known = preds.filter(|pred| self.idom[pred.index()].0 != UNREACHABLE);
                let idom = known.reduce(|a, b| self.common_dominator(a, b)).expect("it is reached");
                changed |= std::mem::replace(&mut self.idom[block.index()], idom) != idom;
            }
        }
        for &block in self.order[1..].iter().rev() {
            self.span[self.idom[block.index()].index()].1 += self.span[block.index()].1;
        }
        let mut next_free = vec![1; self.idom.len()];
        for &block in &self.order[1..] {
            let parent = self.idom[block.index()].index();
            self.children[parent].push(block);
            let (start, size) = (next_free[parent], self.span[block.index()].1);
            self.span[block.index()] = (start, start + size);
            next_free[parent] += size;
            next_free[block.index()] = start + 1;
        }
    }

    pub fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.idom(*later);
        }
        a
    }

    /// Reverse postorder.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    pub fn rank(&self, block: BlockId) -> u32 {
        self.rank[block.index()]
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank(block) != UNREACHABLE
    }

    /// One for each edge, in order of rank.
    pub fn preds(&self, block: BlockId) -> &[BlockId] {
        &self.preds[block.index()]
    }

    pub fn idom(&self, block: BlockId) -> BlockId {
        self.idom[block.index()]
    }

    /// The blocks that this one dominates directly, in order of rank.
    pub fn children(&self, block: BlockId) -> &[BlockId] {
        &self.children[block.index()]
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        let (start, end) = self.span[a.index()];
        (start..end).contains(&self.span[b.index()].0)
    }

    pub fn frontiers(&self) -> Vec<Vec<BlockId>> {
        let mut frontiers: Vec<Vec<BlockId>> = vec![Vec::new(); self.idom.len()];
        for &join in &self.order {
            for &pred in self.preds(join) {
                let mut block = pred;
                while block != self.idom(join) && frontiers[block.index()].last() != Some(&join) {
                    frontiers[block.index()].push(join);
                    block = self.idom(block);
                }
            }
        }
        frontiers
    }
}

pub fn reverse_postorder(f: &Function) -> Vec<BlockId> {
    let mut seen = vec![false; f.blocks.len()];
    let mut order = Vec::new();
    // The later block is visited first, which keeps the source's order where there is a choice.
    let successors = |block| {
        let mut next: smallvec::SmallVec<[BlockId; 2]> = f.successors(block).collect();
        next.sort();
        next
    };
    let mut stack = vec![(ENTRY, successors(ENTRY))];
    while let Some((block, pending)) = stack.last_mut() {
        match pending.pop() {
            Some(next) if std::mem::replace(&mut seen[next.index()], true) => {}
            Some(next) => stack.push((next, successors(next))),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
