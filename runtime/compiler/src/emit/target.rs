//! What differs between instruction sets: the size of a vector, and the form of a mask.

use inkwell::IntPredicate;
use inkwell::values::{BasicValue, InstructionOpcode};
use vgpu_abi::wire::Isa;

use super::llvm::{Llvm, T, V, element_bits, lane_count, vector_of};

/// Without mask registers, a condition is kept as a vector of 0 and -1. LLVM would otherwise pack
/// and unpack it at every block's edge. A scalar condition is always one bit.
#[derive(Clone, Copy)]
pub struct Masks<'a, 'c> {
    pub ll: &'a Llvm<'c>,
    pub isa: Isa,
}

impl<'c> Masks<'_, 'c> {
    fn is_wide(self, value: V) -> bool {
        self.isa < Isa::Avx512 && value.is_vector_value()
    }

    pub fn ty(self) -> T<'c> {
        vector_of(self.ll.int(if self.isa < Isa::Avx512 { 32 } else { 1 }), self.isa.lanes())
    }

    pub fn wrap(self, bits: V<'c>) -> V<'c> {
        if self.is_wide(bits) { self.ll.resize(bits, 32, true) } else { bits }
    }

    pub fn unwrap(self, mask: V<'c>) -> V<'c> {
        if !self.is_wide(mask) {
            return mask;
        }
        // Within a block, the comparison itself lets LLVM see a minimum or a maximum.
        let fresh = mask.as_instruction_value().filter(|made| {
            made.get_opcode() == InstructionOpcode::SExt
                && made.get_parent() == Some(self.ll.here())
        });
        let bits = fresh
            .and_then(|made| made.get_operand(0)?.value())
            .filter(|bits| element_bits(*bits) == 1);
        bits.unwrap_or_else(|| self.ll.compare_to(IntPredicate::SLT, mask, 0))
    }

    pub fn select(self, mask: V<'c>, yes: V<'c>, no: V<'c>) -> V<'c> {
        self.ll.select(self.unwrap(mask), yes, no)
    }

    /// An integer with a bit for each lane.
    pub fn bits(self, chunks: &[V<'c>]) -> V<'c> {
        let ll = self.ll;
        let lanes = lane_count(chunks[0].get_type()).unwrap_or(1);
        let placed = chunks.iter().zip(0..).map(|(&chunk, index)| {
            let bits = ll.bitcast(self.unwrap(chunk), ll.int(lanes));
            let bits = ll.resize(bits, lanes * chunks.len() as u32, false);
            ll.binary(InstructionOpcode::Shl, bits, ll.like(bits, index * i64::from(lanes)))
        });
        placed.reduce(|a, b| ll.or(a, b)).expect("there is a chunk")
    }

    pub fn any(self, chunks: &[V<'c>]) -> V<'c> {
        let merged = chunks.iter().copied().reduce(|a, b| self.ll.or(a, b)).expect("a chunk");
        self.ll.compare_to(IntPredicate::NE, self.bits(&[merged]), 0)
    }

    pub fn all(self, chunks: &[V<'c>]) -> V<'c> {
        let merged = chunks.iter().copied().reduce(|a, b| self.ll.and(a, b)).expect("a chunk");
        self.ll.compare_to(IntPredicate::EQ, self.bits(&[merged]), -1)
    }
}
