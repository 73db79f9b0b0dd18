//! Numerical operations as steps.

use crate::Folder;

const BUFFERS: &str = "
buffers:
  a: {dtype: f64, shape: [2, 3], values: [1, 2, 3, 4, 5, 6]}
  t: {dtype: f32, shape: [3, 2]}
  row: {dtype: f64, shape: [3]}
  total: {dtype: f64, shape: [1]}
  wave: {dtype: f32, values: [1, 2, 0, 0]}
  spectrum: {dtype: c64, shape: [4]}
  gram: {dtype: f64, shape: [2, 2]}
  roots: {dtype: f64, shape: [2]}
  whole: {dtype: i32, shape: [3]}";

#[test]
fn operations_run_in_order_and_resume_from_a_checkpoint() {
    let program = format!(
        "{BUFFERS}
steps:
  - repeat: 3
    index: pass
    steps: [{{op: 'a = multiply(a, pass + 1)'}}]
  - op: t = subtract(100, a.T)
  - op: row = sum(a, axis=[0], keepdims=true)
  - op: gram = matmul(a, a.T)
  - op: roots, _ = eigh(gram)
  - op: total = einsum('i->', roots)
  - op: spectrum = fft(wave)
outputs: [{{buffer: t, file: t.npy}}, {{buffer: spectrum, file: spectrum.bin}}]
checks: [{{expect: max(row) == 54}}, {{expect: abs(total - 36 * 91) < 1e-9}}]"
    );
    let folder = Folder::new();
    for words in ["9 launches", "0 launches"] {
        assert!(folder.run(&program, &["--checkpoint-every=1h"]).ok().contains(words));
        assert_eq!(folder.npy::<f32>("t.npy").1, [94.0, 76.0, 88.0, 70.0, 82.0, 64.0]);
        let bytes = std::fs::read(folder.path("out/test/spectrum.bin")).unwrap();
        let parts: Vec<_> = bytes.as_chunks().0.iter().map(|b| f32::from_le_bytes(*b)).collect();
        assert_eq!(parts, [3.0, 0.0, 1.0, -2.0, -1.0, 0.0, 1.0, 2.0]);
    }
}

#[test]
fn a_wrong_operation_is_found_before_the_first_step() {
    let folder = Folder::new();
    for (op, words) in [
        ("sum(a)", "an op is written as"),
        ("row = summ(a)", "there is no operation summ"),
        ("row = sum(a, a)", "sum takes 1 array, not 2"),
        ("row = sum(a, axes=0)", "sum has no option axes"),
        ("row = sum(a, axis=1)", "sum gives float64 [2], and row is f64 [3]"),
        ("row, total = sum(a)", "sum gives 1 results, not 2"),
        ("whole = sqrt(row)", "sqrt gives float64 [3], and whole is i32 [3]"),
        ("a = add(a, wave)", "[2, 3]"),
    ] {
        let outcome = folder.run(&format!("{BUFFERS}\nsteps: [{{op: '{op}'}}]"), &[]);
        outcome.fails(2, words);
        assert_eq!(folder.report()["error"]["reason"], "InvalidJob", "{op}");
    }
    let late = "steps: [{repeat: 3, index: i, steps: [{op: 'total = sum(row, axis=i)'}]}]";
    folder.run(&format!("{BUFFERS}\n{late}"), &[]).fails(2, "steps[0].steps[0] at index 1");
    assert_eq!(folder.report()["error"]["reason"], "OperationError");
}
