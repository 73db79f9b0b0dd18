//! The passes that turn a translated kernel into regions that are ready for vector code.

pub mod check;
mod cleanup;
mod confine;
mod fields;
mod flatten;
pub mod layout;
pub mod loops;
mod pairs;
mod pin;
mod rows;
mod rules;
mod simplify;
mod spaces;
mod spin;
mod twins;

use layout::Layout;
use rustc_hash::FxHashMap;
use simplify::simplify;

use crate::analysis::loops::irreducible_targets;
use crate::cfg::Cfg;
use crate::ir::{Atomic, Function, Kernel, Op, Space, Special, Value};
use crate::regions::{self, Regions};

pub struct Program {
    /// Each in canonical form.
    pub regions: Regions,
    pub lockstep: bool,
    pub layout: Layout,
    pub local_bytes: u64,
    pub params_in_arena: bool,
    pub order_matters: bool,
    /// Where the context holds each uniform word, if regions in lockstep are separate functions.
    pub uniform_offsets: Option<FxHashMap<u32, u32>>,
}

pub fn lower(mut kernel: Kernel, block: [u32; 3]) -> Program {
    let dense = Layout::dense(block);
    simplify(&mut kernel.body, dense.threads());
    spaces::infer_spaces(&mut kernel.body);
    // The second round takes branches whose arms held branches.
    (0..2).for_each(|_| flatten::flatten_branches(&mut kernel.body));
    simplify(&mut kernel.body, dense.threads());
    let order_matters = order_matters(&kernel.body);
    twins::merge_twins(&mut kernel.body);
    pairs::fuse_pairs(&mut kernel.body);
    pin::pin_thread_ids(&mut kernel.body);

    let mut layout = Layout::padded(&kernel.body, block);
    let (mut body, mut local_bytes) = prepare(&kernel, layout);
    let in_step = is_reducible(&body).then(|| regions::lockstep(body.clone(), layout)).flatten();
    let lockstep = in_step.is_some();
    if !lockstep && layout != dense {
        layout = dense;
        (body, local_bytes) = prepare(&kernel, layout);
    }
    let param_window = Op::Special(Special::Window(Space::Param));
    let params_in_arena = body.placed().any(|inst| inst.op == param_window);
    // A generic address could then be in any space.
    let windows_escape =
        body.placed().any(|inst| matches!(inst.op, Op::Special(Special::Window(_))));
    let mut regions = in_step.unwrap_or_else(|| regions::free(body, layout));
    for region in &mut regions.regions {
        simplify(&mut region.body, layout.threads());
        loops::canonicalise(&mut region.body);
        if !windows_escape {
            if rows::unroll_rows(&mut region.body, layout.threads()) {
                simplify(&mut region.body, layout.threads());
                loops::canonicalise(&mut region.body);
            }
            fields::join_fields(&mut region.body, layout.threads());
        }
    }
    let uniform_offsets = (lockstep && regions.long).then(|| place_uniforms(&mut regions));
    Program {
        regions,
        lockstep,
        layout,
        local_bytes,
        params_in_arena,
        order_matters,
        uniform_offsets,
    }
}

fn place_uniforms(regions: &mut Regions) -> FxHashMap<u32, u32> {
    let insts = regions.regions.iter().flat_map(|region| region.body.placed());
    let words = insts.filter_map(|inst| match inst.op {
        Op::SaveUniform(index) | Op::RestoreUniform(index) => Some(index),
        _ => None,
    });
    let mut offsets = FxHashMap::default();
    for index in words.chain([regions::NEXT]) {
        offsets.entry(index).or_insert_with(|| {
            regions.context_bytes += 8;
            regions.context_bytes - 8
        });
    }
    offsets
}

/// Integer sums, extremes and bit operations give the same memory in any order.
fn order_matters(f: &Function) -> bool {
    let atomic = |value: Value| matches!(f[value].op, Op::Atomic(..));
    let ends = f.blocks.iter().flat_map(|block| block.end.uses());
    let mut used = f.placed().flat_map(|inst| inst.args.iter().copied()).chain(ends);
    let ordered = |op| {
        use Atomic::*;
        matches!(op, Op::Atomic(_, FAdd | Swap | CompareSwap | Increment | Decrement))
    };
    f.placed().any(|inst| ordered(inst.op)) || used.any(atomic)
}

/// Returns the body, in canonical form if it is reducible, and the block's local bytes.
fn prepare(kernel: &Kernel, layout: Layout) -> (Function, u64) {
    let threads = layout.threads();
    let mut kernel = Kernel { body: kernel.body.clone(), ..*kernel };
    confine::check_windows(&mut kernel.body, threads);
    let local_bytes = layout.apply(&mut kernel);
    let mut f = kernel.body;
    simplify(&mut f, threads);
    if is_reducible(&f) {
        loops::canonicalise(&mut f);
        loops::split_counters(&mut f, threads);
        simplify(&mut f, threads);
    }
    confine::confine_global(&mut f, threads);
    simplify(&mut f, threads);
    if is_reducible(&f) {
        loops::canonicalise(&mut f);
        spin::yield_in_spin_loops(&mut f);
    } else {
        spin::yield_before_observing(&mut f);
    }
    (f, local_bytes)
}

fn is_reducible(f: &Function) -> bool {
    irreducible_targets(&Cfg::new(f)).next().is_none()
}
