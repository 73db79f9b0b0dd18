//! The layout of the usable part of [`vgpu_abi::arena`].

use std::ops::Range;

use vgpu_abi::arena::{MISALIGNED_ZONE, PREFERRED_BASE, SIZE, USABLE, WINDOW_REACH};

use super::map::Reservation;
use crate::{Error, Result};

const GIB: u64 = 1 << 30;

/// The most threads that can be inside kernels at once.
pub(crate) const MAX_SEATS: usize = 208;
/// For one block.
pub(crate) const MAX_LOCAL_BYTES: u64 = GIB;

const HEAP: Range<u64> = USABLE.start..USABLE.start + 2000 * GIB;
const PARAMS: u64 = HEAP.end + WINDOW_REACH;
const PARAMS_STRIDE: u64 = 1 << 20;
const WINDOWS: u64 = PARAMS + GIB + WINDOW_REACH;
const WINDOW_STRIDE: u64 = WINDOW_REACH + MAX_LOCAL_BYTES + GIB / 4;
const MAPPABLE: Range<u64> = USABLE.end - 256 * GIB..USABLE.end;
const _: () = assert!(WINDOWS + 2 * MAX_SEATS as u64 * WINDOW_STRIDE <= MAPPABLE.start);

#[derive(Clone, Copy)]
pub(crate) struct Arena {
    base: u64,
}

impl Arena {
    pub fn reserve() -> Result<Self> {
        let reservation = Reservation::new(PREFERRED_BASE, SIZE + GIB)
            .map_err(Error::system("reserve the device's addresses (is `ulimit -v` set?)"))?;
        Ok(Self { base: reservation.leak().next_multiple_of(GIB) })
    }

    pub fn base(self) -> u64 {
        self.base
    }

    pub fn contains(self, address: u64) -> bool {
        address.wrapping_sub(self.base) < SIZE
    }

    pub fn means_misaligned(self, address: u64) -> bool {
        MISALIGNED_ZONE.contains(&address.wrapping_sub(self.base))
    }

    pub fn heap(self) -> Range<u64> {
        self.base + HEAP.start..self.base + HEAP.end
    }

    /// For ranges that the program reserves and maps itself.
    pub fn mappable(self) -> Range<u64> {
        self.base + MAPPABLE.start..self.base + MAPPABLE.end
    }

    pub fn params(self, seat: usize) -> u64 {
        self.base + PARAMS + seat as u64 * PARAMS_STRIDE
    }

    pub fn shared(self, seat: usize) -> u64 {
        self.base + WINDOWS + 2 * seat as u64 * WINDOW_STRIDE
    }

    /// Off the start of a page, so that it does not share cache sets with shared memory.
    pub fn local(self, seat: usize) -> u64 {
        self.shared(seat) + WINDOW_STRIDE + 0x1400
    }
}
