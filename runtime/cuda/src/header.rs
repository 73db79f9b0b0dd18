//! Writes `cuda.h`.

use std::collections::HashSet;

use crate::declare::Field;
use crate::{ATTRIBUTES, CALLBACKS, DEFINES, ENUMS, FUNCTIONS, HANDLES, RESULTS, STRUCTS};

const OPENING: &str = "\
/* The CUDA driver API, as vGPU's libcuda.so.1 serves it.
 * Generated: cargo run -p vgpu-cuda --example header > runtime/toolkit/include/cuda.h */
#ifndef __cuda_cuda_h__
#define __cuda_cuda_h__

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define CUDAAPI
#define CUDA_CB

#ifdef __cplusplus
extern \"C\" {
#endif

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
";

const CLOSING: &str = "\n#ifdef __cplusplus\n}\n#endif\n#endif\n";

pub fn render() -> String {
    let mut lines = vec![OPENING.to_string()];
    lines.extend(HANDLES.iter().map(|(name, target)| format!("typedef struct {target} *{name};")));
    lines.extend(DEFINES.iter().map(|(name, value)| format!("#define {name} ({value})")));
    for item in [RESULTS, ENUMS, ATTRIBUTES].into_iter().flatten() {
        let values: Vec<_> = item.values.iter().map(|(n, v)| format!("  {n} = {v}")).collect();
        let (name, values) = (item.name, values.join(",\n"));
        lines.push(format!("\ntypedef enum {name}_enum {{\n{values}\n}} {name};"));
    }
    for (name, fields) in STRUCTS {
        let fields: String =
            fields.iter().map(|field| format!("  {};\n", declare(field))).collect();
        let item = format!("typedef struct {name}_st {{\n{fields}}} {name};");
        lines.push(match *name {
            // The runtime API's headers declare it too.
            "CUuuid" => format!("\n#ifndef {0}\n#define {0}\n{item}\n#endif", UUID_GUARD),
            _ => format!("\n{item}"),
        });
    }
    lines.push(String::new());
    for (name, args, output) in CALLBACKS {
        lines.push(format!("typedef {}(*{name})({});", c_type(output), arguments(args)));
    }
    lines.push(String::new());
    let mut named = HashSet::new();
    for function in FUNCTIONS {
        let (symbol, name) = (function.symbol.0, function.symbol.name());
        match (named.insert(name), symbol == name) {
            (true, false) => lines.push(format!("#define {name} {symbol}")),
            (false, true) => continue,
            _ => {}
        }
        lines.push(format!("CUresult {symbol}({});", arguments(function.args)));
    }
    lines.push(CLOSING.into());
    lines.join("\n")
}

const UUID_GUARD: &str = "CU_UUID_HAS_BEEN_DEFINED";

/// Types only: a program's own macros could have any of the arguments' names.
fn arguments(args: &[Field]) -> String {
    let args: Vec<_> = args.iter().map(|(name, ty)| format!("{}/*{name}*/", c_type(ty))).collect();
    if args.is_empty() { "void".into() } else { args.join(", ").replace("*/*", "* /*") }
}

fn declare((name, ty): &Field) -> String {
    match ty.trim_matches(['[', ']']).split_once("; ") {
        Some((element, count)) => format!("{}{name}[{count}]", c_type(element)),
        None => format!("{}{name}", c_type(ty)),
    }
}

/// Ends in a space or a star, ready for a name.
pub fn c_type(rust: &str) -> String {
    let pointer = rust.strip_prefix('*').map(str::trim_start).unwrap_or_default();
    if let Some(target) = pointer.strip_prefix("mut ") {
        return format!("{}*", c_type(target));
    }
    if let Some(target) = pointer.strip_prefix("const ") {
        return format!("const {}*", c_type(target));
    }
    let name = match rust {
        "()" | "c_void" => "void",
        "c_char" => "char",
        "c_int" => "int",
        "u8" => "unsigned char",
        "u16" => "unsigned short",
        "c_uint" | "u32" => "unsigned int",
        "c_ulonglong" => "unsigned long long",
        "usize" => "size_t",
        "f32" => "float",
        named => named,
    };
    format!("{name} ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_committed_header_is_current() {
        let committed = include_str!("../../toolkit/include/cuda.h");
        assert!(committed == super::render(), "cuda.h is stale: its first lines say what to run");
    }
}
