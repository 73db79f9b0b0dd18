//! Chooses how many threads run together in a region.

use vgpu_abi::WARP;
use vgpu_abi::wire::{Isa, Variant};

use crate::analysis::shape::{Scope, Shapes, Structure};
use crate::emit::may_be_consecutive;
use crate::ir::{BlockId, Function, Inst, Op, Order, Space, Value};
use crate::passes::Program;
use crate::passes::layout::Layout;

pub const WIDEST: u32 = 256;
/// Independent vectors that keep a core busy, and that hide the latency of a chain of multiply-adds.
const CHUNKS: u32 = 4;
const CHAIN_CHUNKS: u32 = 8;
const LONG_CHAIN: usize = 8;
/// Each lane of a gathering loop may walk its own row, and rows compete for the cache's ways.
const GATHERING_CHUNKS: u32 = 2;
/// Vector instructions in a region, beyond which more width costs too much time to compile.
const CODE_BUDGET: u32 = 1000;

pub fn choose(f: &Function, structure: &Structure, program: &Program, variant: &Variant) -> u32 {
    if variant.deterministic && program.order_matters {
        return WARP;
    }
    let layout = program.layout;
    let chunk = variant.isa.lanes();
    let wanted =
        variant.tuning.width.unwrap_or_else(|| preferred(f, structure, layout, variant.isa));
    let fits = 1 << layout.threads().trailing_zeros();
    let widest = WIDEST.min(fits).min(layout.positions().next_power_of_two().max(chunk));
    match wanted {
        _ if needs_whole_warps(f, structure) => wanted.min(widest).max(WARP),
        1 => 1,
        _ => wanted.next_power_of_two().clamp(chunk, widest),
    }
}

/// Whether lanes of a warp may talk to each other, which they can only if they run together.
fn needs_whole_warps(f: &Function, structure: &Structure) -> bool {
    let warp_wide = |op| matches!(op, Op::Permute | Op::Votes | Op::ActiveMask | Op::WarpSync);
    if f.placed().any(|inst| warp_wide(inst.op) || inst.op.is_volatile()) {
        return true;
    }
    // Old code also relies on it without saying so: one array, written and read at different places.
    let mut arrays: rustc_hash::FxHashMap<(Space, Option<Op>), Array> = Default::default();
    let shapes = Shapes::new(f, structure, Scope::Lanes { width: WARP, huge_allocations: false });
    let insts =
        f.block_ids().flat_map(|block| f[block].insts.iter().map(move |&value| (block, &f[value])));
    let uneven = uneven_loops(f, structure, &shapes);
    // Lanes that follow their own data through a loop, as in a graph, are in no step to rely on.
    let wanders = |block, inst: &Inst| {
        uneven.contains(&structure.loops.innermost(block))
            && inst.op.space() == Some(Space::Global)
            && is_irregular(f, structure, &shapes, inst)
    };
    insts.filter(|&(block, inst)| !wanders(block, inst)).any(|(_, inst)| {
        let (Op::Load { access, .. } | Op::Store(access)) = inst.op else { return false };
        if access.order == Order::ReadOnly || access.space == Space::Local {
            return false;
        }
        let array = arrays.entry((access.space, f.root(inst.args[0]))).or_default();
        array.several |= *array.address.get_or_insert(inst.args[0]) != inst.args[0];
        array.stored |= matches!(inst.op, Op::Store(_));
        array.loaded |= matches!(inst.op, Op::Load { .. });
        array.several && array.stored && array.loaded
    })
}

/// The loops that lanes leave when their own data says so, and not at the end of a range of indices.
fn uneven_loops(f: &Function, structure: &Structure, shapes: &Shapes) -> Vec<Option<BlockId>> {
    let loops = &structure.loops;
    let leaves = |&block: &BlockId| {
        let by_data = |test: Value| f[test].args.iter().any(|&arg| shapes[arg].based().is_none());
        f[block].end.condition().is_some_and(by_data)
            && f.successors(block).any(|to| loops.depth(to) < loops.depth(block))
    };
    f.block_ids().filter(leaves).map(|block| loops.innermost(block)).collect()
}

#[derive(Default)]
struct Array {
    address: Option<Value>,
    several: bool,
    stored: bool,
    loaded: bool,
}

