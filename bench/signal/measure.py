"""Prints tables of vGPU's times beside its peers'. Results are checked first."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import fmm3dpy
import mkl_fft
import numpy as np
import pyfftw
import scipy.fft
import scipy.signal
import vgpu_runtime as vgpu
from numpy.typing import NDArray

Call = Callable[[], Any]
Shape = tuple[int, ...]
THREADS = len(os.sched_getaffinity(0))
DEVICE = vgpu.Device(0)
RNG = np.random.default_rng(0)

TRANSFORMS: list[tuple[str, Shape]] = [
    *[("fft", (n,)) for n in [64, 1024, 1009, 16_384, 65_536, 3**11, 10**6, 1 << 20, 1_000_003]],
    ("fft", (20_000, 16)),
    ("fft", (512, 1000)),
    ("fftn", (64, 64)),
    ("fftn", (1024, 1024)),
    ("fftn", (243, 625)),
    ("fftn", (100_000, 3)),
    ("fftn", (96, 96, 96)),
    *[("rfft", (n,)) for n in [4096, 3**11, 1 << 20]],
    ("rfft", (1000, 512)),
    ("rfftn", (1024, 1024)),
    ("irfft", (2**19 + 1,)),
    ("irfftn", (128, 128, 65)),
]
MILLIONS: list[Shape] = [(1 << 20,), (10**6,), (1024, 1024)]
CONVOLUTIONS: list[tuple[Shape, Shape]] = [
    ((100,), (5,)),
    ((1001,), (1001,)),
    ((10**6,), (3,)),
    ((10**6,), (63,)),
    ((10**6,), (2001,)),
    ((300_007,), (200_003,)),
    ((32, 32), (3, 3)),
    ((1000, 1000), (5, 5)),
    ((777, 555), (63, 63)),
    ((100_000, 3), (31, 2)),
    ((64, 64, 64), (7, 7, 7)),
]


def random(shape: Shape, dtype: Any) -> NDArray[Any]:
    real, imaginary = RNG.standard_normal((2, *shape))
    return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def error(got: Any, exact: Any) -> float:
    return float(np.linalg.norm(np.ravel(got - exact)) / np.linalg.norm(np.ravel(exact)))


def finished(call: Call) -> Any:
    result = call()
    DEVICE.synchronize()
    return result


def once(call: Call, repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def race(ours: Call, *peers: Call) -> list[float]:
    """Each one's best time over three turns."""
    exact = peers[0]()
    assert error(np.asarray(ours()), exact) < 100 * np.finfo(exact.dtype).eps
    calls: list[Call] = [partial(finished, ours), *peers]
    best = [once(call) for call in calls]
    for _ in range(3):
        for index, call in enumerate(calls):
            time.sleep(0.003)
            repeats, batches = max(1, int(0.001 / best[index])), min(5, 1 + int(0.02 / best[index]))
            best[index] = min(best[index], *(once(call, repeats) for _ in range(batches)))
    return best


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(*heads: str) -> None:
    print()
    row(*heads)
    row(*["---"] * len(heads))


def size(shape: Shape) -> str:
    return " × ".join(f"{n:,}" for n in shape)


def span(seconds: float) -> str:
    unit, name = (1e-6, "µs") if seconds < 9e-4 else (1e-3, "ms") if seconds < 0.9 else (1, "s")
    return f"{seconds / unit:.3g} {name}"


def compare(cases: list[tuple[str, Callable[[Any], list[float]]]]) -> None:
    table("Case", "f32", "Speed-up", "f64", "Speed-up")
    ratios = []
    for name, measure in cases:
        cells = []
        for real in [np.float32, np.float64]:
            ours, *peers = measure(real)
            ratios.append(min(peers) / ours)
            cells += [span(ours), f"{ratios[-1]:.2f}"]
        row(name, *cells)
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


def transform(name: str, shape: Shape, real: Any) -> list[float]:
    x = random(shape, real if name.startswith("r") else np.result_type(real, 1j))
    ours = partial(getattr(vgpu.fft, name), vgpu.asarray(x))
    return race(ours, partial(getattr(scipy.fft, name), x, workers=THREADS))


def convolution(first: Shape, second: Shape, real: Any) -> list[float]:
    a, b = random(first, real), random(second, real)
    peers = [partial(scipy.signal.convolve, a, b), partial(scipy.signal.oaconvolve, a, b)]
    if a.ndim == 1 and a.size * b.size < 1e8:
        peers.append(partial(np.convolve, a, b))
    with scipy.fft.set_workers(THREADS):
        return race(partial(vgpu.signal.convolve, vgpu.asarray(a), vgpu.asarray(b)), *peers)


