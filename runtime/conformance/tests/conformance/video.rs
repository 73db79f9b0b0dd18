//! The video instructions.

use crate::{integer, table};

fn bytes(word: u32) -> [u8; 4] {
    word.to_le_bytes()
}

fn by_byte(a: u32, b: u32, op: impl Fn(u8, u8) -> u8) -> u32 {
    u32::from_le_bytes([0, 1, 2, 3].map(|at| op(bytes(a)[at], bytes(b)[at])))
}

#[test]
fn scalars_select_saturate_and_merge() {
    table(integer::rows, |t| {
        t.op("vadd.s32.s32.s32.sat", i32::saturating_add);
        t.op("vsub.u32.u32.u32.sat", u32::saturating_sub);
        t.op("vabsdiff.u32.s32.s32.add", |a: i32, b: i32, c: u32| a.abs_diff(b).wrapping_add(c));
        t.op("vmin.s32.s32.s32.max", |a: i32, b: i32, c: i32| a.min(b).max(c));
        t.op("vmax.u32.u32.u32.min", |a: u32, b: u32, c: u32| a.max(b).min(c));
        t.op("vset.s32.u32.lt", |a: i32, b: u32| u32::from(i64::from(a) < i64::from(b)));
        t.op("vshl.u32.u32.u32.clamp.add", |a: u32, b: u32, c: u32| {
            a.unbounded_shl(b).wrapping_add(c)
        });
        t.op("vshr.s32.s32.u32.wrap", i32::wrapping_shr);
        t.code("vadd.s32.s32.u32 r32, a32.b1, b32.h1;", |a: i32, b: u32| {
            i32::from((a >> 8) as i8) + (b >> 16) as i32
        });
        t.code("vadd.u32.u32.u32.sat r32.b2, a32.b0, b32.b3, c32;", |a, b, c: u32| {
            c & !0xff_0000 | u32::from(bytes(a)[0].saturating_add(bytes(b)[3])) << 16
        });
        t.op("vmad.u32.u32.u32", |a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c));
        t.code("vmad.s32.s32.s32.sat.shr7 r32, a32, b32.h0, c32;", |a: i32, b: i16, c: i32| {
            let exact = (i64::from(a) * i64::from(b) + i64::from(c)) >> 7;
            exact.clamp(i32::MIN.into(), i32::MAX.into()) as i32
        });
    });
}

#[test]
fn bytes_and_halves_work_side_by_side() {
    table(integer::rows, |t| {
        t.op("vabsdiff4.u32.u32.u32.add", |a, b, c: u32| {
            bytes(by_byte(a, b, u8::abs_diff)).into_iter().map(u32::from).fold(c, u32::wrapping_add)
        });
        t.op("vadd4.u32.u32.u32.sat", |a, b, _: u32| by_byte(a, b, u8::saturating_add));
        t.op("vsub4.s32.s32.s32.sat", |a, b, _: u32| {
            by_byte(a, b, |a, b| (a as i8).saturating_sub(b as i8) as u8)
        });
        t.op("vavrg4.s32.s32.s32", |a, b, _: u32| {
            by_byte(a, b, |a, b| {
                ((f32::from(a as i8) + f32::from(b as i8)) / 2.0).round() as i8 as u8
            })
        });
        t.op("vset4.u32.u32.ge", |a, b, _: u32| by_byte(a, b, |a, b| u8::from(a >= b)));
        t.code("vmax4.u32.u32.u32 r32.b20, a32.b0123, b32.b4444, c32;", |a: u32, b, c: u32| {
            by_byte(a.swap_bytes(), b, |a, _| a.max(bytes(b)[0])) & 0xff_00ff | c & 0xff00_ff00
        });
        t.code("vmin2.s32.s32.s32 r32.h1, a32.h01, b32, c32;", |a: i16, b: i32, c: i32| {
            i32::from(a.min((b >> 16) as i16)) << 16 | c & 0xffff
        });
        t.op("vsub2.u32.u32.u32", |a: u32, b: u32, _: u32| {
            (a >> 16).wrapping_sub(b >> 16) << 16 | a.wrapping_sub(b) & 0xffff
        });
    });
}
