//! Cuts very long kernels into more regions than their waits need. LLVM's time grows faster than
//! a function's length, and a short region stays in the instruction cache.

use crate::analysis::loops::Loops;
use crate::ir::{BlockId, Edge, End, Function, Op};

/// Instructions, above which a kernel is cut up and each region is a function of its own.
const LONG: usize = 1500;
const PIECE: usize = 400;
/// A region that lockstep cannot cut below this goes to the free schedule, which can.
pub const LONGEST: usize = 6000;

/// The entry block's constants cost nothing.
pub fn size(f: &Function, block: BlockId) -> usize {
    1 + f[block].insts.iter().filter(|&&value| !f[value].op.is_leaf()).count()
}

pub fn is_long(f: &Function) -> bool {
    f.block_ids().map(|block| size(f, block)).sum::<usize>() > LONG
}

/// Makes places to cut at, in a long kernel's long blocks.
pub fn shorten_blocks(f: &mut Function) {
    for mut block in f.block_ids() {
        let (insts, end) = (std::mem::take(&mut f[block].insts), std::mem::take(&mut f[block].end));
        let (mut length, mut has_mask) = (0, false);
        for value in insts {
            let op = f[value].op;
            // A collective among the active lanes must stay with the instruction that names them.
            has_mask |= op == Op::ActiveMask;
            if length >= PIECE / 4 && !has_mask && !matches!(op, Op::Part(_) | Op::Keep(_)) {
                let next = f.add_block();
                f[block].end = End::Jump(Edge::to(next));
                (block, length) = (next, 0);
            }
            length += usize::from(!op.is_leaf());
            f[block].insts.push(value);
        }
        f[block].end = end;
    }
}

/// Where to cut, besides `cuts`. Short loops stay whole.
pub fn choose(
    f: &Function,
    order: &[BlockId],
    loops: Option<&Loops>,
    cuts: &[BlockId],
    allowed: impl Fn(BlockId) -> bool,
) -> Vec<BlockId> {
    let (mut is_cut, mut loop_sizes) = (vec![false; f.blocks.len()], vec![0; f.blocks.len()]);
    cuts.iter().for_each(|block| is_cut[block.index()] = true);
    for (&block, loops) in order.iter().zip(loops.into_iter().cycle()) {
        loops.around(block).for_each(|header| loop_sizes[header.index()] += size(f, block));
    }
    let mut length = 0;
    let chosen = order.iter().copied().filter(|&block| {
        let header = loops.and_then(|loops| loops.innermost(block));
        let in_short_loop = header.is_some_and(|header| loop_sizes[header.index()] < 2 * PIECE);
        let due = length >= PIECE && !in_short_loop && f[block].end != End::Exit && allowed(block);
        length = size(f, block) + if due || is_cut[block.index()] { 0 } else { length };
        due
    });
    chosen.collect()
}
