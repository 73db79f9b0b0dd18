//! The Arrow C data interface. An array's first axis is the column, and each further one a
//! fixed-size list.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use vgpu_ops::{DType, Dims, Layout, View};

use crate::array::Array;
use crate::device::Device;
use crate::error::{Result, type_error, value_error};
use crate::host::{adopt, pin, upload_view};

const SCHEMA: &CStr = c"arrow_schema";
const ARRAY: &CStr = c"arrow_array";
const NULLABLE: i64 = 2;
const MAX_AXES: usize = 64;

const FORMATS: [(DType, &str); 10] = [
    (DType::I8, "c"),
    (DType::U8, "C"),
    (DType::I16, "s"),
    (DType::U16, "S"),
    (DType::I32, "i"),
    (DType::U32, "I"),
    (DType::I64, "l"),
    (DType::U64, "L"),
    (DType::F32, "f"),
    (DType::F64, "g"),
];

/// `ArrowSchema`.
#[repr(C)]
struct Schema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    n_children: i64,
    children: *mut *mut Schema,
    dictionary: *mut Schema,
    release: Option<unsafe extern "C" fn(*mut Schema)>,
    private: *mut c_void,
}

/// `ArrowArray`.
#[repr(C)]
struct Column {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *const u8,
    children: *mut *mut Column,
    dictionary: *mut Column,
    release: Option<unsafe extern "C" fn(*mut Column)>,
    private: *mut c_void,
}

/// What an exported structure points into. A box has the layout of a pointer to the child.
struct Private<Node, Data> {
    child: Option<Box<Node>>,
    data: Data,
}

type SchemaPrivate = Private<Schema, CString>;
type ColumnPrivate = Private<Column, ([*const u8; 2], Py<PyAny>)>;

/// Each structure releases itself on drop, unless a consumer has moved it out.
macro_rules! owned {
    ($node:ident, $private:ident) => {
        // SAFETY: the interface lets any thread release a structure.
        unsafe impl Send for $node {}

        impl Drop for $node {
            fn drop(&mut self) {
                // SAFETY: a structure that has a callback is not yet released.
                self.release.inspect(|release| unsafe { release(self) });
            }
        }

        impl $node {
            /// # Safety
            ///
            /// The structure was exported here, and is not yet released.
            unsafe extern "C" fn release(node: *mut Self) {
                // SAFETY: its private data came from a box.
                unsafe {
                    drop(Box::from_raw((*node).private.cast::<$private>()));
                    (*node).release = None;
                }
            }
        }
    };
}
owned!(Schema, SchemaPrivate);
owned!(Column, ColumnPrivate);

/// The structures for `array` from `axis` inward.
fn describe(array: &View, owner: &Bound<PyAny>, element: &str, axis: usize) -> (Schema, Column) {
    let inner = array.shape.get(axis + 1);
    let (schema, column) = inner.map(|_| describe(array, owner, element, axis + 1)).unzip();
    let format = inner.map_or(element.into(), |size| format!("+w:{size}"));
    let format = CString::new(format).expect("a format has no NUL");
    let private = Box::leak(Box::new(Private { child: schema.map(Box::new), data: format }));
    let schema = Schema {
        format: private.data.as_ptr(),
        name: if axis == 0 { c"" } else { c"item" }.as_ptr(),
        metadata: ptr::null(),
        flags: NULLABLE,
        n_children: inner.is_some().into(),
        children: (&raw mut private.child).cast(),
        dictionary: ptr::null_mut(),
        release: Some(Schema::release),
        private: ptr::from_mut::<SchemaPrivate>(private).cast(),
    };
    let data = ([ptr::null(), array.bytes().cast_const()], owner.clone().unbind());
    let private = Box::leak(Box::new(Private { child: column.map(Box::new), data }));
    let column = Column {
        length: array.shape[..=axis].iter().product::<usize>() as i64,
        null_count: 0,
        offset: 0,
        n_buffers: if inner.is_some() { 1 } else { 2 },
        n_children: inner.is_some().into(),
        buffers: private.data.0.as_ptr(),
        children: (&raw mut private.child).cast(),
        dictionary: ptr::null_mut(),
        release: Some(Column::release),
        private: ptr::from_mut::<ColumnPrivate>(private).cast(),
    };
    (schema, column)
}

