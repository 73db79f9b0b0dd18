"""The science examples beside Numba, lbmpy and NumPy."""

import io

import fused
import lbmpy
import numba
import numpy as np
import pystencils
import science_oracles as oracle

import gallery
import samples
from workload import Peer, Trial, Workload, in_process


def nbody(threads: int, small: bool) -> Trial:
    count, steps = (256, 1) if small else (4096, 100)
    random = np.random.default_rng(1)
    bodies = np.array([*random.normal(size=(6, count)), np.full(count, 1 / count)], np.float32)
    numba.set_num_threads(threads)

    def work() -> oracle.Array:
        fields = bodies.copy()
        for _ in range(steps):
            fields[:3] += 0.01 * fields[3:6]
            fused.pull(fields, 0.02)
            fields[:3] += 0.01 * fields[3:6]
        return fields.T

    expected = work()

    def verify(result: gallery.Result) -> None:
        moved = np.loadtxt(result.folder / "bodies.csv", delimiter=",", skiprows=1)
        np.testing.assert_allclose(moved, expected, atol=1e-3)

    size, peers = f"{count:,} bodies, {steps} step{'s' * (steps > 1)}", {"Numba": in_process(work)}
    inputs, params = (
        {"bodies": samples.table("x y z vx vy vz mass".split(), bodies.T)},
        {"steps": steps, "side": 1},
    )
    return Trial("nbody", size, count**2 * steps, "pairs", peers, verify, inputs, params)


def lattice(solid: oracle.Array, steps: int, threads: int) -> Peer:
    """lbmpy's vectorised kernel for the same method. It is spared the obstacle."""
    layout = pystencils.fields("cells(9), next(9): float32[2D]", layout="fzyx")
    config = pystencils.CreateKernelConfig(
        target=pystencils.Target.auto_cpu(), default_dtype="float32"
    )
    config.cpu.openmp.enable, config.cpu.openmp.num_threads = True, threads
    config.cpu.vectorize.enable = config.cpu.vectorize.assume_inner_stride_one = True
    kernel = lbmpy.create_lb_function(
        lbm_config=lbmpy.LBMConfig(relaxation_rate=1 / 0.554, compressible=True),
        lbm_optimisation=lbmpy.LBMOptimisation(
            symbolic_field=layout[0], symbolic_temporary_field=layout[1], cse_global=True
        ),
        config=config,
    )
    # A spare row staggers its planes too.
    padded = (9, solid.shape[0] + 1, solid.shape[1])
    one, other = (np.full(padded, 0.01, np.float32)[:, 1:].T for _ in range(2))

    def work() -> None:
        for _ in range(steps // 2):
            kernel(cells=one, next=other)
            kernel(cells=other, next=one)

    return in_process(work)


def fluid(threads: int, small: bool) -> Trial:
    (height, width), steps, passes = ((64, 128), 2, 500) if small else ((224, 576), 20, 50)
    solid = np.zeros((height, width), bool)
    solid[height // 3 : height // 2, 20:30] = True

    def verify(result: gallery.Result) -> None:
        # The large run would take NumPy too long.
        if small:
            expected = oracle.blow(solid, steps * passes, 0.1, 0.018)
            np.testing.assert_allclose(result.array("velocity.npy"), expected, atol=1e-4)

    size, peers = f"{width} x {height}, {steps} steps", {"lbmpy": lattice(solid, steps, threads)}
    inputs, params = {"solid": solid}, {"steps": steps}
    return Trial("fluid", size, solid.size * steps, "cells", peers, verify, inputs, params, passes)


def raytracer(threads: int, small: bool) -> Trial:
    width, height, passes = (64, 36, 100) if small else (960, 540, 2)
    scene = gallery.manifest("raytracer")["spec"]["program"]["inputs"]["scene"]["text"]
    spheres = np.loadtxt(io.StringIO(scene), delimiter=",", skiprows=1)
    numba.set_num_threads(threads)
    expected = fused.render(spheres, width, height)

    def verify(result: gallery.Result) -> None:
        assert np.mean(abs(result.array("raytracer.npy") - expected) > 2e-3) < 0.005

    peers = {"Numba": in_process(lambda: fused.render(spheres, width, height))}
    size, params = f"{width} x {height}, 9 rays a pixel", {"width": width, "height": height}
    return Trial("raytracer", size, width * height, "pixels", peers, verify, {}, params, passes)


def train(threads: int, small: bool) -> Trial:
    rows, epochs = (256, 1) if small else (3072, 300)
    random = np.random.default_rng(1)
    table = random.normal(size=(rows, 2)).astype(np.float32)
    labels = np.digitize(table[:, 0] * table[:, 1], [-0.2, 0.2])
    labels[:3] = 0, 1, 2  # classes are numbered as they appear
    start = random.normal(size=(6, 128)).astype(np.float32) / 4

    def verify(result: gallery.Result) -> None:
        gaps = abs(result.array("weights.npy") - oracle.train(table, labels, start, epochs))
        assert np.median(gaps) < 5e-3

    peers = {"NumPy": in_process(lambda: oracle.train(table, labels, start, epochs))}
    inputs: dict[str, gallery.Input] = {
        "examples": samples.table(["label", "a", "b"], zip(labels, *table.T, strict=True)),
        "weights": start,
    }
    size, params = (
        f"{rows:,} rows, {epochs} epoch{'s' * (epochs > 1)}",
        {"epochs": epochs, "side": 1},
    )
    return Trial("train", size, rows * epochs, "rows", peers, verify, inputs, params)


WORKLOADS: dict[str, Workload] = {
    "nbody": nbody,
    "fluid": fluid,
    "raytracer": raytracer,
    "train": train,
}