def million(wisdom: Path) -> None:
    if wisdom.exists():
        pyfftw.import_wisdom(tuple(wisdom.read_bytes().split(b"\0")))
    table("Points", "Type", "vGPU", "FFTW", "MKL", "Speed-up")
    for shape in MILLIONS:
        for dtype in ["complex64", "complex128"]:
            x, out = pyfftw.empty_aligned(shape, dtype), pyfftw.empty_aligned(shape, dtype)
            fftw = pyfftw.FFTW(x, out, range(len(shape)), flags=["FFTW_MEASURE"], threads=THREADS)
            wisdom.write_bytes(b"\0".join(pyfftw.export_wisdom()))
            x[...] = random(shape, dtype)
            mkl = partial(mkl_fft.fftn if len(shape) > 1 else mkl_fft.fft, x, out=out)
            times = race(partial(vgpu.fft.fftn, vgpu.asarray(x)), fftw, mkl)
            row(size(shape), dtype, *map(span, times), f"{min(times[1:]) / times[0]:.2f}")


def system(kind: str, count: int) -> tuple[NDArray[Any], NDArray[Any], Callable[[Any, Any], float]]:
    """Positions, charges, and the larger of a field's two errors at a sample of the bodies."""
    positions, charges = RNG.random((count, 3)), RNG.standard_normal(count)
    if kind != "cube":
        positions = RNG.standard_normal((count, 3))
        positions /= np.linalg.norm(positions, axis=1, keepdims=True)
    if kind == "Plummer":
        positions /= np.sqrt(RNG.uniform(0, 0.999, (count, 1)) ** (-2 / 3) - 1)
    sample, exact = slice(None, None, count // min(count, 500)), []
    axes = positions.T.copy()
    for at in positions[sample]:
        offsets = axes - at[:, None]
        squares = np.einsum("ij,ij->j", offsets, offsets)
        squares[squares == 0] = np.inf
        potentials = charges / np.sqrt(squares)
        exact.append([potentials.sum(), *(offsets @ (potentials / squares))])

    def judge(potential: Any, gradient: Any) -> float:
        pairs = [(potential, np.array(exact)[:, 0]), (gradient, np.array(exact)[:, 1:])]
        return max(error(np.asarray(got)[sample], wanted) for got, wanted in pairs)

    return positions, charges, judge


def multipole() -> None:
    if THREADS > 1:
        # fmm3dpy's wheel is built without threads, so both get one core, and CPU time is compared.
        core = str(min(os.sched_getaffinity(0)))
        again = [sys.executable, __file__, "--wisdom", os.devnull, "--only", "multipole"]
        subprocess.run(["taskset", "-c", core, *again], check=True)
        return
    table("Bodies", "eps", "fmm3dpy", "Its error", "vGPU", "Its error", "Speed-up")
    cases = [("cube", 1001, 1e-6), *[("cube", 100_000, eps) for eps in [1e-3, 1e-6, 1e-9]]]
    for kind, count, eps in [*cases, ("sphere", 100_000, 1e-6), ("Plummer", 50_000, 1e-6)]:
        positions, charges, judge = system(kind, count)
        start = time.process_time()
        peer = fmm3dpy.lfmm3d(eps=eps, sources=positions.T, charges=charges, pg=2)
        theirs = time.process_time() - start
        wanted = judge(4 * np.pi * peer.pot, 4 * np.pi * peer.grad.T)
        # The tolerance is tightened until the error is no more than the peer's.
        arrays, tolerance = (vgpu.asarray(positions), vgpu.asarray(charges)), 1000 * wanted
        while True:
            start = time.process_time()
            field = finished(
                partial(vgpu.nbody.multipole, *arrays, tolerance=max(tolerance, 1e-14))
            )
            ours, reached = time.process_time() - start, judge(*field)
            if reached <= wanted or tolerance < 1e-14:
                break
            tolerance *= min(0.5, wanted / reached)
        cells = [span(theirs), f"{wanted:.1e}", span(ours), f"{reached:.1e}"]
        row(f"{count:,}, {kind}", f"{eps:.0e}", *cells, f"{theirs / ours:.1f}")


def scaling() -> None:
    table("Bodies", "Time", "For each body")
    for count in [100_000, 200_000, 500_000, 1_000_000]:
        arrays = vgpu.asarray(RNG.random((count, 3))), vgpu.asarray(RNG.standard_normal(count))
        seconds = once(partial(finished, partial(vgpu.nbody.multipole, *arrays, tolerance=1e-6)))
        row(f"{count:,}", f"{seconds:.2f} s", span(seconds / count))


def main() -> None:
    parts: dict[str, Call] = {
        "fft": lambda: compare(
            [(f"`{n}` {size(s)}", partial(transform, n, s)) for n, s in TRANSFORMS]
        ),
        "million": lambda: million(arguments.wisdom),
        "convolve": lambda: compare(
            [(f"{size(a)} by {size(b)}", partial(convolution, a, b)) for a, b in CONVOLUTIONS]
        ),
        "multipole": multipole,
        "scaling": scaling,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--wisdom", type=Path, required=True, help="where FFTW's plans are kept")
    arguments = parser.parse_args()
    for name in arguments.only or parts:
        parts[name]()


if __name__ == "__main__":
    main()
