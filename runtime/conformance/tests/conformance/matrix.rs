//! `mma`, `wmma`, `ldmatrix` and `movmatrix`. The numbers are small integers, so every sum is exact.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{BFloat, Half};
use vgpu_conformance::{Gpu, Launch, module, on_device};

fn bits_of(ty: &str) -> usize {
    ty.trim_start_matches(char::is_alphabetic).parse().unwrap()
}

fn encode(ty: &str, number: i32) -> u64 {
    match ty {
        "f16" => Half::from_i128(number.into()).value.to_bits() as u64,
        "bf16" => BFloat::from_i128(number.into()).value.to_bits() as u64,
        "f32" => (number as f32).to_bits().into(),
        // The bits below its precision are ignored, not rounded.
        "tf32" => u64::from((number as f32).to_bits() | 0x1fff),
        "f64" => f64::from(number).to_bits(),
        _ => number as u64 & ((1 << bits_of(ty)) - 1),
    }
}

/// An entry of the matrix with this seed.
fn entry(ty: &str, seed: usize, row: usize, column: usize) -> i32 {
    let mut rng = fastrand::Rng::with_seed((seed << 20 | row << 10 | column) as u64);
    match ty {
        "b1" => rng.i32(0..2),
        "u4" => rng.i32(0..16),
        "u8" => rng.i32(0..256),
        "s8" => rng.i32(-128..128),
        _ => rng.i32(-8..8),
    }
}

/// The numbers, packed from the low bits up.
fn words(ty: &str, numbers: impl Iterator<Item = i32>) -> Vec<u32> {
    let bits = |number| (0..bits_of(ty)).map(move |bit| (encode(ty, number) >> bit) as u32 & 1);
    let bits: Vec<_> = numbers.flat_map(bits).collect();
    bits.chunks(32).map(|word| word.iter().rev().fold(0, |sum, bit| sum << 1 | bit)).collect()
}

/// D = A × B + C. `mma` names the types in that order.
struct Product {
    shape: [usize; 3],
    types: [&'static str; 4],
    xor: bool,
}

impl Product {
    fn new(mnemonic: &'static str) -> Product {
        let parts: Vec<_> = mnemonic.split('.').collect();
        let mut sides = parts[0][1..].split(['n', 'k']).map(|side| side.parse().unwrap());
        let shape = [(); 3].map(|()| sides.next().unwrap());
        Product { shape, types: [1, 2, 3, 4].map(|at| parts[at]), xor: parts.contains(&"xor") }
    }

    /// Matrix 0 is D. B goes by its column, and then by k.
    fn at(&self, matrix: usize, row: usize, column: usize) -> i32 {
        if matrix > 0 {
            return entry(self.types[matrix], matrix, row, column);
        }
        let factors = (0..self.shape[2]).map(|k| (self.at(1, row, k), self.at(2, column, k)));
        self.at(3, row, column)
            + factors.map(|(a, b)| if self.xor { a ^ b } else { a * b }).sum::<i32>()
    }

    fn sides(&self, matrix: usize) -> (usize, usize) {
        let [m, n, k] = self.shape;
        [(m, n), (m, k), (n, k), (m, n)][matrix]
    }

    /// A list of `count` new registers for a matrix.
    fn registers(&self, matrix: usize, count: usize) -> (String, String) {
        let (bits, name) = (bits_of(self.types[matrix]).max(32), ["D", "A", "B", "C"][matrix]);
        let list: Vec<_> = (0..count).map(|at| format!("{name}{at}")).collect();
        (format!(".reg .b{bits} {name}<{count}>;"), format!("{{{}}}", list.join(", ")))
    }

    /// The row and column of a lane's `i`th number, in the manual's layouts.
    fn place(&self, matrix: usize, lane: usize, i: usize) -> (usize, usize) {
        let run = if matches!(matrix, 1 | 2) { (32 / bits_of(self.types[1])).max(1) } else { 2 };
        let (tile, down) = (i / run, self.sides(matrix).0 / 8);
        (lane / 4 + tile % down * 8, lane % 4 * run + i % run + tile / down * 4 * run)
    }

