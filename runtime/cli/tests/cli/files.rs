//! Inputs and outputs.

use std::fs;

use sha2::{Digest, Sha256};

use crate::Folder;

const IDLE: &str = "source: '__global__ void idle() {}'\nsteps: [{launch: idle(), threads: [1]}]";

/// A file as `numpy.save` lays it out.
fn npy(dtype: &str, fortran: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {fortran}, 'shape': {shape}, }}");
    let header = format!("{header:<117}\n").into_bytes();
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header).chain(data).collect()
}

#[test]
fn an_input_loads_in_either_order_of_axes_and_of_bytes() {
    // More than one piece, on three axes of different lengths.
    let value = |i: i32, j: i32, k: i32| (i * 50 + j) * 300 + k;
    let by_column =
        (0..300).flat_map(|k| (0..50).flat_map(move |j| (0..3).map(move |i| value(i, j, k))));
    let folder = Folder::new();
    let shape = "(3, 50, 300)";
    fs::create_dir(folder.path("in")).unwrap();
    folder.write("in/c.npy", npy("<i4", "False", shape, (0..45_000).flat_map(i32::to_le_bytes)));
    folder.write("in/f.npy", npy(">i4", "True", shape, by_column.flat_map(i32::to_be_bytes)));
    folder.write("in/one.npy", npy("|b1", "False", "()", [1]));
    let program = format!(
        "{IDLE}
buffers:
  c: {{dtype: i32, file: c.npy}}
  f: {{dtype: i32, file: f.npy, shape: [3, 50, 300]}}
  one: {{dtype: u8, file: one.npy}}
  b: {{dtype: f32, shape: ['shape(f, 1)', len(c)], fill: 0.5}}
outputs: [{{buffer: f, file: f.npy}}]
checks: [{{expect: c == f * one}}, {{expect: sum(b) == 25 * 45000}}]"
    );
    folder.run(&program, &["--input-dir", "in"]).ok();
    assert_eq!(folder.npy("f.npy"), (vec![3, 50, 300], (0..45_000).collect()));

    let checksum = Sha256::digest(fs::read(folder.path("out/test/f.npy")).unwrap());
    assert_eq!(folder.report()["outputs"][0]["checksum"], format!("sha256:{checksum:x}"));
    assert_eq!(fs::read_dir(folder.path("out/test")).unwrap().count(), 1);
}

#[test]
fn a_wrong_input_is_named_with_its_cause() {
    let folder = Folder::new();
    let program = format!("{IDLE}\nbuffers: {{a: {{dtype: f32, file: a.npy, shape: [2]}}}}");
    folder.run(&program, &[]).fails(2, "buffers.a: cannot load a.npy: No such file");
    for (bytes, words) in [
        (b"1,2\n".to_vec(), "it is not a .npy file"),
        (npy("<c8", "False", "(2,)", [0; 16]), "it holds c64, and the dtype is f32"),
        (npy("<f8", "False", "(2,)", [0x7f; 16]), "element [0]: 1.38"),
        (npy("|O", "False", "(2,)", []), "it holds |O"),
        (npy("<f4", "False", "(2,)", [0; 7]), "it is cut short: it has 7 of 8 bytes"),
        (npy("<f4", "False", "(1, 2)", [0; 8]), "the file has shape [1, 2], not [2]"),
    ] {
        folder.write("a.npy", bytes);
        folder.run(&program, &[]).fails(2, words);
        assert_eq!(folder.report()["error"]["reason"], "InputError");
    }
}

#[test]
fn pictures_have_the_right_pixels() {
    let program = "
source: '__global__ void spoil(float *a) { a[5] = nanf(\"\"); }'
buffers:
  field: {dtype: f32, shape: [2, 3], values: [-1, 0, 1, 2, 3, 0]}
  photo: {dtype: u8, shape: [1, 2, 3], values: [1, 2, 3, 250, 251, 252]}
steps: [{launch: spoil(field), grid: [1], block: [1]}]
outputs:
  - {buffer: field, file: auto.png}
  - {buffer: field, file: gray.png, colormap: gray, range: [0, 2]}
  - {buffer: photo, file: photo.png}";
    let folder = Folder::new();
    folder.run(program, &[]).ok();
    let read = |name| {
        let file = fs::File::open(folder.path("out/test").join(name)).unwrap();
        let mut reader = png::Decoder::new(std::io::BufReader::new(file)).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        (frame.width, frame.height, pixels.as_chunks::<3>().0.to_vec())
    };
    let gray = vec![[0; 3], [0; 3], [128; 3], [255; 3], [255; 3], [255, 0, 255]];
    assert_eq!(read("gray.png"), (3, 2, gray));
    let viridis = read("auto.png").2;
    assert_eq!([viridis[0], viridis[4]], [[0x44, 0x01, 0x54], [0xfd, 0xe7, 0x25]]);
    assert_eq!(read("photo.png"), (2, 1, vec![[1, 2, 3], [250, 251, 252]]));
}

#[test]
fn a_folder_that_cannot_be_written_is_found_before_the_steps() {
    let folder = Folder::new();
    let buffers = "buffers: {a: {dtype: u8, shape: [1]}}\noutputs: [{buffer: a, file: a.npy}]";
    let outcome = folder.run(&format!("{IDLE}\n{buffers}"), &["--output-dir", "job.yaml/out"]);
    outcome.fails(1, "cannot write in job.yaml/out");
    assert_eq!(outcome.stdout, "");
}
