//! NumPy's .npy files.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use vgpu_runtime::{Buffer, Scalar};

use super::array::{self, View, pieces};

/// NumPy's own limit on a header.
const MAX_HEADER: u64 = 10_000;

/// A file whose header has been read and checked.
pub struct Input {
    path: PathBuf,
    file: File,
    /// Where the elements start.
    offset: u64,
    element: Scalar,
    pub shape: Vec<usize>,
    big_endian: bool,
    column_major: bool,
}

impl Input {
    pub fn open(path: &Path, element: Scalar) -> Result<Self> {
        Self::read_header(path, element).with_context(|| format!("cannot load {}", path.display()))
    }

    fn read_header(path: &Path, element: Scalar) -> Result<Self> {
        let mut file = File::open(path)?;
        let header = NpyHeader::from_reader((&file).take(MAX_HEADER))
            .context("it is not a .npy file, as numpy.save writes")?;
        let DType::Plain(dtype) = header.dtype() else { bail!("it holds records, not numbers") };
        let found = match dtype.type_char() {
            TypeChar::Bool => "u8".into(),
            TypeChar::Float | TypeChar::Int | TypeChar::Uint => {
                format!("{}{}", dtype.type_char().to_str(), dtype.size_field() * 8)
            }
            _ => dtype.to_string(),
        };
        ensure!(
            found == element.to_string(),
            "it holds {found}, and the buffer's dtype is {element}: make them the same"
        );
        let shape: Vec<_> = header.shape().iter().map(|&length| length as usize).collect();
        let (offset, wanted) = (file.stream_position()?, array::size(element, &shape)? as u64);
        let stored = file.metadata()?.len().saturating_sub(offset);
        ensure!(stored >= wanted, "it is cut short: it has {stored} of {wanted} bytes of data");
        let big_endian = dtype.endianness() == Endianness::Big;
        let column_major = header.order() == Order::Fortran;
        Ok(Self { path: path.into(), file, offset, element, shape, big_endian, column_major })
    }

    pub fn load(&self, buffer: &Buffer) -> Result<()> {
        let size = self.element.size();
        // Neighbours in the buffer are far apart in such a file, so all of it is read at once.
        let whole = self.column_major.then(|| self.read(0, buffer.size())).transpose()?;
        for piece in pieces(buffer.size() / size) {
            let start = piece.start * size;
            let mut bytes = match &whole {
                None => self.read(start, piece.len() * size)?,
                Some(whole) => piece
                    .flat_map(|index| &whole[self.column_major_offset(index) * size..][..size])
                    .copied()
                    .collect(),
            };
            if self.big_endian {
                bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
            }
            buffer.write(start, &bytes)?;
        }
        Ok(())
    }

    fn read(&self, start: usize, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        let read = self.file.read_exact_at(&mut bytes, self.offset + start as u64);
        read.with_context(|| format!("cannot read {}", self.path.display()))?;
        Ok(bytes)
    }

    fn column_major_offset(&self, mut row_major: usize) -> usize {
        self.shape.iter().rev().fold(0, |offset, &length| {
            let coordinate = row_major % length;
            row_major /= length;
            offset * length + coordinate
        })
    }
}

/// `dtype` is spelled as a buffer's, such as `f32`.
pub fn write_header(dtype: &str, shape: &[u64], out: &mut dyn Write) -> Result<()> {
    let (kind, bits) = dtype.split_at_checked(1).unwrap_or_default();
    let size = bits.parse::<u8>().with_context(|| format!("{dtype:?} is not a dtype"))? / 8;
    let order = if size == 1 { '|' } else { '<' };
    let dtype = DType::Plain(format!("{order}{kind}{size}").parse()?);
    WriteOptions::new_header_only().dtype(dtype).shape(shape).writer(out).write_header_only()?;
    Ok(())
}

pub(super) fn write(view: &View, out: &mut dyn Write) -> Result<()> {
    let shape: Vec<_> = view.array.shape.iter().map(|&length| length as u64).collect();
    write_header(&view.array.element.to_string(), &shape, out)?;
    pieces(view.array.len()).try_for_each(|piece| Ok(out.write_all(&view.bytes(piece)?)?))
}
