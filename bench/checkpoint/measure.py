"""Checkpoints through libvgpu.so, in turns with numpy.save and fsync of the same data."""

import argparse
import ctypes
import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from ctypes import byref, c_double, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
FLOAT32 = 8


class Library:
    """Calls by name, each of which must return 0."""

    def __init__(self, name: str) -> None:
        self.loaded = ctypes.CDLL(name)

    def __call__(self, function: str, *args: Any) -> None:
        status = getattr(self.loaded, function)(*args)
        if status != 0:
            raise SystemExit(f"{function} returned {status}")


cuda, vgpu = Library("libcuda.so.1"), Library("libvgpu.so.1")


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def numpy_save(path: Path, data: Floats) -> None:
    with path.open("wb") as file:
        np.save(file, data)
        file.flush()
        os.fsync(file.fileno())


class Program:
    """A buffer on the device, with its checkpoints in a new folder."""

    def __init__(self, folder: Path, data: Floats, key: Path | None = None) -> None:
        self.address, self.handle = c_uint64(), c_void_p()
        cuda("cuMemAlloc_v2", byref(self.address), c_size_t(data.nbytes))
        vgpu("vgpuCheckpointCreate", byref(self.handle), b"bench")
        self.call("SetDirectory", tempfile.mkdtemp(dir=folder).encode())
        self.call("SetInterval", c_double(0))
        if key:
            self.call("SetKeyFile", bytes(key))
        self.call("AddBuffer", b"data", byref(self.address), FLOAT32, c_size_t(data.size))
        self.call("Restore", None)
        self.upload(data)

    def call(self, name: str, *args: Any) -> float:
        return timed(lambda: vgpu(f"vgpuCheckpoint{name}", self.handle, *args))

    def upload(self, data: Floats) -> None:
        cuda("cuMemcpyHtoD_v2", self.address, c_void_p(data.ctypes.data), c_size_t(data.nbytes))

    def close(self) -> None:
        self.call("Destroy")
        cuda("cuMemFree_v2", self.address)


def changed(data: Floats) -> Floats:
    """A copy in which 16 runs of elements, 5% in all, are different. They are not aligned."""
    copy = data.copy()
    for start in range(12345, data.size, data.size // 16):
        copy[start : start + data.size // 320] += 1
    return copy


def one_round(folder: Path, data: Floats, later: Floats, encrypt: bool) -> dict[str, float]:
    key = folder / "key"
    key.write_text(os.urandom(32).hex())
    spare = np.ones_like(data)
    times = {"memory copy": timed(lambda: np.copyto(spare, data))}
    times["numpy.save + fsync"] = timed(lambda: numpy_save(folder / "data.npy", data))

    program = Program(folder, data, key if encrypt else None)
    times["full"] = program.call("Save")
    program.upload(later)
    times["5% changed"] = program.call("Save")
    program.close()

    program = Program(folder, data, key if encrypt else None)
    for name, contents in [("full", data), ("5% changed", later)]:
        program.upload(contents)
        times[f"pause, {name}"] = program.call("SafePoint")
        times[f"{name}, in the background"] = times[f"pause, {name}"] + program.call("Wait")
    program.close()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--dir", default="/var/tmp", help="a folder on the disk to measure")
    parser.add_argument("--data", choices=["random", "counts"], default="random")
    parser.add_argument("--encrypt", action="store_true")
    args = parser.parse_args()

    context = c_void_p()
    cuda("cuInit", 0)
    cuda("cuDevicePrimaryCtxRetain", byref(context), 0)
    cuda("cuCtxSetCurrent", context)
    data = np.random.default_rng(1).random(args.mib << 18, dtype=np.float32)
    if args.data == "counts":
        data = np.floor(data * 8)
    later = changed(data)

    samples = defaultdict(list)
    for _ in range(args.rounds):
        with tempfile.TemporaryDirectory(dir=args.dir) as folder:
            for name, seconds in one_round(Path(folder), data, later, args.encrypt).items():
                samples[name].append(seconds)
        # The deletions must not be charged to the next round's first write.
        os.sync()

    print(f"{args.mib} MiB of {args.data} floats; the median of {args.rounds}, and the range")
    for name, values in samples.items():
        peer = "memory copy" if name.startswith(("pause", "memory")) else "numpy.save + fsync"
        median = statistics.median(values)
        spread = f"({min(values) * 1e3:.1f} to {max(values) * 1e3:.1f})"
        ratio = statistics.median(samples[peer]) / median
        print(f"{name:32}{median * 1e3:8.1f} ms {spread:20}{ratio:6.2f}x the speed of {peer}")


if __name__ == "__main__":
    main()