type Capsule<'py> = Bound<'py, PyCapsule>;

/// Capsules over the memory of a contiguous array of the host's.
#[pyfunction]
pub fn export_arrow<'py>(host: &Bound<'py, PyAny>) -> Result<(Capsule<'py>, Capsule<'py>)> {
    let (py, (owner, array, _)) = (host.py(), pin(host)?);
    let format = FORMATS.iter().find(|(dtype, _)| *dtype == array.dtype);
    let wrong = || type_error(format!("Arrow lays out no {} as arrays do", array.dtype));
    let format = format.ok_or_else(wrong)?.1;
    if array.ndim() == 0 || !array.is_contiguous() {
        return Err(value_error("Arrow takes a contiguous array of 1 axis or more"));
    }
    let (schema, column) = describe(&array, &owner, format, 0);
    Ok((
        PyCapsule::new_with_value(py, schema, SCHEMA)?,
        PyCapsule::new_with_value(py, column, ARRAY)?,
    ))
}

/// A read-only array over the memory that the capsules describe, or on a card a copy.
#[pyfunction]
pub fn import_arrow(schema: &Capsule, column: &Capsule, device: Option<&Device>) -> Result<Array> {
    let (py, slot) = (column.py(), Device::or_first(column.py(), device)?);
    let owner = column.clone().into_any().unbind();
    let (schema, column) =
        (schema.pointer_checked(Some(SCHEMA))?, column.pointer_checked(Some(ARRAY))?);
    // SAFETY: by the protocol, capsules of these names hold these structures, which have the
    // children and buffers that their formats call for. The column's capsule keeps its memory.
    unsafe {
        let (mut schema, mut column) =
            (schema.cast::<Schema>().as_ref(), column.cast::<Column>().as_ref());
        if schema.release.is_none() || column.release.is_none() {
            return Err(value_error("the Arrow array has been released"));
        }
        let (mut first, mut count) = (0, column.length as usize);
        let mut shape = Dims::from_iter([count]);
        loop {
            let format = CStr::from_ptr(schema.format).to_string_lossy();
            let size = format.strip_prefix("+w:").and_then(|size| size.parse::<usize>().ok());
            let dtype = FORMATS.iter().find(|(_, known)| *known == format).map(|(dtype, _)| *dtype);
            if size.is_none() && dtype.is_none()
                || !schema.dictionary.is_null()
                || shape.len() > MAX_AXES
            {
                let takes = "integers, floats and fixed-size lists of them, with no dictionary";
                return Err(type_error(format!("Arrow's format {format:?} is not among {takes}")));
            }
            first += column.offset as usize;
            let validity = *column.buffers;
            let is_null = |at: usize| *validity.add(at / 8) >> (at % 8) & 1 == 0;
            if column.null_count != 0 && !validity.is_null() && (first..first + count).any(is_null)
            {
                return Err(value_error("the Arrow array holds nulls: fill or drop them first"));
            }
            if let Some(dtype) = dtype {
                let address = *column.buffers.add(1) as u64 + (first * dtype.size()) as u64;
                let layout = Layout::contiguous(dtype, &shape)?;
                if !address.is_multiple_of(dtype.size() as u64) {
                    return Err(value_error("the Arrow array's values are not aligned"));
                }
                return match slot.device.is_host() {
                    true => adopt(slot, address, layout, true, owner),
                    false => upload_view(py, slot, &View::new(address as _, layout)),
                };
            }
            let size = size.unwrap_or_default();
            shape.push(size);
            (first, count) = (first * size, count * size);
            (schema, column) = (&**schema.children, &**column.children);
        }
    }
}
