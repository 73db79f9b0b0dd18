"""Inputs, launch shapes and numpy references: one function for each NAME.cu here."""

import numpy as np
from numpy.random import Generator

from case import Array, Buffer, Case, Launch, blocks, output, uniform


def stencil3d(rng: Generator) -> Case:
    n = 250
    a = uniform(rng, (n, n, n))
    around = sum(np.roll(a, step, axis) for step in (-1, 1) for axis in range(3))
    want, inner = a.copy(), (slice(1, -1),) * 3
    want[inner] = (0.4 * a + 0.1 * around)[inner]
    grid = (blocks(n, 8), blocks(n, 8), blocks(n, 4))
    return [Launch(grid, (8, 8, 4), [n, Buffer(a), output(want, atol=1e-5)])]


def wavefront(rng: Generator) -> Case:
    pairs, length = 2000, 128
    a, b = rng.integers(0, 4, (2, pairs, length), np.uint8)
    steps = np.arange(length + 1, dtype=np.int32)
    row = np.tile(steps, (pairs, 1))
    for i in range(length):
        best = np.minimum(row[:, :-1] + (a[:, i, None] != b), row[:, 1:] + 1)
        row = np.minimum.accumulate(np.hstack([row[:, :1] + 1, best]) - steps, axis=1) + steps
    return [Launch((pairs,), (length,), [Buffer(a), Buffer(b), output(row[:, -1].copy())])]


def elimination(rng: Generator) -> Case:
    n = 601
    a = uniform(rng, (n, n)) + n * np.eye(n, dtype=np.float32)
    want = a.copy()
    for k in range(n - 1):
        want[k + 1 :, k + 1 :] -= np.outer(want[k + 1 :, k] / want[k, k], want[k, k + 1 :])
    matrix = Buffer(a, want, rtol=1e-4, atol=1e-4)
    return [Launch((blocks(n - 1 - k, 16),) * 2, (16, 16), [n, k, matrix]) for k in range(n - 1)]


def bfs(rng: Generator) -> Case:
    n = 1_000_003
    degrees = rng.integers(1, 10, n)
    starts = np.concatenate([[0], degrees.cumsum()]).astype(np.int32)
    edges, sources = rng.integers(0, n, starts[-1], np.int32), np.repeat(np.arange(n), degrees)
    first = np.full(n, -1, np.int32)
    first[:4] = 0
    want, depth = first.copy(), 0
    while (reached := edges[want[sources] == depth]).size:
        depth += 1
        want[reached[want[reached] < 0]] = depth
    graph = [Buffer(starts), Buffer(edges), Buffer(first, want)]
    return [Launch((blocks(n, 256),), (256,), [n, level, *graph]) for level in range(depth)]


def chacha(rng: Generator) -> Case:
    n = 500_009
    messages = rng.integers(0, 2**32, (n, 16), np.uint32)
    s = messages.T.copy()
    columns = [(i, i + 4, i + 8, i + 12) for i in range(4)]
    diagonals = [(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4) for i in range(4)]
    for a, b, c, d in (columns + diagonals) * 10:
        for x, y, z, bits in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
            s[x] += s[y]
            s[z] ^= s[x]
            s[z] = s[z] << bits | s[z] >> (32 - bits)
    want = np.bitwise_xor.reduce(s.reshape(4, 4, n)).T.copy()
    return [Launch((blocks(n, 128),), (128,), [n, Buffer(messages), output(want)])]


