//! A program's buffers: their types, shapes and first contents.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use vgpu_crds::program::{self, DType};
use vgpu_runtime::{Buffer, Device, Number, Scalar};

use super::npy;
use crate::expr::tidy;

/// How many elements go between the host and the device at a time.
pub const PIECE: usize = 1 << 15;

pub struct Array {
    pub name: String,
    pub element: Scalar,
    pub shape: Vec<usize>,
    start: Start,
}

/// What a buffer holds before the first step.
pub enum Start {
    Zeros,
    /// The bytes of one element.
    Fill(Vec<u8>),
    Values(Vec<u8>),
    File(npy::Input),
}

pub fn scalar(dtype: DType) -> Scalar {
    match dtype {
        DType::F32 => Scalar::F32,
        DType::F64 => Scalar::F64,
        DType::I8 => Scalar::I8,
        DType::I16 => Scalar::I16,
        DType::I32 => Scalar::I32,
        DType::I64 => Scalar::I64,
        DType::U8 => Scalar::U8,
        DType::U16 => Scalar::U16,
        DType::U32 => Scalar::U32,
        DType::U64 => Scalar::U64,
    }
}

pub fn number(json: &serde_json::Number) -> Number {
    json.as_i128().map_or_else(|| tidy(json.as_f64().unwrap_or(f64::NAN).into()), Number::Int)
}

/// `0..len`, a [`PIECE`] at a time.
pub fn pieces(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(PIECE).map(move |start| start..len.min(start + PIECE))
}

/// The bytes in an array, if that can be counted.
pub fn size(element: Scalar, shape: &[usize]) -> Result<usize> {
    let size = shape.iter().try_fold(element.size(), |size, &length| size.checked_mul(length));
    size.with_context(|| format!("shape {shape:?} is too large"))
}

impl Start {
    pub fn new(spec: &program::Buffer, input_dir: &Path) -> Result<Self> {
        let element = scalar(spec.dtype);
        let encode = |values: &[serde_json::Number]| {
            let mut bytes = Vec::new();
            for value in values {
                let encoded = element.encode(number(value));
                let encoded = encoded.with_context(|| format!("{value} does not fit {element}"))?;
                bytes.extend(&encoded[..element.size()]);
            }
            anyhow::Ok(bytes)
        };
        Ok(match (&spec.fill, &spec.values, &spec.file) {
            (Some(value), ..) => Self::Fill(encode(std::slice::from_ref(value))?),
            (_, Some(values), _) => Self::Values(encode(values)?),
            (.., Some(file)) => Self::File(npy::Input::open(&input_dir.join(file), element)?),
            _ => Self::Zeros,
        })
    }
}

impl Array {
    /// With no `shape`, the values or the file give one.
    pub fn new(name: &str, dtype: DType, shape: Option<Vec<usize>>, start: Start) -> Result<Self> {
        let element = scalar(dtype);
        let shape = match &start {
            Start::Values(bytes) => {
                let count = bytes.len() / element.size();
                let shape = shape.unwrap_or(vec![count]);
                let wanted = size(element, &shape)? / element.size();
                ensure!(wanted == count, "shape {shape:?} takes {wanted} values, not {count}");
                shape
            }
            Start::File(file) => {
                let (shape, found) = (shape.unwrap_or(file.shape.clone()), &file.shape);
                ensure!(shape == *found, "the file has shape {found:?}, not {shape:?}");
                shape
            }
            Start::Zeros | Start::Fill(_) => shape.context("it needs a shape")?,
        };
        size(element, &shape)?;
        Ok(Self { name: name.into(), element, shape, start })
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn allocate(&self, device: &Device) -> Result<Buffer> {
        self.fill(device).with_context(|| format!("buffers.{}", self.name))
    }

    fn fill(&self, device: &Device) -> Result<Buffer> {
        let buffer = device.zeros(self.element, self.len())?.reshaped(&self.shape)?;
        match &self.start {
            Start::Zeros => {}
            Start::Fill(value) => {
                let (bytes, size) = (value.repeat(PIECE), value.len());
                for piece in pieces(self.len()) {
                    buffer.write(piece.start * size, &bytes[..piece.len() * size])?;
                }
            }
            Start::Values(bytes) => buffer.write(0, bytes)?,
            Start::File(file) => file.load(&buffer)?,
        }
        Ok(buffer)
    }
}

/// An array with the memory that holds it now.
pub struct View<'a> {
    pub array: &'a Array,
    buffer: &'a Buffer,
}

impl<'a> From<(&'a Array, &'a Buffer)> for View<'a> {
    fn from((array, buffer): (&'a Array, &'a Buffer)) -> Self {
        Self { array, buffer }
    }
}

impl View<'_> {
    pub fn bytes(&self, elements: Range<usize>) -> Result<Vec<u8>> {
        let size = self.array.element.size();
        let mut bytes = vec![0; elements.len() * size];
        self.buffer.read(elements.start * size, &mut bytes)?;
        Ok(bytes)
    }

    pub fn numbers(&self, elements: Range<usize>) -> Result<Vec<Number>> {
        Ok(self.array.element.decode(&self.bytes(elements)?))
    }
}
