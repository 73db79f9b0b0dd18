//! Builds the programs in `programs/`, which check their own results, and runs them.

use crate::workshop::Workshop;

macro_rules! programs {
    ($($name:ident $flags:literal,)*) => {$(
        #[test]
        fn $name() {
            let shop = Workshop::with(&[
                ("check.h", include_str!("programs/check.h")),
                ("a.cu", include_str!(concat!("programs/", stringify!($name), ".cu"))),
            ]);
            shop.cc(concat!("a.cu ", $flags));
            let output = shop.run("a.out");
            assert!(output.ends_with("PASSED\n"), "{output}");
        }
    )*};
}

programs! {
    arrays "-std=c++14",
    blas "-std=c++14 -O0 -lcublas",
    errors "-lineinfo",
    fourier "-std=c++11 -lcufft",
    graphs "--default-stream per-thread",
    groups "-std=c++11",
    intrinsics "-std=c++11",
    managed "-std=c++11",
    math "-O0",
    matrices "-std=c++11 -arch=sm_80",
    memory "-std=c++20",
    nested "-std=c++11 -rdc=true",
    random "-std=c++11 -lcurand",
    short_floats "-std=c++11 -arch=sm_80",
    slips "-O1",
    streams "--default-stream per-thread",
    texture_references "-std=c++11",
    textures "-std=c++11",
}