def raytrace(rng: Generator) -> Case:
    n, count = 1001, 40
    spheres = uniform(rng, (count, 4)) * np.array([3, 3, 2, 0.2], np.float32) + np.array(
        [0, 0, 8, 0.5], np.float32
    )
    axis = (np.arange(n) + 0.5) / n - 0.5
    rays = np.stack([*np.meshgrid(axis, axis), np.ones((n, n))], axis=-1).reshape(-1, 3)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)

    def hits(origins: Array, directions: Array) -> Array:
        times = []
        for sphere in spheres:
            offset = sphere[:3] - origins
            along = (offset * directions).sum(axis=1)
            gap = sphere[3] ** 2 - (offset * offset).sum(axis=1) + along * along
            t = along - np.sqrt(np.maximum(gap, 0))
            times.append(np.where((gap >= 0) & (t > 0), t, np.inf))
        return np.array(times)

    times, sun = hits(np.zeros((1, 3)), rays), np.array([[0, 0.6, -0.8]])
    seen = np.isfinite(times.min(axis=0))
    found, points = times.argmin(axis=0)[seen], rays[seen] * times.min(axis=0)[seen, None]
    shadows = np.isfinite(hits(points, sun)) & (np.arange(count)[:, None] != found)
    facing = ((points - spheres[found, :3]) * sun).sum(axis=1) / spheres[found, 3]
    want = np.zeros(n * n, np.float32)
    want[seen] = 0.1 + np.maximum(facing, 0) * ~shadows.any(axis=0)
    image = output(want, atol=2e-3, outliers=2e-3)
    return [Launch((blocks(n, 16),) * 2, (16, 16), [n, count, Buffer(spheres), image])]


