//! `cp.async` and `mbarrier`.

use vgpu_conformance::{Launch, module, on_device};

/// How many bytes a thread's source has.
type Given = fn(usize) -> usize;

const SHARED: &str = ".shared .align 16 .b8 s[1024]; .shared .align 8 .b64 bar;";

#[test]
fn a_copy_fills_with_zeros_past_its_source() {
    on_device(|gpu| {
        let source: Vec<u32> =
            (1..=256u32).map(|n| n.wrapping_mul(0x0123_4567) | 0x0101_0101).collect();
        let cases: [(&str, Given); 4] = [
            ("cp.async.cg.shared.global [%r0], [%d0], 16;", |_| 16),
            ("rem.u32 %r1, t, 17; cp.async.ca.shared.global [%r0], [%d0], 16, %r1;", |t| t % 17),
            ("cp.async.ca.shared.global.L2::128B [%r0], [%d0], 8, 3;", |_| 3),
            ("setp.lt.u32 %p0, t, 9; cp.async.ca.shared.global [%r0], [%d0], 4, %p0;", |t| {
                4 * usize::from(t >= 9)
            }),
        ];
        for ((copy, given), size) in cases.into_iter().zip([16, 16, 8, 4]) {
            let body = format!(
                "mov.u32 %r0, s; mad.lo.u32 %r0, t, 16, %r0; mad.wide.u32 %d0, t, 16, out;
                 st.shared.v4.u32 [%r0], {{-1, -1, -1, -1}}; {copy}
                 cp.async.commit_group; cp.async.wait_group 0;
                 ld.shared.v4.u32 {{%r2, %r3, %r4, %r5}}, [%r0]; st.global.v4.u32 [%d0], {{%r2, %r3, %r4, %r5}};"
            );
            let found = gpu.try_run(&module(SHARED, &body), Launch::new(1, 64), &source).unwrap();
            let bytes = |words: &[u32]| {
                words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>()
            };
            let expected = bytes(&source).into_iter().enumerate().map(|(at, byte)| match at % 16 {
                place if place < given(at / 16) => byte,
                place => 0xff * u8::from(place >= size),
            });
            assert_eq!(bytes(&found), expected.collect::<Vec<_>>(), "{copy}");
        }
    });
}

/// Each round, every thread takes its neighbour's word. Odd threads wait by parity.
#[test]
fn a_barrier_in_memory_goes_through_its_phases() {
    on_device(|gpu| {
        let meet = |label, parity| {
            format!(
                "mbarrier.arrive.shared.b64 %d0, [bar];
                 {label}: @%p1 mbarrier.test_wait.parity.shared.b64 %p0, [bar], {parity};
                 @!%p1 mbarrier.test_wait.b64 %p0, [%d1], %d0; @!%p0 bra {label};"
            )
        };
        let body = format!(
            "setp.eq.u32 %p0, t, 0; @%p0 mbarrier.init.shared.b64 [bar], 70; bar.sync 0;
             cvta.shared.u64 %d1, bar; and.b32 %r0, t, 1; setp.eq.u32 %p1, %r0, 1;
             mov.u32 %r0, s; mad.lo.u32 %r1, t, 4, %r0; add.u32 %r2, t, 1; rem.u32 %r2, %r2, 70;
             mad.lo.u32 %r2, %r2, 4, %r0; mov.u32 %r3, t; mov.u32 %r4, 0;
             ROUND: st.shared.u32 [%r1], %r3; {} ld.shared.u32 %r3, [%r2]; {}
             add.u32 %r4, %r4, 1; setp.lt.u32 %p2, %r4, 5; @%p2 bra ROUND; st.global.u32 [mine], %r3;",
            meet("WRITTEN", 0),
            meet("READ", 1)
        );
        gpu.each_thread(&module(SHARED, &body), Launch::new(2, 70), |g| (g + 5) % 70);
    });
}

#[test]
fn a_barrier_in_memory_counts_drops_and_copies() {
    on_device(|gpu| {
        let steps = [
            "mbarrier.init.shared.b64 [bar], 9; mbarrier.arrive.noComplete.shared.b64 %d0, [bar], 2;
             mbarrier.pending_count.b64 %r0, %d0;",
            "mbarrier.arrive_drop.noComplete.shared.b64 %d0, [bar], 5; mbarrier.pending_count.b64 %r0, %d0;",
            "cp.async.mbarrier.arrive.shared.b64 [bar]; mbarrier.arrive.shared.b64 _, [bar];
             mbarrier.test_wait.shared.b64 %p0, [bar], %d0; selp.u32 %r0, 1, 0, %p0;",
            "cp.async.mbarrier.arrive.noinc.shared.b64 [bar];
             WAIT: mbarrier.test_wait.shared.b64 %p0, [bar], %d0; @!%p0 bra WAIT;
             mbarrier.arrive.noComplete.shared.b64 %d0, [bar], 1; mbarrier.pending_count.b64 %r0, %d0;
             mbarrier.inval.shared.b64 [bar];",
        ];
        let each = (0..)
            .zip(steps)
            .map(|(at, step)| format!("{step} st.global.u32 [out+{}], %r0;", 4 * at));
        let ptx = module(SHARED, &each.collect::<String>());
        assert_eq!(gpu.try_run(&ptx, Launch::new(1, 1), &[!0; 4]), Ok(vec![9, 7, 0, 4]));
    });
}
