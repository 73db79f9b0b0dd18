//! What the lanes of a warp do together.

use vgpu_conformance::{Gpu, Launch, module, on_cpu, on_device};

/// Checks code that leaves its result in `%r0`, given `7g + 3` in `%r1`.
#[track_caller]
fn lanes(gpu: &Gpu, code: &str, expected: impl Fn(u32) -> u32) {
    let body = format!("mad.lo.u32 %r1, g, 7, 3; {code} st.global.u32 [mine], %r0;");
    gpu.each_thread(&module("", &body), Launch::new(2, 96), expected);
}

/// What `%r1` holds in a lane of thread `g`'s warp.
fn value(g: u32, lane: u32) -> u32 {
    7 * (g - g % 32 + lane) + 3
}

fn mask(has: impl Fn(u32) -> bool) -> u32 {
    (0..32).filter(|&lane| has(lane)).map(|lane| 1 << lane).sum()
}

#[test]
fn shuffles_keep_to_their_segments() {
    on_device(|gpu| {
        for (mode, width, operand) in [
            ("up", 32, "3"),
            ("up", 8, "%r2"),
            ("down", 32, "16"),
            ("down", 4, "%r2"),
            ("bfly", 32, "5"),
            ("bfly", 8, "%r2"),
            ("idx", 32, "37"),
            ("idx", 16, "%r2"),
        ] {
            let control = (32 - width) << 8 | if mode == "up" { 0 } else { 31 };
            let code = format!(
                "rem.u32 %r2, g, 11; shfl.sync.{mode}.b32 %r0|%p0, %r1, {operand}, {control}, -1;
                 @%p0 add.u32 %r0, %r0, 100000;"
            );
            lanes(gpu, &code, |g| {
                let (lane, n) = (g % 32, operand.parse().unwrap_or(g % 11));
                let first = lane - lane % width;
                let source = match mode {
                    "up" => lane.checked_sub(n).filter(|&source| source >= first),
                    "down" => Some(lane + n),
                    "bfly" => Some(lane ^ n),
                    _ => Some(first + n % width),
                };
                let source = source.filter(|&source| source < first + width);
                source.map_or(value(g, lane), |source| value(g, source) + 100_000)
            });
        }
    });
}

#[test]
fn votes_matches_and_reductions() {
    on_device(|gpu| {
        let thirds = "rem.u32 %r2, %r1, 3; setp.eq.u32 %p0, %r2, 0;";
        lanes(gpu, &format!("{thirds} vote.sync.ballot.b32 %r0, !%p0, -1;"), |g| {
            mask(|lane| !value(g, lane).is_multiple_of(3))
        });
        let code = "setp.lt.u32 %p0, g, 70; vote.sync.all.pred %p1, %p0, -1;
            vote.sync.any.pred %p2, %p0, -1; vote.sync.uni.pred %p3, %p0, -1;
            selp.u32 %r0, 100, 0, %p1; @%p2 add.u32 %r0, %r0, 10; @%p3 add.u32 %r0, %r0, 1;";
        lanes(gpu, code, |g| [111, 111, 10, 1, 1, 1][g as usize / 32]);
        let code = format!("{thirds} mov.b64 %d0, {{t, %r2}}; shr.u64 %d0, %d0, 4;");
        lanes(gpu, &format!("{code} match.any.sync.b64 %r0, %d0, -1;"), |g| {
            mask(|lane| value(g, lane) % 3 == value(g, g % 32) % 3 && lane / 16 == g % 32 / 16)
        });
        let code =
            "min.u32 %r2, g, 70; match.all.sync.b32 %r0|%p0, %r2, -1; @!%p0 add.u32 %r0, %r0, 5;";
        lanes(gpu, code, |g| if g >= 96 { !0 } else { 5 });
        let ops: [fn(u32, u32) -> u32; 4] =
            [u32::wrapping_add, |a, b| (a as i32).min(b as i32) as u32, u32::max, |a, b| a ^ b];
        for (name, op) in ["add.s32", "min.s32", "max.u32", "xor.b32"].into_iter().zip(ops) {
            lanes(
                gpu,
                &format!("mul.lo.u32 %r1, %r1, 0x9e3779b1; redux.sync.{name} %r0, %r1, -1;"),
                |g| {
                    (0..32).map(|lane| value(g, lane).wrapping_mul(0x9e37_79b1)).reduce(op).unwrap()
                },
            );
        }
    });
}

#[test]
fn collectives_wait_for_lanes_on_another_path() {
    on_device(|gpu| {
        let split = |even: &str, odd: &str| {
            format!(
                "and.b32 %r2, t, 1; setp.eq.u32 %p0, %r2, 1; @%p0 bra ODD;
                 {even} bra JOIN; ODD: {odd} JOIN:"
            )
        };
        let shuffle = "shfl.sync.bfly.b32 %r0, %r1, 1, 31, -1;";
        let code = split(shuffle, &format!("add.u32 %r1, %r1, 5000; {shuffle} not.b32 %r0, %r0;"));
        lanes(gpu, &code, |g| match g % 32 {
            lane if lane % 2 == 0 => value(g, lane + 1) + 5000,
            lane => !value(g, lane - 1),
        });
        let vote =
            |limit| format!("setp.lt.u32 %p1, lane, {limit}; vote.sync.ballot.b32 %r0, %p1, -1;");
        lanes(gpu, &split(&vote(8), &vote(20)), |_| mask(|lane| lane < [8, 20][lane as usize % 2]));
    });
}

