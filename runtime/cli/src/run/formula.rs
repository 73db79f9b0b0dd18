//! The CUDA that stands around a program's source: its params as constants, and its formulas.
//!
//! Only what the program names is written out, so that another value of any other param does not
//! compile it again.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use vgpu_crds::program::Program;
use vgpu_files::Element;
use vgpu_runtime::{Arg, Buffer, LaunchConfig, Module, Number, Scalar, Stream};

use super::array::{Array, Start};
use super::plan::Plan;
use crate::expr;

const RANDOM: &str = include_str!("formula.cuh");
const AXES: [&str; 4] = ["i", "j", "k", "l"];
const BLOCK: usize = 256;

#[derive(Default)]
pub struct Generated {
    pub before: String,
    pub after: String,
}

impl Generated {
    pub fn new(program: &Program, plan: &Plan) -> Result<Self> {
        let formulas: Vec<_> = (plan.arrays.iter())
            .filter_map(|a| if let Start::Formula(text) = a.start { Some((a, text)) } else { None })
            .collect();
        let texts = formulas.iter().map(|(_, text)| *text).chain([&*program.source]);
        let named = |space: &str| -> Result<BTreeSet<&str>> {
            let pattern = Regex::new(&format!(r"\b{space}::(\w+)"))?;
            let found = texts.clone().flat_map(|text| pattern.captures_iter(text));
            Ok(found.map(|found| found.extract::<1>().1[0]).collect())
        };
        let mut code = Self::default();
        let mut constants = named("param")?;
        if program.source.contains("namespace param") {
            constants.extend(expr::words(&program.source));
        }
        for name in constants {
            if let Some(&value) = plan.numbers.get(name) {
                writeln!(code.before, "namespace param {{ {} }}", constant(name, value, false))?;
            }
        }
        let read = named("formula")?;
        if !read.is_empty() || !formulas.is_empty() {
            code.before += RANDOM;
        }
        for array in plan.arrays.iter().filter(|array| read.contains(&*array.name)) {
            let name = &array.name;
            ensure!(
                !array.is_loaded() || program.buffers[name].formula.is_none(),
                "the source reads formula::{name}, so no file can take that buffer's place"
            );
        }
        for (array, text) in formulas {
            code.add(array, text, plan, read.contains(&*array.name))?;
        }
        Ok(code)
    }

    /// The formula comes after the source, whose functions it may call.
    fn add(&mut self, array: &Array, text: &str, plan: &Plan, is_read: bool) -> Result<()> {
        let (name, shape, len) = (&array.name, &array.shape, array.len());
        let kind = c_type(array.element);
        let axis = |at: usize| AXES.get(at).map_or(format!("axis{at}"), |name| (*name).into());
        let stride = |at: usize| shape[at + 1..].iter().product::<usize>().max(1);
        let list = |each: &dyn Fn(usize) -> String, between| {
            (0..shape.len()).map(each).collect::<Vec<_>>().join(between)
        };
        let parameters = list(&|at| format!("long long {}", axis(at)), ", ");
        let offset = list(&|at| format!("{} * {}LL", axis(at), stride(at)), " + ");
        let coordinates = list(
            &|at| match at {
                0 => format!("index / {}ULL", stride(0)),
                _ => format!("index / {}ULL % {}ULL", stride(at), shape[at].max(1)),
            },
            ", ",
        );
        let arguments = list(&axis, ", ");
        writeln!(
            self.before,
            "namespace formula {{ struct Of_{name} {{ static constexpr long long size = {len}LL;
  struct At : Draws {{ __device__ inline {kind} operator()(long long index, {parameters}) const; }};
  __device__ {kind} operator()({parameters}) const {{ long long index = {offset}; return At{{{{index}}}}(index, {arguments}); }}
  __device__ {kind} operator[](long long index) const {{ return At{{{{index}}}}(index, {coordinates}); }}
}}; }}"
        )?;
        if is_read {
            writeln!(
                self.before,
                "namespace formula {{ static constexpr Of_{name} {name}{{}}; }}"
            )?;
        }

        let is_own = |word: &&str| *word == "index" || AXES[..shape.len().min(4)].contains(word);
        let words: BTreeSet<_> = expr::words(text).filter(|word| !is_own(word)).collect();
        let constants: String = (words.into_iter())
            .filter_map(|word| {
                Some(constant(word, *plan.numbers.get(word)?, array.element.scalar.is_float()))
            })
            .collect();
        write!(
            self.after,
            "
#line 1 \"buffers.{name}\"
__device__ inline {kind} formula::Of_{name}::At::operator()(long long index, {parameters}) const {{ {constants} return (
#line 1 \"buffers.{name}.formula\"
{text}
); }}
"
        )?;
        if array.is_stored {
            writeln!(
                self.after,
                "extern \"C\" __global__ void {}({kind} *out) {{
  long long index = blockIdx.x * {BLOCK}LL + threadIdx.x;
  if (index < {len}LL) out[index] = formula::Of_{name}{{}}[index];
}}",
                kernel_name(array)
            )?;
        }
        Ok(())
    }
}

/// Fills the buffers that hold their formulas' values.
pub fn generate(
    arrays: &[Array],
    buffers: &[Arc<Buffer>],
    module: &Module,
    stream: &Stream,
) -> Result<()> {
    for (array, buffer) in arrays.iter().zip(buffers) {
        if matches!(array.start, Start::Formula(_)) && buffer.size() > 0 {
            let run = || {
                let blocks = array.len().div_ceil(BLOCK).try_into()?;
                let config = LaunchConfig::new([blocks, 1, 1], [BLOCK as u32, 1, 1]);
                stream.launch(
                    &module.kernel(&kernel_name(array))?,
                    config,
                    &[Arg::Buffer(buffer)],
                )?;
                anyhow::Ok(stream.synchronize()?)
            };
            run().with_context(|| format!("buffers.{}.formula", array.name))?;
        }
    }
    Ok(())
}

fn kernel_name(array: &Array) -> String {
    format!("formula_of_{}", array.name)
}

/// A cluster stores 2.0 as 2, so where `/` must not round, `as_float` makes every number a double.
fn constant(name: &str, value: Number, as_float: bool) -> String {
    match value {
        Number::Int(whole) if !as_float && i64::try_from(whole).is_ok() => {
            format!("constexpr long long {name} = {whole}LL;")
        }
        Number::Int(whole) if !as_float && u64::try_from(whole).is_ok() => {
            format!("constexpr unsigned long long {name} = {whole}ULL;")
        }
        _ => {
            let bits = value.as_f64().to_bits();
            format!("constexpr double {name} = __builtin_bit_cast(double, {bits}ULL);")
        }
    }
}

fn c_type(element: Element) -> &'static str {
    match element.scalar {
        Scalar::F32 if element.complex => "float2",
        Scalar::F64 if element.complex => "double2",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::I8 => "signed char",
        Scalar::I16 => "short",
        Scalar::I32 => "int",
        Scalar::I64 => "long long",
        Scalar::U8 => "unsigned char",
        Scalar::U16 => "unsigned short",
        Scalar::U32 => "unsigned",
        Scalar::U64 => "unsigned long long",
    }
}
