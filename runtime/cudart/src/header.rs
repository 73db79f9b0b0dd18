//! Writes `driver_types.h` and `cuda_runtime_api.h`, and checks that the committed ones are current.

use std::{env, fs};

use vgpu_cuda::CUDA_VERSION;
use vgpu_cuda::header::c_type;

use crate::{copy, device, driver, error, launch, memory, properties, registry, stream, types};

pub(crate) type Enum = (&'static str, &'static [(&'static str, i32)]);
pub(crate) type Struct = (&'static str, &'static [(&'static str, &'static str)]);

pub(crate) struct Function {
    pub name: &'static str,
    /// Each one's name, Rust type, and default or nothing.
    pub args: &'static [(&'static str, &'static str, &'static str)],
    pub output: &'static str,
    pub per_thread_twin: bool,
}

const GENERATED: &str = "Generated: VGPU_REGENERATE=1 cargo test -p vgpu-cudart";

const TYPES_OPENING: &str = "\
#pragma once
#define __DRIVER_TYPES_H__

#include <limits.h>
#include <stddef.h>

#include \"vector_types.h\"

#ifndef CU_UUID_HAS_BEEN_DEFINED
#define CU_UUID_HAS_BEEN_DEFINED
typedef struct CUuuid_st {
  char bytes[16];
} CUuuid;
#endif
";

const API_OPENING: &str = "\
#pragma once
#define __CUDA_RUNTIME_API_H__

#include \"driver_types.h\"

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __VGPU_ENTRY(name) __asm__(#name \"_ptsz\")
#else
#define __VGPU_ENTRY(name)
#endif

/* Names from before CUDA 4. */
#define cudaThreadSynchronize cudaDeviceSynchronize
#define cudaThreadExit cudaDeviceReset
#define cudaThreadGetLimit cudaDeviceGetLimit
#define cudaThreadSetLimit cudaDeviceSetLimit
#define cudaThreadGetCacheConfig cudaDeviceGetCacheConfig
#define cudaThreadSetCacheConfig cudaDeviceSetCacheConfig

#ifdef __cplusplus
#define __VGPU_DEFAULT(value) = value
extern \"C\" {
#else
#define __VGPU_DEFAULT(value)
#endif
";

fn types_header() -> String {
    let mut text =
        format!("/* The types of the CUDA runtime API.\n * {GENERATED} */\n{TYPES_OPENING}\n");
    for (name, value) in types::DEFINES {
        text += &format!("#define {name} {value}\n");
    }
    for (name, values) in [error::ENUMS, types::ENUMS, properties::ENUMS].concat() {
        let values: Vec<_> =
            values.iter().map(|(name, value)| format!("  {name} = {value}")).collect();
        text += &format!("\ntypedef enum {name} {{\n{}\n}} {name};\n", values.join(",\n"));
    }
    text += "\ntypedef enum cudaError cudaError_t;\n";
    for typedef in types::TYPEDEFS {
        text += &format!("typedef {typedef};\n");
    }
    for (name, fields) in [types::STRUCTS, properties::STRUCTS].concat() {
        text += &format!("\ntypedef struct {name} {{\n");
        for (field, ty) in fields {
            let field = field.trim_start_matches("r#");
            text += &match ty.trim_matches(['[', ']']).split_once("; ") {
                Some((element, count)) => format!("  {}{field}[{count}];\n", c_type(element)),
                None => format!("  {}{field};\n", c_type(ty)),
            };
        }
        text += &format!("}} {name};\n");
    }
    text
}

fn prototype(function: &Function) -> String {
    let Function { name, args, output, per_thread_twin } = function;
    // Names go in comments, out of the reach of a program's macros.
    let argument = |&(name, ty, default): &(&str, &str, &str)| match default {
        "" => format!("{} /*{name}*/", c_type(ty).trim_end()),
        _ => format!("{} /*{name}*/ __VGPU_DEFAULT({default})", c_type(ty).trim_end()),
    };
    let args: Vec<_> = args.iter().map(argument).collect();
    let args = if args.is_empty() { "void".into() } else { args.join(", ") };
    let entry = if *per_thread_twin { format!(" __VGPU_ENTRY({name})") } else { String::new() };
    format!("{}{name}({args}){entry};\n", c_type(output))
}

fn api_header() -> String {
    let mut text =
        format!("/* The functions of the CUDA runtime API.\n * {GENERATED} */\n{API_OPENING}");
    text += &format!("\n#define CUDART_VERSION {CUDA_VERSION}\n\n");
    let tables = [
        error::PLAIN_FUNCTIONS,
        device::FUNCTIONS,
        properties::FUNCTIONS,
        memory::FUNCTIONS,
        copy::FUNCTIONS,
        stream::FUNCTIONS,
        launch::FUNCTIONS,
        registry::FUNCTIONS,
    ];
    text.extend(tables.into_iter().flatten().map(prototype));
    text + "\n#ifdef __cplusplus\n}\n#endif\n"
}

#[test]
fn the_committed_headers_are_current() {
    for (name, text) in [("driver_types.h", types_header()), ("cuda_runtime_api.h", api_header())] {
        let path = format!("{}/../toolkit/include/{name}", env!("CARGO_MANIFEST_DIR"));
        if env::var_os("VGPU_REGENERATE").is_some() {
            fs::write(&path, &text).unwrap();
        }
        assert!(fs::read_to_string(&path).unwrap() == text, "{name} is stale. {GENERATED}");
    }
}

#[test]
fn functions_that_only_generated_code_calls_stay_out_of_the_header() {
    let header = api_header();
    for function in driver::PLAIN_FUNCTIONS.iter().chain(registry::PLAIN_FUNCTIONS) {
        assert!(function.name.starts_with("__") && !header.contains(function.name));
    }
}
