//! Sums body by body.

use vgpu_signal::vectorised;

use crate::lanes::{Lanes, WIDTH};
use crate::tree::Body;
use crate::{Field, Point};

/// The groups of sources that stay in the first-level cache.
const CACHED: usize = 64;

/// Some sources' x, y, z and charge.
type Group = [Lanes; 4];

/// Adds the field of `sources`, each a position and a charge, at `targets`.
pub fn add(sources: impl Iterator<Item = (Point, f64)>, targets: &[Body], field: &mut [Field]) {
    let mut groups: Vec<Group> = Vec::with_capacity(CACHED);
    let mut flush = |groups: &mut Vec<Group>| {
        for (body, field) in targets.iter().zip(&mut *field) {
            let sums = sum(body.at, groups);
            (0..4).for_each(|part| field[part] += sums[part]);
        }
        groups.clear();
    };
    sources.enumerate().for_each(|(count, ([x, y, z], charge))| {
        if count % WIDTH == 0 {
            if groups.len() == CACHED {
                flush(&mut groups);
            }
            groups.push([x, y, z, 0.0].map(Lanes::all));
        }
        let last = groups.len() - 1;
        for (to, value) in groups[last].iter_mut().zip([x, y, z, charge]) {
            to.0[count % WIDTH] = value;
        }
    });
    flush(&mut groups);
}

#[inline(never)]
fn sum(at: Point, groups: &[Group]) -> Field {
    vectorised(
        #[inline(always)]
        || {
            let mut sums = [Lanes::default(); 4];
            for &[x, y, z, charge] in groups {
                let (x, y, z) = (x - at[0], y - at[1], z - at[2]);
                let square = x * x + y * y + z * z;
                let inverse = Lanes::all(1.0) / square.sqrt();
                let inverse =
                    Lanes::each(|lane| if square.0[lane] > 0.0 { inverse.0[lane] } else { 0.0 });
                let potential = charge * inverse;
                let pull = potential * (inverse * inverse);
                sums = [
                    sums[0] + potential,
                    sums[1] + pull * x,
                    sums[2] + pull * y,
                    sums[3] + pull * z,
                ];
            }
            sums
        },
    )
    .map(Lanes::sum)
}
