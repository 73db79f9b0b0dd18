//! What the driver does for a kernel: loading it, `printf`, `assert` and the heap.

use vgpu_conformance::{Launch, module, on_device};

fn text(name: &str, text: &str) -> String {
    let bytes: Vec<_> = text.bytes().chain([0]).map(|byte| byte.to_string()).collect();
    format!(".global .b8 {name}[] = {{{}}};", bytes.join(", "))
}

#[test]
fn printf_runs_for_each_active_thread() {
    let printed = on_device(|gpu| {
        let ptx = module(
            &format!(
                ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b); {} {}",
                text("format", "<%d %.1f %s>\n"),
                text("word", "ok")
            ),
            ".local .align 8 .b8 l[24]; and.b32 %r0, t, 31; setp.ne.u32 %p0, %r0, 5; @%p0 ret;
             st.local.u32 [l], t; st.local.f64 [l+8], 2.5; cvta.global.u64 %d0, word;
             st.local.u64 [l+16], %d0; cvta.global.u64 %d1, format; cvta.local.u64 %d2, l;
             .param .b64 a; .param .b64 b; .param .b32 r; st.param.b64 [a], %d1; st.param.b64 [b], %d2;
             call (r), vprintf, (a, b); ld.param.b32 %r1, [r]; st.global.u32 [out], %r1;",
        );
        assert_eq!(gpu.try_run(&ptx, Launch::new(1, 64), &[0]), Ok(vec![3]));
    });
    for printed in printed {
        assert!(printed.contains("<5 2.5 ok>\n") && printed.contains("<37 2.5 ok>\n"), "{printed}");
        assert_eq!(printed.matches(" ok>").count(), 2);
    }
}

#[test]
fn a_failed_assertion_is_error_710() {
    let printed = on_device(|gpu| {
        let ptx = module(
            &format!(
                ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c,
                 .param .b64 d, .param .b64 e); {} {}",
                text("claim", "t != 7"),
                text("file", "k.cu")
            ),
            "setp.ne.u32 %p0, t, 7; @%p0 ret; cvta.global.u64 %d0, claim; cvta.global.u64 %d1, file;
             .param .b64 a, b, d, e; .param .b32 c; st.param.b64 [a], %d0; st.param.b64 [b], %d1;
             st.param.b32 [c], 42; st.param.b64 [d], %d1; st.param.b64 [e], 1;
             call __assertfail, (a, b, c, d, e);",
        );
        assert_eq!(gpu.try_run(&ptx, Launch::new(1, 64), &[0]), Err(710));
    });
    for printed in printed {
        assert!(printed.contains("k.cu:42") && printed.contains("t != 7"), "{printed}");
    }
}

#[test]
fn each_thread_gets_its_own_memory_from_malloc() {
    on_device(|gpu| {
        let ptx = module(
            ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);",
            ".param .b64 a, r; st.param.b64 [a], 40; call (r), malloc, (a); ld.param.b64 %d0, [r];
             st.u32 [%d0+36], g; bar.sync 0; ld.u32 %r0, [%d0+36]; st.global.u32 [mine], %r0;
             st.param.b64 [a], %d0; call free, (a);",
        );
        gpu.each_thread(&ptx, Launch::new(3, 50), |g| g);
    });
}

#[test]
fn bad_ptx_is_refused_with_its_line() {
    on_device(|gpu| {
        let ptx = module("", "frobnicate.u32 %r0, t;");
        let line = 1 + ptx.lines().position(|line| line.contains("frobnicate")).unwrap();
        let refusal = gpu.load(&ptx).err().unwrap();
        assert_eq!(refusal.code, 218);
        assert!(refusal.log.contains(&format!("line {line}")), "{refusal:?}");
        assert!(refusal.log.contains("frobnicate"), "{refusal:?}");
    });
}
