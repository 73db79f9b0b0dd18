//! Barriers and warp collectives.

use super::flow::{NEVER, when};
use super::value::{Class, apply, binary, compare, with, word};
use super::{Context, Feature, Generator};
use crate::tree::*;

pub const SYNC: Stmt = Stmt::Barrier { kind: Barrier::Sync, number: 0, count: None, vote: NEVER };

impl Context {
    pub(super) fn members(&self) -> Option<Expr> {
        if self.divergent { self.members.clone() } else { Some(word(u32::MAX)) }
    }
}

impl Generator {
    pub(super) fn barrier(&mut self, _: &Context, out: &mut Vec<Stmt>) {
        if self.chance(75) {
            return out.push(SYNC);
        }
        let vote = self.condition(Class::Data, 0);
        let kind = Barrier::Count(self.target(Ty::U32, Class::Uniform));
        out.push(Stmt::Barrier { kind, number: 0, count: None, vote });
    }

    /// Threads write, meet, and read what others wrote.
    pub(super) fn exchange(&mut self, context: &Context, out: &mut Vec<Stmt>) {
        let within_warps = self.has(Feature::Warps) && self.chance(40);
        let [store, load] = self.hand_over(within_warps);
        let (into, members) = (self.private(Ty::U32), word(u32::MAX));
        let meet = match within_warps {
            true => Stmt::Warp {
                kind: Collective::Sync,
                into,
                members,
                value: word(0),
                operand: word(0),
            },
            false => SYNC,
        };
        out.extend([store, meet.clone(), load]);
        if !context.loops.is_empty() || self.rng.bool() {
            out.push(meet);
        }
    }

    pub(super) fn odd_barrier(&mut self, context: &Context, out: &mut Vec<Stmt>) {
        self.barriers += 1;
        let (number, warps) = (self.barriers % 15 + 1, self.threads() / 32);
        let inner = Context { depth: 4, divergent: true, members: None, loops: Vec::new() };
        let [store, load] = self.hand_over(true);
        if warps == 0 || context.divergent || self.chance(40) {
            // Both sides meet, at different instructions.
            let condition = self.condition(Class::Data, 0);
            let yes = [self.block(&inner), vec![SYNC]].concat();
            let no = [vec![SYNC], self.block(&inner)].concat();
            return out.extend([store, Stmt::If { condition, yes, no, predicated: false }, load]);
        }
        let count = 32 * self.rng.u32(1..=warps);
        let meet = |kind, vote| Stmt::Barrier { kind, number, count: Some(count), vote };
        let barrier = match self.rng.u32(..3) {
            0 if context.loops.is_empty() && count > 32 => Stmt::If {
                condition: compare(Relation::Lt, false, self.thread_index(), word(32)),
                yes: vec![meet(Barrier::Arrive, NEVER)],
                no: vec![meet(Barrier::Sync, NEVER), load.clone()],
                predicated: false,
            },
            1 => meet(
                Barrier::Count(self.target(Ty::U32, Class::Data)),
                self.condition(Class::Data, 0),
            ),
            _ => meet(Barrier::Sync, NEVER),
        };
        let rest = matches!(barrier, Stmt::Barrier { .. }).then_some(load);
        let inside = compare(Relation::Lt, false, self.thread_index(), word(count));
        out.extend([store, when(inside, [barrier].into_iter().chain(rest).collect())]);
    }

    pub(super) fn collective(&mut self, context: &Context, out: &mut Vec<Stmt>) {
        use Collective::{All, Any, Ballot, Match, Sum, Sync};
        let mode = self.pick(&[Shuffle::Up, Shuffle::Down, Shuffle::Bfly, Shuffle::Idx]);
        let width = self.pick(&[32, 32, 16, 8, 4]);
        let mut kind = self.pick(&[Ballot, Ballot, Any, All, Match, Sum, Sync]);
        let mut members = context.members().unwrap_or(word(u32::MAX));
        let (class, distance) = (self.pick(&[Class::Uniform, Class::Index]), self.rng.i64(0..=16));
        let mut operand = if self.rng.bool() {
            self.known(Ty::U32, distance)
        } else {
            self.expr(Ty::U32, class, 1)
        };
        if self.chance(60) && !context.divergent {
            kind = Collective::Shuffle(mode, width);
        } else if self.chance(40) && context.divergent {
            // The nearest member at or below the thread's own lane, other than itself if it can.
            let below = with(Op::Sub, binary(Op::Shl, word(1), Expr::Lane), 1);
            let lower = binary(Op::And, members.clone(), below);
            let nearest = binary(Op::Sub, word(31), apply(Op::Clz, false, Ty::U32, [lower]));
            (kind, operand) =
                (Collective::Shuffle(Shuffle::Idx, 32), binary(Op::Min, nearest, Expr::Lane));
        }
        if !context.divergent && self.chance(20) {
            // Each segment has its own mask.
            let first = with(Op::And, Expr::Lane, 32 - width);
            members = binary(Op::Shl, word(u32::MAX >> (32 - width)), first);
        }
        let make = |this: &mut Self| {
            let class = this.pick(&[Class::Uniform, Class::Index, Class::Data, Class::Data]);
            let value = this.expr(
                if matches!(kind, Ballot | Any | All) { Ty::Bool } else { Ty::U32 },
                class,
                1,
            );
            let into = this
                .target(if matches!(kind, Any | All) { Ty::Bool } else { Ty::U32 }, Class::Data);
            Stmt::Warp { kind, into, members: members.clone(), value, operand: operand.clone() }
        };
        if self.chance(85) {
            return out.push(make(self));
        }
        let (condition, yes, no) =
            (self.condition(Class::Index, 0), vec![make(self)], vec![make(self)]);
        out.push(Stmt::If { condition, yes, no, predicated: false });
    }
}
