"""Tensor trains against NumPy."""

import numpy as np
import pytest
from compact_oracles import expand

import gallery


def svd_ranks(array, tolerance):
    """The ranks that Oseledets's TT-SVD keeps for an array of 4^6 elements."""
    rest, ranks = array.reshape(1, -1), [1]
    for _ in range(5):
        _, values, rows = np.linalg.svd(rest.reshape(4 * ranks[-1], -1), full_matrices=False)
        tails = np.cumsum(values[::-1] ** 2)
        ranks.append(int(np.sum(tails > tolerance**2 / 5 * tails[-1])))
        rest = values[: ranks[-1], None] * rows[: ranks[-1]]
    return [*ranks, 1]


def test_trains_keep_their_tolerance_and_report_the_truth_for_random_data_too(run):
    x = np.linspace(0, 1, 4000)
    a, b = np.sin(40 * x * x) + np.sqrt(x), np.random.default_rng(2).normal(size=4000)
    result = run("tensor-train", {"a": a.reshape(40, 100), "b": b}, tolerance=1e-3, rank=64)

    for name, array in ("a", a), ("b", b):
        cores, ranks = result.array(f"{name}-cores.npy"), result.array(f"{name}-ranks.npy")
        assert ranks.tolist() == svd_ranks(np.pad(array, (0, 96)), 1e-3)
        error = np.linalg.norm(expand(result, name)[:4000] - array) / np.linalg.norm(array)
        assert error <= 1e-3
        assert float(result.results[f"error{name.upper()}"]) == pytest.approx(error, 1e-3, 1e-12)
        ratio = array.nbytes / (cores.nbytes + ranks.nbytes)
        assert float(result.results[f"ratio{name.upper()}"]) == pytest.approx(ratio, 1e-3)
    assert float(result.results["ratioA"]) > 5 and float(result.results["ratioB"]) < 1

    a, b = expand(result, "a"), expand(result, "b")
    np.testing.assert_allclose(expand(result, "sum"), 2 * a - b, atol=1e-10)
    assert float(result.results["dot"]) == pytest.approx(a @ b, 1e-9)

    noise = np.random.default_rng(3).normal(size=4**8)
    with pytest.raises(gallery.Failed, match="raise `rank`"):
        run("tensor-train", {"a": noise}, tolerance=1e-3, rank=64)
