"""The compact-data examples beside Numba, teneva and FLINT."""

from collections.abc import Callable
from functools import partial

import fused
import numba
import numpy as np
import teneva
from compact_oracles import Array, expand, smooth
from flint import nmod_poly

import gallery
import samples
from workload import Trial, Workload, in_parts, in_process


def formula(threads: int, small: bool) -> Trial:
    count = 1024 if small else 16384
    signal = np.random.default_rng(1).normal(size=count).astype(np.float32)
    numba.set_num_threads(threads)
    expected = fused.smooth(signal)
    blocks = np.arange(count).reshape(threads, -1, 8)
    peers = {
        "Numba": in_process(lambda: fused.smooth(signal)),
        "NumPy": in_parts(threads, lambda part: [smooth(signal, rows) for rows in blocks[part]]),
    }

    def verify(result: gallery.Result) -> None:
        np.testing.assert_allclose(result.array("smoothed.npy"), expected, atol=1e-5)

    size, inputs, passes = f"{count:,} x {count:,}", {"signal": signal}, 100 if small else 2
    return Trial("formula", size, count**2, "elements", peers, verify, inputs, {}, passes)


def by_gram(tensor: Array, error: float) -> list[Array]:
    """The example's own method, from teneva's factorisation of a matrix."""
    cores: list[Array] = []
    rest = tensor.reshape(1, -1)
    for _ in range(tensor.ndim - 1):
        # Its rows come back normalised, so they need their lengths again.
        left, right = teneva.matrix_svd(rest.reshape(4 * len(rest), -1), error)
        scale = np.linalg.norm(left, axis=0)
        cores.append((left / scale).reshape(len(rest), 4, -1))
        rest = np.multiply(right, scale[:, None], out=right)
    return [*cores, rest[:, :, None]]


def tensor_train(threads: int, small: bool) -> Trial:
    axes = 6 if small else 11
    x = np.arange(4**axes) / 4**axes
    a, b = np.sin(60 * x * x) / (1 + 8 * x) + np.sqrt(x), 1 / (1 + 100 * x)

    def work(compress: Callable[[Array, float], list[Array]]) -> list[Array]:
        share = 1e-5 / np.sqrt(axes - 1)
        trains = [compress(v.reshape([4] * axes), share * np.linalg.norm(v)) for v in (a, b)]
        teneva.add(teneva.mul(2, trains[0]), teneva.mul(-1, trains[1]))
        teneva.mul_scalar(*trains)
        return [teneva.full(train).ravel() for train in trains]

    def verify(result: gallery.Result) -> None:
        for name, theirs in zip("ab", work(by_gram), strict=True):
            assert np.linalg.norm(expand(result, name) - theirs) < 2e-5 * np.linalg.norm(theirs)

    peers = {
        "teneva, by Gram matrices": in_process(partial(work, by_gram)),
        "teneva.svd": in_process(partial(work, teneva.svd)),
    }
    size = f"2 x 4^{axes} doubles"
    return Trial("tensor-train", size, 2 * 4**axes, "elements", peers, verify, {"a": a, "b": b})


def recurrence(threads: int, small: bool) -> Trial:
    count, order, modulus = 1 if small else 4096, 16, 10**9 + 7
    random = np.random.default_rng(1)
    coefficients, starts = random.integers(0, modulus, (2, order))
    places = random.integers(0, 2**64, count, dtype=np.uint64)
    x = nmod_poly([0, 1], modulus)
    characteristic = nmod_poly([*(-coefficients[::-1]).tolist(), 1], modulus)
    backwards = nmod_poly(starts[::-1].tolist(), modulus)

    def terms(some: Array) -> list[int]:
        return [int((x.pow_mod(n, characteristic) * backwards)[order - 1]) for n in some.tolist()]

    def verify(result: gallery.Result) -> None:
        assert [int(row["term"]) for row in result.rows("terms.csv")] == terms(places)

    peers = {"FLINT": in_parts(threads, lambda part: terms(places[part::threads]))}
    inputs = {
        "recurrence": samples.table(
            ["coefficient", "start"], zip(coefficients, starts, strict=True)
        ),
        "wanted": samples.table(["n"], places[:, None]),
    }
    size = f"{count:,} of order 16, with n below 2^64"
    return Trial("recurrence", size, count, "terms", peers, verify, inputs, {}, 100 if small else 3)


WORKLOADS: dict[str, Workload] = {
    "formula": formula,
    "tensor-train": tensor_train,
    "recurrence": recurrence,
}
