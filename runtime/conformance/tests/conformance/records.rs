//! Adjacent elements at an address that each thread has worked out for itself.

use vgpu_conformance::{Gpu, Launch, module, on_device};

const THREADS: u32 = 128;
/// The bytes before the data, where each thread has a word for its result.
const DATA: usize = 4 * THREADS as usize;

type Place = fn(u32) -> u32;

/// Ways to put a thread's index in `%r0`: in order, though the compiler cannot tell, and shuffled.
const PLACES: [(&str, Place); 2] = [
    ("add.u32 %r0, g, 100; rem.u32 %r0, %r0, 131;", |g| (g + 100) % 131),
    ("mul.lo.u32 %r0, g, 37; rem.u32 %r0, %r0, 131;", |g| g * 37 % 131),
];

/// Every third thread of the second warp leaves, with an index that would fault.
const SOME_LEAVE: &str = "rem.u32 %r1, g, 3; shr.u32 %r2, g, 5; mad.lo.u32 %r1, %r1, 8, %r2;
    setp.eq.u32 %p0, %r1, 1; selp.u32 %r0, 0x7000000, %r0, %p0; @%p0 bra END;";

fn leaves(g: u32) -> bool {
    g / 32 == 1 && g.is_multiple_of(3)
}

/// Returns the buffer's bytes before and after. The volatile store keeps warps in vectors.
fn run(gpu: &Gpu, code: &str) -> [Vec<u8>; 2] {
    let words: Vec<u32> = (0..6000u32).map(|n| n.wrapping_mul(0x9e37_79b1)).collect();
    let body = format!("mov.u32 %r9, 0; {code} END: st.volatile.global.u32 [mine], %r9;");
    let after = gpu.try_run(&module("", &body), Launch::new(2, THREADS / 2), &words).unwrap();
    [words, after].map(|words| words.iter().flat_map(|word| word.to_le_bytes()).collect())
}

/// Code that loads an element at `%d0` and an offset, and mixes it into `%r9`.
fn mix(bytes: usize, offset: usize) -> String {
    format!(
        "ld.global.u{} %d1, [%d0+{}]; shr.u64 %d2, %d1, 32; add.u64 %d1, %d1, %d2;
         cvt.u32.u64 %r3, %d1; mad.lo.u32 %r9, %r9, 31, %r3;",
        8 * bytes,
        DATA + offset * bytes
    )
}

/// Checks each thread's mix of the elements that `elements` gives for it.
fn check_mixes(gpu: &Gpu, code: &str, bytes: usize, elements: impl Fn(u32) -> Vec<usize>) {
    let [before, after] = run(gpu, code);
    for g in 0..THREADS {
        let expected = elements(g).into_iter().fold(0u32, |sum, index| {
            let element = before[DATA + index * bytes..][..bytes].iter().rev();
            let element = element.fold(0u64, |all, &byte| all << 8 | u64::from(byte));
            sum.wrapping_mul(31).wrapping_add(element.wrapping_add(element >> 32) as u32)
        });
        assert_eq!(after[4 * g as usize..][..4], expected.to_le_bytes(), "thread {g} of {code}");
    }
}

#[test]
fn neighbouring_elements_are_gathered_in_any_order() {
    on_device(|gpu| {
        let shapes: [(usize, &[usize]); 6] = [
            (1, &[2, 0, 1]),
            (2, &[0, 1, 2, 3]),
            (4, &[1, 0]),
            (4, &[0, 2, 1, 7, 8, 9, 10, 11]),
            (8, &[3, 2, 1, 0]),
            (8, &[0, 1, 2]),
        ];
        for (bytes, offsets) in shapes {
            for (find, place) in PLACES {
                let loads: String = offsets.iter().map(|&offset| mix(bytes, offset)).collect();
                let code =
                    format!("{find} {SOME_LEAVE} mad.wide.u32 %d0, %r0, {bytes}, out; {loads}");
                check_mixes(gpu, &code, bytes, |g| {
                    offsets.iter().filter(|_| !leaves(g)).map(|n| place(g) as usize + n).collect()
                });
            }
        }
    });
}

#[test]
fn each_thread_walks_a_row_of_any_length() {
    on_device(|gpu| {
        for bytes in [1, 4, 8] {
            // The blocks walk 4 and 11 elements: too few for the unrolled loop, and two rounds of it.
            let code = format!(
                "{} {SOME_LEAVE} mad.wide.u32 %d0, %r0, {}, out;
                 mov.u32 %r4, %ctaid.x; xor.b32 %r4, %r4, 1; mad.lo.u32 %r4, %r4, 7, 4;
                 AGAIN: {} add.u64 %d0, %d0, {bytes}; sub.u32 %r4, %r4, 1;
                 setp.ne.u32 %p1, %r4, 0; @%p1 bra AGAIN;",
                PLACES[1].0,
                13 * bytes,
                mix(bytes, 0),
            );
            check_mixes(gpu, &code, bytes, |g| {
                let length = if leaves(g) { 0 } else { [11, 4][g as usize / 64] };
                (0..length).map(|n| PLACES[1].1(g) as usize * 13 + n).collect()
            });
        }
    });
}

#[test]
fn whole_records_are_gathered_and_scattered() {
    on_device(|gpu| {
        for (ty, fields, size) in [
            ("v2.u16", "%h1, %h0", 4),
            ("v2.u32", "%r6, %r5", 8),
            ("v4.u32", "%r8, %r7, %r6, %r5", 16),
        ] {
            for (find, place) in PLACES {
                let reversed: Vec<_> = fields.rsplit(", ").collect();
                let code = format!(
                    "{find} {SOME_LEAVE} mad.wide.u32 %d0, %r0, {size}, out;
                     ld.global.{ty} {{{fields}}}, [%d0+{DATA}]; st.global.{ty} [%d0+{DATA}], {{{}}};",
                    reversed.join(", ")
                );
                let [mut expected, after] = run(gpu, &code);
                for g in (0..THREADS).filter(|&g| !leaves(g)) {
                    let record = &mut expected[DATA + place(g) as usize * size..][..size];
                    record.reverse();
                    record.chunks_mut(size / reversed.len()).for_each(<[u8]>::reverse);
                }
                assert!(after[DATA..] == expected[DATA..], "{code}");
            }
        }
    });
}