fn preferred(f: &Function, structure: &Structure, layout: Layout, isa: Isa) -> u32 {
    let (loops, chunk) = (&structure.loops, isa.lanes());
    let shapes = Shapes::new(f, structure, Scope::Lanes { width: WARP, huge_allocations: false });
    let deepest = loops.order().iter().map(|&block| loops.depth(block)).max().unwrap_or(0);
    let hot: Vec<BlockId> =
        loops.order().iter().copied().filter(|&b| loops.depth(b) == deepest).collect();
    if layout.positions() <= 2 || scalar_is_faster(f, structure, &shapes, &hot, chunk) {
        return 1;
    }
    let registers = if isa == Isa::Avx512 { 32 } else { 16 };
    let vectors =
        f.blocks.iter().flat_map(|block| &block.insts).filter(|&&v| shapes[v].based().is_none());
    let by_size = CODE_BUDGET / (vectors.count() as u32).max(1);
    let by_pressure = 2 * registers / pressure(f, structure, &shapes, &hot).max(1);
    let insts = || hot.iter().flat_map(|&block| &f[block].insts).map(|&value| &f[value]);
    let chained = insts().filter(|inst| inst.op == Op::Fma && f[inst.args[2]].op == Op::Fma);
    // An outer loop's values would be spilled at each of its iterations.
    let waits = (deepest == 1 || deepest == 0 && chained.count() >= LONG_CHAIN)
        && hot.iter().all(|&block| !shapes.diverges(f, block));
    let gathers = |inst: &Inst| {
        inst.op.space() == Some(Space::Global) && is_irregular(f, structure, &shapes, inst)
    };
    let most = match waits && by_pressure > CHAIN_CHUNKS {
        _ if deepest > 0 && insts().any(gathers) => GATHERING_CHUNKS,
        true => CHAIN_CHUNKS,
        false => CHUNKS,
    };
    // Outside loops, spills cost less than waiting for one long chain.
    chunk << if deepest == 0 { by_size } else { by_pressure.min(by_size) }.clamp(1, most).ilog2()
}

fn is_irregular(f: &Function, structure: &Structure, shapes: &Shapes, inst: &Inst) -> bool {
    inst.op.space().is_some()
        && shapes[inst.args[0]].based().is_none()
        && !may_be_consecutive(f, structure, shapes, inst.args[0])
}

/// Gathers and scatters cost about as much a lane as scalar accesses, so code that is mostly those
/// gains nothing from vectors, and loses where lanes idle.
fn scalar_is_faster(
    f: &Function,
    structure: &Structure,
    shapes: &Shapes,
    hot: &[BlockId],
    chunk: u32,
) -> bool {
    let (mut scalar, mut vector, uneven) = (0, 0, uneven_loops(f, structure, shapes));
    for &block in hot {
        let ragged = uneven.contains(&structure.loops.innermost(block));
        for inst in f[block].insts.iter().map(|&value| &f[value]) {
            let irregular = is_irregular(f, structure, shapes, inst);
            let moves = if matches!(inst.op, Op::Store(_)) { f.moved(inst).1 } else { 1 };
            let cost = if irregular { 4 * chunk * moves } else { 1 };
            scalar += chunk * if inst.op.space().is_some() { 2 } else { 1 };
            vector += if ragged { 2 * cost } else { cost };
        }
    }
    scalar < vector
}

/// The most vector registers that one chunk needs at once in the hot blocks.
fn pressure(f: &Function, structure: &Structure, shapes: &Shapes, hot: &[BlockId]) -> u32 {
    let (loops, homes) = (&structure.loops, f.homes());
    let mut starts = vec![0; f.blocks.len()];
    let mut spans: Vec<(usize, usize)> = vec![(0, 0); f.insts.len()];
    let mut clock = 0;
    for &block in loops.order() {
        starts[block.index()] = clock;
        clock += f[block].insts.len() + 1;
    }
    let end = |block: BlockId| starts[block.index()] + f[block].insts.len();
    for &block in loops.order() {
        let start = starts[block.index()];
        f[block].params.iter().for_each(|param| spans[param.index()] = (start, start));
        let timed = f[block].insts.iter().copied().zip(start..);
        timed.clone().for_each(|(value, at)| spans[value.index()] = (at, at));
        let operands =
            timed.flat_map(|(value, at)| f[value].args.iter().map(move |&arg| (arg, at)));
        for (value, at) in operands.chain(f[block].end.uses().map(|value| (value, end(block)))) {
            let around = loops
                .around(block)
                .take_while(|&header| !loops.contains(header, homes[value.index()]));
            let until = around.last().map_or(at, |header| end(loops.latch(header)));
            spans[value.index()].1 = spans[value.index()].1.max(until);
        }
    }
    let is_hot = |block| loops.depth(block) == loops.depth(hot[0]);
    let mut changes = vec![0i32; clock + 1];
    for (value, &(from, to)) in
        (0..).map(Value).zip(&spans).filter(|(v, _)| shapes[*v].based().is_none())
    {
        // One that the hot blocks only pass by, or only read, can stay in memory.
        let registers =
            f[value].ty.bytes().div_ceil(4) as i32 * i32::from(is_hot(homes[value.index()]));
        changes[from] += registers;
        changes[to] -= registers;
    }
    let live = changes.iter().scan(0, |live, change| {
        *live += change;
        Some(*live)
    });
    live.max().unwrap_or(0) as u32
}
