"""Decompositions, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.linalg
from vgpu_runtime import linalg

ORDERS = [1, 2, 3, 8, 17, 33, 70, 131, 331]
OBLONG = [(1, 5), (5, 1), (7, 4), (40, 90), (500, 37), (150, 140)]
each_type = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def random(*shape):
    return np.random.default_rng(shape).standard_normal(shape)


def conditioned(m, n, dtype=float):
    """A matrix whose singular values are from 1 to 2."""
    u, v = (np.linalg.qr(random(rows, min(m, n))).Q for rows in (m, n + 1))
    v = np.linalg.qr(v[1:]).Q
    return (u * np.linspace(1, 2, min(m, n)) @ v.T).astype(dtype)


def error(found, exact):
    assert np.shape(found) == np.shape(exact)
    return np.linalg.norm(np.ravel(found - exact)) / (np.linalg.norm(np.ravel(exact)) or 1)


def agrees(found, expected, dtype=float):
    assert error(np.asarray(found), expected) <= (1e-6 if dtype == np.float32 else 1e-12)


def same(name, *arrays, peer=np.linalg, **options):
    """Our function gives what the peer's does: types, shapes and values."""
    results = (getattr(side, name)(*arrays, **options) for side in (linalg, peer))
    ours, theirs = (x if isinstance(x, tuple) else (x,) for x in results)
    for found, expected in zip(ours, theirs, strict=True):
        assert found.dtype == expected.dtype, name
        agrees(np.asarray(found) * 1.0, expected * 1.0, np.asarray(arrays[0]).dtype)


def wide(*arrays):
    return [np.asarray(x).astype(complex if x.dtype.kind == "c" else float) for x in arrays]


@each_type
def test_systems_inverses_and_cholesky(dtype):
    for n in ORDERS:
        a = conditioned(n, n, dtype)
        for shape in [(n,), (n, 5), (n, 211)]:
            same("solve", a, random(*shape).astype(dtype))
        same("inv", a)
        same("slogdet", a)
        same("det", a / dtype(1.47))
        for upper, other in [(False, np.triu), (True, np.tril)]:
            unread = other(np.full((n, n), np.nan, dtype), -1 if upper else 1)
            same("cholesky", a @ a.T + unread, upper=upper)
            triangle = np.linalg.cholesky(a @ a.T, upper=upper)
            b = random(n, 103).astype(dtype)
            found = linalg.solve_triangular(triangle + unread, b, lower=not upper)
            agrees(found, np.linalg.solve(*wide(triangle, b)), dtype)


@each_type
def test_lu(dtype):
    for m, n in [*zip(ORDERS, ORDERS, strict=True), *OBLONG]:
        a = conditioned(m, n, dtype)
        (p, lower, upper), theirs = wide(*linalg.lu(a)), wide(*scipy.linalg.lu(a))
        limit = max(
            1e-6 if dtype == np.float32 else 1e-12, 2 * error(np.linalg.multi_dot(theirs), a)
        )
        assert error(p @ lower @ upper, a) <= limit
        assert (
            abs(lower).max() <= 1 and not np.triu(lower, 1).any() and not np.tril(upper, -1).any()
        )
        if dtype == np.float64:
            same("lu", a, peer=scipy.linalg)
            same("lu_factor", a, peer=scipy.linalg)
        if dtype == np.float64 and m == n:
            agrees(linalg.lu_solve(linalg.lu_factor(a), a[0]), np.linalg.solve(a, a[0]))


def decomposes(a, dtype=float):
    """SVD and QR give orthogonal factors whose product is the matrix."""
    k = min(a.shape)
    same("svdvals", a)
    for full in (False, True):
        u, s, vh = wide(*linalg.svd(a, full_matrices=full))
        q, r = wide(*linalg.qr(a, mode="complete" if full else "reduced"))
        agrees(u[:, :k] * s @ vh[:k], a, dtype)
        agrees(q @ r, a, dtype)
        for basis in (u, vh.T, q):
            agrees(basis.T @ basis, np.eye(len(basis) if full else k), dtype)


