//! Threads that wait for each other: locks, polling and barriers.

use std::sync::atomic::Ordering::SeqCst;

use vgpu_conformance::{Gpu, Launch, module, on_cpu, on_device};

const WORDS: &str = ".shared .align 8 .u32 s[256];";
/// Points `%r31` at the thread's word of `s`.
const SLOT: &str = "mov.u32 %r30, s; mad.lo.u32 %r31, t, 4, %r30;";

#[test]
fn a_lock_is_contended_inside_a_warp() {
    on_device(|gpu| {
        let ptx = module(
            "",
            "LOCK: atom.acquire.gpu.global.cas.b32 %r0, [out], 0, 1;
             setp.ne.u32 %p0, %r0, 0; @%p0 bra LOCK;
             ld.global.u32 %r1, [out+4]; add.u32 %r1, %r1, g; st.global.u32 [out+4], %r1;
             st.release.gpu.global.u32 [out], 0;",
        );
        assert_eq!(gpu.try_run(&ptx, Launch::new(4, 70), &[0, 0]), Ok(vec![0, (0..280).sum()]));
    });
}

#[test]
fn a_thread_polls_for_a_later_one() {
    on_device(|gpu| {
        for poll in [
            "ld.volatile.shared.u32 %r0, [%r31+4];",
            "ld.acquire.cta.shared.u32 %r0, [%r31+4];",
            "atom.shared.or.b32 %r0, [%r31+4], 0;",
            "nanosleep.u32 20; ld.relaxed.cta.shared.u32 %r0, [%r31+4];",
        ] {
            let body = format!(
                "{SLOT} st.shared.u32 [%r31], 0; bar.sync 0;
                 mov.u32 %r0, 0; setp.eq.u32 %p0, t, 79; @%p0 bra GO;
                 POLL: {poll} setp.eq.u32 %p0, %r0, 0; @%p0 bra POLL;
                 GO: add.u32 %r0, %r0, 1; st.volatile.shared.u32 [%r31], %r0;
                 st.global.u32 [mine], %r0;"
            );
            gpu.each_thread(&module(WORDS, &body), Launch::new(2, 80), |g| 80 - g % 80);
        }
    });
}

#[test]
fn a_barrier_does_not_wait_for_threads_that_have_exited() {
    on_device(|gpu| {
        let body = format!(
            "{SLOT} setp.ge.u32 %p0, t, 45; @%p0 ret;
             st.shared.u32 [%r31], g; bar.sync 0;
             mad.lo.s32 %r0, t, -4, %r30; ld.shared.u32 %r1, [%r0+176]; st.global.u32 [mine], %r1;"
        );
        gpu.each_thread(&module(WORDS, &body), Launch::new(3, 128), |g| match g % 128 {
            t @ ..45 => g - t + 44 - t,
            _ => Gpu::UNTOUCHED,
        });
        // Each round, the upper half of the threads leave.
        let body = format!(
            "{SLOT} st.shared.u32 [%r31], t; mov.u32 %r0, 64; mov.u32 %r1, t;
             ROUND: bar.sync 0; st.global.u32 [mine], %r1; setp.ge.u32 %p0, t, %r0; @%p0 exit;
             mad.lo.u32 %r2, %r0, 4, %r31; ld.shared.u32 %r3, [%r2]; add.u32 %r1, %r1, %r3;
             st.shared.u32 [%r31], %r1; shr.u32 %r0, %r0, 1; bra ROUND;"
        );
        gpu.each_thread(&module(WORDS, &body), Launch::new(1, 128), |t| {
            (t..128).step_by((t as usize + 1).next_power_of_two()).sum()
        });
    });
}

#[test]
fn a_barrier_is_a_number_and_not_a_place() {
    on_device(|gpu| {
        let body = format!(
            "{SLOT} xor.b32 %r1, t, 33; mad.lo.u32 %r1, %r1, 4, %r30;
             and.b32 %r0, t, 1; setp.eq.u32 %p0, %r0, 1; @%p0 bra ODD;
             add.u32 %r2, t, 1000; st.shared.u32 [%r31], %r2; barrier.sync 3;
             ld.shared.u32 %r3, [%r1]; st.global.u32 [mine], %r3; ret;
             ODD: st.shared.u32 [%r31], t; barrier.sync 3;
             ld.shared.u32 %r3, [%r1]; mul.lo.u32 %r3, %r3, 2; st.global.u32 [mine], %r3;"
        );
        gpu.each_thread(&module(WORDS, &body), Launch::new(1, 128), |t| match t % 2 {
            0 => t ^ 33,
            _ => 2 * ((t ^ 33) + 1000),
        });
    });
}

/// Warp 2 feeds warp 0 five times, through two barriers that warp 1 has no part in.
#[test]
fn counted_barriers_pair_a_producer_with_a_consumer() {
    on_device(|gpu| {
        let body = format!(
            "{SLOT} shr.u32 %r0, t, 5; mov.u32 %r1, 0; mov.u32 %r2, 0;
             setp.eq.u32 %p0, %r0, 2; @%p0 bra GIVE; setp.eq.u32 %p0, %r0, 1; @%p0 bra WAIT;
             TAKE: bar.arrive 2, 64; bar.sync 15, 64;
             ld.shared.u32 %r3, [%r31+256]; mad.lo.u32 %r2, %r2, 3, %r3;
             add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 5; @%p0 bra TAKE; bra WAIT;
             GIVE: bar.sync 2, 64; add.u32 %r3, t, %r1; st.shared.u32 [%r31], %r3; bar.arrive 15, 64;
             add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 5; @%p0 bra GIVE;
             WAIT: bar.sync 0; st.global.u32 [mine], %r2;"
        );
        gpu.each_thread(&module(WORDS, &body), Launch::new(1, 96), |t| match t {
            ..32 => (0..5).fold(0, |sum, round| 3 * sum + t + 64 + round),
            _ => 0,
        });
    });
}

