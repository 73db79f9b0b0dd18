"""Linear algebra through Python, beside NumPy and SciPy on OpenBLAS, with the same threads.

Each time is the best of several calls, with the inputs in place and the result waited for.
"""

import argparse
import math
import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.linalg  # type: ignore[import-untyped, unused-ignore]
import scipy.sparse  # type: ignore[import-untyped, unused-ignore]
import vgpu_runtime as vgpu

# A name, our function, the peer's, and what makes their arguments.
Case = tuple[str, Callable[..., Any], Callable[..., Any], Callable[[], list[Any]]]
RANDOM = np.random.default_rng(0)


def dense(dtype: str, *shapes: tuple[int, ...]) -> list[Any]:
    return [RANDOM.standard_normal(shape, np.dtype(dtype)) for shape in shapes]


def label(*shapes: tuple[int, ...]) -> str:
    return " ".join("x".join(map(str, shape)) for shape in shapes)


def product(a: Any, b: Any) -> Any:
    return a @ b


def gemm(dtype: str) -> Iterator[Case]:
    sizes = [(n, n, n) for n in (16, 64, 257, 1023, 2048, 4096)]
    sizes += [(20000, 64, 64), (32, 32, 100000), (4000, 1, 4000), (1, 4000, 4000), (2000, 2000, 16)]
    pairs: list[Any] = [((m, k), (k, n)) for m, n, k in sizes]
    for shapes in [*pairs, ((10000, 8, 8),) * 2, ((64, 128, 128),) * 2]:
        yield label(*shapes), product, product, partial(dense, dtype, *shapes)


def huge(dtype: str) -> Iterator[Case]:
    yield "8192", product, product, partial(dense, dtype, (8192, 8192), (8192, 8192))


def bf16(dtype: str) -> Iterator[Case]:
    if dtype == "float32":
        mixed = partial(vgpu.matmul, precision="bf16")
        yield "2048", mixed, product, partial(dense, dtype, (2048, 2048), (2048, 2048))


def decompositions(dtype: str) -> Iterator[Case]:
    def arguments(name: str, shape: tuple[int, ...]) -> list[Any]:
        a, b = dense(dtype, shape, (*shape[:-1], 1))
        if name == "cholesky":
            a = a @ a.mT + shape[-1] * np.eye(shape[-1], dtype=dtype)
        return [a, b] if name == "solve" else [a]

    largest = {"lu_factor": 2048, "solve": 2048, "inv": 1536, "cholesky": 2048, "qr": 1536}
    largest |= {"svd": 768, "svdvals": 1024, "eigh": 1024, "eigvalsh": 1024, "eig": 512}
    for name, n in largest.items():
        shapes: list[tuple[int, ...]] = [(32, 32), (255, 255), (n, n), (1000, 6, 6)]
        if name in ("lu_factor", "qr", "svd", "svdvals"):
            shapes.append((20000, 48))
        unchecked = partial(scipy.linalg.lu_factor, check_finite=False)
        ours, peer = getattr(vgpu.linalg, name), getattr(np.linalg, name, unchecked)
        if name == "svd":
            ours, peer = (partial(f, full_matrices=False) for f in (ours, peer))
        for shape in shapes:
            yield f"{name} {label(shape)}", ours, peer, partial(arguments, name, shape)


def sparse(dtype: str) -> Iterator[Case]:
    def matrix(rows: int, columns: int, each: int) -> Any:
        places = np.sort(RANDOM.integers(columns, size=(rows, each), dtype=np.int32)).ravel()
        starts = np.arange(rows + 1, dtype=np.int32) * each
        return scipy.sparse.csr_array(
            (*dense(dtype, places.shape), places, starts), (rows, columns)
        )

    def arguments(kind: str, rows: int, columns: int, each: int) -> list[Any]:
        a = matrix(rows, columns, each)
        if kind == "sparse":
            return [a, matrix(columns, rows, each)]
        a = a.T if kind == "transposed" else a
        return [a, *dense(dtype, (a.shape[1], 32) if kind == "matrix" else a.shape[1:])]

    for size in [(1000, 1000, 10), (200000, 200000, 10), (30011, 20011, 17), (100000, 500, 5)]:
        for kind in ("vector", "transposed", "matrix", "sparse"):
            if kind != "sparse" or size[0] < 50000:
                name = f"{label(size[:2])}, {size[2]} a row, {kind}"
                yield name, product, product, partial(arguments, kind, *size)


def einsum(dtype: str) -> Iterator[Case]:
    def best_of_numpy(equation: str) -> Callable[..., Any]:
        """With or without a path, whichever is the faster here."""
        plain = equation in ("ij,ij->i", "ij,ij->j", "ii", "ik,kj")
        return partial(np.einsum, equation, optimize=not plain)

    for equation, lengths in {
        "ik,kj": dict(i=16, j=16, k=16),
        "ij,jk,kl,lm": dict(i=20, j=30, k=10, l=40, m=20),
        "ij,jk,kl": dict(i=1000, j=1000, k=1000, l=7),
        "ij,ij->i": dict(i=4001, j=501),
        "ij,ij->j": dict(i=4001, j=501),
        "bij,bjk->bik": dict(b=2000, i=12, j=12, k=12),
        "bhqd,bhkd->bhqk": dict(b=4, h=8, q=256, k=256, d=64),
        "pqrs,pi,qj,rk,sl->ijkl": dict.fromkeys("pqrsijkl", 31),
        "abcd,cebf->aedf": dict.fromkeys("abcdef", 24),
        "ni,ij,nj->n": dict(n=100000, i=24, j=24),
        "ijk,jr,kr->ir": dict(i=200, j=200, k=100, r=16),
    }.items():
        shapes = [tuple(lengths[x] for x in term) for term in equation.split("->")[0].split(",")]
        ours = partial(vgpu.einsum, equation)
        yield equation, ours, best_of_numpy(equation), partial(dense, dtype, *shapes)


def on_device(x: Any) -> Any:
    if scipy.sparse.issparse(x):
        return getattr(vgpu.sparse, f"{x.format}_array")(x)
    return vgpu.asarray(x)


def best(call: Callable[[], object], seconds: float) -> float:
    # OpenBLAS's threads spin for a tenth of a second after a call.
    time.sleep(0.12)
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 2 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        if times[0] > 2:
            break
    return min(times)


def compare(case: Case, seconds: float) -> tuple[float, float]:
    _, ours, peer, make = case
    given, wait = make(), vgpu.Device().synchronize
    placed = [on_device(x) for x in given]
    return best(lambda: (ours(*placed), wait()), seconds), best(lambda: peer(*given), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="of the cases to run")
    parser.add_argument("--seconds", type=float, default=0.3, help="for each side of a case")
    options = parser.parse_args()
    for group in (gemm, huge, bf16, decompositions, sparse, einsum):
        ratios = []
        for dtype in ("float32", "float64"):
            for case in group(dtype):
                name = f"{group.__name__} {dtype} {case[0]}"
                if re.search(options.pattern, name):
                    ours, peer = compare(case, options.seconds)
                    ratios.append(peer / ours)
                    times = f"{ours * 1e3:10.3f} ms {peer * 1e3:10.3f} ms"
                    print(f"{name:54}{times} {ratios[-1]:6.2f}x", flush=True)
        if ratios:
            mean = math.exp(np.log(ratios).mean())
            print(f"{group.__name__}: geometric mean {mean:.2f}x, least {min(ratios):.2f}x\n")


if __name__ == "__main__":
    main()
