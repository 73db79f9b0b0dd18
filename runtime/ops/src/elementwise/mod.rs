//! Arithmetic on each element, with NumPy's broadcasting and types.
//!
//! A function is compiled for a few wide types. Operands of any other type or spacing are converted
//! to one of those a run at a time, in the cache.

mod functions;
mod maths;

use std::mem::MaybeUninit;

pub(crate) use functions::OPERATIONS;

use crate::convert::convert;
use crate::error::ensure;
use crate::walk::{RUN, Run, walk};
use crate::{
    Array, C64, DType, Element, Error, Layout, Operation, Options, Queue, Result, Value, View,
    broadcast_shapes,
};

/// Room for a run of any type.
pub(crate) struct Scratch(MaybeUninit<[C64; RUN]>);

impl Scratch {
    pub fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    fn run(&mut self, dtype: DType) -> Run {
        Run { first: self.0.as_mut_ptr().cast(), step: 1, dtype }
    }

    /// The address of the run's elements as neighbours of type `dtype`: in place, or else here.
    ///
    /// # Safety
    ///
    /// The run is valid for `len` elements, which is at most [`RUN`].
    pub unsafe fn load(&mut self, from: Run, len: usize, dtype: DType) -> *const u8 {
        if from.dtype == dtype && from.step == 1 {
            return from.first;
        }
        // SAFETY: passed on to the caller, and there is room here.
        unsafe { convert(from, self.run(dtype), len) };
        self.0.as_ptr().cast()
    }
}

/// The type in which elements of `dtype` are computed. Narrow integers wrap when they are stored.
pub(crate) fn wide(dtype: DType) -> DType {
    match dtype {
        _ if dtype.is_signed() => DType::I64,
        _ if dtype.is_unsigned() || dtype == DType::Bool => DType::U64,
        _ => dtype,
    }
}

/// A function over neighbouring elements of one wide type.
#[derive(Clone, Copy)]
struct Loop {
    /// Takes two inputs, an output and a length.
    run: unsafe fn(*const u8, *const u8, *mut u8, usize),
    gives: DType,
}

/// # Safety
///
/// Each pointer is to `len` elements, and the output overlaps neither input.
#[inline(always)]
unsafe fn each<T: Element, R: Element>(
    (a, b, out, len): (*const u8, *const u8, *mut u8, usize),
    function: impl Fn(T, T) -> R,
) {
    for i in 0..len {
        // SAFETY: passed on to the caller.
        unsafe { *out.cast::<R>().add(i) = function(*a.cast::<T>().add(i), *b.cast::<T>().add(i)) };
    }
}

/// How a function's types follow from its operands'.
#[derive(Clone, Copy, PartialEq)]
enum Types {
    /// The result has the operands' common type.
    Same,
    /// The same, but booleans are refused.
    Numeric,
    /// Integers become floats first.
    Inexact,
    /// The result is a boolean.
    Test,
    /// A complex operand gives a real result.
    Real,
}

/// The type that a plain number takes beside an array of `other`, and a view of it.
fn weak(number: &Value, other: DType, types: Types) -> Result<(DType, View, Box<u64>)> {
    let is_inexact = other.real().is_float();
    let (dtype, stored, bits) = match *number {
        Value::Bool(value) => (other, DType::I64, u64::from(value)),
        Value::Int(value) => {
            let bits = 8 * other.real().size() as u32 - u32::from(other.is_signed());
            let least = if other.is_signed() { -1i128 << bits } else { 0 };
            let fits = is_inexact || (least..1i128 << bits).contains(&value.into());
            let widens =
                other == DType::Bool || !fits && matches!(types, Types::Test | Types::Inexact);
            ensure!(fits || widens, Value, "{value} is out of range for {other}");
            (if widens { DType::I64 } else { other }, DType::I64, value as u64)
        }
        Value::Float(value) => (other.inexact(), DType::F64, value.to_bits()),
        _ => return Err(Error::Type("an operand must be an array or a number".into())),
    };
    let mut bits = Box::new(bits);
    // SAFETY: the box goes wherever the view does.
    let view = unsafe { View::new((&raw mut *bits).cast(), Layout::contiguous(stored, &[])?) };
    Ok((dtype, view, bits))
}

