"""Packs the wheel from dist/, so that pip shares its build with `make dist`."""

import os
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# What the package needs of an installation, in its own `_home`.
RUNTIME = ["include", "lib/libcuda.so.1", "lib/cccl/LICENSE", "libexec/vgpu-compile"]


class Hook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise ValueError("to work on the package, run make dist and set PYTHONPATH=dist/python")
        if not (built := os.environ.get("VGPU_DIST")):
            # pip's PYTHONPATH would hide the build's own Python tools.
            env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
            subprocess.run(["make", "dist"], cwd=self.root, env=env, check=True)
        dist = Path(built or Path(self.root, "dist")).absolute()
        package = dist / "python/vgpu_runtime"
        files = {file: file.name for file in package.iterdir() if file.is_file()}
        files |= {dist / part: f"_home/{part}" for part in RUNTIME}
        build_data["force_include"] = {str(a): f"vgpu_runtime/{b}" for a, b in files.items()}
        build_data["pure_python"] = False
        build_data["tag"] = "cp311-abi3-manylinux_2_17_x86_64"
