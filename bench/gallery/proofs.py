"""The proof examples beside Plonky3, which must give the same numbers."""

import functools
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import gallery
from workload import Trial, Workload

P = 15 * 2**27 + 1


@functools.cache
def program() -> Path:
    manifest, target = Path(__file__).with_name("plonky3"), gallery.ROOT / ".tools/plonky3"
    build = ["cargo", "build", "--quiet", "--release", "--locked", f"--target-dir={target}"]
    env = os.environ | {"RUSTFLAGS": "-C target-cpu=native"}
    subprocess.run(build, cwd=manifest, env=env, check=True)
    return target / "release/plonky3-peer"


class Plonky3:
    """A peer that keeps its last output."""

    def __init__(self, work: str, data: NDArray[np.uint32], threads: int, trees: int = 1) -> None:
        self.work, self.data, self.threads, self.trees = work, data, threads, trees
        self.output = b""
        self(1)

    def __call__(self, passes: int) -> float:
        # The allocator keeps its pages between passes, as vGPU keeps its buffers.
        settings = {"MALLOC_MMAP_MAX_": 0, "MALLOC_TRIM_THRESHOLD_": 2**32}
        env = {k: str(v) for k, v in (settings | {"RAYON_NUM_THREADS": self.threads}).items()}
        with tempfile.TemporaryDirectory() as folder:
            self.data.tofile(given := Path(folder, "in"))
            args = [self.work, passes, self.trees, self.data.shape[-1], given, Path(folder, "out")]
            seconds = subprocess.check_output([program(), *map(str, args)], env=env)
            self.output = Path(folder, "out").read_bytes()
        return float(seconds)


def elements(*shape: int) -> NDArray[np.uint32]:
    return np.random.default_rng(1).integers(0, P, shape, dtype=np.uint32)


def ntt(threads: int, small: bool) -> Trial:
    bits, columns = (10, 32) if small else (16, 64)
    table = elements(2**bits, columns)
    peers = {
        f"Plonky3 {name}": Plonky3(name, table, threads)
        for name in ("Radix2DitParallel", "Radix2DFTSmallBatch")
    }

    def verify(result: gallery.Result) -> None:
        assert all(result.array("result.npy").tobytes() == peer.output for peer in peers.values())

    size, passes = f"2^{bits} x {columns}", 1000 if small else 30
    return Trial("ntt", size, table.size, "elements", peers, verify, {"table": table}, {}, passes)


def merkle(threads: int, small: bool) -> Trial:
    trees, leaves = (1, 1024) if small else (64, 4096)
    data = elements(trees, leaves, 16)
    peer = Plonky3("MerkleTreeMmcs", data, threads, trees)

    def verify(result: gallery.Result) -> None:
        assert "".join(row["root"] for row in result.rows("roots.csv")) == peer.output.hex()

    size, passes = f"{trees} x {leaves:,} leaves of 64 bytes", 1000 if small else 30
    peers = {"Plonky3 with blake2s_simd": peer}
    return Trial(
        "merkle", size, trees * leaves, "leaves", peers, verify, {"data": data}, {}, passes
    )


def commitment(threads: int, small: bool) -> Trial:
    bits, columns = (10, 32) if small else (16, 64)
    table = elements(2**bits, columns)
    peer = Plonky3("TwoAdicFriPcs", table, threads)

    def verify(result: gallery.Result) -> None:
        root = bytes.fromhex(result.results["commitment"])
        assert root + result.array("values.npy").tobytes() == peer.output

    size, peers = f"2^{bits} x {columns}", {"Plonky3 with blake2s_simd": peer}
    return Trial("commitment", size, table.size, "coefficients", peers, verify, {"table": table})


WORKLOADS: dict[str, Workload] = {"ntt": ntt, "merkle": merkle, "commitment": commitment}