def dot_shuffle(rng: Generator) -> Case:
    n, grid = 16_000_003, 1024
    a, b = uniform(rng, n), uniform(rng, n)
    want = np.bincount(np.arange(n) // 256 % grid, a * b).astype(np.float32)
    return [Launch((grid,), (256,), [n, Buffer(a), Buffer(b), output(want, atol=1e-2)])]


def dgemv(rng: Generator) -> Case:
    rows, cols = 40_001, 250
    a, x = rng.random((rows, cols)), rng.random(cols)
    args = [Buffer(a), Buffer(x), output(a @ x, rtol=1e-12)]
    return [Launch((blocks(rows * 32, 128),), (128,), [rows, cols, *args])]


def layernorm_half(rng: Generator) -> Case:
    rows, cols = 16384, 768
    x = uniform(rng, (rows, cols), -2, 3).astype(np.float16)
    wide = x.astype(np.float32)
    want = (wide - wide.mean(axis=1, keepdims=True)) / wide.std(axis=1, keepdims=True)
    return [Launch((rows,), (128,), [cols, Buffer(x), output(want.astype(np.float16), atol=4e-3)])]


def particles(rng: Generator) -> Case:
    n, dt = 4_000_037, 1 / 16
    p, v = uniform(rng, (n, 4), 0, 1), uniform(rng, (n, 4))
    moved, speed = p.copy(), v.copy()
    speed[:, 1] -= 8 * dt
    moved[:, :3] += speed[:, :3] * dt
    speed[moved[:, 1] < 0, 1] *= -0.5
    moved[:, 1] = np.abs(moved[:, 1])
    state = [Buffer(p, moved, atol=1e-6), Buffer(v, speed, atol=1e-6)]
    return [Launch((2048,), (256,), [n, dt, *state])]


def convolve(rng: Generator) -> Case:
    width, height, radius = 2003, 1501, 2
    a, weights = uniform(rng, (height, width)), uniform(rng, (5, 5))
    p = np.pad(a, radius, mode="edge")
    want = np.zeros_like(a)
    for y, x in np.ndindex(5, 5):
        want += p[y : y + height, x : x + width] * weights[y, x]
    args = [Buffer(a), Buffer(weights), output(want, atol=1e-4)]
    grid = (blocks(width, 20), blocks(height, 12))
    return [Launch(grid, (20, 12), [width, height, radius, *args])]


def jacobi_double(rng: Generator) -> Case:
    n = 2501
    a = rng.random((n, n))
    want = np.mean([np.roll(a, step, axis) for step in (-1, 1) for axis in (0, 1)], axis=0)
    return [Launch((blocks(n * n, 256),), (256,), [n, Buffer(a), output(want, rtol=1e-12)])]


def fft(rng: Generator) -> Case:
    batch = 4096
    x = uniform(rng, (batch, 1024))
    want = np.fft.fft(x.view(np.complex64)).astype(np.complex64).view(np.float32)
    return [Launch((batch,), (256,), [Buffer(x), output(want, atol=1e-3)])]


def matmul_registers(rng: Generator) -> Case:
    n = 1088
    a, b = uniform(rng, (n, n)), uniform(rng, (n, n))
    args = [Buffer(a), Buffer(b), output(a @ b, atol=1e-3)]
    return [Launch((n // 64,) * 2, (16, 16), [n, *args])]


def search(rng: Generator) -> Case:
    n, size = 1_000_003, 50_021
    table, keys = (
        np.sort(rng.integers(0, 2**30, size, np.int32)),
        rng.integers(0, 2**30, n, np.int32),
    )
    args = [Buffer(table), Buffer(keys), output(np.searchsorted(table, keys).astype(np.int32))]
    return [Launch((blocks(n, 256),), (256,), [n, size, *args])]


def grey(rng: Generator) -> Case:
    width, height = 6001, 4001
    rgb = rng.integers(0, 256, (height, width, 3), np.uint8)
    want = (rgb @ np.array([77, 150, 29], np.uint16) >> 8).astype(np.uint8)
    grid = (blocks(width, 32), blocks(height, 8))
    return [Launch(grid, (32, 8), [width, height, Buffer(rgb), output(want)])]


def row_sums(rng: Generator) -> Case:
    rows, cols = 16_001, 1000
    a, x = uniform(rng, (rows, cols)), uniform(rng, cols)
    args = [Buffer(a), Buffer(x), output(a @ x, atol=1e-3)]
    return [Launch((blocks(rows, 64),), (64,), [rows, cols, *args])]


def median(rng: Generator) -> Case:
    n, window = 500_009, 11
    x = uniform(rng, n + window - 1)
    want = np.median(np.lib.stride_tricks.sliding_window_view(x, window), axis=1)
    return [Launch((blocks(n, 32),), (32,), [n, window, Buffer(x), output(want)])]


def blelloch(rng: Generator) -> Case:
    count, size = 8192, 512
    x = rng.integers(0, 1000, (count, size), np.int32)
    want = x.cumsum(axis=1, dtype=np.int32) - x
    return [Launch((count,), (size // 2,), [size, Buffer(x), output(want)])]


def kernel_density(rng: Generator) -> Case:
    n, count = 100_003, 100
    points, centres = rng.normal(size=n), rng.normal(size=count)
    want = np.log(np.exp(-4 * (points[:, None] - centres) ** 2).sum(axis=1))
    args = [Buffer(points), Buffer(centres), output(want, atol=1e-11)]
    return [Launch((blocks(n, 256),), (256,), [n, count, *args])]


def hash_insert(rng: Generator) -> Case:
    n, slots = 1_000_000, 1 << 21
    keys = rng.integers(1, 2**32, n, np.uint32)
    empty = np.zeros(slots, np.uint32)
    # Where a key lands depends on the order of insertion.
    table = Buffer(empty, empty, outliers=1.0)
    distinct = np.bincount(np.unique(keys) & 0xFFFF, minlength=1 << 16).astype(np.int32)
    counts = Buffer(np.zeros_like(distinct), distinct)
    return [Launch((blocks(n, 256),), (256,), [n, slots - 1, Buffer(keys), table, counts])]


def pooling(rng: Generator) -> Case:
    planes, height, width = 256, 113, 227
    a = uniform(rng, (planes, height, width))
    windows = np.lib.stride_tricks.sliding_window_view(a, (3, 3), (1, 2))[:, ::2, ::2]
    want = windows.max(axis=(3, 4))
    sizes = [want.size, height, width, *want.shape[1:]]
    return [Launch((512,), (256,), [*sizes, Buffer(a), output(want)])]


def flat_stencil(rng: Generator) -> Case:
    height, width = 2001, 2999
    a = uniform(rng, (height, width))
    p = np.pad(a, 1)
    want = 0.25 * (p[1:-1, :-2] + p[1:-1, 2:] + p[:-2, 1:-1] + p[2:, 1:-1])
    return [
        Launch((blocks(a.size, 256),), (256,), [width, height, Buffer(a), output(want, atol=1e-6)])
    ]


def nearest(rng: Generator) -> Case:
    n, count = 10_000, 1000
    queries, points = uniform(rng, (n, 2)), uniform(rng, (count, 2))
    distances = ((queries[:, None] - points) ** 2).sum(axis=2)
    want = output(np.partition(distances, 7, axis=1)[:, 7].copy(), rtol=1e-4)
    return [Launch((blocks(n, 128),), (128,), [n, count, Buffer(queries), Buffer(points), want])]


def splitmix(rng: Generator) -> Case:
    n, rounds, prime = 500_000, 32, 1_000_003
    seeds = rng.integers(0, 2**32, n, np.uint32)
    z = seeds.astype(np.uint64)
    for _ in range(rounds):
        z += 0x9E3779B97F4A7C15
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
        z = (z ^ z >> 27) * 0x94D049BB133111EB
        z ^= z >> 31
    want = output((z % prime).astype(np.uint32))
    return [Launch((blocks(n, 256),), (256,), [n, rounds, prime, Buffer(seeds), want])]


def crc(rng: Generator) -> Case:
    n, length = 300_000, 61
    data = rng.integers(0, 256, (n, length), np.uint8)
    table: Array = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        table = table >> 1 ^ (table & 1) * 0xEDB88320
    want: Array = np.full(n, 0xFFFFFFFF, np.uint32)
    for column in data.T:
        want = table[(want ^ column) & 255] ^ want >> 8
    return [
        Launch((blocks(n, 128),), (128,), [n, length, Buffer(table), Buffer(data), output(~want)])
    ]


def in_degrees(rng: Generator) -> Case:
    n, vertices = 3_000_000, 500_000
    targets = rng.integers(0, vertices, n, np.int32)
    want = np.bincount(targets, minlength=vertices).astype(np.int32)
    return [Launch((256,), (256,), [n, Buffer(targets), Buffer(np.zeros_like(want), want)])]


def scale4(rng: Generator) -> Case:
    x = uniform(rng, (3_000_001, 4))
    want = output(np.maximum(1.5 * x + 0.25, 0), atol=1e-6)
    return [Launch((160,), (256,), [len(x), 1.5, 0.25, Buffer(x), want])]


def stride_sum(rng: Generator) -> Case:
    x = uniform(rng, (2000, 32 * 256))
    want = output((x * x).sum(axis=0), rtol=1e-4)
    return [Launch((32,), (256,), [x.size, Buffer(x), want])]


def gemv_rows(rng: Generator) -> Case:
    rows, cols = 4096, 4096
    a, x = uniform(rng, (rows, cols)), uniform(rng, cols)
    y = Buffer(np.zeros(rows, np.float32), a @ x, atol=1e-3)
    return [Launch((rows // 64,), (64,), [rows, cols, Buffer(a), Buffer(x), y])]


def collatz(_: Generator) -> Case:
    n = 200_000
    x, steps = np.arange(1, n + 1, dtype=np.uint64), np.zeros(n, np.int32)
    while (going := x != 1).any():
        x = np.where(going, np.where(x & 1, 3 * x + 1, x >> 1), x)
        steps += going
    return [Launch((blocks(n, 256),), (256,), [n, output(steps)])]


def flip(rng: Generator) -> Case:
    rows, cols = 2500, 3001
    a = uniform(rng, (rows, cols))
    grid = (blocks(cols, 16), blocks(rows, 16))
    return [Launch(grid, (16, 16), [rows, cols, Buffer(a), output(a.T.copy())])]
