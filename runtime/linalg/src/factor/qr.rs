//! Householder QR, with LAPACK's signs. A block of reflectors is `I - V * T * Vᵀ`.

use crate::Result;
use crate::gemm::gemm;
use crate::mat::{Mat, Owned, spans};
use crate::simd::{Real, vectorised};
use crate::vector::{axpy_with, divide, dot_with, norm};

/// The widest panel that is reduced one column at a time.
const PANEL: usize = 8;

/// The product `Q` of reflectors. Columns of `v` are contiguous, with their zeros and ones stored.
pub struct Reflectors<'a> {
    v: Mat<'a, f64>,
    /// Each block's `T`, side by side.
    t: Owned<f64>,
}

impl<'a> Reflectors<'a> {
    fn empty(v: Mat<'a, f64>) -> Result<Self> {
        let block = match v.cols() {
            k @ ..=32 => k.max(1),
            33..=256 => 32,
            257..=768 => 48,
            _ => 96,
        };
        let t = Owned::new(block, v.cols())?;
        t.mat().fill(0.0);
        Ok(Self { v, t })
    }

    /// Reduces `a`, whose columns are contiguous, to `r`. The reflectors take `a`'s place.
    pub fn reduce<T: Real>(a: Mat<'a, f64>, r: Mat<T>) -> Result<Self> {
        let (m, n) = (a.rows(), a.cols());
        let k = m.min(n);
        let this = Self::empty(a.strip(0..k))?;
        let block = this.t.mat().rows();
        let head = Owned::new(block, block)?;
        for cols in spans(k, block) {
            let (first, width) = (cols.start, cols.len());
            let (panel, rest) = a.corner(first, first).split_cols(width);
            let (t, head) =
                (this.t.mat().part(0..width, cols.clone()), head.mat().part(0..width, 0..width));
            head.fill(0.0);
            reduce_panel(panel, t, head)?;
            reflect(panel, t.t(), rest)?;
            r.part(cols.clone(), 0..first).fill(T::zero());
            r.part(cols.clone(), cols.clone()).assign(head);
            r.part(cols.clone(), cols.end..n).assign(rest.band(0..width));
        }
        r.corner(k, 0).fill(T::zero());
        Ok(this)
    }

    /// `c = Q * c`. If `c` starts as columns of the identity, its zeros are skipped.
    pub fn apply(&self, c: Mat<f64>, from_identity: bool) -> Result<()> {
        for cols in spans(self.v.cols(), self.t.mat().rows()).rev() {
            let (first, t) = (cols.start, self.t.mat().part(0..cols.len(), cols.clone()));
            let c = c.corner(first, if from_identity { first } else { 0 });
            reflect(self.v.part(first..self.v.rows(), cols), t, c)?;
        }
        Ok(())
    }
}

/// `c -= v * t * vᵀ * c`.
fn reflect(v: Mat<f64>, t: Mat<f64>, c: Mat<f64>) -> Result<()> {
    if c.is_empty() {
        return Ok(());
    }
    // The workspace is laid out as `c` is, so that the large factor is never transposed.
    let (width, by_rows) = (v.cols(), c.is_by_rows());
    let both =
        if by_rows { Owned::new(2 * width, c.cols()) } else { Owned::new(2 * c.cols(), width) }?;
    let (first, second) = both.mat().split_rows(both.mat().rows() / 2);
    let (first, second) = if by_rows { (first, second) } else { (first.t(), second.t()) };
    gemm(first, 1.0, v.t(), c, 0.0)?;
    gemm(second, 1.0, t, first, 0.0)?;
    gemm(c, -1.0, v, second, 1.0)
}

/// Turns a tall panel into `V`, and fills in the upper triangles of `t` and `r`.
fn reduce_panel(a: Mat<f64>, t: Mat<f64>, r: Mat<f64>) -> Result<()> {
    if a.cols() <= PANEL {
        by_columns(a.t(), t, r);
        return Ok(());
    }
    let middle = (a.cols() / 2).next_multiple_of(PANEL);
    let ([t11, t12, _, t22], [r11, r12, _, r22]) =
        (t.quarters(middle, middle), r.quarters(middle, middle));
    let ((v1, right), [_, above, v1_below, v2]) =
        (a.split_cols(middle), a.quarters(middle, middle));
    reduce_panel(v1, t11, r11)?;
    reflect(v1, t11.t(), right)?;
    r12.copy_from(above);
    above.fill(0.0);
    reduce_panel(v2, t22, r22)?;
    let between = Owned::new(middle, v2.cols())?;
    gemm(t12, 1.0, v1_below.t(), v2, 0.0)?;
    gemm(between.mat(), 1.0, t11, t12, 0.0)?;
    gemm(t12, -1.0, between.mat(), t22, 0.0)
}

