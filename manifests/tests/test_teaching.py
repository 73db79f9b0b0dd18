"""The examples that are not VGPUJobs. e2e/tests/cluster/gallery.rs applies the first two."""

import os
import shutil
import string
import subprocess

import numpy as np
import programs

import gallery


def test_the_pod_counts_letters(tmp_path):
    text = np.random.default_rng(1).bytes(2**20 + 12345)
    (tmp_path / "text").write_bytes(text)
    command = [*programs.build("pod", "letters.cu", tmp_path), tmp_path / "text"]
    counts = [f"{c} {text.lower().count(c.encode())}" for c in string.ascii_lowercase]
    assert subprocess.check_output(command, text=True).splitlines() == counts


def test_the_deployment_draws_the_mandelbrot_set(tmp_path):
    with programs.mandelbrot(tmp_path) as get:
        assert get("/1,2") == (404, b"Ask for /X,Y,WIDTH\n")
        status, picture = get("/-1,0.5,2")
    assert (status, picture[:2], len(picture)) == (200, b"BM", 54 + 3 * 512**2)

    y, x = np.mgrid[:512:8, :512:8] / 256
    c = x - 2 + 1j * (y - 0.5)
    z, counts = np.zeros_like(c), np.zeros(c.shape, int)
    for _ in range(600):
        near = z.real**2 + z.imag**2 <= 4
        z, counts = np.where(near, z * z + c, z), counts + near
    expected = (
        abs((3 * counts[..., None] + [330, 255, 200]) % 510 - 255) * (counts < 600)[..., None]
    )
    pixels = np.frombuffer(picture, np.uint8, offset=54).reshape(512, 512, 3)[::8, ::8]
    # An orbit at the set's edge is chaotic, and feels the last bit of rounding.
    assert np.mean(pixels != expected) < 0.005


def test_ci_passes_the_project_and_catches_a_read_that_changes_no_result(tmp_path):
    project = shutil.copytree(gallery.EXAMPLES / "ci", tmp_path / "project")
    # vGPU's image sets the second variable.
    env = os.environ | {"PATH": f"{gallery.VGPU.parent}:{os.defpath}", "VGPU_REQUIRE_GRANT": "1"}

    def ci():
        return subprocess.run(project / "run-tests", env=env, capture_output=True, text=True)

    passed = ci()
    assert (passed.returncode, passed.stdout.count("ok with")) == (0, 4), passed

    source = project / "softmax.cuh"
    source.write_text(source.read_text().replace("i < columns", "i <= columns", 1))
    failed = ci()
    assert failed.returncode != 0
    assert "softmax.cuh:11: an invalid 4-byte read" in failed.stderr
