#!/usr/bin/env python3
"""Time the kernel compiler on ever longer PTX kernels of several shapes."""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

LINES = (6_250, 12_500, 25_000, 50_000)
HEAD = """.version 8.0
.target sm_80
.address_size 64
.visible .entry k(.param .u64 data, .param .u32 count) {
.shared .align 4 .f32 tile[1024];
.reg .pred %p; .reg .b32 %t, %n, %i, %s, %r<8>; .reg .b64 %a, %o; .reg .f32 %x, %f<8>;
ld.param.u64 %a, [data]; ld.param.u32 %n, [count]; mov.u32 %t, %tid.x;
mul.wide.u32 %o, %t, 4; add.u64 %a, %a, %o; mov.u32 %s, tile; mad.lo.u32 %s, %t, 4, %s;
"""
HEAD += "".join(f"ld.global.f32 %f{i}, [%a+{1024 * i}]; mov.b32 %r{i}, %f{i};\n" for i in range(8))
TAIL = "".join(
    f"st.global.f32 [%a+{2048 * i}], %f{i}; st.global.u32 [%a+{2048 * i + 1024}], %r{i};\n"
    for i in range(8)
)


def arithmetic(rng: random.Random, _: int = 0) -> list[str]:
    a, b, c = rng.sample(range(8), 3)
    return [
        f"fma.rn.f32 %f{a}, %f{a}, %f{b}, %f{c};",
        f"add.u32 %r{a}, %r{a}, %r{b};",
        f"shf.l.wrap.b32 %r{c}, %r{c}, %r{c}, {rng.randrange(1, 32)};",
        f"xor.b32 %r{c}, %r{c}, %r{a};",
    ]


def work(rng: random.Random) -> list[str]:
    return [line for _ in range(4) for line in arithmetic(rng)]


def memory(rng: random.Random, _: int) -> list[str]:
    a, b = rng.sample(range(8), 2)
    return [
        f"ld.global.f32 %x, [%a+{1024 * rng.randrange(999)}];",
        f"add.f32 %f{a}, %f{a}, %x;",
        *arithmetic(rng),
        f"st.global.f32 [%a+{1024 * rng.randrange(999)}], %f{b};",
    ]


def branches(rng: random.Random, n: int) -> list[str]:
    a, b = rng.sample(range(8), 2)
    return [f"setp.lt.f32 %p, %f{a}, %f{b};", f"@%p bra L{n};", *work(rng), f"L{n}:"]


def loops(rng: random.Random, n: int) -> list[str]:
    back = ["add.u32 %i, %i, 1;", "setp.lt.u32 %p, %i, %n;", f"@%p bra L{n};"]
    return ["mov.u32 %i, 0;", f"L{n}:", *work(rng), *back]


def barriers(rng: random.Random, _: int) -> list[str]:
    a, b = rng.sample(range(8), 2)
    store, load = f"st.shared.f32 [%s], %f{a};", f"ld.shared.f32 %f{b}, [%s+4];"
    return [*work(rng), store, "bar.sync 0;", load, *work(rng), "bar.sync 0;"]


def seconds(compiler: Path, piece: Callable[[random.Random, int], list[str]], size: int) -> float:
    rng = random.Random(1)
    lines: list[str] = []
    while len(lines) < size:
        lines += piece(rng, len(lines))
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        print(HEAD, *lines, TAIL, "ret; }", sep="\n", file=file, flush=True)
        start = time.perf_counter()
        subprocess.run([compiler, file.name], stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start


def main() -> None:
    compiler = Path(sys.argv[1], "libexec/vgpu-compile")
    print(f"{'seconds, at lines':<20}" + "".join(f"{size:>8}" for size in LINES))
    for piece in (arithmetic, memory, branches, loops, barriers):
        times = "".join(f"{seconds(compiler, piece, size):8.2f}" for size in LINES)
        print(f"{piece.__name__:<20}{times}", flush=True)


if __name__ == "__main__":
    main()
