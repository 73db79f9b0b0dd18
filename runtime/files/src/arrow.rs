//! Arrow's IPC files and streams. Feather is the same as the first.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, FixedSizeListArray, RecordBatch, RecordBatchReader, StringArray,
    TimestampNanosecondArray, make_array,
};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::writer::FileWriter;
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use serde_json::{Value, json};
use vgpu_runtime::{Number, Scalar};

use crate::table::{Cell, Header, Table};
use crate::{Column, Contents, LabelSets, ReadOptions, Request, Show, Unit, column};

/// The values in a batch that is written.
const BATCH: usize = 1 << 20;

const EXTENSION: &str = "ARROW:extension:name";
const EXTENSION_METADATA: &str = "ARROW:extension:metadata";
const TENSOR: &str = "arrow.fixed_shape_tensor";

const NUMBERS: [(Scalar, DataType); 10] = [
    (Scalar::F32, DataType::Float32),
    (Scalar::F64, DataType::Float64),
    (Scalar::I8, DataType::Int8),
    (Scalar::I16, DataType::Int16),
    (Scalar::I32, DataType::Int32),
    (Scalar::I64, DataType::Int64),
    (Scalar::U8, DataType::UInt8),
    (Scalar::U16, DataType::UInt16),
    (Scalar::U32, DataType::UInt32),
    (Scalar::U64, DataType::UInt64),
];

/// The values of a column, with its lists laid end to end.
type Cells<'a> = Box<dyn Fn(usize) -> Cell<'a> + 'a>;

pub(crate) fn read(
    path: &Path,
    options: &ReadOptions,
    requests: &[Request],
    labels: &mut LabelSets,
) -> Result<Contents> {
    let batches = open(path).context("it is not an Arrow table, or is damaged")?;
    let schema = batches.schema();
    let mut header = Header::default();
    for field in schema.fields() {
        header.names.push(field.name().clone());
        header.shapes.push(cell_shape(field).with_context(|| format!("column {}", field.name()))?);
    }
    let widths: Vec<usize> = header.shapes.iter().map(|shape| shape.iter().product()).collect();
    let mut table = Table::new(header, requests, labels, options.limit)?;
    for batch in batches {
        let batch = batch.context("it is damaged")?;
        table.check_room(batch.num_rows())?;
        let mut columns: Vec<Cells> =
            widths.iter().map(|_| Box::new(|_| Cell::Empty) as _).collect();
        for (at, _) in table.columns() {
            let name = schema.field(at).name();
            columns[at] = cells(batch.column(at)).with_context(|| format!("column {name}"))?;
        }
        for row in 0..batch.num_rows() {
            let pushed = table.push(|column, at| Ok(columns[column](row * widths[column] + at)));
            pushed.with_context(|| format!("row {}", table.rows))?;
        }
    }
    table.finish()
}

fn open(path: &Path) -> Result<Box<dyn RecordBatchReader>> {
    let (mut file, mut start) = (BufReader::new(File::open(path)?), [0; 6]);
    file.read_exact(&mut start)?;
    file.rewind()?;
    Ok(match &start {
        b"ARROW1" => Box::new(FileReader::try_new(file, None)?),
        [255, 255, 255, 255, ..] => Box::new(StreamReader::try_new(file, None)?),
        _ => bail!("it does not start as one"),
    })
}

fn cell_shape(field: &Field) -> Result<Vec<usize>> {
    let DataType::FixedSizeList(inner, length) = field.data_type() else { return Ok(Vec::new()) };
    let (length, inner) = (usize::try_from(*length)?, cell_shape(inner)?);
    let mut shape = vec![length];
    if field.metadata().get(EXTENSION).is_some_and(|name| name == TENSOR) {
        let text = field.metadata().get(EXTENSION_METADATA).context("a tensor has no shape")?;
        let tensor: Value = serde_json::from_str(text)?;
        let order: Option<Vec<usize>> = serde_json::from_value(tensor["permutation"].clone())?;
        ensure!(
            order.is_none_or(|axes| axes.is_sorted()),
            "its tensors are not in row-major order"
        );
        shape = serde_json::from_value(tensor["shape"].clone())?;
        let size = shape.iter().try_fold(1, |size: usize, &axis| size.checked_mul(axis));
        ensure!(size == Some(length), "its tensors' shape does not match their size");
    }
    Ok([shape, inner].concat())
}

