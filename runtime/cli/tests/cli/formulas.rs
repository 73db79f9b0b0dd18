//! Buffers that are formulas, and params as constants.

use crate::Folder;

#[test]
fn a_formula_takes_memory_only_where_a_step_names_it() {
    let program = "
params: {scale: 2, count: 40000}
derived: {side: 10 ** 6}
source: |
  __device__ long long twice(long long a) { return 2 * a; }
  __global__ void pick(long long *out) {
      static_assert(formula::vast.size == param::side * param::side);
      out[0] = formula::vast(999999, 5);
      out[1] = formula::vast[formula::vast.size - 1];
  }
buffers:
  vast: {dtype: i64, shape: [side, side], formula: twice(i) * side + j}
  picked: {dtype: i64, shape: [2]}
  cube: {dtype: f32, shape: [2, 1, 3], formula: 'i * 100 + k / scale + formula::vast(0, index)'}
  flat: {dtype: f64, shape: [count], formula: uniform(1)}
  bell: {dtype: f64, shape: [count], formula: normal(1)}
  other: {dtype: f64, shape: [count], formula: normal(2)}
  turn: {dtype: c64, shape: [2], formula: 'make_float2(i, -i)'}
steps: [{launch: pick(picked), threads: [1]}]
outputs: [{buffer: picked, file: picked.npy}, {buffer: cube, file: cube.npy}]
checks:
  - {expect: 'abs(mean(flat) - 1 / 2) + abs(mean(flat ** 2) - 1 / 3) < 0.02'}
  - {expect: 'abs(mean(bell)) + abs(mean(bell ** 2) - 1) + abs(mean(bell * other)) < 0.06'}
  - {expect: 'turn[1, 0] - turn[1, 1] == len(turn)'}";
    let folder = Folder::new();
    folder.run(program, &["--memory=8Mi", "--checkpoint-every=1h"]).ok();
    assert_eq!(folder.npy::<i64>("picked.npy").1, [1_999_998_000_005, 1_999_998_999_999]);
    assert_eq!(folder.npy("cube.npy"), (vec![2, 1, 3], vec![0f32, 1.5, 3.0, 103.0, 104.5, 106.0]));
    folder.write("mine.csv", "1,2\n3,4\n");
    folder.run(program, &["--input=vast=mine.csv"]).fails(2, "the source reads formula::vast");
    let wrong = "buffers: {a: {dtype: f32, shape: [2], formula: i + j}}";
    folder
        .run(wrong, &[])
        .fails(2, "buffers.a.formula:1:5: error: use of undeclared identifier 'j'");
}
