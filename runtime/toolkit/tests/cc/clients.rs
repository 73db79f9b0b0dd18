//! Other people's libraries, as their registries ship them. `scripts/setup` installs them.

use std::env;
use std::path::Path;

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::compile_ptx;

use crate::workshop::{Workshop, succeeded};

#[test]
fn cudarc_compiles_and_launches() {
    const ON_SLICE: &str = "TEST_ON_SLICE";
    // The loader reads its path once, so the test starts again under `vgpu exec`.
    if env::var_os(ON_SLICE).is_none() {
        let shop = Workshop::with(&[]);
        let mut again = shop.on_slice(env::current_exe().unwrap());
        again.args(["--exact", "clients::cudarc_compiles_and_launches"]).env(ON_SLICE, "1");
        return assert!(succeeded(again.output().unwrap()).contains("1 passed"));
    }
    let source = r#"extern "C" __global__ void wave(float* y, const float* x, float a, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) y[i] = a * sinf(x[i]);
    }"#;
    let context = CudaContext::new(0).unwrap();
    let module = context.load_module(compile_ptx(source).unwrap()).unwrap();
    let (wave, stream) = (module.load_function("wave").unwrap(), context.new_stream().unwrap());
    let input: Vec<f32> = (0..5000).map(|i| i as f32 / 100.0).collect();
    let x = stream.clone_htod(&input).unwrap();
    let mut y = stream.alloc_zeros::<f32>(input.len()).unwrap();
    let mut launch = stream.launch_builder(&wave);
    launch.arg(&mut y).arg(&x).arg(&3f32).arg(&5000i32);
    // SAFETY: the arguments are those of `wave`, and both buffers have 5000 items.
    unsafe { launch.launch(LaunchConfig::for_num_elems(5000)) }.unwrap();
    for (y, x) in stream.clone_dtoh(&y).unwrap().into_iter().zip(input) {
        assert!((y - 3.0 * x.sin()).abs() < 1e-5, "{y} for {x}");
    }
    let error = compile_ptx("__global__ void k() { missing(); }").unwrap_err();
    assert!(format!("{error:?}").contains("undeclared identifier"), "{error:?}");
}

fn tinygrad_trains(device: &str, renderer: &str) {
    let shop = Workshop::with(&[("train.py", include_str!("programs/train.py"))]);
    let python = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/python/bin/python");
    let mut python = shop.on_slice(python);
    python.arg("train.py").env("DEV", device).env("CACHELEVEL", "0");
    assert_eq!(succeeded(python.output().unwrap()), format!("{renderer} learned\n"));
}

#[test]
fn tinygrad_trains_with_its_own_ptx() {
    tinygrad_trains("CUDA:PTX", "PTXRenderer");
}

#[test]
fn tinygrad_trains_through_nvrtc() {
    tinygrad_trains("CUDA", "CUDARenderer");
}

#[test]
fn thrust_sorts_and_cub_scans() {
    let shop = Workshop::with(&[
        ("check.h", include_str!("programs/check.h")),
        ("a.cu", include_str!("programs/cccl.cu")),
    ]);
    assert_eq!(shop.cc("a.cu -run"), "PASSED\n");
}