fn cells(array: &dyn Array) -> Result<Cells<'_>> {
    let nanoseconds = |unit: &TimeUnit| match unit {
        TimeUnit::Second => Unit::Seconds.nanoseconds(),
        TimeUnit::Millisecond => Unit::Milliseconds.nanoseconds(),
        TimeUnit::Microsecond => Unit::Microseconds.nanoseconds(),
        TimeUnit::Nanosecond => 1,
    };
    let times = |scalar, each: i128| {
        numbers(array, scalar, move |count| match count {
            Number::Int(count) => Cell::Time(count * each),
            Number::Float(_) => unreachable!("times are stored as integers"),
        })
    };
    let values: Cells = match array.data_type() {
        DataType::Null => Box::new(|_| Cell::Empty),
        DataType::Boolean => {
            let array = array.as_boolean();
            Box::new(|at| Cell::Number(Number::Int(array.value(at).into())))
        }
        DataType::Float16 => numbers(array, Scalar::U16, |bits| {
            Cell::Number(half::f16::from_bits(bits.as_f64() as u16).to_f64().into())
        }),
        DataType::Decimal128(_, scale) => {
            let (array, scale) =
                (array.as_primitive::<arrow_array::types::Decimal128Type>(), *scale);
            Box::new(move |at| match scale {
                0 => Cell::Number(Number::Int(array.value(at))),
                _ => Cell::Number((array.value(at) as f64 / 10f64.powi(scale.into())).into()),
            })
        }
        DataType::Timestamp(unit, _) | DataType::Time64(unit) | DataType::Duration(unit) => {
            times(Scalar::I64, nanoseconds(unit))
        }
        DataType::Time32(unit) => times(Scalar::I32, nanoseconds(unit)),
        DataType::Date32 => times(Scalar::I32, 86_400 * Unit::Seconds.nanoseconds()),
        DataType::Date64 => times(Scalar::I64, Unit::Milliseconds.nanoseconds()),
        DataType::Utf8 => Box::new(|at| Cell::Text(array.as_string::<i32>().value(at).trim())),
        DataType::LargeUtf8 => Box::new(|at| Cell::Text(array.as_string::<i64>().value(at).trim())),
        DataType::Utf8View => Box::new(|at| Cell::Text(array.as_string_view().value(at).trim())),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let (keys, values) = (cells(dictionary.keys())?, cells(dictionary.values())?);
            Box::new(move |at| match keys(at) {
                Cell::Number(key) => values(key.as_f64() as usize),
                _ => Cell::Empty,
            })
        }
        DataType::FixedSizeList(..) => cells(array.as_fixed_size_list().values())?,
        other => match NUMBERS.iter().find(|(_, known)| known == other) {
            Some(&(scalar, _)) => numbers(array, scalar, Cell::Number),
            None => bail!("it holds {other}, which no buffer can"),
        },
    };
    let Some(nulls) = array.nulls() else { return Ok(values) };
    let field = Field::new("", array.data_type().clone(), true);
    let width: usize = cell_shape(&field)?.iter().product();
    Ok(Box::new(move |at| if nulls.is_null(at / width) { Cell::Empty } else { values(at) }))
}

/// Reads the bytes of a primitive array, so that one copy of the code serves all of their types.
fn numbers<'a>(
    array: &dyn Array,
    scalar: Scalar,
    cell: impl Fn(Number) -> Cell<'a> + 'a,
) -> Cells<'a> {
    let (data, size) = (array.to_data(), scalar.size());
    let bytes = data.buffers()[0].slice(data.offset() * size);
    Box::new(move |at| cell(scalar.decode(&bytes[at * size..][..size])[0]))
}

pub(crate) fn write(columns: &[Column], out: &mut dyn Write) -> Result<()> {
    let batch = |rows: Range<usize>| {
        let mut all = Vec::new();
        for column in columns {
            all.extend(arrays(column, &rows).with_context(|| column.name.clone())?);
        }
        let (fields, arrays): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        anyhow::Ok(RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays)?)
    };
    let mut writer = FileWriter::try_new(out, &batch(0..0)?.schema())?;
    for rows in column::batches(columns, BATCH) {
        writer.write(&batch(rows)?)?;
    }
    Ok(writer.finish()?)
}

/// A buffer of several axes is a column of tensors, unless its values have headers or are text.
fn arrays(column: &Column, rows: &Range<usize>) -> Result<Vec<(Field, ArrayRef)>> {
    let (bytes, scalar, width) = (column.read_rows(rows)?, column.element.scalar, column.width());
    let field = |name: &str, array: &ArrayRef| Field::new(name, array.data_type().clone(), true);
    let in_rows = || bytes.chunks_exact(width * scalar.size());
    if column.show == Show::Hex {
        let array: ArrayRef = Arc::new(StringArray::from_iter_values(in_rows().map(Show::hex)));
        return Ok(vec![(field(&column.name, &array), array)]);
    }
    if column.shape.len() > 1 && column.headers.is_none() && column.show == Show::Number {
        let values = array(&bytes, column)?;
        let item = Arc::new(field("item", &values));
        let lists: ArrayRef =
            Arc::new(FixedSizeListArray::try_new(item, width as i32, values, None)?);
        let shape = json!({"shape": column.shape[1..]}).to_string();
        let tensor =
            [(EXTENSION.to_owned(), TENSOR.to_owned()), (EXTENSION_METADATA.into(), shape)];
        return Ok(vec![(field(&column.name, &lists).with_metadata(HashMap::from(tensor)), lists)]);
    }
    let one = |(at, name): (usize, &String)| {
        let cells = in_rows().flat_map(|row| &row[at * scalar.size()..][..scalar.size()]);
        let array = array(&cells.copied().collect::<Vec<_>>(), column)?;
        Ok((field(name, &array), array))
    };
    column.cell_names().iter().enumerate().map(one).collect()
}

fn array(bytes: &[u8], column: &Column) -> Result<ArrayRef> {
    let scalar = column.element.scalar;
    Ok(match column.show {
        Show::Label(_) => {
            let names = scalar.decode(bytes).into_iter().map(|code| {
                let mut name = String::new();
                column.show.append(code, scalar, &mut name)?;
                Ok(Some(name).filter(|name| !name.is_empty()))
            });
            Arc::new(StringArray::from(names.collect::<Result<Vec<_>>>()?))
        }
        Show::Time(unit) => {
            let times = scalar.decode(bytes).into_iter().map(|count| {
                let time = unit.span(count).and_then(|span| i64::try_from(span).ok());
                time.with_context(|| format!("{count} is not a time from 1678 to 2261"))
            });
            let times = TimestampNanosecondArray::from(times.collect::<Result<Vec<_>>>()?);
            Arc::new(times.with_timezone("+00:00"))
        }
        Show::Number | Show::Hex => {
            let (_, kind) =
                NUMBERS.into_iter().find(|(known, _)| *known == scalar).expect("all are");
            let data = ArrayData::builder(kind).len(bytes.len() / scalar.size());
            make_array(data.add_buffer(Buffer::from_slice_ref(bytes)).build()?)
        }
    })
}