#[test]
fn barriers_reduce() {
    on_device(|gpu| {
        let ptx = module(
            "",
            "rem.u32 %r0, t, 3; setp.eq.u32 %p0, %r0, 0; setp.lt.u32 %p1, g, 150;
             bar.red.popc.u32 %r1, 0, !%p0; bar.red.and.pred %p2, 1, %p1; bar.red.or.pred %p3, 0, %p1;
             @%p2 add.u32 %r1, %r1, 1000; @%p3 add.u32 %r1, %r1, 10000; st.global.u32 [mine], %r1;",
        );
        gpu.each_thread(&ptx, Launch::new(3, 100), |g| [11_066, 10_066, 66][g as usize / 100]);
    });
}

/// Each block takes a two-word message from the one before, as CUB's scan does.
#[test]
fn a_block_waits_for_earlier_blocks() {
    on_device(|gpu| {
        let ptx = module(
            "",
            "mov.u32 %r0, %ctaid.x; mad.wide.u32 %d0, %r0, 8, out; setp.ne.u32 %p0, t, 0; @%p0 bra END;
             POLL: ld.volatile.global.v2.u32 {%r1, %r2}, [%d0]; setp.eq.u32 %p0, %r1, 0; @%p0 bra POLL;
             add.u32 %r2, %r2, %r0; st.volatile.global.v2.u32 [%d0+8], {%r1, %r2};
             END: bar.sync 0;",
        );
        let mut words = vec![0; 2 * 201];
        words[0] = 1;
        let expected = (0..=200).flat_map(|block| [1, (0..block).sum()]).collect();
        assert_eq!(gpu.try_run(&ptx, Launch::new(200, 64), &words), Ok(expected));
    });
}

/// Three rounds of a barrier for the whole grid. After each, every block has added to the total.
#[test]
fn a_cooperative_grid_synchronises() {
    on_device(|gpu| {
        let ptx = module(
            "",
            "mov.u32 %r0, %nctaid.x; mov.u32 %r1, 0; setp.ne.u32 %p1, t, 0;
             ROUND: add.u32 %r1, %r1, 1; mul.lo.u32 %r2, %r1, %r0; mad.wide.u32 %d0, %r1, 4, out;
             red.global.add.u32 [%d0], 1; bar.sync 0; @%p1 bra PASSED;
             fence.sc.gpu; red.release.gpu.global.add.u32 [out], 1;
             POLL: ld.acquire.gpu.global.u32 %r3, [out]; setp.lt.u32 %p0, %r3, %r2; @%p0 bra POLL;
             PASSED: bar.sync 0; ld.volatile.global.u32 %r4, [%d0]; red.global.min.u32 [%d0+12], %r4;
             setp.lt.u32 %p0, %r1, 3; @%p0 bra ROUND;",
        );
        let buffer = gpu.upload(&[0, 0, 0, 0, !0, !0, !0]);
        let blocks = gpu.load(&ptx).unwrap().start_cooperatively(96, buffer);
        gpu.synchronize().unwrap();
        assert_eq!(gpu.download(buffer, 7), [[3 * blocks].as_slice(), &[96 * blocks; 6]].concat());
    });
}

/// The host and a kernel take turns. A load that was hoisted, or a store put off, would hang them.
#[test]
fn ordered_accesses_reach_the_host() {
    on_device(|gpu| {
        let ptx = module(
            "",
            "mov.u32 %r0, 1;
             POLL: ld.acquire.sys.u32 %r1, [out]; setp.ne.u32 %p0, %r1, %r0; @%p0 bra POLL;
             ld.u32 %r2, [out+4]; mul.lo.u32 %r2, %r2, 3; st.u32 [out+4], %r2; fence.sc.sys;
             add.u32 %r0, %r0, 1; st.volatile.u32 [out], %r0;
             add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 20; @%p0 bra POLL;",
        );
        let words = gpu.pinned(2);
        gpu.load(&ptx).unwrap().start(Launch::new(1, 1), words.as_ptr() as u64).unwrap();
        for turn in (1..20).step_by(2) {
            words[1].store(turn, SeqCst);
            words[0].store(turn, SeqCst);
            while words[0].load(SeqCst) == turn {
                std::thread::yield_now();
            }
            assert_eq!(words[1].load(SeqCst), 3 * turn);
        }
        gpu.synchronize().unwrap();
    });
}

/// A GPU passes this only if its link to the host has atomics.
#[test]
fn the_host_runs_atomics_on_the_same_word() {
    on_cpu(|gpu| {
        let ptx = module("", "red.sys.add.u32 [out], 1; red.sys.add.u32 [out+4], 1;");
        let (words, launch) = (gpu.pinned(2), Launch::new(4000, 64));
        gpu.load(&ptx).unwrap().start(launch, words.as_ptr() as u64).unwrap();
        let mut added = 0u32;
        while words[1].load(SeqCst) < launch.threads() {
            words[0].fetch_add(1, SeqCst);
            added = added.wrapping_add(1);
        }
        gpu.synchronize().unwrap();
        assert_eq!(words[0].load(SeqCst), added.wrapping_add(launch.threads()));
    });
}
