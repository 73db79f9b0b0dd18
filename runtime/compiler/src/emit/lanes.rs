//! Work that goes a lane at a time, and choices between two ways to emit one instruction.

use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode;

use super::flow::Active;
use super::llvm::{T, V, element, element_bits, vector_of};
use super::values::{Group, Pieces};
use crate::ir::Value;

/// A value in each lane, readable by a lane number that is known only at run time.
#[derive(Clone, Copy)]
pub enum Table<'c> {
    Same(V<'c>),
    Stored { buffer: V<'c>, ty: T<'c>, bytes: u32 },
}

impl<'c> Group<'_, 'c> {
    /// Stores vectors in the scratch buffer of this number.
    pub fn store_table(&self, scratch: usize, vectors: &[V<'c>]) -> Table<'c> {
        let (buffer, bytes) = (self.launch.scratch(scratch), element_bits(vectors[0]) / 8);
        for (first, &vector) in self.firsts(self.chunk).zip(vectors) {
            self.ll.store(self.ll.offset(buffer, (first * bytes).into()), vector);
        }
        Table::Stored { buffer, ty: element(vectors[0].get_type()), bytes }
    }

    pub fn table(&self, scratch: usize, value: Value) -> Table<'c> {
        match self.shapes.is_uniform(value) {
            true => Table::Same(self.scalar(value, 0)),
            false => self.store_table(scratch, &self.vectors(value)),
        }
    }

    /// A table of zeros, for results.
    pub fn blank_table(&self, scratch: usize, ty: T<'c>) -> Table<'c> {
        let zero = vector_of(ty, self.chunk).const_zero();
        self.store_table(scratch, &self.firsts(self.chunk).map(|_| zero).collect::<Pieces>())
    }

    pub fn read(&self, table: Table<'c>, lane: V<'c>) -> V<'c> {
        match table {
            Table::Same(value) => value,
            Table::Stored { buffer, ty, bytes } => {
                self.ll.load(ty, self.ll.index(buffer, lane, bytes))
            }
        }
    }

    pub fn write(&self, table: Table<'c>, lane: V<'c>, value: V<'c>) {
        let Table::Stored { buffer, bytes, .. } = table else { unreachable!("results are stored") };
        self.ll.store(self.ll.index(buffer, lane, bytes), value);
    }

    /// The pieces of a varying value. With one lane, that is a scalar.
    pub fn collect(&self, table: Table<'c>) -> Pieces<'c> {
        let Table::Stored { buffer, ty, bytes } = table else { unreachable!("results are stored") };
        let ty = if self.width == 1 { ty } else { vector_of(ty, self.chunk) };
        let load = |first: u32| self.ll.load(ty, self.ll.offset(buffer, (first * bytes).into()));
        self.firsts(self.chunk).map(load).collect()
    }

    /// Runs `body` for each active lane, in order. With no mask, it is unrolled `unroll` times.
    pub fn each_lane(&self, active: Active<'_, 'c>, unroll: u32, body: impl Fn(V<'c>)) {
        let ll = self.ll;
        let Some(mask) = active.mask else {
            let unroll = unroll.min(self.width);
            let run =
                |first| (0..unroll).for_each(|step| body(ll.add_constant(first, step.into())));
            return match unroll == self.width {
                true => run(ll.constant(64, 0)),
                false => {
                    ll.count(ll.constant(64, 0), ll.constant(64, self.width.into()), unroll, run)
                }
            };
        };
        let per_word = (64 / self.chunk) as usize;
        for (chunks, first) in mask.chunks(per_word).zip(self.firsts(64)) {
            let left = ll.variable(ll.int(64));
            ll.set(left, ll.resize(self.masks.bits(chunks), 64, false));
            let (head, step, done) = (ll.enter(ll.label()), ll.label(), ll.label());
            let bits = ll.get(left);
            ll.branch(ll.compare_to(IntPredicate::EQ, bits, 0), done, step, None);
            ll.place(step);
            body(ll.add_constant(ll.call("cttz", &[bits, ll.constant(1, 1)]), first.into()));
            ll.set(left, ll.and(bits, ll.add_constant(bits, -1)));
            ll.jump(head);
            ll.place(done);
        }
    }

    /// A bit for each of `count` lanes, from `first`.
    pub fn mask_bits(&self, mask: &Pieces<'c>, first: u32, count: u32) -> V<'c> {
        let chunks = (first / self.chunk) as usize..(first + count).div_ceil(self.chunk) as usize;
        let (ll, bits) = (self.ll, self.masks.bits(&mask[chunks]));
        let skipped = ll.like(bits, (first % self.chunk).into());
        ll.resize(ll.binary(InstructionOpcode::LShr, bits, skipped), count, false)
    }

    /// Emits `usual` where the condition holds and `otherwise` where not, and merges their results.
    pub fn either(
        &self,
        condition: V<'c>,
        usual: impl FnOnce() -> Vec<Pieces<'c>>,
        otherwise: impl FnOnce() -> Vec<Pieces<'c>>,
    ) -> Vec<Pieces<'c>> {
        let ll = self.ll;
        let [yes, no, merge] = [(); 3].map(|()| ll.label());
        ll.branch(condition, yes, no, Some(true));
        ll.place(yes);
        let (first, from_yes) = (self.aside(usual), ll.here());
        ll.jump(merge);
        ll.place(no);
        let (second, from_no) = (self.aside(otherwise), ll.here());
        ll.enter(merge);
        let merge = |(a, b): (Pieces<'c>, Pieces<'c>)| {
            a.into_iter().zip(b).map(|(a, b)| ll.phi(&[(a, from_yes), (b, from_no)])).collect()
        };
        first.into_iter().zip(second).map(merge).collect()
    }
}
