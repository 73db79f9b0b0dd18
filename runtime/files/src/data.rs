//! An array in a file, and its way into a buffer's type and order.

use std::io::{self, ErrorKind, Read};

use anyhow::{Context, Result, bail, ensure};
use vgpu_runtime::{Number, Scalar};

use crate::request::check_range;
use crate::{Element, PIECE, coordinates, guarded};

/// Gives the stored bytes of an array, from their start, to a function that reads them.
pub(crate) type Opener = Box<dyn Fn(&mut dyn FnMut(&mut dyn Read) -> Result<()>) -> Result<()>>;

/// How a file lays out its elements.
#[derive(Clone, Copy)]
pub(crate) struct Stored {
    /// `None` for floats of 16 bits.
    pub element: Option<Element>,
    pub big_endian: bool,
    pub column_major: bool,
}

/// An array whose shape and type have been read and checked. It can be loaded many times.
pub struct Data {
    pub shape: Vec<usize>,
    stored: Stored,
    open: Opener,
    wanted: Element,
    range: Option<[f64; 2]>,
}

impl Stored {
    pub fn plain(element: Element) -> Self {
        Self { element: Some(element), big_endian: false, column_major: false }
    }

    /// By NumPy's letter for a kind, and a size in bytes.
    pub fn of_kind(kind: char, size: usize, big_endian: bool) -> Option<Self> {
        let element = match (kind, size) {
            ('f', 2) => None,
            _ => Some(Element::of_kind(kind, size)?),
        };
        Some(Self { element, big_endian, column_major: false })
    }

    /// An element of the size that is stored.
    pub fn unit(self) -> Element {
        self.element.unwrap_or(Scalar::U16.into())
    }

    fn decode(self, bytes: &[u8]) -> Vec<Number> {
        let half = |bits: &[u8; 2]| Number::Float(half::f16::from_le_bytes(*bits).to_f64());
        match self.element {
            Some(element) => element.scalar.decode(bytes),
            None => bytes.as_chunks().0.iter().map(half).collect(),
        }
    }
}

impl Data {
    pub(crate) fn new(shape: Vec<usize>, stored: Stored, open: Opener) -> Result<Self> {
        stored.unit().size_of(&shape)?;
        Ok(Self { shape, stored, open, wanted: stored.unit(), range: None })
    }

    pub(crate) fn load_as(&mut self, wanted: Element, range: Option<[f64; 2]>) -> Result<()> {
        let found = self.stored.unit();
        ensure!(wanted.complex || !found.complex, "it holds {found}, and the dtype is {wanted}");
        (self.wanted, self.range) = (wanted, range);
        Ok(())
    }

    /// Gives `put` each piece of the array in row-major order, after its offset in bytes.
    pub fn load(&self, put: &mut dyn FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
        guarded(|| (self.open)(&mut |stored| self.pass(stored, put)))
    }

    fn pass(
        &self,
        stored: &mut dyn Read,
        put: &mut dyn FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (unit, len) = (self.stored.unit(), self.shape.iter().product::<usize>());
        let size = unit.size();
        // Neighbours in the buffer are far apart in such a file, so all of it is read at once.
        let whole = self.stored.column_major.then(|| take(stored, len * size)).transpose()?;
        for start in (0..len).step_by(PIECE) {
            let piece = start..len.min(start + PIECE);
            let mut bytes = match &whole {
                None => take(stored, piece.len() * size)?,
                Some(whole) => piece
                    .flat_map(|index| &whole[self.column_major_offset(index) * size..][..size])
                    .copied()
                    .collect(),
            };
            if self.stored.big_endian {
                bytes.chunks_exact_mut(unit.scalar.size()).for_each(<[u8]>::reverse);
            }
            if self.stored.element != Some(self.wanted) || self.range.is_some() {
                bytes = self.convert(start, &bytes)?;
            }
            put(start * self.wanted.size(), &bytes)?;
        }
        // An archive's checksum is tested at the end of its member.
        io::copy(&mut stored.take(1), &mut io::sink())?;
        Ok(())
    }

    fn convert(&self, start: usize, bytes: &[u8]) -> Result<Vec<u8>> {
        let parts = self.stored.unit().parts();
        let each = if parts == 2 { self.wanted.scalar.into() } else { self.wanted };
        let mut converted = Vec::with_capacity(PIECE * self.wanted.size());
        for (at, number) in self.stored.decode(bytes).into_iter().enumerate() {
            let place = || format!("element {:?}", coordinates(start + at / parts, &self.shape));
            let pushed =
                check_range(self.range, number).and_then(|()| each.push(number, &mut converted));
            pushed.with_context(place)?;
        }
        Ok(converted)
    }

    fn column_major_offset(&self, mut row_major: usize) -> usize {
        self.shape.iter().rev().fold(0, |offset, &length| {
            let coordinate = row_major % length;
            row_major /= length;
            offset * length + coordinate
        })
    }
}

fn take(stored: &mut dyn Read, len: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    match stored.read_exact(&mut bytes) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => bail!("it is cut short"),
        other => Ok(other.map(|()| bytes)?),
    }
}
