//! Writes `driver_types.h` and `cuda_runtime_api.h`, and checks that the committed ones are current.

use std::{env, fs};

use vgpu_cuda::{CUDA_VERSION, Record};

use crate::*;

pub(crate) type Enum = (&'static str, &'static [(&'static str, i32)]);

pub(crate) struct Function {
    pub name: &'static str,
    /// Each one's name, Rust type, and default or nothing.
    pub args: &'static [(&'static str, &'static str, &'static str)],
    pub output: &'static str,
    pub per_thread_twin: bool,
}

pub(crate) const GENERATED: &str = "Generated: VGPU_REGENERATE=1 cargo test -p vgpu-cudart";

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

#ifdef __cplusplus
#define __VGPU_DEFAULT(value) = value
extern \"C\" {
#else
#define __VGPU_DEFAULT(value)
#endif
";

/// Names from before CUDA 4, and what they are now.
pub(crate) const OLD_NAMES: &[(&str, &str)] = &[
    ("cudaThreadSynchronize", "cudaDeviceSynchronize"),
    ("cudaThreadExit", "cudaDeviceReset"),
    ("cudaThreadGetLimit", "cudaDeviceGetLimit"),
    ("cudaThreadSetLimit", "cudaDeviceSetLimit"),
    ("cudaThreadGetCacheConfig", "cudaDeviceGetCacheConfig"),
    ("cudaThreadSetCacheConfig", "cudaDeviceSetCacheConfig"),
];

pub(crate) fn functions() -> impl Iterator<Item = &'static Function> {
    let tables = [
        error::PLAIN_FUNCTIONS,
        device::FUNCTIONS,
        properties::FUNCTIONS,
        memory::FUNCTIONS,
        pool::FUNCTIONS,
        copy::FUNCTIONS,
        array::PLAIN_FUNCTIONS,
        array::FUNCTIONS,
        volume::FUNCTIONS,
        texture::FUNCTIONS,
        stream::FUNCTIONS,
        launch::FUNCTIONS,
        registry::FUNCTIONS,
        library::FUNCTIONS,
        graph::FUNCTIONS,
        node::FUNCTIONS,
    ];
    tables.into_iter().flatten()
}

/// The runtime's name for something of the driver's.
fn rename(word: &str) -> String {
    let aliases = types::TYPEDEFS.iter().map(|&(name, twin, _)| (name, twin));
    let enums = twins::ENUMS.iter().map(|&((name, _), twin)| (name, twin));
    let mut all = aliases.chain(enums).chain([twins::RECORDS, twins::WORDS].concat());
    all.find(|&(_, twin)| twin == word).map_or(word, |(name, _)| name).into()
}

fn c_type(rust: &str) -> String {
    vgpu_cuda::header::c_type(&rust.split(' ').map(rename).collect::<Vec<_>>().join(" "))
}

fn types_header() -> String {
    let mut text =
        format!("/* The types of the CUDA runtime API.\n * {GENERATED} */\n{TYPES_OPENING}\n");
    for (name, value) in types::DEFINES {
        text += &format!("#define {name} {value}\n");
    }
    let own =
        [error::ENUMS, types::ENUMS, properties::ENUMS, array::ENUMS, texture::ENUMS].concat();
    for (name, values) in own.into_iter().chain(twins::ENUMS.iter().map(|twin| twin.0)) {
        let values: Vec<_> =
            values.iter().map(|(name, value)| format!("  {name} = {value}")).collect();
        text += &format!("\ntypedef enum {name} {{\n{}\n}} {name};\n", values.join(",\n"));
    }
    text += "\ntypedef enum cudaError cudaError_t;\n";
    for (_, _, typedef) in types::TYPEDEFS {
        text += &format!("typedef {typedef};\n");
    }
    let own =
        [types::RECORDS, properties::RECORDS, array::RECORDS, texture::RECORDS, node::RECORDS];
    let own = own.into_iter().flatten();
    let all: Vec<&Record> = vgpu_cuda::header::records().chain(own.clone()).collect();
    let twins =
        twins::RECORDS.iter().map(|(_, twin)| *all.iter().find(|r| r.name == *twin).unwrap());
    for record in twins.chain(own.filter(|record| record.is_named())) {
        let (keyword, name) = (record.keyword, rename(record.name));
        // The one field that differs in one structure only.
        let rename = |word: &str| match (&*name, word) {
            ("cudaLaunchAttribute", "value") => "val".into(),
            _ => rename(word),
        };
        text += &format!("\ntypedef {keyword} {name} {} {name};\n", record.body(&all, &rename));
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
    text.extend(OLD_NAMES.iter().map(|(old, new)| format!("#define {old} {new}\n")));
    text += "\n";
    text.extend(functions().map(prototype));
    text += "\n/* Not supported. */\n";
    text.extend(unsupported::FUNCTIONS.iter().filter(|f| !f.args.is_empty()).map(prototype));
    text + "\n#ifdef __cplusplus\n}\n#endif\n"
}

/// `path` is from the root of the repository.
pub(crate) fn check_generated(path: &str, text: &str) {
    let file = format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"));
    if env::var_os("VGPU_REGENERATE").is_some() {
        fs::write(&file, text).unwrap();
    }
    assert!(fs::read_to_string(&file).unwrap() == text, "{path} is stale. {GENERATED}");
}

#[test]
fn the_committed_headers_are_current() {
    check_generated("runtime/toolkit/include/cuda.h", &vgpu_cuda::header::render());
    check_generated("runtime/toolkit/include/driver_types.h", &types_header());
    check_generated("runtime/toolkit/include/cuda_runtime_api.h", &api_header());
}

#[test]
fn twins_have_only_the_drivers_values() {
    for ((name, values), twin) in twins::ENUMS {
        let twin = vgpu_cuda::header::enums().find(|known| known.name == *twin).expect(name);
        for (name, value) in *values {
            assert!(twin.values.iter().any(|known| known.1 == *value as u32), "{name}");
        }
    }
}

#[test]
fn records_have_the_sizes_of_cuda_12_8() {
    assert_eq!(size_of::<texture::cudaResourceDesc>(), 64);
    assert_eq!(size_of::<texture::cudaTextureDesc>(), 72);
    assert_eq!(size_of::<types::cudaMemcpy3DParms>(), 160);
    assert_eq!(size_of::<types::cudaLaunchConfig_t>(), 56);
    assert_eq!(size_of::<node::cudaKernelNodeParams>(), 56);
    assert_eq!(size_of::<node::cudaGraphNodeParams>(), 256);
}

#[test]
fn functions_that_only_generated_code_calls_stay_out_of_the_header() {
    let header = api_header();
    for function in driver::PLAIN_FUNCTIONS.iter().chain(registry::PLAIN_FUNCTIONS) {
        assert!(function.name.starts_with("__") && !header.contains(function.name));
    }
}
