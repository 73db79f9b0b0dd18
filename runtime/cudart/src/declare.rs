//! Macros that define an item of the API, and describe it for the C header.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::prelude::*;

/// Exports functions. A body gives a `Result`, which becomes the status and the thread's last error.
/// `= VALUE` is an argument's default in C++. The body `{ => cuName }` passes the arguments on.
macro_rules! api {
    ($(fn $name:ident($($arg:ident: $ty:ty $(= $default:expr)?),* $(,)?) $body:tt)*) => {
        $(
            #[unsafe(no_mangle)]
            #[allow(unused_unsafe, unused_braces)]
            pub(crate) unsafe extern "C" fn $name($($arg: $ty),*) -> cudaError_t {
                // SAFETY: the caller passes pointers that are null or valid as CUDA documents.
                let call = || unsafe { body!($body $($arg)*) };
                $crate::error::record($crate::declare::contain(Err(cudaErrorUnknown), call))
            }

            const _: () = {
                // What the header calls in code built with `--default-stream per-thread`.
                #[unsafe(export_name = concat!(stringify!($name), "_ptsz"))]
                unsafe extern "C" fn per_thread($($arg: $ty),*) -> cudaError_t {
                    // SAFETY: the same contract as the function that it calls.
                    $crate::context::with_thread_stream(|| unsafe { $name($($arg),*) })
                }
            };
        )*
        #[cfg(test)]
        pub(crate) const FUNCTIONS: &[$crate::header::Function] = &[$(
            describe!($name($($arg: $ty $(= $default)?),*) -> cudaError_t, true)
        ),*];
    };
}

macro_rules! body {
    ({ => $driver:ident } $($arg:ident)*) => { current()?.$driver($(argument!($arg $arg)),*) };
    ($body:block $($arg:ident)*) => { $body };
}

macro_rules! argument {
    (stream $value:ident) => {
        resolve($value)
    };
    ($name:ident $value:ident) => {
        $value
    };
}

/// Exports functions whose result is not their own status. After `else` is the result of a panic.
macro_rules! plain_api {
    ($(fn $name:ident($($arg:ident: $ty:ty),* $(,)?) -> $output:ty $body:block else $lost:expr;)*) => {
        $(
            #[unsafe(no_mangle)]
            #[allow(unused_unsafe, clippy::unused_unit)]
            unsafe extern "C" fn $name($($arg: $ty),*) -> $output {
                // SAFETY: the caller passes pointers that are valid as CUDA and clang document.
                $crate::declare::contain($lost, || unsafe { $body })
            }
        )*
        #[cfg(test)]
        pub(crate) const PLAIN_FUNCTIONS: &[$crate::header::Function] =
            &[$(describe!($name($($arg: $ty),*) -> $output, false)),*];
    };
}

#[cfg(test)]
macro_rules! describe {
    ($name:ident($($arg:ident: $ty:ty $(= $default:expr)?),*) -> $output:ty, $twin:literal) => {
        $crate::header::Function {
            name: stringify!($name),
            args: &[$((stringify!($arg), stringify!($ty), concat!($(stringify!($default))?))),*],
            output: stringify!($output),
            per_thread_twin: $twin,
        }
    };
}

/// A C enum may hold any number, so each is a newtype with free constants.
macro_rules! enums {
    ($($name:ident { $($constant:ident = $value:expr),* $(,)? })*) => {
        $(
            #[repr(transparent)]
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            #[allow(dead_code, reason = "some are only for C")]
            pub(crate) struct $name(pub c_int);
            $(
                #[allow(dead_code, reason = "some are only for C")]
                pub(crate) const $constant: $name = $name($value);
            )*
        )*
        #[cfg(test)]
        pub(crate) const ENUMS: &[$crate::header::Enum] =
            &[$((stringify!($name), &[$((stringify!($constant), $value)),*])),*];
    };
}

/// Keeps a panic from crossing into C.
pub(crate) fn contain<T>(lost: T, body: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(lost)
}

/// Stores a result.
///
/// # Safety
/// `target` must be null or writable.
pub(crate) unsafe fn put<T>(target: *mut T, value: T) -> Result {
    require(!target.is_null(), cudaErrorInvalidValue)?;
    // SAFETY: it is not null, so the caller promises that it is writable.
    unsafe { target.write(value) };
    Ok(())
}

/// Reads an argument.
///
/// # Safety
/// `source` must be null or readable.
pub(crate) unsafe fn get<T: Copy>(source: *const T) -> Result<T> {
    // SAFETY: the caller's promise.
    unsafe { source.as_ref() }.copied().ok_or(cudaErrorInvalidValue)
}

/// The value that `call` stores through its argument.
pub(crate) fn fetch<T: Default>(call: impl FnOnce(*mut T) -> Result) -> Result<T> {
    let mut value = T::default();
    call(&raw mut value).map(|()| value)
}
