//! Programs that run to the end.

use crate::{Folder, repository};

#[test]
fn loops_swaps_and_copies_run_in_order_with_their_indices() {
    let program = "
params: {rounds: 3, modulus: 1000003}
source: |
  __global__ void mix(const long *from, long *to, int len, int digit, long modulus) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < len) to[i] = (from[i] * 31 + digit + i) % modulus;
  }
buffers:
  a: {dtype: i64, shape: [300], fill: 1}
  b: {dtype: i64, shape: [len(a)]}
  saved: {dtype: i64, shape: [300]}
steps:
  - repeat: rounds
    index: i
    steps:
      - copy: {from: a, to: saved}
      - repeat: i
        index: j
        steps:
          - launch: mix(a, b, len(a), 10 * i + j, modulus)
            threads: [len(a)]
          - swap: [a, b]
outputs: [{buffer: a, file: a.npy}, {buffer: saved, file: saved.npy}]";
    let expected = |rounds| {
        let digits = (0..rounds).flat_map(|i| (0..i).map(move |j| 10 * i + j));
        let end = |at| digits.clone().fold(1, |value, digit| (value * 31 + digit + at) % 1_000_003);
        (vec![300], (0..300).map(end).collect::<Vec<i64>>())
    };
    let folder = Folder::new();
    assert!(folder.run(program, &["--set", "rounds=6"]).ok().contains("test: 15 launches in"));
    assert_eq!(folder.npy("a.npy"), expected(6));
    assert_eq!(folder.npy("saved.npy"), expected(5));
    folder.run(program, &["--set", "runds=6"]).fails(2, "the params are: modulus, rounds");
}

#[test]
fn every_kind_of_argument_and_shape_reaches_the_kernel() {
    let program = r#"
source: |
  extern "C" __global__ void store(double *out, float f, double d, short s, unsigned u, bool b) {
      out[0] = f, out[1] = d, out[2] = s, out[3] = u, out[4] = b;
  }
  namespace inner {
  __global__ void measure(unsigned long *out, unsigned long big) {
      extern __shared__ unsigned long scratch[];
      if (threadIdx.x + threadIdx.y + blockIdx.x + blockIdx.y) return;
      scratch[7000] = big;
      out[0] = gridDim.x, out[1] = gridDim.y, out[2] = blockDim.x, out[3] = blockDim.y;
      out[4] = scratch[7000];
  }
  }
buffers:
  numbers: {dtype: f64, shape: [5]}
  sizes: {dtype: u64, shape: [5]}
steps:
  - {launch: 'store(numbers, 1.f, 0.1, -2, 0xffffffff, 1)', grid: [1], block: [1]}
  - {launch: 'measure(sizes, 2 ** 64 - 1)', threads: [100, 9], sharedBytes: 56 * 1024}
  - {launch: 'measure(sizes, 0)', threads: [0]}
outputs: [{buffer: numbers, file: numbers.npy}, {buffer: sizes, file: sizes.npy}]
checks:
  - expect: sizes[-1] == 2 ** 64 - 1
  - expect: sizes[-1] != 2 ** 64 - 2
  - {name: tally, expect: sum(numbers > 0) == 4}
  - expect: min(numbers) + mean(max(sizes * 0, 3)) == 1"#;
    let folder = Folder::new();
    assert!(folder.run(program, &[]).ok().contains("ok      tally: 4 == 4"));
    assert_eq!(folder.npy::<f64>("numbers.npy").1, [1.0, 0.1, -2.0, 4294967295.0, 1.0]);
    assert_eq!(folder.npy::<u64>("sizes.npy").1, [4, 2, 32, 8, u64::MAX]);
    assert_eq!(folder.report()["checksPassed"], 4);
}

#[test]
fn the_manuals_example_runs() {
    let page = std::fs::read_to_string(repository().join("docs/programs.md")).unwrap();
    let folder = Folder::new();
    let example = page.split("```").nth(1).unwrap().strip_prefix("yaml").unwrap();
    folder.run_file(example, &["--output-dir", "out/test"]).ok();
    assert_eq!(folder.npy::<f64>("roots.npy").1[89_999], 300.0);
}

/// The checksum is also that of the same steps done in NumPy.
#[test]
fn heat_passes_its_checks_with_the_checksum_of_every_host() {
    let folder = Folder::new();
    let heat = std::fs::read_to_string(repository().join("manifests/examples/heat.yaml")).unwrap();
    folder.run_file(&heat, &[]).ok();
    let report = folder.report();
    assert_eq!(report["checksPassed"], 2);
    assert_eq!(
        report["outputs"][0]["checksum"],
        "sha256:3b34d45d7069c88b5d547ac70061ae5cd017952a86856b7b5cad1dd362d45ece"
    );

    let small = ["--set", "size=192", "--set", "bursts=4"];
    folder.run_file(&heat, &small).ok();
    let leaky = heat.replace("flow += plate[i + 1] - here", "flow += plate[i + 1] - here - 0.01f");
    folder.run_file(leaky, &small).fails(2, "checks failed: heat is conserved");
    let slow = heat.replace("fmaf(alpha,", "fmaf(0.95f * alpha,");
    folder.run_file(slow, &small).fails(2, "1 of 2 checks failed: every cell is near");
}
