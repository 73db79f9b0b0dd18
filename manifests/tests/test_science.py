"""The simulations, the ray tracer and the network against NumPy."""

import io
import signal
import subprocess
import time

import numpy as np
import pytest
import science_oracles as oracle

import gallery
import samples

PNG = b"\x89PNG"


def test_heat_spreads_as_the_analytic_solution_says(run):
    result = run("heat", size=96, torches=1, bursts=1, stride=0, pause=100)
    y, x = np.mgrid[-48:48, -48:48]
    variance = 16 + 2 * 0.03 * 100
    bell = 50000 * np.exp(-(x * x + y * y) / (2 * variance)) / (2 * np.pi * variance)
    np.testing.assert_allclose(result.array("heat.npy"), 20 + bell, atol=0.005 * bell.max())


def test_bodies_move_as_in_numpy(run):
    random = np.random.default_rng(1)
    bodies = np.column_stack([random.normal(size=(77, 6)), random.uniform(0, 0.05, 77)])
    table = samples.as_a_spreadsheet_saves(samples.table("x y z vx vy vz mass".split(), bodies))
    result = run("nbody", {"bodies": table}, steps=20, side=32)
    moved = np.loadtxt(result.folder / "bodies.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(moved, oracle.orbit(bodies, 20, 0.02, 0.1), atol=2e-5)
    assert result.bytes("nbody.png").startswith(PNG)


def test_the_wind_flows_as_in_numpy(run):
    solid = np.zeros((37, 70), bool)
    solid[12:22, 15:19] = True
    result = run("fluid", {"solid": solid}, steps=101)
    expected = oracle.blow(solid, 101, 0.1, 0.018)
    assert expected[..., 0].min() < 0, "it flows backwards in the obstacle's wake"
    np.testing.assert_allclose(result.array("velocity.npy"), expected, atol=1e-5)
    assert result.bytes("fluid.png").startswith(PNG)


def test_rays_are_traced_as_in_numpy(run):
    scene = gallery.manifest("raytracer")["spec"]["program"]["inputs"]["scene"]["text"]
    scene += "0,3,6,0.7,1,1,0,0.5\n"
    result = run("raytracer", {"scene": scene}, width=90, height=50, samples=2)
    expected = oracle.render(np.loadtxt(io.StringIO(scene), delimiter=",", skiprows=1), 90, 50, 2)
    # A ray that grazes an edge may fall on either side of it.
    assert np.mean(abs(result.array("raytracer.npy") - expected) > 2e-3) < 0.005
    assert result.bytes("raytracer.png").startswith(PNG)


def test_the_network_learns_as_in_numpy(run):
    random = np.random.default_rng(2)
    table = (random.normal(size=(301, 3)) * [1, 10, 100] + 5).astype(np.float32)
    labels = ((table[:, 0] > 5) != (table[:, 1] > 5)).astype(int)
    labels ^= labels[0]  # classes are numbered as they appear
    names = np.array(["cat", "dog"])[labels]
    start = random.normal(size=(6, 24)).astype(np.float32) / 3
    inputs = {
        "examples": samples.table(["label", "a", "b", "c"], zip(names, *table.T, strict=True)),
        "weights": start,
    }
    result = run("train", inputs, hidden=24, epochs=40, side=32)

    expected = oracle.train(table.astype(float), labels, start, 40)
    np.testing.assert_allclose(result.array("weights.npy"), expected, atol=1e-4)
    right = [row["predicted"] for row in result.rows("predictions.csv")] == names
    assert float(result.results["trainingAccuracy"]) == pytest.approx(right.mean(), 1e-3)
    assert right.mean() > 0.9


def test_training_resumes_to_the_same_bits(run, tmp_path):
    params = {"sampleRows": 256, "hidden": 32, "epochs": 10000, "side": 32}
    flags = [f"--checkpoint-dir={tmp_path / 'saved'}", "--checkpoint-every=10ms"]
    command = [gallery.VGPU, "run", gallery.EXAMPLES / "train.yaml", *flags]
    command += [f"--set={name}={value}" for name, value in params.items()]
    listing = [gallery.VGPU, "checkpoint", "verify", tmp_path / "saved"]
    with subprocess.Popen([*command, f"--output-dir={tmp_path / 'first'}"]) as first:
        while first.poll() is None and subprocess.run(listing, capture_output=True).returncode:
            time.sleep(0.01)
        first.send_signal(signal.SIGINT)

    # Had the first run ended before the signal, this would resume from its last step.
    resumed, unbroken = run("train", {}, flags, **params), run("train", **params)
    assert "resumedFrom" in resumed.report and "resumedFrom" not in unbroken.report
    assert resumed.bytes("weights.npy") == unbroken.bytes("weights.npy")
    assert float(unbroken.results["trainingAccuracy"]) > 0.9
