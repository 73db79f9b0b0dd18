//! Makes a failing program smaller for as long as it still fails.

use crate::tree::{Expr, Program, Stmt};

/// `fails` is also given programs that have no one result, and must say no to those.
pub fn shrink(mut program: Program, mut fails: impl FnMut(&Program) -> bool) -> Program {
    let mut shrank = true;
    while std::mem::take(&mut shrank) {
        for edit in [edit_launch, edit_statements, edit_expressions] {
            let mut next = 0;
            loop {
                let mut smaller = program.clone();
                if !edit(&mut smaller, &mut Choice(next)) {
                    break;
                } else if jumps_stay_inside(&mut smaller.body, 0) && fails(&smaller) {
                    (program, shrank) = (smaller, true);
                } else {
                    next += 1;
                }
            }
        }
    }
    program
}

/// Picks one edit, by its number, from those that a walk offers.
struct Choice(usize);

impl Choice {
    fn pick<T>(&mut self, mut options: Vec<T>) -> Option<T> {
        if self.0 < options.len() {
            return Some(options.swap_remove(self.0));
        }
        self.0 -= options.len();
        None
    }
}

fn edit_launch(program: &mut Program, choice: &mut Choice) -> bool {
    let sizes = program.grid.iter_mut().chain(&mut program.block).filter(|size| **size > 1);
    choice.pick(sizes.collect()).map(|size| *size = size.div_ceil(2)).is_some()
}

fn edit_statements(program: &mut Program, choice: &mut Choice) -> bool {
    fn edit(block: &mut Vec<Stmt>, choice: &mut Choice) -> bool {
        (0..block.len()).rev().any(|index| {
            let parts = block[index].blocks_mut().into_iter().filter(|part| !part.is_empty());
            let options = [Vec::new()].into_iter().chain(parts.map(|part| part.clone())).collect();
            match choice.pick(options) {
                Some(replacement) => block.splice(index..=index, replacement).count() == 1,
                None => block[index].blocks_mut().into_iter().any(|part| edit(part, choice)),
            }
        })
    }
    edit(&mut program.body, choice)
}

fn edit_expressions(program: &mut Program, choice: &mut Choice) -> bool {
    fn edit(expr: &mut Expr, choice: &mut Choice) -> bool {
        let (ty, mut options) = (expr.ty(), Vec::new());
        if !ty.is_pointer() && !matches!(expr, Expr::Const(..)) {
            options.extend([0, 1].map(|bits| Expr::Const(ty, bits)));
        }
        if let Expr::Apply { args, .. } = expr {
            options.extend(args.iter().filter(|arg| arg.ty() == ty).cloned());
        }
        match (choice.pick(options), expr) {
            (Some(simpler), expr) => std::mem::replace(expr, simpler) != *expr,
            (None, Expr::Apply { args, .. }) => args.iter_mut().any(|arg| edit(arg, choice)),
            _ => false,
        }
    }
    fn walk(block: &mut [Stmt], choice: &mut Choice) -> bool {
        block.iter_mut().rev().any(|stmt| {
            stmt.operands_mut().into_iter().any(|expr| edit(expr, choice))
                || stmt.blocks_mut().into_iter().any(|part| walk(part, choice))
        })
    }
    walk(&mut program.body, choice)
}

fn jumps_stay_inside(block: &mut [Stmt], loops: usize) -> bool {
    block.iter_mut().all(|stmt| {
        if let Stmt::Break(outward) | Stmt::Continue(outward) = stmt {
            return *outward < loops;
        }
        let loops = loops + usize::from(matches!(stmt, Stmt::Loop(_)));
        stmt.blocks_mut().into_iter().all(|part| jumps_stay_inside(part, loops))
    })
}
