//! DLPack for a card's memory. NumPy speaks it for a CPU slice's.

use std::ffi::{CStr, c_void};
use std::{ptr, slice};

use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use vgpu_ops::{DType, Layout};

use crate::array::Array;
use crate::error::Result;
use crate::host::adopt;
use crate::slot::Slot;

const NAME: &CStr = c"dltensor";
const USED: &CStr = c"used_dltensor";
const OWNED: &CStr = c"vgpu_runtime.dltensor";
const CUDA: i32 = 2;

/// `DLManagedTensor`, which consumers of every version take.
#[repr(C)]
struct Tensor {
    data: u64,
    device_type: i32,
    device_id: i32,
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
    manager: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Tensor)>,
}

/// What an exported tensor points into.
struct Manager {
    _array: Array,
    shape: Vec<i64>,
    strides: Vec<i64>,
}

/// `DLDataTypeCode` and the bits.
fn encode(dtype: DType) -> (u8, u8) {
    let kinds = [
        (dtype.is_signed(), 0),
        (dtype.is_unsigned(), 1),
        (dtype.is_float(), 2),
        (dtype.is_complex(), 5),
    ];
    (kinds.iter().find(|kind| kind.0).map_or(6, |kind| kind.1), dtype.size() as u8 * 8)
}

/// # Safety
///
/// The tensor is from [`export_dlpack`], and is not used again.
unsafe extern "C" fn delete(tensor: *mut Tensor) {
    // SAFETY: both came from boxes.
    drop(unsafe { Box::from_raw(Box::from_raw(tensor).manager.cast::<Manager>()) });
}

/// A capsule's destructor. A consumer that has renamed the capsule deletes the tensor itself.
///
/// # Safety
///
/// Only Python calls it.
unsafe extern "C" fn release(capsule: *mut ffi::PyObject) {
    // SAFETY: a capsule of either name owns a tensor.
    unsafe {
        let is_called = |name: &&CStr| ffi::PyCapsule_IsValid(capsule, name.as_ptr()) != 0;
        if let Some(name) = [NAME, OWNED].into_iter().find(is_called) {
            let tensor = ffi::PyCapsule_GetPointer(capsule, name.as_ptr()).cast::<Tensor>();
            (*tensor).deleter.inspect(|delete| delete(tensor));
        }
    }
}

/// # Safety
///
/// The tensor is valid, and nothing else deletes it.
unsafe fn capsule<'py>(
    py: Python<'py>,
    tensor: *mut Tensor,
    name: &'static CStr,
) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the name outlives the capsule, and the call gives a new reference or null.
    unsafe {
        Bound::from_owned_ptr_or_err(
            py,
            ffi::PyCapsule_New(tensor.cast(), name.as_ptr(), Some(release)),
        )
    }
}

#[pyfunction]
pub fn export_dlpack<'py>(py: Python<'py>, array: &Array) -> PyResult<Bound<'py, PyAny>> {
    let manager = Box::new(Manager {
        _array: array.derive((**array).clone()),
        shape: array.shape.iter().map(|&length| length as i64).collect(),
        strides: array.strides.iter().map(|&stride| stride as i64).collect(),
    });
    let (code, bits) = encode(array.dtype);
    let tensor = Box::new(Tensor {
        data: array.address(),
        device_type: CUDA,
        device_id: array.slot().ordinal as i32,
        ndim: array.ndim() as i32,
        code,
        bits,
        lanes: 1,
        shape: manager.shape.as_ptr(),
        strides: manager.strides.as_ptr(),
        byte_offset: 0,
        manager: Box::into_raw(manager).cast(),
        deleter: Some(delete),
    });
    // SAFETY: the tensor is new.
    unsafe { capsule(py, Box::into_raw(tensor), NAME) }
}

#[pyfunction]
pub fn import_dlpack(given: &Bound<PyAny>) -> Result<Array> {
    let py = given.py();
    // SAFETY: the call checks the object and its name. By the protocol, such a capsule holds a
    // tensor, and whoever renames it owns the tensor and the memory that it describes.
    unsafe {
        let pointer = ffi::PyCapsule_GetPointer(given.as_ptr(), NAME.as_ptr()).cast::<Tensor>();
        let tensor = pointer.as_ref().ok_or_else(|| PyErr::fetch(py))?;
        let is_it =
            |dtype: &&DType| encode(**dtype) == (tensor.code, tensor.bits) && tensor.lanes == 1;
        let unknown = || PyBufferError::new_err("arrays cannot hold the tensor's type");
        let dtype = *DType::ALL.iter().find(is_it).ok_or_else(unknown)?;
        let axes = |first: *const i64| match ptr::NonNull::new(first.cast_mut()) {
            Some(first) => slice::from_raw_parts(first.as_ptr(), tensor.ndim as usize),
            None => &[],
        };
        let shape: Vec<_> = axes(tensor.shape).iter().map(|&length| length as usize).collect();
        let mut layout = Layout::contiguous(dtype, &shape)?;
        layout
            .strides
            .iter_mut()
            .zip(axes(tensor.strides))
            .for_each(|(to, &from)| *to = from as isize);
        let slot = Slot::open(py, tensor.device_id as usize)?;
        ffi::PyCapsule_SetName(given.as_ptr(), USED.as_ptr());
        let owner = capsule(py, pointer, OWNED)?.unbind();
        adopt(slot, tensor.data + tensor.byte_offset, layout, false, owner)
    }
}
