"""Transforms, convolution, calculus and the multipole method, against NumPy and SciPy."""

import itertools

import numpy as np
import pytest
import scipy.fft
import scipy.integrate
import scipy.signal
import vgpu_runtime as vgpu

REAL = [np.float32, np.float64]
COMPLEX = [np.complex64, np.complex128]


def random(shape, dtype, seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def wide(x):
    return x.astype(np.promote_types(x.dtype, np.float64))


def error(ours, exact):
    return np.linalg.norm(np.ravel(ours - exact)) / (np.linalg.norm(np.ravel(exact)) or 1)


def agrees(ours, peer, *inputs, **options):
    """Compares with the peer's answer in double precision."""
    got = np.asarray(ours(*inputs, **options))
    exact = np.asarray(peer(*map(wide, inputs), **options))
    case = (ours.__name__, [x.shape for x in inputs], options)
    assert (got.shape, got.dtype.kind) == (exact.shape, exact.dtype.kind), case
    assert got.real.dtype == inputs[0].real.dtype, case
    assert error(got, exact) <= (1e-6 if got.real.dtype == np.float32 else 1e-12), case


def transforms(name, x, **options):
    agrees(getattr(vgpu.fft, name), getattr(scipy.fft, name), x, **options)


# Past the short ones: powers of two, ragged rows, every kind of radix, a prime and twice a prime.
LENGTHS = [
    *range(1, 41),
    127,
    1000,
    1009,
    4096,
    1 << 16,
    1 << 17,
    3**10,
    70_000,
    2 * 11 * 13 * 127 * 3,
    65_537,
    2 * 40_009,
]


@pytest.mark.parametrize("real, complex_", list(zip(REAL, COMPLEX, strict=True)))
def test_lines_of_every_kind_of_length(real, complex_):
    for n in LENGTHS:
        x, z = random(n, real), random(n, complex_)
        for name in ["fft", "ifft", "rfft", "ihfft"]:
            transforms(name, x)
        for name in ["fft", "ifft", "irfft", "hfft"]:
            transforms(name, z, n=n)


@pytest.mark.parametrize("real, complex_", list(zip(REAL, COMPLEX, strict=True)))
def test_every_axis_of_odd_and_skinny_arrays(real, complex_):
    shapes = [shape for n in range(1, 27) for shape in [(n, 11), (11, n)]]
    shapes += [(3, 512, 70), (2048, 9), (131, 20), (20_000, 2), (2, 40_000), (40_000, 3), (5000, 6)]
    for shape in shapes:
        x, z = random(shape, real), random(shape, complex_)
        for axis in range(len(shape)):
            transforms("ifft", z, axis=axis)
            transforms("rfft", x, axis=axis)
            transforms("irfft", z, axis=axis, n=shape[axis])
        transforms("fftn", z)
        transforms("fftn", x)


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
def test_axes_lengths_and_norms(norm):
    x, z = random((6, 9, 10, 7), np.float64), random((6, 9, 10, 7), np.complex128)
    cases = [{}, {"axes": (3, 0)}, {"s": (5, 12)}, {"s": (-1, 4, 13), "axes": (1, -1, 2)}]
    for options in cases:
        for name, y in [("fftn", z), ("ifftn", z), ("ifftn", x), ("rfftn", x), ("irfftn", z)]:
            transforms(name, y, norm=norm, **options)
    for name, y in [
        ("fft2", z),
        ("ifft2", z),
        ("rfft2", x),
        ("irfft2", z),
        ("hfft", z),
        ("ihfft", x),
    ]:
        transforms(name, y, norm=norm)


def test_views_and_integers_are_transformed_and_left_alone():
    z = random((12, 20), np.complex128)
    array = vgpu.asarray(z)
    assert error(np.asarray(vgpu.fft.irfftn(array.T[::-2])), scipy.fft.irfftn(z.T[::-2])) < 1e-14
    vgpu.fft.irfftn(array)
    assert np.array_equal(np.asarray(array), z)
    assert error(np.asarray(vgpu.fft.fft(np.arange(9))), scipy.fft.fft(np.arange(9))) < 1e-14


def test_nan_stays_in_its_own_line():
    x = random((9, 9, 16), np.float32)
    x[3, 4, 5] = np.nan
    for name, axis in itertools.product(["fft", "rfft", "irfft"], range(3)):
        ours = np.asarray(getattr(vgpu.fft, name)(x, axis=axis))
        theirs = getattr(scipy.fft, name)(x, axis=axis)
        assert np.array_equal(np.isnan(ours).any(axis), np.isnan(theirs).any(axis))
        assert np.isnan(ours[np.isnan(theirs)]).all()


def test_empty_and_wrong_transforms_are_treated_as_by_scipy():
    transforms("rfft", np.zeros((0, 6)))
    transforms("fft", np.zeros((3, 0)), n=4)
    transforms("fftn", np.ones((2, 3)), axes=())
    for kind, name, x, options in [
        (ValueError, "fft", np.zeros(0), {}),
        (ValueError, "fft", np.zeros(4), {"n": 0}),
        (ValueError, "fft", np.zeros(4), {"norm": "unit"}),
        (ValueError, "fftn", np.zeros((4, 4)), {"axes": (0, -2)}),
        (ValueError, "fftn", np.zeros((4, 4)), {"axes": (2,)}),
        (ValueError, "fftn", np.zeros((4, 4)), {"s": (4,), "axes": (0, 1)}),
        (ValueError, "fftn", np.zeros(4), {"s": (4, 4)}),
        (ValueError, "rfftn", np.zeros(4), {"axes": ()}),
        (TypeError, "rfft", np.zeros(4, complex), {}),
    ]:
        for module in [vgpu.fft, scipy.fft]:
            with pytest.raises(kind):
                getattr(module, name)(x, **options)
    with pytest.raises(vgpu.OutOfMemoryError):
        vgpu.fft.fft(np.zeros(4), n=1 << 50)


def test_shifts_and_frequencies():
    x = np.arange(60).reshape(3, 4, 5, 1)
    for name, axes in itertools.product(["fftshift", "ifftshift"], [None, 2, (0, -3)]):
        assert np.array_equal(
            getattr(vgpu.fft, name)(x, axes=axes), getattr(np.fft, name)(x, axes=axes)
        )
    assert np.array_equal(vgpu.fft.fftfreq(5, d=0.2), [0, 1, 2, -2, -1])
    assert np.array_equal(vgpu.fft.rfftfreq(4, d=0.25), [0, 1, 2])


def test_a_plan_takes_only_its_own_arrays():
    plan, x = (
        vgpu.fft.Plan(vgpu.fft.rfftn, (6, 8), np.float32, norm="ortho"),
        random((6, 8), np.float32),
    )
    assert (plan.output_shape, plan.output_dtype) == ((6, 5), np.complex64)
    assert error(np.asarray(plan(x)), scipy.fft.rfftn(x, norm="ortho")) < 1e-6
    with pytest.raises(ValueError, match="the plan is for float32"):
        plan(x[1:])


ON_A_CARD = """
import ctypes
x = np.random.default_rng(0).standard_normal((3, 10, 12))
z = np.fft.rfft2(x)
cases = [("fft", z), ("ifftn", z), ("rfft2", x), ("irfft2", z), ("hfft", z)]
for real in [np.float32, np.float64]:
    for name, y in cases:
        array = vgpu.asarray(y.astype(np.result_type(real, 1j) if y.dtype.kind == "c" else real))
        for norm in ["ortho", "backward"]:
            ours = getattr(vgpu.fft, name)(array, norm=norm)
            assert np.allclose(ours, getattr(np.fft, name)(y, norm=norm), atol=1e-4)
assert np.allclose(vgpu.signal.convolve(x[0, 0], x[1, 0]), np.convolve(x[0, 0], x[1, 0]))
handle = ctypes.c_int()
ctypes.CDLL("libcufft.so").cufftCreate(ctypes.byref(handle))
print("plans:", handle.value - 1)
"""


def test_a_card_uses_the_cufft_of_its_image(python, dist, tmp_path):
    # The gate hides that the driver is a CPU's. Our libcufft numbers its plans from 1.
    (tmp_path / "libcufft.so").symlink_to(dist / "lib/libcufft.so")
    gate = [dist / "bin/vgpu", "exec", "--driver", dist / "lib/libcuda.so.1", "--"]
    output = python(ON_A_CARD, *gate, LD_LIBRARY_PATH=str(tmp_path)).communicate()
    assert output == ("plans: 8\n", "")


PAIRS = [
    ((1,), (1,)),
    ((7,), (4,)),
    ((33,), (200,)),
    ((700,), (700,)),
    ((40_001,), (6,)),
    ((301,), (20_000,)),
    ((45, 70), (4, 5)),
    ((500, 2), (9, 1)),
    ((9, 10, 11), (3, 2, 11)),
]


@pytest.mark.parametrize("dtype", REAL + COMPLEX)
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_convolution_by_each_method(name, dtype):
    def peer(a, b, mode, method):
        return getattr(scipy.signal, name)(a, b, mode, "fft")

    cases = itertools.product(PAIRS, ["full", "same", "valid"], ["auto", "direct", "fft"])
    for (a, b), mode, method in cases:
        agrees(
            getattr(vgpu.signal, name),
            peer,
            random(a, dtype),
            random(b, dtype, 1),
            mode=mode,
            method=method,
        )


def test_convolution_of_unusual_input():
    a, b = random((3, 40), np.float64), random((8, 5), np.float64)
    for method in ["direct", "fft"]:
        agrees(vgpu.signal.convolve, scipy.signal.convolve, a, b, mode="same", method=method)
    a[0, 20], b[0, 0] = np.nan, np.inf
    np.testing.assert_allclose(vgpu.signal.convolve(a[0], b[0]), np.convolve(a[0], b[0]))
    for x, y, mode in [
        (a, b, "valid"),
        (a, b[0], "full"),
        (a[0], b[0, :0], "full"),
        (a, b, "half"),
    ]:
        with pytest.raises(ValueError):
            vgpu.signal.convolve(x, y, mode)


@pytest.mark.parametrize("dtype", [*REAL, np.complex128])
def test_integrals_and_derivatives(dtype):
    def gradient(y, x=None, dx=1.0, **options):
        return np.gradient(y, dx if x is None else x, **options)

    for shape, axis in [
        ((3,), 0),
        ((100_001,), 0),
        ((4, 10, 7), 1),
        ((6, 9000), 0),
        ((900, 40), -1),
    ]:
        y = random(shape, dtype) + 3
        x = np.cumsum(np.random.default_rng(1).integers(2, 5, shape[axis]) / 4).astype(y.real.dtype)
        for inputs in [(y,), (y, x)]:
            where = {"dx": 0.3, "axis": axis}
            for name in ["trapezoid", "simpson", "cumulative_trapezoid"]:
                agrees(
                    getattr(vgpu.calculus, name), getattr(scipy.integrate, name), *inputs, **where
                )
            agrees(
                vgpu.calculus.cumulative_trapezoid,
                scipy.integrate.cumulative_trapezoid,
                *inputs,
                initial=0,
                **where,
            )
            for order in [1, 2]:
                agrees(vgpu.calculus.gradient, gradient, *inputs, edge_order=order, **where)
        agrees(vgpu.calculus.diff, np.diff, y, n=2, axis=axis)


def test_calculus_of_too_few_samples():
    for n in [0, 1, 2]:
        agrees(vgpu.calculus.trapezoid, np.trapezoid, np.ones((2, n)))
        agrees(vgpu.calculus.diff, np.diff, np.ones((2, n)), n=5)
    for n in [1, 2]:
        agrees(vgpu.calculus.simpson, scipy.integrate.simpson, np.ones(n))
    y = np.array([1, 2, np.nan, 4, 5, 6])
    np.testing.assert_array_equal(vgpu.calculus.gradient(y), np.gradient(y))
    with pytest.raises(ValueError, match="at least 3 samples"):
        vgpu.calculus.gradient(y[:2], edge_order=2)
    with pytest.raises(ValueError, match="coordinates must have shape"):
        vgpu.calculus.trapezoid(y, y[1:])


def summed(sources, charges, targets):
    offsets = wide(sources) - wide(targets)[:, None]
    distances = np.linalg.norm(offsets, axis=2)
    inverse = np.divide(1, distances, where=distances > 0, out=np.zeros_like(distances))
    return inverse @ charges, np.einsum("ts,tsk->tk", inverse**3 * charges, offsets)


def bodies(kind, n=6000):
    rng = np.random.default_rng(2)
    normal = rng.standard_normal((n, 3))
    return {
        "cube": rng.random((n, 3)),
        "sphere": normal / np.linalg.norm(normal, axis=1, keepdims=True),
        "halo": normal * np.exp(2 * rng.standard_normal((n, 1))) * 1e20,
        "line": normal * [0, 0, 1e-20],
        "repeats": np.round(normal * 2) + 1e6,
    }[kind]


@pytest.mark.parametrize("kind", ["cube", "sphere", "halo", "line", "repeats"])
def test_multipole_meets_its_tolerance(kind):
    positions = bodies(kind)
    charges = random(len(positions), np.float64)
    exact = summed(positions, charges, positions[::30])
    for tolerance in [1e-2, 1e-6, None]:
        field = vgpu.nbody.multipole(positions, charges, tolerance=tolerance)
        for ours, theirs in zip(field, exact, strict=True):
            assert error(np.asarray(ours)[::30], theirs) <= (tolerance or 1e-12)


def test_multipole_at_other_targets_in_single_precision():
    sources, targets = bodies("cube").astype(np.float32), bodies("sphere", 3000).astype(np.float32)
    charges = np.abs(random(len(sources), np.float32))
    field = vgpu.nbody.multipole(sources, charges, targets)
    for ours, theirs in zip(field, summed(sources, charges, targets[::20]), strict=True):
        assert ours.dtype == np.float32 and error(np.asarray(ours)[::20], theirs) <= 1e-6


def test_multipole_of_unusual_input():
    points, charges, nowhere = np.eye(3), np.ones(3), np.array([[np.nan, 0, 0], [0, 0, 0]])
    assert np.array_equal(
        vgpu.nbody.multipole(points[:0], charges[:0], points).gradient, np.zeros((3, 3))
    )
    assert vgpu.nbody.multipole(points[:0], charges[:0]).gradient.shape == (0, 3)
    np.testing.assert_allclose(
        vgpu.nbody.multipole(points, charges, nowhere).potential, [np.nan, 3]
    )
    assert np.isnan(vgpu.nbody.multipole(nowhere, charges[:2], points).potential).all()
    for arguments, options in [
        ((points[:, :2], charges), {}),
        ((points, charges[1:]), {}),
        ((points, charges), {"tolerance": 0.0}),
    ]:
        with pytest.raises(ValueError):
            vgpu.nbody.multipole(*arguments, **options)