/// Turns `x` into the vector, starting with 1, of a reflector that takes it to the first axis.
/// Returns the reflector's scale, and where on that axis `x` lands.
pub fn householder<T: Real>(x: &mut [T]) -> (T, T) {
    let (head, tail) = (x[0], norm(&x[1..]));
    if tail == T::zero() {
        x[0] = T::one();
        return (T::zero(), head);
    }
    let (length, tiny) = (norm(&[head, tail]), T::min_positive_value() / T::epsilon());
    if length < tiny {
        // Subnormal numbers have too few digits for the reflector to be orthogonal.
        x.iter_mut().for_each(|x| *x /= tiny);
        let (scale, landing) = householder(x);
        return (scale, landing * tiny);
    }
    let landing = -length.copysign(head);
    divide(&mut x[1..], head - landing);
    x[0] = T::one();
    ((landing - head) / landing, landing)
}

/// Fills column `j` of `t`, given the dot products of reflector `j` with those before it.
fn extend<T: Real>(t: Mat<T>, j: usize, scale: T, products: &[T]) {
    for i in 0..j {
        let terms = t.row(i)[i..j].iter().zip(&products[i..]);
        t.set(i, j, -scale * terms.fold(T::zero(), |sum, (&t, &product)| sum + t * product));
    }
    t.set(j, j, scale);
}

/// As `vgpu_factor::bidiagonalise`, which is slower for a small matrix. Columns are contiguous.
pub fn bidiagonalise(a: Mat<f64>) {
    let (columns, n) = (a.t(), a.cols());
    let (mut v, mut sums) = (Vec::new(), vec![0.0; a.rows()]);
    for j in 0..n {
        let column = &mut columns.row_mut(j)[j..];
        let (scale, landing) = householder(column);
        reflect_rows(columns.corner(j + 1, j), column, scale);
        column[0] = landing;
        if j + 2 < n {
            v.clear();
            v.extend((j + 1..n).map(|col| a.get(j, col)));
            let (scale, landing) = householder(&mut v);
            mix_rows(columns.corner(j + 1, j + 1), &v, scale, &mut sums);
            a.set(j, j + 1, landing);
        }
    }
}

vectorised! {
    /// Multiplies by one reflector on the right.
    pub fn reflect_rows<T, S>(a: Mat<T>, v: &[T], scale: T) {
        for row in (0..a.rows()).map(|i| a.row_mut(i)) {
            // SAFETY: the CPU has `S`.
            unsafe { axpy_with::<T, S>(row, -scale * dot_with::<T, S>(row, v), v) };
        }
    }

    /// Multiplies by one reflector on the left. `room` holds a row.
    pub fn mix_rows<T, S>(a: Mat<T>, v: &[T], scale: T, room: &mut [T]) {
        let sums = &mut room[..a.cols()];
        sums.fill(T::zero());
        for (i, &x) in v.iter().enumerate() {
            sums.iter_mut().zip(a.row(i)).for_each(|(sum, &y)| *sum += x * y);
        }
        for (i, &x) in v.iter().enumerate() {
            // SAFETY: the CPU has `S`.
            unsafe { axpy_with::<T, S>(a.row_mut(i), -scale * x, sums) };
        }
    }

    /// Each row of `panel` is a column of the matrix.
    fn by_columns<T, S>(panel: Mat<T>, t: Mat<T>, r: Mat<T>) {
        for j in 0..panel.rows() {
            let (above, v) = panel.row_mut(j).split_at_mut(j);
            above.iter().enumerate().for_each(|(i, &value)| r.set(i, j, value));
            above.fill(T::zero());
            let (scale, landing) = householder(v);
            r.set(j, j, landing);
            let mut products = [T::zero(); PANEL];
            for other in (0..panel.rows()).filter(|&other| other != j) {
                let column = &mut panel.row_mut(other)[j..];
                // SAFETY: the CPU has `S`.
                unsafe {
                    products[other] = dot_with::<T, S>(v, column);
                    if other > j && scale != T::zero() {
                        axpy_with::<T, S>(column, -scale * products[other], v);
                    }
                }
            }
            extend(t, j, scale, &products[..j]);
        }
    }
}
