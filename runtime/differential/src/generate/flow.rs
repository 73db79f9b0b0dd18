//! Branches, loops and jumps.

use super::value::{Class, binary, compare, constant, resize, with, word};
use super::{Context, Feature, Generator};
use crate::tree::*;

pub const NEVER: Expr = Expr::Const(Ty::Bool, 0);

pub fn when(condition: Expr, yes: Vec<Stmt>) -> Stmt {
    Stmt::If { condition, yes, no: Vec::new(), predicated: false }
}

/// Runs `body` at least once.
pub fn count(counter: Var, by: Expr, again: Expr, body: Vec<Stmt>) -> Loop {
    let step = vec![Stmt::Assign(counter, binary(Op::Add, Expr::Var(counter), by))];
    Loop { side_entry: NEVER, head: Vec::new(), body, step, again }
}

impl Generator {
    fn varying(&mut self) -> Class {
        self.pick(&[Class::Index, Class::Index, Class::Data])
    }

    pub(super) fn guarded(&mut self, condition: Expr, stmt: Stmt) -> Stmt {
        Stmt::If { condition, yes: vec![stmt], no: Vec::new(), predicated: self.rng.bool() }
    }

    pub(super) fn branch(&mut self, context: &Context, out: &mut Vec<Stmt>) {
        let class = if self.chance(35) { Class::Uniform } else { self.varying() };
        let mut condition = self.condition(class, 1);
        let mut sides = [(); 2].map(|()| Context { depth: context.depth + 1, ..context.clone() });
        if class != Class::Uniform {
            let mut masks = [None, None];
            if let Some(members) = context.members().filter(|_| self.has(Feature::Warps)) {
                condition = Expr::Var(self.hold(condition, out));
                let (into, value) = (self.private(Ty::U32), condition.clone());
                let others = binary(Op::Xor, members.clone(), Expr::Var(into));
                out.push(Stmt::Warp {
                    kind: Collective::Ballot,
                    into,
                    members,
                    value,
                    operand: word(0),
                });
                masks = [Some(Expr::Var(into)), Some(others)];
            }
            for (side, members) in sides.iter_mut().zip(masks) {
                (side.divergent, side.members) = (true, members);
            }
        }
        let yes = self.block(&sides[0]);
        let no = if self.chance(45) { self.block(&sides[1]) } else { Vec::new() };
        out.push(Stmt::If { condition, yes, no, predicated: self.chance(30) });
    }

    pub(super) fn repeat(&mut self, context: &Context, out: &mut Vec<Stmt>) {
        let (ty, trips) = (self.integer_type(), self.rng.u32(1..5));
        let (counter, ragged) = (self.private(ty), self.rng.bool());
        let (class, step) =
            (self.pick(&[Class::Uniform, Class::Index]), self.pick(&[1, 1, 2, -1, 32, 100]));
        let (start, by) = (self.expr(ty, class, 1), self.known(ty, step));
        let start = Expr::Var(self.hold(start, out));
        out.push(Stmt::Assign(counter, start.clone()));
        let (by, again) = if ragged && self.chance(30) {
            // As in a grid-stride loop.
            let (threads, first) = (self.threads(), resize(self.thread_index(), ty, false));
            out.push(Stmt::Assign(counter, first));
            let end = self.rng.u32(1..3 * threads + 2);
            let again = compare(Relation::Lt, true, Expr::Var(counter), self.known(ty, end.into()));
            (constant(ty, threads.into()), again)
        } else {
            let class = self.varying();
            let trips = match ragged {
                true => with(Op::Add, with(Op::And, self.expr(ty, class, 1), 3), 1),
                false => self.known(ty, trips.into()),
            };
            let end = self.hold(binary(Op::Add, start, binary(Op::Mul, trips, by.clone())), out);
            (by, compare(Relation::Ne, false, Expr::Var(counter), Expr::Var(end)))
        };
        self.pool.push((counter, if ragged { Class::Index } else { class }, false));
        let mut inner = Context { depth: context.depth + 1, ..context.clone() };
        let apart = ragged || self.chance(30);
        inner.loops.push(apart);
        if apart {
            (inner.divergent, inner.members) = (true, None);
        }
        let mut it = count(counter, by, again.clone(), Vec::new());
        if self.chance(30) {
            self.walk(&mut it, out);
        }
        if self.has(Feature::Irreducible) && self.chance(70) {
            let class = self.pick(&[Class::Uniform, Class::Index, Class::Data]);
            (it.side_entry, it.head) = (self.condition(class, 0), self.block(&inner));
        } else if self.chance(30) {
            // The test is at the top.
            it.head = vec![Stmt::If {
                condition: again,
                yes: vec![],
                no: vec![Stmt::Break(0)],
                predicated: false,
            }];
            it.again = Expr::Const(Ty::Bool, 1);
        }
        it.body.extend(self.block(&inner));
        out.push(Stmt::Loop(Box::new(it)));
    }

    pub(super) fn jump(&mut self, context: &Context, out: &mut Vec<Stmt>) {
        let outward = if self.chance(70) { 0 } else { self.rng.usize(..context.loops.len()) };
        let apart = context.loops[context.loops.len() - 1 - outward];
        let jump = self.pick(&[Stmt::Break, Stmt::Break, Stmt::Continue])(outward);
        let class = if apart { self.varying() } else { Class::Uniform };
        self.leave_if(class, jump, context, out);
    }

    pub(super) fn exit(&mut self, context: &Context, out: &mut Vec<Stmt>) {
        let class = if self.chance(15) { Class::Uniform } else { self.varying() };
        self.leave_if(class, Stmt::Return, context, out);
    }

    fn leave_if(&mut self, class: Class, jump: Stmt, context: &Context, out: &mut Vec<Stmt>) {
        let (condition, mut last) = (self.condition(class, 1), Vec::new());
        match self.rng.u32(..4) {
            0 => self.assign(context, &mut last),
            1 => self.store(context, &mut last),
            _ => return out.push(self.guarded(condition, jump)),
        }
        last.push(jump);
        out.push(when(condition, last));
    }
}