/// Applies a function of `arity` operands. A function of one gets it twice.
fn apply(
    queue: &Queue,
    (name, arity, types): (&str, usize, Types),
    select: fn(DType) -> Option<Loop>,
    arrays: &[Array],
    options: &Options,
) -> Result<Vec<Array>> {
    let given = arrays.len() + options.0.len();
    ensure!(given == arity, Type, "{name} takes {arity} operands, not {given}");
    let (first, last) = (&arrays[0], &arrays[arrays.len() - 1]);
    let shape = broadcast_shapes(&first.shape, &last.shape)?;
    let (mut common, mut constant) = (first.dtype.promote(last.dtype), None);
    for (side, key) in ["left", "right"].into_iter().enumerate() {
        if let Some(number) = options.get(key) {
            let (dtype, view, bits) = weak(number, common, types)?;
            // SAFETY: the same one element, repeated.
            let view = unsafe { View::new(view.bytes(), view.broadcast_to(&shape)?) };
            (common, constant) = (common.promote(dtype), Some((side, view, bits)));
        }
    }
    let (common, result) = match types {
        Types::Same | Types::Numeric => (common, common),
        Types::Inexact => (common.inexact(), common.inexact()),
        Types::Test => (common, DType::Bool),
        Types::Real => (common, common.real()),
    };
    if (name, common) == ("bitwise_invert", DType::Bool) {
        return Operation::find("logical_not")?.call(queue, arrays, options);
    }
    let within = wide(common);
    let function = select(within).filter(|_| types != Types::Numeric || common != DType::Bool);
    let function = function.ok_or_else(|| Error::Type(format!("{name} does not take {common}")))?;

    let out = queue.empty(result, &shape)?;
    let fill = |operand: &Array| {
        if operand.shape == shape { Ok(None) } else { operand.broadcast_to(&shape).map(Some) }
    };
    let filled = (fill(first)?, fill(last)?);
    let inputs = [filled.0.as_ref().unwrap_or(first), filled.1.as_ref().unwrap_or(last)];
    queue.submit(&inputs[..arrays.len()], &[&out], 4 * out.len(), move |inputs, outputs| {
        let mut views = [&outputs[0], &inputs[0], &inputs[inputs.len() - 1]];
        if let Some((side, view, _)) = &constant {
            views[1 + side] = view;
        }
        // SAFETY: the runs are of the views, and the output is new.
        walk(views, &|runs, len| unsafe { compute(function, within, arity, runs, len) });
    })?;
    Ok(vec![out])
}

/// # Safety
///
/// The runs are valid for `len` elements, and `out` overlaps neither input.
unsafe fn compute(function: Loop, within: DType, arity: usize, [out, a, b]: [Run; 3], len: usize) {
    let (mut first, mut second, mut third) = (Scratch::new(), Scratch::new(), Scratch::new());
    let stored = if out.dtype == DType::Bool { DType::U8 } else { out.dtype };
    // SAFETY: passed on to the caller.
    unsafe {
        let a = first.load(a, len, within);
        let b = if arity == 1 { a } else { second.load(b, len, within) };
        if function.gives == stored && out.step == 1 {
            return (function.run)(a, b, out.first, len);
        }
        let result = third.run(function.gives);
        (function.run)(a, b, result.first, len);
        convert(result, out, len);
    }
}

/// Elements of the second array where the first is true, and elsewhere of the third.
fn choose(queue: &Queue, arrays: &[Array], _: &Options) -> Result<Vec<Array>> {
    let shape =
        arrays.iter().try_fold(crate::Dims::new(), |all, a| broadcast_shapes(&all, &a.shape))?;
    let dtype = arrays[1].dtype.promote(arrays[2].dtype);
    let fit = |index: usize, dtype| queue.cast(&arrays[index], dtype)?.broadcast_to(&shape);
    let (test, yes, no) = (fit(0, DType::Bool)?, fit(1, dtype)?, fit(2, dtype)?);
    let out = queue.empty(dtype, &shape)?;
    queue.submit(&[&test, &yes, &no], &[&out], 4 * out.len(), |inputs, outputs| {
        walk([&outputs[0], &inputs[0], &inputs[1], &inputs[2]], &|[out, test, yes, no], len| {
            /// # Safety
            ///
            /// The runs are valid for `len` elements of the size of `T`, but for `test`, of bytes.
            unsafe fn pick<T>([out, test, yes, no]: [Run; 4], len: usize) {
                let at = |run: Run, i: isize| run.first.cast::<T>().wrapping_offset(i * run.step);
                for i in 0..len as isize {
                    // SAFETY: passed on to the caller.
                    unsafe {
                        let from = if *test.first.offset(i * test.step) != 0 {
                            at(yes, i)
                        } else {
                            at(no, i)
                        };
                        at(out, i).write_unaligned(from.read_unaligned());
                    }
                }
            }
            let pick = [pick::<u8>, pick::<u16>, pick::<u32>, pick::<u64>, pick::<u128>];
            // SAFETY: the runs are of the views.
            unsafe { pick[out.dtype.size().ilog2() as usize]([out, test, yes, no], len) };
        });
    })?;
    Ok(vec![out])
}

impl Queue {
    /// The one result of an operation from the table.
    pub(crate) fn evaluate(
        &self,
        name: &str,
        arrays: &[Array],
        options: &Options,
    ) -> Result<Array> {
        Ok(Operation::find(name)?.call(self, arrays, options)?.swap_remove(0))
    }
}
