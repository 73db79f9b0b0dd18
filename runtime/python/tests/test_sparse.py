"""Sparse products, against SciPy."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from vgpu_runtime import sparse

KINDS = [sparse.csr_array, sparse.csc_array]
SHAPES = [(1, 1), (7, 5), (0, 4), (4, 0), (1500, 900)]


def random(shape, dtype):
    rng = np.random.default_rng(shape)
    return (rng.random(shape) * (rng.random(shape) < (0.5 if max(shape) < 10 else 0.05))).astype(
        dtype
    )


def agrees(found, exact, dtype):
    found = np.asarray(found)
    assert (found.dtype, found.shape) == (dtype, exact.shape)
    limit = 1e-6 if dtype == np.float32 else 1e-12
    assert np.linalg.norm(found - exact) <= limit * np.linalg.norm(exact)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", KINDS)
def test_products(kind, dtype):
    for m, k in SHAPES:
        dense = random((m, k), dtype)
        a, exact = kind(scipy.sparse.coo_array(dense)), dense.astype(float)
        agrees(a.toarray(), exact, dtype)
        for columns in [(), (0,), (1,), (3,), (83,)]:
            right, left = random((k, *columns), dtype) + 1, random((*columns, m), dtype) + 1
            agrees(a @ right, exact @ right, dtype)
            agrees(left @ a, left @ exact, dtype)
        for other in KINDS:
            right = random((k, 130), dtype)
            product = a @ other(scipy.sparse.csr_array(right))
            assert type(product) is kind
            agrees(product.to_scipy().toarray(), exact @ right, dtype)


def test_duplicates_add_up_and_only_stored_entries_meet_nan():
    parts = [1.0, 2.0, 4.0, 0.0], [2, 0, 2, 1], [0, 3, 3, 4]
    x = np.array([1, np.nan, 10])
    for kind, theirs in zip(KINDS, [scipy.sparse.csr_array, scipy.sparse.csc_array], strict=True):
        a, expected = kind(parts, (3, 3)), theirs(parts, (3, 3))
        np.testing.assert_array_equal(a @ x, expected @ x)
        np.testing.assert_array_equal((a @ a.T).toarray(), (expected @ expected.T).toarray())


def test_malformed_matrices_are_refused():
    good = sparse.csr_array(([1.0, 1.0], [0, 1], [0, 1, 2]), (2, 2))
    uses = [
        lambda a: a @ np.ones(2),
        lambda a: a @ np.ones((2, 9)),
        lambda a: a @ good,
        lambda a: good @ a,
        lambda a: a.toarray(),
    ]
    faults = [
        ([0, 2], [0, 1, 2], "outside its shape"),
        ([-1, 0], [0, 1, 2], "outside its shape"),
        ([0, 1], [0, 2, 1], "indptr must rise"),
        ([0, 1], [0, 1, 3], "indptr must rise"),
        ([0], [0, 1, 1], "same length"),
    ]
    for kind, use, (indices, indptr, cause) in itertools.product(KINDS, uses, faults):
        with pytest.raises(ValueError, match=cause):
            use(kind(([1.0, 2.0], np.int32(indices), indptr), (2, 2)))
    with pytest.raises(ValueError, match="2147483647"):
        sparse.csr_array(([1.0], [2**32], [0, 1]), (1, 1))
    with pytest.raises(ValueError, match="inner lengths"):
        good @ np.ones(3)
