//! Reading manifests. The cluster suite compares these refusals with a real API server's.

use crate::{Folder, manifest};

const JOB: &str = "
params: {count: 1_000}
source: |
  __global__ void fill(int *a, int v) { a[threadIdx.x] = v; }
buffers:
  a: {dtype: i32, shape: [4]}
steps:
  - {launch: 'fill(a, count)', grid: [1], block: [4]}
outputs: [{buffer: a, file: a.npy}]
checks: [{expect: a == 1000}]";

#[test]
fn an_invalid_job_is_refused_with_its_field() {
    let folder = Folder::new();
    let step = "{launch: 'fill(a, count)', grid: [1], block: [4]}";
    for (old, new, words) in [
        ("dtype: i32", "dtype: int", r#"buffers.a.dtype: Unsupported value: "int""#),
        ("dtype: i32, ", "", "spec.program.buffers.a.dtype: Required value"),
        ("shape: [4]", "shape: [4.5]", "shape[0] in body must be of type integer,string"),
        ("shape: [4]", "shape: [-4]", "should be greater than or equal to 0"),
        ("shape: [4]", "shap: [4]", r#"unknown field "spec.program.buffers.a.shap""#),
        ("shape: [4]", "fill: 1", "buffers[a]: Invalid value: \"object\": give a shape"),
        ("shape: [4]", "shape: [4], fill: .inf", ".inf is not a number that JSON can hold"),
        ("(a, count)", "(a, cuont)", "steps: cuont is not a buffer, a param or the index"),
        ("grid: [1], ", "", "a launch needs either threads, or grid and block"),
        ("[1], block", "[1, 1, 1, 1], block", "Too many: 4: must have at most 3 items"),
        (step, "{repeat: 2, steps: [{swap: [a, b]}]}", "steps: b is not one of the buffers"),
        (step, "{repeat: 2, index: i, steps: [{launch: f(j), threads: [1]}]}", "steps: j is not"),
        ("count: 1_000", "count: 1, n: 2", "YAML reads y, n, yes"),
        ("count: 1_000", "count: 1, a: 2", "a is both a param and a buffer"),
        ("file: a.npy", "file: ../a.npy", "file must be a plain name"),
        ("file: a.npy}", "file: a.npy}, {buffer: a, file: a.npy}", "Duplicate value"),
        ("a == 1000", "sum(b) == 1", "checks: b is not a buffer"),
        ("name: test", "name: Test", "a lowercase RFC 1123 subdomain"),
        ("v1alpha1", "v1", "apiVersion must be vgpu.spacewink.io/v1alpha1"),
        ("kind: VGPUJob", "kind: Job", "one object with `kind: VGPUJob`, and holds 0"),
        ("    steps:", "\tsteps:", "at line 11"),
    ] {
        let text = manifest(JOB);
        assert!(text.contains(old), "{old}");
        folder.run_file(text.replace(old, new), &[]).fails(2, words);
        assert_eq!(folder.report()["error"]["reason"], "InvalidJob");
    }
    assert!(!folder.path("out").exists());
}

#[test]
fn a_file_gives_the_same_result_however_it_was_saved() {
    let clean = manifest(JOB);
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let json = serde_yaml::from_str::<serde_json::Value>(&clean).unwrap().to_string();
    let claim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: work}\n";
    let variants: [Vec<u8>; _] = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        format!("---\n{claim}---\n{clean}---\n").into(),
        format!("{clean}  suspend: no\nstatus: {{phase: Failed}}").into(),
        clean.replace("a: {dtype: i32,", "a: {<<: {dtype: i32}, fill: null,").into(),
        clean.replace("[4]", "[4.0]").replace("1_000", "1e3").into(),
        clean.replace("'fill(a, count)'", r#""fill(a,\n\tcount)\n""#).into(),
        utf16,
        json.into(),
    ];
    for bytes in variants {
        let folder = Folder::new();
        folder.run_file(bytes, &[]).ok();
        assert_eq!(folder.npy::<i32>("a.npy"), (vec![4], vec![1000; 4]));
    }
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let folder = Folder::new();
    folder.vgpu(&["run", "/dev/zero"]).fails(2, "larger than 3 MiB");
    folder.run_file("[".repeat(5000), &[]).fails(2, "recursion limit exceeded");
    let aliases = (1..30).map(|i| format!("a{i}: &a{i} [*a{0}, *a{0}]\n", i - 1));
    folder.run_file(format!("a0: &a0 x\n{}", aliases.collect::<String>()), &[]).fails(2, "limit");
    folder.run_file(format!("{0}---\n{0}", manifest(JOB)), &[]).fails(2, "and holds 2");
}

#[test]
fn a_container_job_is_sent_to_a_cluster() {
    let job = crate::HEADER.replace("program:", "container: {image: example/heat:1}");
    Folder::new().run_file(job, &[]).fails(2, "use kubectl apply");
}
