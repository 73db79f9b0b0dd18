//! Indices that make views.

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyEllipsis, PySlice, PyTuple};
use smallvec::SmallVec;
use vgpu_ops::Array;

use crate::error::{Result, type_name};

pub fn select(array: &Array, key: &Bound<PyAny>) -> Result<Array> {
    let parts: SmallVec<[_; 4]> = match key.cast::<PyTuple>() {
        Ok(tuple) => tuple.iter().collect(),
        Err(_) => SmallVec::from_iter([key.clone()]),
    };
    let ellipses = parts.iter().filter(|part| part.is_instance_of::<PyEllipsis>()).count();
    let used = parts.iter().filter(|part| !part.is_none()).count() - ellipses;
    if ellipses > 1 || used > array.ndim() {
        let ndim = array.ndim();
        Err(PyIndexError::new_err(format!("{key:?} is too many indices for {ndim} axes")))?;
    }
    let (mut view, mut axis) = (array.clone(), 0);
    for part in parts {
        if part.is_instance_of::<PyEllipsis>() {
            axis += array.ndim() - used;
        } else if part.is_none() {
            (view, axis) = (view.expand(axis)?, axis + 1);
        } else if let Ok(slice) = part.cast::<PySlice>() {
            let range = slice.indices(view.shape[axis] as isize)?;
            view = view.slice(axis, range.start.max(0) as usize, range.slicelength, range.step)?;
            axis += 1;
        } else {
            let index = part.extract().ok().filter(|_| !part.is_instance_of::<PyBool>());
            let wrong = || {
                let given = type_name(&part);
                format!("an index is an integer, a slice, ... or None, not {given}")
            };
            view = view.select(axis, index.ok_or_else(|| PyIndexError::new_err(wrong()))?)?;
        }
    }
    Ok(view)
}
