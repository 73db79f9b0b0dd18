//! Barriers, fences, and what the lanes of a warp do together.

use vgpu_ptx::Kind;

use super::memory::SCOPES;
use crate::ir::{Barrier, Binary, Op, Ty};
use crate::translate::Result;
use crate::translate::emit::{Val, pack, unpack};
use crate::translate::step::{B32, PREDICATE, Step, is_integer, is_signed};

pub fn barrier(step: &mut Step) -> Result {
    let e = step.e;
    if step.flag("warp") {
        step.require(&["sync"])?;
        e.effect(Op::WarpSync, &[step.source(0, B32)?]);
        return Ok(());
    }
    step.flag("cta");
    step.flag("aligned");
    let form = step.require(&["sync", "arrive", "red"])?;
    let first = usize::from(form == "red");
    let number = step.source(first, B32)? & 15;
    let counted = step.operands.len() > 1 + 2 * first || form == "arrive";
    let count = if counted { step.source(first + 1, B32)? } else { e.word(0) };
    if form != "red" {
        let barrier = if form == "sync" { Barrier::Sync } else { Barrier::Arrive };
        e.effect(Op::Barrier(barrier), &[number, count, e.truth(false)]);
        return Ok(());
    }
    step.ty(|ty| is_integer(ty) || ty.kind == Kind::Predicate)?;
    let vote = step.source(2 + usize::from(counted), PREDICATE)?;
    let tally = |vote| e.emit(Op::Barrier(Barrier::Count), Ty::I32, &[number, count, vote]);
    let result = match step.require(&["popc", "and", "or"])? {
        "popc" => tally(vote),
        "and" => tally(!vote).eq(0),
        _ => tally(vote).ne(0),
    };
    step.result(result)
}

pub fn fence(step: &mut Step) -> Result {
    step.one_of(&["sc", "acq_rel", "acquire", "release", "proxy"]);
    step.one_of(&["gl", "alias"]).or_else(|| step.one_of(&SCOPES));
    step.e.effect(Op::Fence, &[]);
    Ok(())
}

pub fn nanosleep(step: &mut Step) -> Result {
    let ty = step.word_type()?;
    step.source(0, ty)?;
    step.e.effect(Op::Yield, &[]);
    Ok(())
}

pub fn activemask(step: &mut Step) -> Result {
    step.word_type()?;
    step.result(step.e.emit(Op::ActiveMask, Ty::I32, &[]))
}

/// The mask at operand `index`. The old forms, without `.sync`, take whichever lanes are running.
fn members<'e>(step: &mut Step<'_, 'e>, index: usize) -> Result<Val<'e>> {
    if step.flag("sync") {
        return step.source(index, B32);
    }
    Ok(step.e.emit(Op::ActiveMask, Ty::I32, &[]))
}

fn ballot<'e>(members: Val<'e>, vote: Val<'e>) -> Val<'e> {
    vote.e.emit(Op::Ballot, Ty::I32, &[members, vote])
}

fn value_of<'e>(members: Val<'e>, value: Val<'e>, lane: Val<'e>) -> Val<'e> {
    let words = unpack(value, Ty::I32).into_iter();
    let each = words.map(|word| value.e.emit(Op::Shuffle, Ty::I32, &[members, word, lane]));
    pack(&each.collect::<Vec<_>>(), value.ty)
}

pub fn shuffle(step: &mut Step) -> Result {
    let ty = step.word_type()?;
    let [value, operand, control] = step.sources(ty)?;
    let members = members(step, 4)?;
    let (lane, operand, segment) = (step.e.lane(), operand & 31, (control >> 8) & 31);
    let first = lane & segment;
    let bound = first | (control & 31 & !segment);
    let mode = step.require(&["up", "down", "bfly", "idx"])?;
    let source = match mode {
        "up" => lane - operand,
        "down" => lane + operand,
        "bfly" => lane ^ operand,
        _ => first | (operand & !segment),
    };
    let outside = if mode == "up" { source.slt(bound) } else { bound.slt(source) };
    step.result_pair(value_of(members, value, outside.select(lane, source)), || !outside)
}

pub fn vote(step: &mut Step) -> Result {
    step.ty(|ty| ty == B32 || ty == PREDICATE)?;
    let [vote] = step.sources(PREDICATE)?;
    let members = members(step, 2)?;
    let result = match step.require(&["ballot", "any", "all", "uni"])? {
        "ballot" => ballot(members, vote),
        "any" => ballot(members, vote).ne(0),
        "all" => ballot(members, !vote).eq(0),
        _ => ballot(members, vote).eq(0) | ballot(members, !vote).eq(0),
    };
    step.result(result)
}

/// Folds `(total, lane, its value)` over the members that have not exited.
fn fold_lanes<'e>(
    [members, live]: [Val<'e>; 2],
    value: Val<'e>,
    start: Val<'e>,
    fold: impl Fn(Val<'e>, Val<'e>, Val<'e>) -> Val<'e>,
) -> Val<'e> {
    value.e.repeat(value.e.word(32), &[start], |lane, total| {
        let after = fold(total[0], lane, value_of(members, value, lane));
        vec![total[0].unless(((live >> lane) & 1).ne(0), after)]
    })[0]
}

pub fn matches(step: &mut Step) -> Result {
    let ty = step.integer(32)?;
    let [value] = step.sources(ty)?;
    let members = members(step, 2)?;
    let (live, none) = (ballot(members, step.e.truth(true)), step.e.word(0));
    let alike = fold_lanes([members, live], value, none, |alike, lane, theirs| {
        alike | (theirs.eq(value).to(Ty::I32) << lane)
    });
    if step.require(&["any", "all"])? == "any" {
        return step.result(alike);
    }
    step.result_pair(alike.eq(live).select(live, 0), || alike.eq(live))
}

pub fn redux(step: &mut Step) -> Result {
    let ty = step.word_type()?;
    let [value] = step.sources(ty)?;
    let members = members(step, 2)?;
    let op = match (step.require(&["add", "min", "max", "and", "or", "xor"])?, is_signed(ty)) {
        ("add", _) => Binary::Add,
        ("min", true) => Binary::SMin,
        ("min", false) => Binary::UMin,
        ("max", true) => Binary::SMax,
        ("max", false) => Binary::UMax,
        ("and", _) => Binary::And,
        ("or", _) => Binary::Or,
        _ => Binary::Xor,
    };
    // The others do not mind meeting a lane's own value twice.
    let start = if matches!(op, Binary::Add | Binary::Xor) { step.e.word(0) } else { value };
    let live = ballot(members, step.e.truth(true));
    step.result(fold_lanes([members, live], value, start, |total, _, theirs| {
        total.binary(op, theirs)
    }))
}
