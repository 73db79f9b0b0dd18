"""Runs the examples as a user does, through `vgpu run`. The tests and bench/gallery share it."""

import csv
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "manifests/examples"
VGPU = Path(os.environ.get("VGPU_DIST", ROOT / "dist")) / "bin/vgpu"

# An array goes as .npy, text as .csv and bytes as they are.
Input = NDArray[Any] | str | bytes | Path

# Kubernetes reads 1e-5 as a number, and PyYAML would read it as text.
yaml.SafeLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^-?[\d.]+e[-+]?\d+$"), None
)


def manifest(example: str) -> Any:
    """The job, which comes after any other objects in its file."""
    return list(yaml.safe_load_all((EXAMPLES / f"{example}.yaml").read_text()))[-1]


class Failed(Exception):
    """`vgpu run` failed. The message is all that it printed."""


@dataclass
class Result:
    """The outputs of one run, by file name."""

    folder: Path
    report: dict[str, Any]
    printed: str

    @property
    def results(self) -> dict[str, str]:
        return {result["name"]: result["value"] for result in self.report["results"]}

    def array(self, file: str) -> NDArray[Any]:
        array: NDArray[Any] = np.load(self.folder / file)
        return array

    def rows(self, file: str) -> list[dict[str, str]]:
        with (self.folder / file).open(newline="") as table:
            return list(csv.DictReader(table))

    def bytes(self, file: str) -> bytes:
        return (self.folder / file).read_bytes()


def save(folder: Path, name: str, data: Input) -> Path:
    match data:
        case Path():
            return data
        case str():
            (path := folder / f"{name}.csv").write_bytes(data.encode())
        case bytes():
            (path := folder / f"{name}.bin").write_bytes(data)
        case _:
            np.save(path := folder / f"{name}.npy", data)
    return path


def run(
    scratch: Path,
    example: str | Path,
    inputs: Mapping[str, Input] | None = None,
    flags: Sequence[str] = (),
    **params: float,
) -> Result:
    """Runs an example, or the manifest at a path, in a new folder of `scratch`."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    path = example if isinstance(example, Path) else EXAMPLES / f"{example}.yaml"
    out, report = folder / "out", folder / "report.json"
    command = [str(VGPU), "run", str(path), f"--output-dir={out}", f"--report={report}", *flags]
    command += [f"--input={k}={save(folder, k, data)}" for k, data in (inputs or {}).items()]
    command += [f"--set={name}={value}" for name, value in params.items()]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        raise Failed(done.stdout)
    return Result(out, json.loads(report.read_text()), done.stdout)