    /// Runs an instruction in two warps, on registers that hold `count(matrix)` numbers.
    fn check(
        &self,
        gpu: &Gpu,
        instruction: &str,
        count: impl Fn(usize) -> usize,
        number: impl Fn(usize, usize, usize) -> i32,
    ) {
        let held = |matrix: usize, lane| {
            words(self.types[matrix], (0..count(matrix)).map(|i| number(matrix, lane, i)))
        };
        let (mut body, mut lists, mut stores) =
            ("mad.wide.u32 %d0, t, 256, out;".to_owned(), Vec::new(), String::new());
        let (mut input, mut expected) = (vec![0; 64 * 64], vec![0; 64 * 64]);
        for (matrix, name) in ["D", "A", "B", "C"].into_iter().enumerate() {
            let bytes = bits_of(self.types[matrix]).max(32) / 8;
            let registers = 4 * held(matrix, 0).len() / bytes;
            let (declaration, list) = self.registers(matrix, registers);
            body += &declaration;
            lists.push(list);
            for at in 0..registers {
                let (bits, address) = (8 * bytes, format!("[%d0+{}]", 64 * matrix + bytes * at));
                match matrix {
                    0 => stores += &format!("st.global.b{bits} {address}, {name}{at};"),
                    _ => body += &format!("ld.global.b{bits} {name}{at}, {address};"),
                }
            }
            for t in 0..64 {
                let (words, start) = (held(matrix, t % 32), 64 * t + 16 * matrix);
                expected[start..][..words.len()].copy_from_slice(&words);
                input[start..][..words.len()].copy_from_slice(&words);
                input[64 * t..][..16].fill(0);
            }
        }
        let ptx = module("", &format!("{body} {instruction} {}; {stores}", lists.join(", ")));
        let found = gpu.try_run(&ptx, Launch::new(1, 64), &input).unwrap();
        for (t, (found, expected)) in found.chunks(64).zip(expected.chunks(64)).enumerate() {
            assert_eq!(found[..8], expected[..8], "thread {t} of {instruction}");
        }
    }
}

fn mma(gpu: &Gpu, before: &str, mnemonic: &'static str) {
    let (product, (shape, types)) = (Product::new(mnemonic), mnemonic.split_once('.').unwrap());
    let count = |matrix| product.sides(matrix).0 * product.sides(matrix).1 / 32;
    let instruction = format!("{before} mma.sync.aligned.{shape}.row.col.{types}");
    product.check(gpu, &instruction, count, |matrix, lane, i| {
        let (row, column) = product.place(matrix, lane, i);
        product.at(matrix, row, column)
    });
}

#[test]
fn floats_multiply_in_every_shape() {
    on_device(|gpu| {
        for mnemonic in [
            "m16n8k8.f16.f16.f16.f16",
            "m16n8k16.f32.f16.f16.f32",
            "m16n8k8.f32.bf16.bf16.f32",
            "m16n8k16.f32.bf16.bf16.f32",
            "m16n8k4.f32.tf32.tf32.f32",
            "m16n8k8.f32.tf32.tf32.f32",
            "m8n8k4.f64.f64.f64.f64",
        ] {
            mma(gpu, "", mnemonic);
        }
        // Lanes come to it at different times, which needs the free schedule.
        let stagger = "setp.lt.u32 %p0, lane, 9; @%p0 nanosleep.u32 1; bar.warp.sync -1;";
        mma(gpu, stagger, "m16n8k16.f16.f16.f16.f16");
    });
}

#[test]
fn integers_multiply_in_every_shape() {
    on_device(|gpu| {
        for mnemonic in [
            "m8n8k16.s32.s8.u8.s32",
            "m16n8k16.s32.u8.s8.s32.satfinite",
            "m16n8k32.s32.s8.s8.s32",
            "m8n8k32.s32.u4.s4.s32",
            "m16n8k32.s32.u4.u4.s32",
            "m16n8k64.s32.s4.s4.s32",
            "m8n8k128.s32.b1.b1.s32.xor.popc",
            "m16n8k128.s32.b1.b1.s32.and.popc",
            "m16n8k256.s32.b1.b1.s32.xor.popc",
        ] {
            mma(gpu, "", mnemonic);
        }
    });
}

/// The four have the same factors, and each has its own C.
#[test]
fn the_oldest_shape_is_four_products() {
    on_device(|gpu| {
        for (layouts, mnemonic) in
            [(["row", "col"], "m8n8k4.f16.f16.f16.f16"), (["col", "row"], "m8n8k4.f32.f16.f16.f32")]
        {
            let product = Product::new(mnemonic);
            let instruction =
                format!("mma.sync.aligned.m8n8k4.{}.{}", layouts.join("."), &mnemonic[7..]);
            product.check(
                gpu,
                &instruction,
                |matrix| [8, 4, 4, 8][matrix],
                |matrix, lane, i| {
                    let (upper, own) = (lane / 16 * 4, lane % 4);
                    match (matrix, layouts[0]) {
                        (1 | 2, "row") => product.at(matrix, upper + own, i),
                        (1 | 2, _) => product.at(matrix, upper + i, own),
                        (_, "row") => product.at(matrix, upper + own, i) + (lane & 12) as i32,
                        _ => {
                            product.at(matrix, upper + (lane & 1) + (i & 2), (i & 5) + (lane & 2))
                                + (lane & 12) as i32
                        }
                    }
                },
            );
        }
    });
}

#[test]
fn whole_matrices_go_from_memory_to_memory() {
    const STRIDE: usize = 128;
    on_device(|gpu| {
        for (mnemonic, layouts) in [
            ("m16n16k16.f32.f16.f16.f32", ["row", "row", "col", "col"]),
            ("m8n32k16.f16.f16.f16.f32", ["col", "col", "row", "row"]),
            ("m32n8k16.f32.bf16.bf16.f32", ["row", "col", "col", "row"]),
            ("m8n32k16.s32.s8.s8.s32", ["col", "col", "row", "row"]),
            ("m16n16k8.f32.tf32.tf32.f32", ["col", "row", "row", "col"]),
            ("m8n8k4.f64.f64.f64.f64", ["row", "col", "row", "row"]),
            ("m8n8k32.s32.s4.s4.s32", ["row", "row", "col", "col"]),
            ("m8n8k128.s32.b1.b1.s32.xor", ["row", "row", "col", "row"]),
        ] {
            let (product, shape) = (Product::new(mnemonic), mnemonic.split('.').next().unwrap());
            let (mut memory, mut body, mut lists, mut expected) =
                (Vec::new(), String::new(), Vec::new(), Vec::new());
            for (matrix, name) in ["d", "a", "b", "c"].into_iter().enumerate() {
                let (ty, layout, (rows, columns)) =
                    (product.types[matrix], layouts[matrix], product.sides(matrix));
                let numbers = (0..32 * STRIDE).map(|at| {
                    let (line, within) = (at / STRIDE, at % STRIDE);
                    let (row, column) = if (layout == "row") != (name == "b") {
                        (line, within)
                    } else {
                        (within, line)
                    };
                    if row < rows && column < columns { product.at(matrix, row, column) } else { 0 }
                });
                let repeats = ty == "f16" && matches!(name, "a" | "b");
                let count = if repeats { 8 } else { rows * columns * bits_of(ty).min(32) / 1024 };
                let (declaration, list) = product.registers(matrix, count);
                body += &declaration;
                if matrix == 0 {
                    expected = words(ty, numbers);
                    memory = vec![0; expected.len()];
                } else {
                    let address = format!("[out+{}]", 4 * memory.len());
                    body += &format!(
                        "wmma.load.{name}.sync.aligned.{layout}.{shape}.global.{ty} {list}, {address}, {STRIDE};"
                    );
                    memory.extend(words(ty, numbers));
                }
                lists.push(list);
            }
            let ([d, a, _, c], all) = (product.types, product.types.join("."));
            let types = if a == "f16" { format!("{d}.{c}") } else { all };
            let operation = if product.xor { ".xor.popc" } else { "" };
            body += &format!(
                "wmma.mma{operation}.sync.aligned.{}.{}.{shape}.{types} {};
                 wmma.store.d.sync.aligned.{}.{shape}.{d} [out], {}, {STRIDE};",
                layouts[1],
                layouts[2],
                lists.join(", "),
                layouts[0],
                lists[0]
            );
            let found = gpu.try_run(&module("", &body), Launch::new(1, 32), &memory).unwrap();
            assert!(found[..expected.len()] == expected, "{mnemonic} in {layouts:?}");
        }
    });
}

/// Programs rely on this, though CUDA does not promise it.
#[test]
fn a_square_fragment_has_the_layout_of_mma() {
    on_device(|gpu| {
        let product = Product::new("m16n16k16.f32.f16.f16.f32");
        for (matrix, form) in
            [(1, "a.sync.aligned.row.m16n16k16.f16"), (3, "c.sync.aligned.row.m16n16k16.f32")]
        {
            let (ty, (declaration, list)) = (product.types[matrix], product.registers(matrix, 8));
            let name = &list[1..2];
            let stores = (0..8).map(|at| format!("st.global.b32 [%d0+{}], {name}{at};", 4 * at));
            let body = format!(
                "{declaration} wmma.load.{form} {list}, [out]; bar.sync 0; mad.wide.u32 %d0, t, 32, out; {}",
                stores.collect::<String>()
            );
            let mut memory = words(ty, (0..256).map(|at| product.at(matrix, at / 16, at % 16)));
            memory.resize(256, 0);
            let each = (0..32).flat_map(|lane| (0..256 / bits_of(ty)).map(move |i| (lane, i % 8)));
            let places = each.map(|(lane, i)| product.place(matrix, lane, i));
            let expected = words(ty, places.map(|(row, column)| product.at(matrix, row, column)));
            assert_eq!(
                gpu.try_run(&module("", &body), Launch::new(1, 32), &memory),
                Ok(expected),
                "{form}"
            );
        }
    });
}

/// Shared memory holds 0, 1, 2... in halves, and lane `l` names the row that starts at `8 * (31 - l)`.
#[test]
fn tiles_are_loaded_by_rows_and_transposed() {
    on_device(|gpu| {
        for (code, tile, transposed) in [
            ("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r5}, [%r1];", 0, false),
            ("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%r2, %r3, %r4, %r5}, [%r1];", 3, true),
            (
                "cvt.u64.u32 %d0, %r1; cvta.shared.u64 %d0, %d0; ldmatrix.sync.aligned.m8n8.x2.b16 {%r2, %r3}, [%d0];
                 movmatrix.sync.aligned.m8n8.trans.b16 %r5, %r3;",
                1,
                true,
            ),
        ] {
            let body = format!(
                "mov.u32 %r0, s; mad.lo.u32 %r1, t, 4, %r0; mad.lo.u32 %r2, t, 0x20002, 0x10000;
                 st.shared.u32 [%r1], %r2; bar.sync 0; xor.b32 %r1, lane, 31; mad.lo.u32 %r1, %r1, 16, %r0;
                 {code} st.global.u32 [mine], %r5;"
            );
            gpu.each_thread(&module(".shared .align 16 .b8 s[512];", &body), Launch::new(1, 128), |t| {
                let [low, high] = [0, 1].map(|second| {
                    let (row, column) = (t % 32 / 4, t % 4 * 2 + second);
                    let (row, column) = if transposed { (column, row) } else { (row, column) };
                    8 * (31 - 8 * tile - row) + column
                });
                low | high << 16
            });
        }
    });
}
