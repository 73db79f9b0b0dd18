//! Properties of the emitted code that no result shows reliably.

use std::io::Write;
use std::process::{Command, Stdio};

/// `%a` is the thread's own 16 bytes.
fn show(stage: &str, body: &str) -> String {
    let ptx = format!(
        ".version 8.0\n.target sm_80\n.address_size 64
        .visible .entry k(.param .u64 data) {{
            .reg .pred %p; .reg .b32 %t, %x; .reg .b64 %a, %u, %v;
            ld.param.u64 %a, [data]; mov.u32 %t, %tid.x; mad.wide.u32 %a, %t, 16, %a;
            {body}
            ret;
        }}"
    );
    let mut compiler = Command::new(env!("CARGO_BIN_EXE_vgpu-compile"))
        .args(["/dev/stdin", "--show", stage])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    compiler.stdin.take().unwrap().write_all(ptx.as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn an_ordered_vector_access_cannot_tear() {
    for address in ["", "ld.param.u64 %a, [data];", "ld.global.u64 %a, [%a];"] {
        let moves =
            "ld.relaxed.gpu.v2.u64 {%u, %v}, [%a]; st.relaxed.gpu.v2.u64 [%a+16], {%v, %u};";
        let llvm = show("llvm", &format!("{address} {moves}"));
        assert!(llvm.contains("load volatile <2 x i64>"), "{llvm}");
        assert!(llvm.contains("store volatile <2 x i64>"), "{llvm}");
    }
}

#[test]
fn neighbouring_lanes_need_no_gather_and_an_index_does() {
    let copy = "ld.global.u32 %x, [%a]; st.global.u32 [%a+4], %x;";
    assert!(!show("llvm", copy).contains("gather"));
    let lookup = "ld.global.u64 %u, [%a]; ld.global.u32 %x, [%u];";
    let work = "mad.lo.u32 %x, %x, %x, %t;".repeat(40);
    assert!(show("llvm", &format!("{lookup} {work} st.global.u32 [%a], %x;")).contains("gather"));
}

#[test]
fn a_row_for_each_thread_is_loaded_several_elements_at_a_time() {
    let walk = "ld.global.u64 %u, [%a]; mov.u32 %t, %nctaid.x;
        AGAIN: ld.global.u32 %x, [%u]; add.u64 %u, %u, 4; mad.wide.u32 %v, %x, %x, %v;
        sub.u32 %t, %t, 1; setp.ne.u32 %p, %t, 0; @%p bra AGAIN; st.global.u64 [%a], %v;";
    let regions = show("regions", &format!("mov.u64 %v, 0; {walk}"));
    assert!(regions.contains("parts: 4"), "{regions}");
}

/// LLVM's time grows faster than a function's length.
#[test]
fn a_long_kernel_makes_more_functions_and_not_longer_ones() {
    let branch =
        |n| format!("setp.lt.u32 %p, %x, {n}; @%p bra L{n}; mad.lo.u32 %x, %x, %x, %t; L{n}:");
    let longest = |before: &str, after: &str, count| {
        let steps: String = (1..count).map(branch).collect();
        let body =
            format!("ld.global.u32 %x, [%a]; {before} {steps} {after} st.global.u32 [%a], %x;");
        let llvm = show("llvm", &body);
        llvm.split("\ndefine ").map(|function| function.lines().count()).max().unwrap()
    };
    for (before, after) in [("", ""), ("AGAIN:", "setp.ne.u32 %p, %x, 7; @%p bra AGAIN;")] {
        assert!(longest(before, after, 4000) < longest(before, after, 2000) * 5 / 4, "{before}");
    }
}