@each_type
def test_qr_and_svd(dtype):
    for m, n in [*zip(ORDERS, ORDERS, strict=True), *OBLONG]:
        a = conditioned(m, n, dtype)
        same("qr", a)
        agrees(linalg.qr_r(a), np.linalg.qr(a, mode="r"), dtype)
        decomposes(a, dtype)


def diagonalises(a, dtype=float):
    symmetric = np.tril(a) + np.tril(a, -1).T
    same("eigvalsh", a)
    values, vectors = wide(*linalg.eigh(a.T, "U"))
    agrees(values, np.linalg.eigvalsh(a), dtype)
    agrees(vectors * values @ vectors.T, symmetric, dtype)
    agrees(vectors.T @ vectors, np.eye(len(a)), dtype)
    values, vectors = wide(*linalg.eig(a))
    agrees(np.linalg.norm(vectors, axis=0), np.ones(len(a)), dtype)
    residual = np.linalg.norm(a @ vectors - vectors * values)
    assert residual <= (1e-6 if dtype == np.float32 else 1e-12) * np.linalg.norm(a)


@each_type
def test_eigenvalues(dtype):
    for n in ORDERS:
        a = conditioned(n, n, dtype)
        diagonalises(a, dtype)
        agrees(np.sort(linalg.eigvals(a)), np.sort(np.linalg.eigvals(a)), dtype)


