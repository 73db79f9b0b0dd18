"""Fixtures for the package in dist/, which `make test-python` puts on the path."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
import vgpu_runtime as vgpu


@pytest.fixture(scope="session")
def dist() -> Path:
    return Path(vgpu.__file__).parents[2]


@pytest.fixture(scope="session")
def device() -> vgpu.Device:
    return vgpu.Device(0)


@pytest.fixture(scope="session")
def ptx(dist: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """kernels.cu, compiled once for all the processes that the tests start."""
    path = tmp_path_factory.mktemp("kernels") / "kernels.ptx"
    source = Path(__file__).with_name("kernels.cu")
    subprocess.run([dist / "bin/vgpu", "cc", "--ptx", source, "-o", path], check=True)
    return path


@pytest.fixture(scope="session")
def kernels(device: vgpu.Device, ptx: Path) -> vgpu.Module:
    return device.load_ptx(ptx.read_text())


@pytest.fixture
def python(ptx: Path, tmp_path: Path) -> Callable[..., subprocess.Popen[str]]:
    """Starts a script in which `np`, `vgpu`, `device` and `kernels` are defined."""

    def start(script: str, *prefix: str | Path, **env: str) -> subprocess.Popen[str]:
        # A test runner in the background would hand down an ignored SIGINT.
        opening = (
            "import signal, numpy as np, vgpu_runtime as vgpu\n"
            "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
            f"device = vgpu.Device(0); kernels = device.load_ptx(open({str(ptx)!r}).read())\n"
        )
        return subprocess.Popen(
            [*prefix, sys.executable, "-uc", opening + script],
            cwd=tmp_path,
            env=os.environ | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start
