"""What Python adds to a launch, beside launch.c, and what a small operation costs, beside NumPy."""

import statistics
import subprocess
import sys
import time
import timeit

import numpy as np
import vgpu_runtime as vgpu

SOURCE = """
__global__ void scale(float *data, float by, int count) {
    if (threadIdx.x < count) data[threadIdx.x] *= by;
}
"""
LAUNCHES, ROUNDS = 10_000, 15


def launches(program: str) -> None:
    device = vgpu.Device(0)
    kernel, data = device.compile_kernel(SOURCE), vgpu.zeros(32, dtype=vgpu.float32)
    command = [program, SOURCE, str(LAUNCHES)]
    peer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def from_c(batch: int) -> float:
        assert peer.stdout
        print(batch, file=peer.stdin, flush=True)
        return float(peer.stdout.readline())

    def from_python(batch: int) -> float:
        start, each = time.perf_counter(), range(batch)
        for _ in range(LAUNCHES // batch):
            for _ in each:
                kernel.launch(grid=(1, 1), block=(32, 1), args=[data, 1.0, 32])
            device.synchronize()
        return (time.perf_counter() - start) * 1e6 / LAUNCHES

    print(f"{'us a launch, with a wait after':<34}{'C':>8}{'Python':>8}{'more':>8}")
    for batch in (LAUNCHES, 100, 1):
        rounds = [(from_c(batch), from_python(batch)) for _ in range(ROUNDS)]
        c, python = map(statistics.median, zip(*rounds, strict=True))
        print(f"{f'every {batch:,}':<34}{c:8.2f}{python:8.2f}{python - c:8.2f}")
    peer.communicate()


def operations() -> None:
    print(f"\n{'us, on 8 x 8 float64':<34}{'NumPy':>8}{'vGPU':>8}")
    host = np.ones((8, 8))
    for statement in ("x + x", "x * 2.0", "xp.sum(x)", "x[1:, 0]", "xp.asarray(host, copy=True)"):
        scopes = [{"xp": xp, "x": xp.asarray(host), "host": host} for xp in (np, vgpu)]
        times = [timeit.repeat(statement, number=5000, repeat=ROUNDS, globals=s) for s in scopes]
        print(f"{statement:<34}" + "".join(f"{statistics.median(t) * 200:8.2f}" for t in times))


launches(sys.argv[1])
operations()
