//! The fast multipole method, for the potential `q / r` and its gradient in three dimensions.
//!
//! Sources and targets are each sorted into a binary tree. A walk down both trees lets distant
//! cells act through expansions in solid harmonics, and near ones body by body. Work runs in
//! rayon's current pool, and results do not depend on its size or on the instruction set.

#![forbid(unsafe_code)]

mod harmonics;
mod lanes;
mod translate;
mod tree;
mod walk;

use std::ops::RangeInclusive;

use rayon::prelude::*;

use tree::Tree;

pub type Point = [f64; 3];

/// The potential, and then its gradient.
pub type Field = [f64; 4];

/// The tolerances that can be met.
pub const TOLERANCES: RangeInclusive<f64> = 1e-14..=1.0;

/// The field of the sources at each target, or with no targets at each source. A source adds
/// nothing at its own position. `tolerance` is the relative error to aim for, in the 2-norm.
///
/// A source that is not finite makes the whole field NaN, and such a target its own.
pub fn field(
    sources: &[Point],
    charges: &[f64],
    targets: Option<&[Point]>,
    tolerance: f64,
) -> Vec<Field> {
    assert!(sources.len() == charges.len() && TOLERANCES.contains(&tolerance));
    let mut field = vec![[f64::NAN; 4]; targets.unwrap_or(sources).len()];
    if !sources.as_flattened().iter().chain(charges).all(|value| value.is_finite()) {
        return field;
    }
    let order = (2.6 * -tolerance.log10()).ceil().max(3.0) as usize;
    let leaf = 32 + order * order / 3;
    let source_tree = Tree::new(sources, leaf);
    let target_tree = targets.map(|targets| Tree::new(targets, leaf));
    let target_tree = target_tree.as_ref().unwrap_or(&source_tree);
    let charges: Vec<f64> = source_tree.bodies.par_iter().map(|body| charges[body.index]).collect();
    let sorted = walk::field(&source_tree, &charges, target_tree, order);
    target_tree.bodies.iter().zip(sorted).for_each(|(body, value)| field[body.index] = value);
    field
}
