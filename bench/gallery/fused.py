"""The examples that no library offers, as Numba loops with fast maths on all threads."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import prange
from numpy import float32 as f32
from science_oracles import Array

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(parallel: bool) -> Callable[[Function], Function]:
    jit = numba.njit(parallel=parallel, fastmath=True, error_model="numpy", cache=True)
    return cast(Callable[[Function], Function], jit)


@compiled(parallel=True)
def smooth(signal: Array) -> Array:
    count, smoothed = len(signal), np.empty_like(signal)
    columns = np.arange(count).astype(f32)
    for row in prange(count):
        scale = f32(1 / (0.05 * count * (0.1 + 3.6 * row / count * (1 - row / count))))
        top, bottom = f32(0), f32(0)
        for column in range(count):
            distance = (columns[column] - f32(row)) * scale
            weight = f32(1) / (f32(1) + distance * distance)
            top += weight * signal[column]
            bottom += weight
        smoothed[row] = top / bottom
    return smoothed


@compiled(parallel=True)
def pull(fields: Array, dt: float) -> None:
    """`fields` has a row for each of a body's numbers."""
    x, y, z, mass = fields[0], fields[1], fields[2], fields[6]
    for i in prange(len(x)):
        ax, ay, az = f32(0), f32(0), f32(0)
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            square = f32(0.01) + dx * dx + dy * dy + dz * dz
            strength = mass[j] / (square * np.sqrt(square))
            ax += strength * dx
            ay += strength * dy
            az += strength * dz
        fields[3, i] += ax * dt
        fields[4, i] += ay * dt
        fields[5, i] += az * dt


@compiled(parallel=False)
def nearest(spheres: Array, ray: tuple[float, ...], distance: float) -> tuple[int, float]:
    x, y, z, dx, dy, dz = ray
    found = -1
    for i in range(len(spheres)):
        tx, ty, tz = spheres[i, 0] - x, spheres[i, 1] - y, spheres[i, 2] - z
        middle = tx * dx + ty * dy + tz * dz
        half2 = middle**2 - (tx * tx + ty * ty + tz * tz) + spheres[i, 3] ** 2
        if half2 > 0 and 0 < middle - np.sqrt(half2) < distance:
            found, distance = i, middle - np.sqrt(half2)
    return found, distance


@compiled(parallel=False)
def trace(spheres: Array, right: float, up: float, light: Array) -> None:
    scale, share = 1 / np.sqrt(right**2 + up**2 + 1.96), 1.0
    x, y, z, dx, dy, dz = 0.113, 2.0, 0.071, right * scale, up * scale, 1.4 * scale
    haze, deepening = (0.8, 0.87, 1.0), (0.65, 0.5, 0.1)
    for _ in range(5):
        hit, t = nearest(spheres, (x, y, z, dx, dy, dz), min(-y / dy, 60.0) if dy < 0 else 60.0)
        if t == 60:
            for c in range(3):
                light[c] += share * (haze[c] - deepening[c] * np.sqrt(max(dy, 0)))
            return
        x, y, z = x + dx * t, y + dy * t, z + dz * t
        tile = 0.08 if int(np.floor(x) + np.floor(z)) & 1 else 0.75
        nx, ny, nz, mirror = 0.0, 1.0, 0.0, 0.2
        if hit >= 0:
            over, mirror = 1 / spheres[hit, 3], spheres[hit, 7]
            nx, ny = (x - spheres[hit, 0]) * over, (y - spheres[hit, 1]) * over
            nz = (z - spheres[hit, 2]) * over
        x, y, z = x + 1e-3 * nx, y + 1e-3 * ny, z + 1e-3 * nz
        twice = 2 * (dx * nx + dy * ny + dz * nz)
        dx, dy, dz = dx - twice * nx, dy - twice * ny, dz - twice * nz
        lit, fog = nearest(spheres, (x, y, z, -0.48, 0.8, -0.36), 60.0)[0] < 0, (t / 60) ** 2
        diffuse = (0.15 + 0.85 * lit * max(0.8 * ny - 0.48 * nx - 0.36 * nz, 0)) * (1 - mirror)
        glint = lit * max(0.8 * dy - 0.48 * dx - 0.36 * dz, 0) ** 128
        for c in range(3):
            surface = (spheres[hit, 4 + c] if hit >= 0 else tile) * diffuse + glint
            light[c] += share * (surface * (1 - fog) + haze[c] * fog)
        share *= mirror * (1 - fog)


@compiled(parallel=True)
def render(spheres: Array, width: int, height: int) -> Array:
    picture = np.zeros((height, width, 3))
    # Alternate rows, so that no thread gets only sky.
    for turn in prange(height):
        y = 2 * turn % height + 2 * turn // height
        for x in range(width):
            for sample in range(9):
                right = (x + (sample % 3 + 0.5) / 3) / height - width / 2 / height
                trace(spheres, right, 0.3 - (y + (sample // 3 + 0.5) / 3) / height, picture[y, x])
    return np.sqrt(picture / 9)
