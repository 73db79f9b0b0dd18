//! A binary tree of bodies, made by halving each cell's bounding box along its longest side.

use std::ops::Range;

use crate::Point;

/// Past this depth a cell stays whole, so that recursion is bounded.
const DEEPEST: usize = 150;
/// The bodies that are worth another thread's while.
pub const GRAIN: usize = 512;

#[derive(Clone, Copy)]
pub struct Body {
    pub at: Point,
    /// Its place in the input.
    pub index: usize,
}

/// Cells are listed depth first, so a cell's first child follows it.
pub struct Cell {
    pub centre: Point,
    pub radius: f64,
    /// The unit of length in its expansions, which keeps their terms near one. It is never zero.
    pub unit: f64,
    pub bodies: Range<usize>,
    /// How far along the list its second child is, or zero in a leaf.
    pub second: usize,
}

pub struct Tree {
    /// The bodies whose positions are finite.
    pub bodies: Vec<Body>,
    pub cells: Vec<Cell>,
}

#[inline(always)]
pub fn offset(to: Point, from: Point) -> Point {
    [to[0] - from[0], to[1] - from[1], to[2] - from[2]]
}

#[inline(always)]
pub fn square([x, y, z]: Point) -> f64 {
    x * x + y * y + z * z
}

impl Tree {
    pub fn new(points: &[Point], leaf: usize) -> Self {
        let bodies = points.iter().enumerate().map(|(index, &at)| Body { at, index });
        let mut bodies: Vec<_> =
            bodies.filter(|body| body.at.iter().all(|x| x.is_finite())).collect();
        let mut cells = Vec::new();
        if !bodies.is_empty() {
            Split { leaf, first: 0, depth: 0, parent_unit: 0.0 }.grow(&mut bodies, &mut cells);
        }
        Self { bodies, cells }
    }
}

#[derive(Clone, Copy)]
struct Split {
    leaf: usize,
    first: usize,
    depth: usize,
    parent_unit: f64,
}

impl Split {
    fn grow(self, bodies: &mut [Body], cells: &mut Vec<Cell>) {
        let (mut low, mut high) = (bodies[0].at, bodies[0].at);
        for body in &*bodies {
            for (axis, x) in body.at.into_iter().enumerate() {
                low[axis] = if x < low[axis] { x } else { low[axis] };
                high[axis] = if x > high[axis] { x } else { high[axis] };
            }
        }
        let (centre, sides) =
            ([0, 1, 2].map(|axis| low[axis].midpoint(high[axis])), offset(high, low));
        let squares = bodies.iter().map(|body| square(offset(body.at, centre)));
        let radius =
            squares.fold(0.0, |most, square| if square > most { square } else { most }).sqrt();
        let unit =
            Some(radius.max(self.parent_unit / 64.0)).filter(|&unit| unit > 0.0).unwrap_or(1.0);
        let (index, range) = (cells.len(), self.first..self.first + bodies.len());
        cells.push(Cell { centre, radius, unit, bodies: range, second: 0 });

        let axis = (0..3).max_by(|&a, &b| sides[a].total_cmp(&sides[b])).unwrap_or(0);
        // A side that is a few roundings long could give a child its parent's centre.
        let is_point = sides[axis] <= 16.0 * f64::EPSILON * centre[axis].abs() || radius == 0.0;
        if bodies.len() <= self.leaf || is_point || self.depth == DEEPEST {
            return;
        }
        let mut below = 0;
        for at in 0..bodies.len() {
            bodies.swap(at, below);
            below += usize::from(bodies[below].at[axis] < centre[axis]);
        }
        let (lower, upper) = bodies.split_at_mut(below);
        let first = Self { depth: self.depth + 1, parent_unit: unit, ..self };
        let (second, mut later) = (Self { first: self.first + below, ..first }, Vec::new());
        if lower.len().min(upper.len()) < 8 * GRAIN {
            first.grow(lower, cells);
            cells[index].second = cells.len() - index;
            return second.grow(upper, cells);
        }
        rayon::join(|| first.grow(lower, cells), || second.grow(upper, &mut later));
        cells[index].second = cells.len() - index;
        cells.append(&mut later);
    }
}
