//! Modules, kernels and launches.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyList, PyTuple};
use smallvec::SmallVec;
use vgpu_ops::{DType, Layout};
use vgpu_runtime::{Arg, LaunchConfig, Number};

use crate::array::{Array, Buffer};
use crate::error::{Result, type_error, type_name, value_error};
use crate::slot::Slot;
use crate::stream::{Lane, Stream};

/// Code on a device.
#[pyclass(frozen, module = "vgpu_runtime")]
pub struct Module(pub vgpu_runtime::Module, pub &'static Slot);

#[pymethods]
impl Module {
    /// The kernel with this name in the source. With no name, the only kernel.
    #[pyo3(signature = (name = None))]
    fn kernel(&self, py: Python, name: Option<&str>) -> Result<Kernel> {
        let kernel =
            py.detach(|| name.map_or_else(|| self.0.only_kernel(), |n| self.0.kernel(n)))?;
        Ok(Kernel(kernel, self.1))
    }
}

/// A `__global__` function.
#[pyclass(frozen, module = "vgpu_runtime")]
pub struct Kernel(vgpu_runtime::Kernel, &'static Slot);

enum Given {
    Buffer(vgpu_runtime::Buffer),
    /// An array in another library's memory, which no kernel can reach, and whether it is writable.
    Shared(vgpu_ops::Array, bool),
    Number(Number),
    Bytes(Vec<u8>),
}

#[pymethods]
impl Kernel {
    /// Checks the arguments against the kernel's parameters, and queues it.
    #[pyo3(signature = (grid, block, args = None, *, shared_bytes = 0, stream = None))]
    fn launch(
        &self,
        grid: &Bound<PyAny>,
        block: &Bound<PyAny>,
        args: Option<&Bound<PyAny>>,
        shared_bytes: u32,
        stream: Option<&Stream>,
    ) -> Result {
        let (py, slot) = (grid.py(), self.1);
        let config =
            LaunchConfig { grid: dim3(grid, "grid")?, block: dim3(block, "block")?, shared_bytes };
        let lane = stream.map_or_else(|| Lane::current(py, slot), |stream| Ok(stream.0.clone()))?;
        lane.pace(py, slot)?;
        // Until the launch is queued, these keep the buffers from being freed.
        let objects = args.map_or(Ok(SmallVec::new()), |args| items(args, "args"))?;
        let mut given = SmallVec::<[Given; 8]>::new();
        for (index, object) in objects.iter().enumerate() {
            given.push(self.argument(object, index + 1)?);
        }
        let launch = |given: &[Given]| {
            let args: SmallVec<[Arg; 8]> = given.iter().map(Given::as_arg).collect();
            Ok(py.detach(|| lane.queue.stream().launch(&self.0, config, &args))?)
        };
        if given.iter().any(|arg| matches!(arg, Given::Shared(..))) {
            return with_copies(py, slot, &mut given, &launch);
        }
        launch(&given)
    }

    /// The name and the parameters, such as `scale(f32*, i32)`.
    #[getter]
    fn signature(&self) -> String {
        self.0.signature().to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Kernel {}>", self.0.signature())
    }
}

impl Kernel {
    fn argument(&self, object: &Bound<PyAny>, position: usize) -> Result<Given> {
        let at = || format!("argument {position} of {}", self.0.signature());
        if let Ok(buffer) = object.cast_exact::<Buffer>() {
            Ok(Given::Buffer(buffer.get().0.buffer()?.untyped()))
        } else if let Ok(array) = object.cast_exact::<Array>() {
            let array = array.get();
            if !array.is_contiguous() {
                let advice = "pass vgpu.asarray(x, copy=True)";
                Err(value_error(format!("{} is not contiguous: {advice}", at())))
            } else if array.origin.is_host {
                Ok(Given::Shared((**array).clone(), !array.origin.is_read_only))
            } else {
                Ok(Given::Buffer(typed(array)?))
            }
        } else if let Ok(int) = object.cast::<PyInt>() {
            let value = int.extract::<i64>().map(i128::from).or_else(|_| int.extract());
            Ok(Given::Number(value.map(Number::Int).or_else(|_| int.extract().map(Number::Float))?))
        } else if let Ok(float) = object.cast::<PyFloat>() {
            Ok(Given::Number(Number::Float(float.value())))
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            Ok(Given::Bytes(bytes.as_bytes().into()))
        } else {
            let plain = crate::convert("kernel_argument", object)?;
            if plain.is_none() {
                return Err(type_error(format!(
                    "{} must be a Buffer, an Array, a number or a structure, not {}; \
                     vgpu.asarray puts data on the device",
                    at(),
                    type_name(object)
                )));
            }
            self.argument(&plain, position)
        }
    }
}

impl Given {
    fn as_arg(&self) -> Arg<'_> {
        match self {
            Self::Buffer(buffer) => Arg::Buffer(buffer),
            Self::Number(number) => Arg::Number(*number),
            Self::Bytes(bytes) => Arg::Bytes(bytes),
            Self::Shared(..) => unreachable!("`with_copies` has replaced it"),
        }
    }
}

/// The elements as a buffer that suits only pointers to their type, to its parts or to structures.
pub fn typed(array: &vgpu_ops::Array) -> Result<vgpu_runtime::Buffer> {
    if array.dtype.scalar().is_some() || !array.is_contiguous() {
        return Ok(array.buffer()?);
    }
    let part = if array.dtype.is_complex() { array.dtype.real() } else { DType::U8 };
    let parts = array.len() * (array.dtype.size() / part.size());
    Ok(array.view(0, Layout::contiguous(part, &[parts])?)?.buffer()?)
}

/// Launches with device copies of the shared arrays, waits, and copies the writable ones back.
fn with_copies(
    py: Python,
    slot: &'static Slot,
    given: &mut [Given],
    launch: &dyn Fn(&[Given]) -> Result,
) -> Result {
    let mut copies = Vec::<(vgpu_ops::Array, Array, bool)>::new();
    for arg in given.iter_mut() {
        let Given::Shared(array, is_writable) = arg else { continue };
        let known = copies.iter().position(|(other, ..)| other.overlaps(array));
        if known.is_none() {
            let from = array.clone();
            let copy = slot.run(py, false, move |queue| queue.copy(&from, from.dtype))?;
            copies.push((array.clone(), Array::new(slot, copy), false));
        }
        let index = known.unwrap_or(copies.len() - 1);
        let (other, copy, writes_back) = &mut copies[index];
        if other.addresses() != array.addresses() {
            return Err(value_error("two arguments overlap in host memory: pass a copy of one"));
        }
        *writes_back |= *is_writable;
        *arg = Given::Buffer(typed(&copy.view(0, array.layout().clone())?)?);
    }
    slot.synchronize(py)?;
    launch(given)?;
    slot.synchronize(py)?;
    for (array, copy, _) in copies.iter().filter(|(.., writes_back)| *writes_back) {
        let (to, from) = (array.clone(), (**copy).clone());
        slot.run(py, false, move |queue| queue.assign(&to, &from))?;
    }
    slot.synchronize(py)
}

fn items<'py>(object: &Bound<'py, PyAny>, what: &str) -> Result<SmallVec<[Bound<'py, PyAny>; 8]>> {
    if let Ok(tuple) = object.cast::<PyTuple>() {
        Ok(tuple.iter().collect())
    } else if let Ok(list) = object.cast::<PyList>() {
        Ok(list.iter().collect())
    } else {
        Err(type_error(format!("{what} must be a list or a tuple, not {}", type_name(object))))
    }
}

fn dim3(object: &Bound<PyAny>, what: &str) -> Result<[u32; 3]> {
    let wrong = || value_error(format!("{what} must be 1 to 3 positive integers, not {object:?}"));
    let mut lengths = [1; 3];
    if object.is_instance_of::<PyTuple>() || object.is_instance_of::<PyList>() {
        let given = items(object, what)?;
        let wanted =
            lengths.get_mut(..given.len()).filter(|all| !all.is_empty()).ok_or_else(wrong)?;
        for (length, item) in wanted.iter_mut().zip(given) {
            *length = item.extract().map_err(|_| wrong())?;
        }
    } else {
        lengths[0] = object.extract().map_err(|_| wrong())?;
    }
    Ok(lengths)
}
