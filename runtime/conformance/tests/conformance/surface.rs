//! `suld`, `sust` and `suq`.

use vgpu_conformance::{Gpu, Image, Kind, Launch, module, on_device};

use crate::texture::{U8, U32, image};

/// Runs 128 threads on the surface `%d0`, with x from -2 to 13 in `%r0` and y from -1 to 6 in `%r1`.
/// Gives what each leaves in `%r5`.
fn run(gpu: &Gpu, image: &Image, code: &str) -> Result<Vec<u32>, u32> {
    let body = format!(
        "ld.global.u64 %d0, [out]; and.b32 %r0, t, 15; sub.s32 %r0, %r0, 2;
         shr.u32 %r1, t, 4; sub.s32 %r1, %r1, 1; {code} st.global.u32 [mine+8], %r5;"
    );
    let handle = image.surface(gpu);
    let words = [&[handle as u32, (handle >> 32) as u32][..], &[0; 128]].concat();
    Ok(gpu.try_run(&module("", &body), Launch::new(1, 128), &words)?.split_off(2))
}

fn each(expected: impl Fn(i32, i32) -> u32) -> Result<Vec<u32>, u32> {
    Ok((0..128).map(|t| expected(t % 16 - 2, t / 16 - 1)).collect())
}

fn inside(x: i32, y: i32) -> bool {
    (0..11).contains(&x) && (0..5).contains(&y)
}

#[test]
fn a_read_outside_is_clamped_or_zero() {
    on_device(|gpu| {
        let bytes = image(Kind::Array, U8, 1, [11, 5, 0], 1);
        let at =
            |x: i32, y: i32| bytes.levels[0][(11 * y.clamp(0, 4) + x.clamp(0, 10)) as usize].into();
        let read = |mode| {
            format!("suld.b.2d.b8.{mode} {{%h0}}, [%d0, {{%r0, %r1}}]; cvt.u32.u8 %r5, %h0;")
        };
        assert_eq!(run(gpu, &bytes, &read("clamp")), each(at));
        assert_eq!(
            run(gpu, &bytes, &read("zero")),
            each(|x, y| at(x, y) * u32::from(inside(x, y)))
        );
        let size =
            "suq.width.b32 %r2, [%d0]; suq.height.b32 %r3, [%d0]; mad.lo.u32 %r5, %r2, 100, %r3;";
        assert_eq!(run(gpu, &bytes, size), each(|_, _| 1105));
    });
}

#[test]
fn a_write_outside_is_dropped() {
    on_device(|gpu| {
        for (kind, place) in [(Kind::Array, "3d.v2.b32.zero"), (Kind::Layered, "a2d.v2.b32.zero")] {
            let at =
                if kind == Kind::Array { "{%r0, %r1, %r2, %r2}" } else { "{%r2, %r0, %r1, %r1}" };
            let code = format!(
                "shl.b32 %r0, %r0, 3; mov.u32 %r2, 2; sust.b.{place} [%d0, {at}], {{%r2, t}};
                 fence.sc.gpu; bar.sync 0; suld.b.{place} {{%r4, %r5}}, [%d0, {at}];"
            );
            let expected = each(|x, y| if inside(x, y) { (16 * y + x + 18) as u32 } else { 0 });
            assert_eq!(run(gpu, &image(kind, U32, 2, [11, 5, 3], 1), &code), expected);
        }
    });
}

#[test]
fn an_access_outside_may_trap() {
    on_device(|gpu| {
        let code = "shl.b32 %r0, %r0, 2; suld.b.1d.b32.trap {%r5}, [%d0, {%r0}];";
        assert_eq!(run(gpu, &image(Kind::Array, U32, 1, [11, 0, 0], 1), code), Err(700));
    });
}