#[test]
fn lanes_pass_different_masks() {
    on_device(|gpu| {
        let quarter = "and.b32 %r2, lane, 24; shl.b32 %r3, 255, %r2;";
        let code =
            format!("{quarter} setp.ne.u32 %p0, lane, 9; vote.sync.ballot.b32 %r0, %p0, %r3;");
        lanes(gpu, &code, |g| (255 << (g & 24)) & !(1 << 9));
        lanes(gpu, &format!("{quarter} redux.sync.add.u32 %r0, %r1, %r3;"), |g| {
            (0..8).map(|i| value(g, (g & 24) + i)).sum()
        });
        let code = "mov.u32 %r0, 1; setp.lt.u32 %p0, lane, 12;
            @%p0 shfl.sync.idx.b32 %r0, %r1, 11, 31, 0xfff;";
        lanes(gpu, code, |g| if g % 32 < 12 { value(g, 11) } else { 1 });
    });
}

#[test]
fn collectives_leave_out_lanes_that_have_exited_or_never_were() {
    on_device(|gpu| {
        let ptx = module(
            "",
            "setp.eq.u32 %p0, lane, 3; @%p0 exit; vote.sync.ballot.b32 %r0, !%p0, -1;
             redux.sync.add.u32 %r1, 1, -1; add.u32 %r0, %r0, %r1; st.global.u32 [mine], %r0;",
        );
        gpu.each_thread(&ptx, Launch::new(1, 40), |t| match t {
            3 | 35 => Gpu::UNTOUCHED,
            ..32 => (!8u32).wrapping_add(31),
            _ => 0xf7 + 7,
        });
    });
}

/// The classic last warp of a reduction, with no barrier, after a branch that the lanes split on.
/// Cards since sm_70 do not promise this.
#[test]
fn a_warp_is_in_step_at_each_access() {
    on_cpu(|gpu| {
        let step = |span: u32| {
            format!(
                "ld.volatile.shared.u32 %r2, [%r1+{}]; add.u32 %r3, %r3, %r2;
                 st.volatile.shared.u32 [%r1], %r3;",
                4 * span
            )
        };
        let body = format!(
            "mov.u32 %r0, s; mad.lo.u32 %r1, t, 4, %r0; mov.u32 %r3, t;
             and.b32 %r4, t, 1; setp.eq.u32 %p0, %r4, 0; @%p0 bra EVEN; mul.lo.u32 %r3, t, 3;
             EVEN: st.shared.u32 [%r1], %r3; bar.sync 0; setp.ge.u32 %p0, t, 32; @%p0 bra DONE;
             {} DONE: bar.sync 0; ld.shared.u32 %r3, [s]; st.global.u32 [mine], %r3;",
            [32, 16, 8, 4, 2, 1].map(step).concat()
        );
        let total = (0..64).map(|t| t * (1 + t % 2 * 2)).sum();
        gpu.each_thread(&module(".shared .u32 s[64];", &body), Launch::new(2, 64), |_| total);
        let code = "setp.lt.u32 %p0, lane, 5; @%p0 bra LOW; activemask.b32 %r0; bra JOIN;
            LOW: activemask.b32 %r0; JOIN: bar.warp.sync -1; activemask.b32 %r2; and.b32 %r0, %r0, %r2;";
        lanes(gpu, code, |g| if g % 32 < 5 { 31 } else { !31 });
    });
}

#[test]
fn a_warp_is_32_threads_in_blocks_of_any_shape() {
    on_device(|gpu| {
        let ptx = module(
            "",
            "mov.u32 %r0, %lanemask_lt; mov.u32 %r1, %lanemask_ge; popc.b32 %r0, %r0;
             brev.b32 %r1, %r1; clz.b32 %r1, %r1; shfl.sync.idx.b32 %r2, t, 0, 31, -1;
             mad.lo.u32 %r0, %r0, WARP_SZ, %r1; mad.lo.u32 %r0, %r0, 32, lane;
             mad.lo.u32 %r0, %r0, 1024, %r2; st.global.u32 [mine], %r0;",
        );
        for block in [[16, 16, 1], [5, 7, 3], [1, 1, 33], [48, 2, 1], [1024, 1, 1]] {
            let threads: u32 = block.iter().product();
            gpu.each_thread(&ptx, Launch { block, ..Launch::new(2, 0) }, |g| {
                let t = g % threads;
                t % 32 * (1024 + 32 + 1) * 1024 + (t - t % 32)
            });
        }
    });
}
