//! `libnvrtc`, from C++.

use crate::workshop::Workshop;

#[test]
fn programs_compile_at_run_time() {
    let shop = Workshop::with(&[
        ("check.h", include_str!("programs/check.h")),
        ("a.cpp", include_str!("programs/nvrtc.cpp")),
    ]);
    assert_eq!(shop.cc("a.cpp -lnvrtc -lcuda -run"), "PASSED\n");
}
