//! `compile_to_ptx`, on the headers in the source tree.

use std::path::Path;

use vgpu_toolkit::{PtxOptions, Toolkit};

fn compile(source: &str, options: &PtxOptions) -> Result<String, String> {
    let toolkit = Toolkit::at(Path::new(env!("CARGO_MANIFEST_DIR"))).unwrap();
    toolkit.compile_to_ptx(source, "my \"job\".cu", options).map_err(|error| error.to_string())
}

fn kernel(body: &str) -> String {
    format!("extern \"C\" __global__ void k(float* f, double* d) {{\n{body}\n}}\n")
}

fn ptx(body: &str) -> String {
    compile(&kernel(body), &PtxOptions::default()).unwrap()
}

#[test]
fn an_error_has_its_file_and_line() {
    let source = format!("\u{feff}{}", kernel("f[0] = missing;").replace('\n', "\r\n"));
    let error = compile(&source, &PtxOptions::default()).unwrap_err();
    assert!(error.starts_with("my \"job\".cu:2:8: error: use of undeclared identifier"), "{error}");
}

#[test]
fn an_undefined_device_function_is_refused() {
    let source =
        format!("extern \"C\" __device__ float absent(float);\n{}", kernel("*f = absent(*f);"));
    let error = compile(&source, &PtxOptions::default()).unwrap_err();
    assert!(error.contains("uses `absent`"), "{error}");
}

#[test]
fn a_function_that_no_kernel_reaches_may_call_what_is_missing() {
    let source =
        format!("__device__ int f();\n__device__ int g() {{ return f(); }}\n{}", kernel(""));
    assert!(!compile(&source, &PtxOptions::default()).unwrap().contains(".func"));
}

#[test]
fn a_source_past_the_limit_is_refused() {
    let source = " ".repeat(vgpu_toolkit::MAX_SOURCE_BYTES + 1);
    let error = compile(&source, &PtxOptions::default()).unwrap_err();
    assert!(error.ends_with("longer than the limit of 64 MiB"), "{error}");
}

#[test]
fn the_defaults_are_nvccs() {
    let body = "f[0] = f[1] * f[2] + f[3]; f[4] = sqrtf(f[5]) / f[6]; f[7] = rsqrtf(f[8]);";
    let default = ptx(body);
    for instruction in ["fma.rn.f32", "sqrt.rn.f32", "div.rn.f32", "rsqrt.approx.f32"] {
        assert!(default.contains(instruction), "{instruction}");
    }
    let options = PtxOptions { fmad: false, ftz: true, ..PtxOptions::default() };
    let strict = compile(&kernel(body), &options).unwrap();
    assert!(!strict.contains("fma.") && strict.contains("mul.rn.ftz.f32"), "{strict}");
}

#[test]
fn hot_maths_has_no_branch_table_or_call() {
    let text =
        ptx("f[0] = expf(f[0]) + logf(f[1]) + powf(f[2], f[3]) + tanhf(f[4]) + erff(f[5]);\n\
                    d[0] = exp(d[0]) + log(d[1]) + pow(d[2], d[3]) + atan2(d[4], d[5]);");
    for unwanted in ["bra", "call", "\n.global", "\n.const"] {
        assert!(!text.contains(unwanted), "{unwanted} in\n{text}");
    }
    // Only a huge angle leaves the straight path.
    for body in ["*f = sinf(*f);", "*d = cos(*d);"] {
        assert_eq!(ptx(body).lines().filter(|line| line.trim().starts_with("@")).count(), 1);
    }
}

#[test]
fn implicit_includes_are_there_and_change_no_code() {
    assert!(ptx("assert(*f < INT_MAX); *d = std::exp(2) * M_PI;").contains("__assertfail"));
    let body = "f[0] = min(abs(f[1]), pow(f[2], 3)) + sqrt(threadIdx.x) + log(f[3]);";
    let with_everything = format!("#include <math.h>\nusing namespace std;\n{}", kernel(body));
    let code = |ptx: String| {
        let lines = ptx.lines().filter(|line| line.ends_with(';'));
        lines.map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(code(compile(&with_everything, &PtxOptions::default()).unwrap()), code(ptx(body)));
}

#[test]
fn each_device_header_stands_alone_and_is_in_the_whole() {
    let include = Path::new(env!("CARGO_MANIFEST_DIR")).join("include/vgpu");
    let whole = std::fs::read_to_string(include.join("device.h")).unwrap();
    for entry in include.join("device").read_dir().unwrap() {
        let path = entry.unwrap().path();
        assert!(whole.contains(&format!("\"device/{}\"", path.file_name().unwrap().display())));
        let mut clang = std::process::Command::new("clang-22");
        clang.args("-x cuda --cuda-device-only -nocudainc -nocudalib -fsyntax-only".split(' '));
        assert!(clang.arg(&path).output().unwrap().status.success(), "{}", path.display());
    }
}
