//! Gathers and scatters of several adjacent elements: one short move for each lane, and shuffles.

use super::flow::Active;
use super::irregular::Indexed;
use super::llvm::{V, vector_of};
use super::memory::Move;
use super::values::{Group, Pieces};

/// The bytes within which a processor shuffles most cheaply.
const SEGMENT: u32 = 16;

impl<'c> Group<'_, 'c> {
    /// Returns the pieces of each part, if the load is one that gains by this.
    pub fn gather_records(
        &self,
        this: &Move<'c>,
        indexed: &Indexed<'c>,
        active: Active<'_, 'c>,
    ) -> Option<Vec<Pieces<'c>>> {
        if this.is_store()
            || this.indivisible
            || this.parts == 1
            || !active.some && active.mask.is_some()
        {
            return None;
        }
        let ll = self.ll;
        let mut indexed = indexed.clone();
        if let Some(mask) = active.mask {
            // Idle lanes read what a busy one does, since their own addresses may be anything.
            let first = ll.call("cttz", &[self.mask_bits(mask, 0, self.width), ll.constant(1, 1)]);
            let safe =
                self.read(self.store_table(0, &indexed.indices), ll.resize(first, 32, false));
            for (indices, &lanes) in indexed.indices.iter_mut().zip(mask) {
                *indices = self.masks.select(lanes, *indices, ll.splat(safe, self.chunk));
            }
        }
        let address = self.lane_addresses(indexed);
        let mut parts = vec![Pieces::new(); this.parts as usize];
        for first in self.firsts(self.chunk) {
            let lanes =
                (first..first + self.chunk).map(|lane| address(ll.constant(64, lane.into())));
            let columns = self.columns(this, &lanes.collect::<Vec<_>>());
            parts.iter_mut().zip(columns).for_each(|(pieces, column)| pieces.push(column));
        }
        Some(parts)
    }

    /// What each lane stores as one integer, if its parts make one.
    pub fn packed(&self, this: &Move<'c>) -> Option<Pieces<'c>> {
        let (ll, bytes) = (self.ll, this.bytes * this.parts);
        if !this.is_store() || this.indivisible || this.parts == 1 || ![2, 4, 8].contains(&bytes) {
            return None;
        }
        let parts: Vec<Pieces> = this.stored.iter().map(|&value| self.vectors(value)).collect();
        let pack = |chunk: usize| {
            let all =
                ll.concat(&parts.iter().map(|part| ll.as_int(part[chunk])).collect::<Pieces>());
            let order = (0..self.chunk * this.parts)
                .map(|at| at % this.parts * self.chunk + at / this.parts);
            ll.bitcast(ll.pick(all, order), vector_of(ll.int(8 * bytes), self.chunk))
        };
        Some((0..parts[0].len()).map(pack).collect())
    }

    /// A vector for each part, of the records at these addresses.
    fn columns(&self, this: &Move<'c>, addresses: &[V<'c>]) -> Vec<V<'c>> {
        let ll = self.ll;
        if this.bytes < 4 {
            let ty = vector_of(this.element, this.parts);
            let padded = this.parts.next_power_of_two();
            let record = |&address| ll.widen(self.load(this, ty, address), padded);
            let all = ll.concat(&addresses.iter().map(record).collect::<Vec<_>>());
            return (0..this.parts)
                .map(|part| ll.pick(all, (0..self.chunk).map(|lane| lane * padded + part)))
                .collect();
        }
        let side = SEGMENT / this.bytes;
        let squares = (0..this.parts).step_by(side as usize).flat_map(|first| {
            let count = side.min(this.parts - first);
            let record = |lane: u32| {
                let address = ll.offset(addresses[lane as usize], (first * this.bytes).into());
                let loaded = self.load(this, vector_of(this.element, count), address);
                ll.widen(loaded, side)
            };
            // Each segment of these rows holds one square.
            let row = |row| {
                ll.concat(&(row..self.chunk).step_by(side as usize).map(record).collect::<Vec<_>>())
            };
            let rows = (0..side.ilog2())
                .fold((0..side).map(row).collect(), |rows, _| self.interleave(rows, side));
            rows.into_iter().take(count as usize)
        });
        squares.collect()
    }

    /// One round of a transposition: each row of the first half with its match in the second.
    fn interleave(&self, rows: Vec<V<'c>>, side: u32) -> Vec<V<'c>> {
        let (upper, lower) = rows.split_at(rows.len() / 2);
        let halves = upper.iter().zip(lower).flat_map(|(&a, &b)| {
            [0, side / 2].map(|half| {
                let source =
                    |at: u32| at / side * side + half + at % side / 2 + at % 2 * self.chunk;
                self.ll.shuffle(a, b, (0..self.chunk).map(source))
            })
        });
        halves.collect()
    }
}