@pytest.mark.parametrize("n", [2, 5, 40, 170])
def test_matrices_with_structure(n):
    steps = np.arange(n)
    for a in [
        np.zeros((n, n)),
        np.ones((n, n)),
        np.eye(n),
        np.eye(n, k=1),
        np.roll(np.eye(n), 1, axis=0),
        np.diag(steps % 3 - 1.0),
        np.triu(np.ones((n, n))),
        random(n, 2) @ random(2, n),
        1 / (1 + np.add.outer(steps, steps)),
        np.diag(abs(steps - n // 2) * 1.0) + np.eye(n, k=1) + np.eye(n, k=-1),
        np.kron(np.eye(n), random(2, 2))[:n, :n],
    ]:
        decomposes(a)
        decomposes(np.r_[a, a])
        diagonalises(a)


def test_graphs_whose_singular_values_coincide():
    # The first attempt at each of these fails its check.
    for seed in (13, 42, 90, 93):
        decomposes((np.random.default_rng(seed).random((165, 165)) < 2 / 165) * 1.0)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_extreme_scales(scale):
    a = conditioned(40, 40)
    for name in ("svdvals", "eigvalsh", "qr_r"):
        function = getattr(linalg, name)
        agrees(np.asarray(function(a * scale)) / scale, np.asarray(function(a)))
    same("slogdet", a * scale)
    agrees(linalg.det(np.diag([scale, scale, 1 / scale, 3 / scale])), 3.0)


def test_values_alone_are_exact_for_a_diagonal_matrix():
    values = [-3, -1e-30, 0, 0, 0.25, 7, 7]
    assert np.asarray(linalg.eigvalsh(np.diag(values[::-1]))).tolist() == values
    assert np.asarray(linalg.svdvals(np.diag([0, -0.5, 3, 3]))).tolist() == [3, 3, 0.5, 0]


def test_eigenvalues_of_a_badly_scaled_matrix():
    a, scales = conditioned(12, 12), 10.0 ** np.arange(-18, 18, 3)
    found = linalg.eigvals(a * scales / scales[:, None])
    agrees(np.sort(found), np.sort(np.linalg.eigvals(a)))


def test_stacks_and_integers():
    a = random(3, 50, 4, 4) + 6 * np.eye(4)
    for name in ("inv", "det", "slogdet", "qr", "svdvals", "eigvalsh", "pinv", "matrix_rank"):
        same(name, a)
        same(name, a.mT[::-1, ::2])
        same(name, np.array([[2, 1], [1, 3]], np.int8))
    same("cholesky", a @ a.mT)
    same("solve", a, random(4))
    same("solve", a[0], random(2, 1, 4, 3))


def test_empty_matrices():
    for name in "inv det slogdet cholesky qr svd svdvals eigh eigvalsh pinv".split():
        same(name, np.zeros((0, 0)))
        same(name, np.zeros((0, 3, 3)))
    for shape in [(0, 3), (3, 0)]:
        same("svd", np.zeros(shape))
        same("qr", np.zeros(shape), mode="complete")
    same("solve", np.zeros((0, 0)), np.zeros((0, 2)))
    same("solve", np.eye(3), np.zeros((3, 0)))
    assert [x.shape for x in linalg.eig(np.zeros((0, 0)))] == [(0,), (0, 0)]
    assert [x.shape for x in linalg.lu_factor(np.zeros((0, 0)))] == [(0, 0), (0,)]


@pytest.mark.parametrize("n", [2, 60])
def test_singular_matrices(n):
    a = np.ones((n, n))
    for fails in (linalg.inv, lambda a: linalg.solve(a, a[0])):
        with pytest.raises(np.linalg.LinAlgError, match="Singular matrix"):
            fails(np.stack([np.eye(n), a])[::-1])
    with pytest.raises(np.linalg.LinAlgError, match="Singular matrix"):
        linalg.solve_triangular(np.eye(n, k=1), a)
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        linalg.cholesky(a.astype(np.float32))
    assert [float(x) for x in (linalg.det(a), *linalg.slogdet(a))] == [0, 0, -np.inf]
    same("lu", a, peer=scipy.linalg)
    same("matrix_rank", a)
    same("pinv", a, rtol=1e-10)


@pytest.mark.parametrize("n", [1, 2, 3, 40])
def test_nan_raises_or_spreads_as_in_numpy(n):
    """What NumPy does is written down, since OpenBLAS's kernels for each CPU may differ in it."""
    a = np.eye(n) * n + 1
    a[-1, 0] = a[0, -1] = np.nan
    raising = ["svd", "svdvals", "pinv", "eig", "eigvals"] + ["eigvalsh"] * (n > 2)
    raising += ["eigh"] * (n == 3)
    for name in {"cholesky", "inv", "det", "slogdet", "qr", "eigh", "eigvalsh", *raising}:
        if name in raising:
            with pytest.raises(np.linalg.LinAlgError):
                getattr(linalg, name)(a)
        else:
            result = getattr(linalg, name)(a)
            parts = result if isinstance(result, tuple) else [result]
            assert any(np.isnan(np.asarray(part)).any() for part in parts), name


def test_infinity_ends_at_once():
    a = np.array([[1, 2, 3], [4, np.inf, 6], [7, 8, 9]])
    assert np.isnan(np.asarray(linalg.svdvals(a))).all()
    for function in (linalg.eig, linalg.eigvalsh):
        with pytest.raises(np.linalg.LinAlgError):
            function(a)


def test_bad_arguments():
    for function in (linalg.inv, linalg.det, linalg.cholesky, linalg.eigh, linalg.eig):
        with pytest.raises(np.linalg.LinAlgError, match="square"):
            function(np.ones((2, 3)))
    with pytest.raises(np.linalg.LinAlgError, match="at least 2 axes"):
        linalg.svd(np.ones(3))
    with pytest.raises(ValueError, match="must have 2 rows"):
        linalg.solve(np.eye(2), np.ones(3))
    with pytest.raises(ValueError, match="pivot 2"):
        linalg.lu_solve((np.eye(2), [0, 2]), np.ones(2))
    with pytest.raises(TypeError, match="real numbers"):
        linalg.inv(np.eye(2) * 1j)


def test_the_rest_of_the_standard():
    a = random(2, 3, 5)
    for order in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf):
        same("matrix_norm", a, ord=order, keepdims=order == 1)
    for order in (0, 1, 2, 3.5, -1, np.inf, -np.inf):
        same("vector_norm", a, ord=order)
        same("vector_norm", a, ord=order, axis=(0, 2), keepdims=True)
    for offset in (-4, -1, 0, 3, 4):
        same("diagonal", a, offset=offset)
        same("trace", a, offset=offset)
    for power in (-3, 0, 1, 6):
        same("matrix_power", conditioned(4, 4), power)
    same("cross", a, a[::-1], axis=-2)
    same("outer", a[0, 0], a[1, :, 0])
