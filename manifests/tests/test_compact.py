"""Formula buffers against NumPy, and the recurrence against a matrix power."""

import numpy as np
import pytest
from compact_oracles import smooth


def test_a_formula_is_read_as_a_matrix_larger_than_the_device(run):
    signal = np.random.default_rng(1).normal(size=4099).astype(np.float32)
    result = run("formula", {"signal": signal}, ["--memory=16Mi"], side=16)
    rows = np.arange(0, 4099, 6)
    expected = smooth(signal.astype(float), rows)
    np.testing.assert_allclose(result.array("smoothed.npy")[rows], expected, atol=2e-6)
    assert int(result.results["matrixBytes"]) == 4 * 4099**2 > 16 * 2**20
    assert float(result.results["ratio"]) == pytest.approx(4099**2 / (2 * 4099 + 256), rel=1e-3)


def term(coefficients, starts, n, modulus):
    step = np.eye(len(starts), k=1, dtype=int).astype(object)
    step[-1] = coefficients[::-1]
    state = np.array(starts, object)
    for bit in bin(n)[:1:-1]:
        if bit == "1":
            state = step @ state % modulus
        step = step @ step % modulus
    return state[0] % modulus


def test_the_sample_recurrence_is_fibonacci(run):
    rows = run("recurrence").rows("terms.csv")
    assert rows[0] == {"n": "10", "term": "55"}
    for row in rows:
        assert int(row["term"]) == term([1, 1], [0, 1], int(row["n"]), 10**9 + 7)


@pytest.mark.parametrize("modulus", [10**9 + 7, 2**31])
def test_terms_agree_with_a_matrix_power(run, modulus):
    coefficients, starts = [-1, 0, 2**40, -(2**63), 7], [3, -1, modulus - 1, 0, 2**62]
    places = [*range(7), 2**32, 10**18, 2**64 - 1]
    lines = [f"{c};{s}" for c, s in zip(coefficients, starts, strict=True)]
    inputs = {
        "recurrence": "\n".join(["Coefficient;Start", *lines]),
        "wanted": "\n".join(map(str, ["n", *places])),
    }
    rows = run("recurrence", inputs, modulus=modulus).rows("terms.csv")
    expected = [(n, term(coefficients, starts, n, modulus)) for n in places]
    assert [(int(row["n"]), int(row["term"])) for row in rows] == expected
