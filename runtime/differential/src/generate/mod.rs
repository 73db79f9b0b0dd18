//! Makes a program from a seed. Each seed draws its own mix of features, so that a small kernel
//! repeats a few of them, and most kernels avoid those that force the slow schedule.

mod access;
mod flow;
mod sync;
mod value;

use fastrand::Rng;

use crate::reference::{Globals, evaluate};
use crate::tree::*;
use value::{Class, binary, word};

#[derive(Clone, Copy, PartialEq)]
enum Feature {
    Floats,
    Shared,
    Local,
    Generic,
    Volatile,
    Atomics,
    Locks,
    Barriers,
    OddBarriers,
    Warps,
    Returns,
    Irreducible,
}

/// What is known of the threads that reach a statement.
#[derive(Clone, Default)]
struct Context {
    depth: u32,
    divergent: bool,
    /// The lanes that are here, if the code is divergent and they are known.
    members: Option<Expr>,
    /// For each loop around, whether threads may leave it apart.
    loops: Vec<bool>,
}

struct Generator {
    rng: Rng,
    program: Program,
    features: Vec<Feature>,
    /// What expressions may read, and whether statements may assign it again.
    pool: Vec<(Var, Class, bool)>,
    /// The size of an element, and the offset, of each part of the output.
    outputs: Vec<(u32, u32)>,
    /// Statements left to make.
    budget: u32,
    barriers: u32,
}

/// A program that has one right result, and that result.
pub fn generate(seed: u64) -> (Program, Globals) {
    let mut program = Generator::new(seed).finish();
    loop {
        match evaluate(&program).map_err(|undefined| std::ptr::from_ref(undefined.at)) {
            Ok(result) => return (program, result),
            Err(culprit) => remove(&mut program.body, culprit),
        }
    }
}

fn remove(block: &mut Vec<Stmt>, culprit: *const Stmt) {
    match block.iter().position(|stmt| std::ptr::eq(stmt, culprit)) {
        Some(index) => drop(block.remove(index)),
        None => block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|part| remove(part, culprit)),
    }
}

impl Generator {
    fn new(seed: u64) -> Generator {
        use Feature::*;
        let mut rng = Rng::with_seed(seed);
        let percentages = [
            (Floats, 25),
            (Shared, 35),
            (Local, 20),
            (Generic, 20),
            (Volatile, 10),
            (Atomics, 25),
            (Locks, 5),
            (Barriers, 35),
            (OddBarriers, 8),
            (Warps, 25),
            (Returns, 35),
            (Irreducible, 10),
        ];
        let features = percentages.iter().filter(|(_, share)| rng.u32(..100) < *share);
        let features = features.map(|(feature, _)| *feature).collect();
        // Short kernels find most faults, and cost the least. A few are long enough to be cut up.
        let budget = match rng.u32(..400) {
            0 => rng.u32(60..120),
            1..80 => rng.u32(4..10),
            _ => rng.u32(1..4),
        };
        let (grid, block, arrays) = ([1; 3], [1; 3], Default::default());
        let program = Program { grid, block, vars: 0, arrays, body: Vec::new() };
        let (pool, outputs) = Default::default();
        Generator { rng, program, features, pool, outputs, budget, barriers: 0 }
    }

    fn finish(mut self) -> Program {
        self.choose_launch();
        let mut body = Vec::new();
        self.prepare_memory(&mut body);
        for ty in [Ty::U32, self.integer_type()] {
            let index = self.expr(ty, Class::Index, 1);
            self.define(Class::Data, index, &mut body);
        }
        while self.budget > 0 {
            self.statement(&Context::default(), &mut body);
        }
        self.reveal(&mut body);
        Program { body, ..self.program }
    }

    fn choose_launch(&mut self) {
        let (rng, program) = (&mut self.rng, &mut self.program);
        let row = if rng.bool() { 1 << rng.u32(0..6) } else { rng.u32(1..41) };
        program.block = match rng.u32(..40) {
            0 => [[1024, 1, 1], [32, 32, 1], [1000, 1, 1], [7, 9, 15]][rng.usize(..4)],
            1..10 => [32 << rng.u32(0..4), 1, 1],
            10..18 => [rng.u32(1..200), 1, 1],
            18..26 => [row, 1 << rng.u32(1..4), 1],
            26..33 => [row, rng.u32(2..8), 1],
            _ => [row.min(16), rng.u32(1..5), rng.u32(2..5)],
        };
        if program.block.iter().product::<u32>() <= 256 {
            let grids =
                [[1, 1, 1], [1, 1, 1], [2, 1, 1], [2, 1, 1], [3, 1, 1], [2, 2, 1], [1, 1, 2]];
            program.grid = grids[rng.usize(..grids.len())];
        }
    }

    fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn threads(&self) -> u32 {
        self.program.block.iter().product()
    }

    fn blocks(&self) -> u32 {
        self.program.grid.iter().product()
    }

    /// A variable that only its maker knows.
    fn private(&mut self, ty: Ty) -> Var {
        self.program.vars += 1;
        Var { ty, number: self.program.vars - 1 }
    }

    fn hold(&mut self, value: Expr, out: &mut Vec<Stmt>) -> Var {
        let var = self.private(value.ty());
        out.push(Stmt::Assign(var, value));
        var
    }

    /// A variable to assign: an old one, or a new one that later code may use.
    fn target(&mut self, ty: Ty, class: Class) -> Var {
        let old = self.pool.iter().filter(|it| it.0.ty == ty && it.1 >= class && it.2);
        let old: Vec<Var> = old.map(|it| it.0).collect();
        if !old.is_empty() && self.chance(50) {
            return self.pick(&old);
        }
        let var = self.private(ty);
        self.pool.push((var, class, true));
        var
    }

    fn define(&mut self, class: Class, value: Expr, out: &mut Vec<Stmt>) {
        out.push(Stmt::Assign(self.target(value.ty(), class), value));
    }

    fn block(&mut self, context: &Context) -> Vec<Stmt> {
        let mut out = Vec::new();
        self.statement(context, &mut out);
        while self.budget > 0 && self.chance(55) {
            self.statement(context, &mut out);
        }
        out
    }

    fn statement(&mut self, context: &Context, out: &mut Vec<Stmt>) {
        type Maker = fn(&mut Generator, &Context, &mut Vec<Stmt>);
        self.budget = self.budget.saturating_sub(1);
        let nests = context.depth < 4 && self.budget > 0;
        let meets = !context.divergent || self.has(Feature::OddBarriers);
        let shares = self.has(Feature::Shared) || self.has(Feature::Barriers);
        let choices: [(bool, usize, Maker); 12] = [
            (true, 4, Self::assign),
            (true, 3, Self::load),
            (true, 3, Self::store),
            (nests, 4, Self::branch),
            (nests, 3, Self::repeat),
            (!context.loops.is_empty(), 3, Self::jump),
            (self.has(Feature::Returns), 2, Self::exit),
            (self.has(Feature::Atomics) || self.has(Feature::Locks), 4, Self::atomic),
            (shares && meets, 4, Self::exchange),
            (self.has(Feature::Barriers) && meets, 3, Self::barrier),
            (self.has(Feature::OddBarriers), 4, Self::odd_barrier),
            (self.has(Feature::Warps), 5, Self::collective),
        ];
        let allowed = choices.into_iter().filter(|choice| choice.0);
        let makers: Vec<Maker> =
            allowed.flat_map(|(_, weight, maker)| vec![maker; weight]).collect();
        self.pick(&makers)(self, context, out);
    }

    fn assign(&mut self, _: &Context, out: &mut Vec<Stmt>) {
        let class = self.pick(&[Class::Uniform, Class::Index, Class::Data]);
        let ty = if self.chance(10) { Ty::Bool } else { self.integer_type() };
        let (var, mut value) = (self.target(ty, class), self.expr(ty, class, 2));
        if self.chance(50) {
            value = binary(if ty == Ty::Bool { Op::Xor } else { Op::Add }, Expr::Var(var), value);
        }
        // A swap makes the values that an edge carries depend on each other.
        if self.chance(10) {
            let (other, old) = (self.target(ty, class), self.hold(value, out));
            out.push(Stmt::Assign(var, Expr::Var(other)));
            return out.push(Stmt::Assign(other, Expr::Var(old)));
        }
        out.push(Stmt::Assign(var, value));
    }

    /// Ends a kernel: stores a hash of its variables, and of the memory that the host cannot see.
    fn reveal(&mut self, out: &mut Vec<Stmt>) {
        let mut hash = word(1);
        for (var, ..) in self.pool.clone() {
            if self.chance(90) {
                hash = value::mix(hash, Expr::Var(var));
            }
        }
        let hash = self.hold(hash, out);
        self.hash_windows(hash, out);
        let access = self.own_output(4);
        out.push(Stmt::Store { values: vec![Expr::Var(hash)], access });
    }
}
