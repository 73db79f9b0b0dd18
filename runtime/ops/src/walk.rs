//! Visiting the elements of several views together, in runs along one axis.

use rayon::prelude::*;

use crate::{DType, Dims, View};

/// The longest run. One of the widest elements fits the first-level cache several times.
pub(crate) const RUN: usize = 512;
/// With fewer elements, waking another thread costs more than it saves.
const WORTH_SHARING: usize = 1 << 16;
/// Rows that are visited together where a view is transposed, so that its cache lines are used up.
const TILE: usize = 16;

/// Evenly spaced elements.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub first: *mut u8,
    /// In elements.
    pub step: isize,
    pub dtype: DType,
}

#[derive(Clone, Copy)]
struct Axis<const N: usize> {
    length: usize,
    strides: [isize; N],
}

/// The axes in the first view's order in memory, slowest first, and joined where all views allow.
fn axes<const N: usize>(views: [&View; N]) -> Dims<Axis<N>> {
    let axis = |a: usize| Axis { length: views[0].shape[a], strides: views.map(|v| v.strides[a]) };
    let mut axes: Dims<_> = (0..views[0].ndim()).map(axis).filter(|a| a.length != 1).collect();
    axes.sort_by_key(|axis| std::cmp::Reverse(axis.strides[0].unsigned_abs()));
    axes.dedup_by(|inner, outer| {
        let joins = outer.strides == inner.strides.map(|stride| stride * inner.length as isize);
        if joins {
            *outer = Axis { length: outer.length * inner.length, strides: inner.strides };
        }
        joins
    });
    axes
}

/// Calls `visit` with matching runs of views of one shape, and their length, from several threads.
pub(crate) fn walk<const N: usize>(views: [&View; N], visit: &(dyn Fn([Run; N], usize) + Sync)) {
    if views[0].is_empty() {
        return;
    }
    let mut outer = axes(views);
    let single = Axis { length: 1, strides: [1; N] };
    let inner = outer.pop().unwrap_or(single);
    let across = (0..N)
        .filter(|&view| inner.strides[view].abs() > 1)
        .find_map(|view| outer.iter().position(|axis| axis.strides[view].abs() == 1));
    let rows = across.map(|axis| outer.remove(axis)).or_else(|| outer.pop()).unwrap_or(single);
    let width = if across.is_some() { RUN / 4 } else { RUN };
    let height = if across.is_some() { TILE } else { (RUN / inner.length).max(1) };
    let (columns, bands) = (inner.length.div_ceil(width), rows.length.div_ceil(height));

    let tile = |index: usize| {
        let (column, band) = (index % columns * width, index / columns % bands * height);
        let mut rest = index / columns / bands;
        let mut offsets = inner.strides.map(|stride| stride * column as isize);
        for axis in outer.iter().rev() {
            (0..N).for_each(|v| offsets[v] += axis.strides[v] * (rest % axis.length) as isize);
            rest /= axis.length;
        }
        for row in band..rows.length.min(band + height) {
            let runs = std::array::from_fn(|v| {
                let (dtype, at) = (views[v].dtype, offsets[v] + rows.strides[v] * row as isize);
                let first = views[v].bytes().wrapping_offset(at * dtype.size() as isize);
                Run { first, step: inner.strides[v], dtype }
            });
            visit(runs, width.min(inner.length - column));
        }
    };
    let tiles = outer.iter().map(|axis| axis.length).product::<usize>() * bands * columns;
    share(tiles, views[0].len(), &tile);
}

/// Calls `part` for each index below `parts`, on several threads if `elements` make that pay.
pub(crate) fn share(parts: usize, elements: usize, part: &(dyn Fn(usize) + Sync)) {
    if elements < WORTH_SHARING || parts == 1 || rayon::current_num_threads() == 1 {
        (0..parts).for_each(part);
    } else {
        let least = (parts / (elements / (WORTH_SHARING / 4))).max(1);
        (0..parts).into_par_iter().with_min_len(least).for_each(part);
    }
}
