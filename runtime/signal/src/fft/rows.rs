//! Transforms along the rows of a matrix, with a row on each lane.

use bytemuck::Zeroable;
use num_complex::Complex;

use super::{Pass, stages::Stages};
use crate::scratch::Scratch;
use crate::simd::{Avx, Pack, Real, Stored};

/// From one to `T::LANES` rows of at least four elements.
#[derive(Clone, Copy)]
pub struct Rows<T> {
    pub avx: Avx,
    pub first: *mut Complex<T>,
    pub len: usize,
    pub stride: usize,
    pub count: usize,
}

impl<T: Real> Rows<T> {
    /// The first `len` elements of each `stride` of the `size` that lie at `first`.
    fn new(avx: Avx, first: *mut Complex<T>, size: usize, len: usize, stride: usize) -> Self {
        assert!((4..=stride).contains(&len) && (1..=T::LANES).contains(&(size / stride)));
        Self { avx, first, len, stride, count: size / stride }
    }

    /// One of the eight vectors in a block of four columns. Spare lanes fall on the last row.
    #[inline(always)]
    fn vector(&self, index: usize, column: usize) -> *mut T::Vector {
        let element = index * T::LANES / 2;
        let row = (element / 4).min(self.count - 1);
        self.first.wrapping_add(row * self.stride + column + element % 4).cast()
    }

    /// The first column of each block. The last block may overlap the one before it.
    #[inline(always)]
    fn blocks(&self) -> impl Iterator<Item = usize> + use<T> {
        let last = self.len - 4;
        (0..self.len.div_ceil(4)).map(move |block| last.min(4 * block))
    }

    /// # Safety
    /// The rows can be read.
    #[inline(always)]
    unsafe fn read(self, mut each: impl FnMut(usize, Pack<T>)) {
        // In double precision, a transpose is its own inverse but for this exchange.
        let order = if T::LANES == 4 { [0, 2, 1, 3] } else { [0, 1, 2, 3] };
        for column in self.blocks() {
            let mut halves = [[T::Vector::zeroed(); 4]; 2];
            for index in 0..8 {
                // SAFETY: the block is within the rows.
                halves[index / 4][order[index % 4]] =
                    unsafe { self.vector(index, column).read_unaligned() };
            }
            let [low, high] =
                [T::transpose(self.avx, halves[0]), T::transpose(self.avx, halves[1])];
            for (step, at) in order.into_iter().enumerate() {
                each(column + step, Pack::new(self.avx, T::unzip(self.avx, [low[at], high[at]])));
            }
        }
    }

    /// # Safety
    /// The rows can be written, and nothing else is using them.
    #[inline(always)]
    pub unsafe fn write(self, pack: impl Fn(usize) -> Pack<T>) {
        for column in self.blocks() {
            let [[a, e], [b, f], [c, g], [d, h]] = [
                pack(column).zipped(),
                pack(column + 1).zipped(),
                pack(column + 2).zipped(),
                pack(column + 3).zipped(),
            ];
            let block =
                [T::transpose(self.avx, [a, b, c, d]), T::transpose(self.avx, [e, f, g, h])];
            // Backwards, so that the last row's own lane is written after the spare ones.
            for index in (0..8).rev() {
                // SAFETY: the block is within the rows.
                unsafe { self.vector(index, column).write_unaligned(block[index / 4][index % 4]) };
            }
        }
    }
}

impl<T: Real> Stages<T> {
    pub fn rows(&self, pass: Pass<T>, input: &[Complex<T>], output: &mut [Complex<T>]) {
        let len = self.places.len();
        let mut tile = Scratch::<Stored<T>>::new(len);
        for (input, output) in input.chunks(T::LANES * len).zip(output.chunks_mut(T::LANES * len)) {
            self.load(input, &self.places, pass.inverse, &mut tile);
            self.run(&mut tile);
            self.store(&tile, pass, output, len);
        }
    }

    /// Copies each column of a few rows to its place in a tile.
    pub fn load(&self, rows: &[Complex<T>], places: &[u32], swap: bool, tile: &mut [Stored<T>]) {
        let from =
            Rows::new(self.avx, rows.as_ptr().cast_mut(), rows.len(), places.len(), places.len());
        self.avx.run(
            #[inline(always)]
            // SAFETY: the rows are the slice's.
            move || unsafe {
                from.read(
                    #[inline(always)]
                    |at, pack| tile[places[at] as usize] = pack.swapped_if(swap).stored(),
                );
            },
        );
    }

    /// Copies a tile to the start of a few rows.
    pub fn store(&self, tile: &[Stored<T>], pass: Pass<T>, rows: &mut [Complex<T>], stride: usize) {
        let to = Rows::new(self.avx, rows.as_mut_ptr(), rows.len(), tile.len(), stride);
        self.avx.run(
            #[inline(always)]
            // SAFETY: the rows are the slice's.
            move || unsafe {
                to.write(
                    #[inline(always)]
                    |at| Pack::new(to.avx, tile[at]).swapped_if(pass.inverse).scaled(pass.scale),
                );
            },
        );
    }
}
