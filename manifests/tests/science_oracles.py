"""The science examples' work in NumPy, for their tests and the benchmark."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def orbit(bodies: Array, steps: int, dt: float, softening: float) -> Array:
    place, velocity, mass = bodies[:, :3].copy(), bodies[:, 3:6].copy(), bodies[:, 6]
    for _ in range(steps):
        place += velocity * dt / 2
        gaps = place - place[:, None]
        cubes = (np.sum(gaps**2, axis=2) + softening**2) ** 1.5
        velocity += dt * np.einsum("ijk,ij->ik", gaps, mass / cubes)
        place += velocity * dt / 2
    return np.column_stack([place, velocity, mass])


def blow(solid: Array, steps: int, speed: float, viscosity: float) -> Array:
    """The velocities in fluid.yaml's tunnel."""
    moves = np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])
    weights = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1]) / 36
    opposite = [0, 3, 4, 1, 2, 7, 8, 5, 6]

    def flow(cells: Array) -> Array:
        velocity: Array = cells @ moves / cells.sum(axis=-1, keepdims=True)
        return velocity

    def equilibrium(velocity: Array) -> Array:
        along, square = velocity @ moves.T, np.sum(velocity**2, axis=-1, keepdims=True)
        shares: Array = weights * (1 + 3 * along + 4.5 * along**2 - 1.5 * square)
        return shares

    cells = equilibrium(np.full((*solid.shape, 2), [speed, 0]))
    for _ in range(steps):
        rolled = [np.roll(cells[..., k], move, axis=(1, 0)) for k, move in enumerate(moves)]
        arrived = np.stack(rolled, axis=-1)
        target = arrived.sum(axis=-1, keepdims=True) * equilibrium(flow(arrived))
        relaxed = arrived + (target - arrived) / (3 * viscosity + 0.5)
        cells[1:-1, 1:-1] = np.where(solid[..., None], arrived[..., opposite], relaxed)[1:-1, 1:-1]
    return np.where(solid[..., None], 0, flow(cells))


def first_hit(spheres: Array, origins: Array, rays: Array, limits: Array) -> tuple[Array, Array]:
    """For each ray, how far it gets, and the sphere that stops it or -1."""
    hits = np.full(len(rays), -1)
    for index, sphere in enumerate(spheres):
        away = origins - sphere[:3]
        b, c = np.einsum("ij,ij->i", away, rays), np.einsum("ij,ij->i", away, away) - sphere[3] ** 2
        root = -b - np.sqrt(np.maximum(b * b - c, 0))
        nearer = (b * b > c) & (root > 0) & (root < limits)
        limits, hits = np.where(nearer, root, limits), np.where(nearer, index, hits)
    return limits, hits


def render(spheres: Array, width: int, height: int, samples: int, bounces: int = 5) -> Array:
    sun, haze = np.array([-0.48, 0.8, -0.36]), np.array([0.8, 0.87, 1])
    down, right = (np.mgrid[: height * samples, : width * samples].reshape(2, -1) + 0.5) / samples
    rays = np.column_stack(
        [right - width / 2, 0.3 * height - down, np.full_like(down, 1.4 * height)]
    )
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    origins, light = np.full_like(rays, [0.113, 2, 0.071]), np.zeros_like(rays)
    pixels, shares = np.arange(len(rays)), np.ones((len(rays), 1))
    for _ in range(bounces):
        floor = np.minimum(origins[:, 1] / np.maximum(-rays[:, 1], 1e-30), 60)
        lengths, hits = first_hit(spheres, origins, rays, floor)
        lost = lengths == 60
        sky = haze - np.sqrt(np.maximum(rays[lost, 1:2], 0)) * [0.65, 0.5, 0.1]
        light[pixels[lost]] += shares[lost] * sky
        pixels, shares, origins, rays = (a[~lost] for a in (pixels, shares, origins, rays))
        lengths, ball, on_ball = lengths[~lost, None], spheres[hits[~lost]], hits[~lost, None] >= 0

        origins = origins + rays * lengths
        dark = np.floor(origins[:, ::2]).sum(axis=1, keepdims=True) % 2 == 1
        normals = np.where(on_ball, (origins - ball[:, :3]) / ball[:, 3:4], [0, 1, 0])
        colours = np.where(on_ball, ball[:, 4:7], np.where(dark, 0.08, 0.75))
        mirrors, fog = np.where(on_ball, ball[:, 7:], 0.2), (lengths / 60) ** 2
        origins += 1e-3 * normals
        rays = rays - 2 * normals * np.sum(rays * normals, axis=1, keepdims=True)

        lit = first_hit(spheres, origins, np.full_like(rays, sun), np.full(len(rays), 60))[1] < 0
        diffuse = 0.15 + 0.85 * lit * np.maximum(normals @ sun, 0)
        glint = lit * np.maximum(rays @ sun, 0) ** 128
        surface = colours * (1 - mirrors) * diffuse[:, None] + glint[:, None]
        light[pixels] += shares * (surface * (1 - fog) + haze * fog)
        shares = shares * mirrors * (1 - fog)
    picture: Array = np.sqrt(light.reshape(height, samples, width, samples, 3).mean(axis=(1, 3)))
    return picture


def train(table: Array, labels: Array, weights: Array, epochs: int, rate: float = 0.01) -> Array:
    """train.yaml's weights, in the table's precision."""
    standard = (table - table.mean(axis=0)) / table.std(axis=0)
    inputs = np.column_stack([standard, np.ones(len(table), table.dtype)])
    weights = weights.astype(table.dtype)
    first, second = np.split(weights, [inputs.shape[1]])
    wanted = np.eye(len(second), dtype=table.dtype)[:, labels]
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    for epoch in range(1, epochs + 1):
        active = np.maximum(inputs @ first, 0)
        scores = second @ active.T
        odds = np.exp(scores - scores.max(axis=0))
        errors = (odds / odds.sum(axis=0) - wanted) / len(table)
        slope = np.vstack([inputs.T @ (errors.T @ second * (active > 0)), errors @ active])
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        step = rate * (1 - 0.999**epoch) ** 0.5 / (1 - 0.9**epoch)
        weights -= step * mean / (np.sqrt(square) + 1e-8)
    return weights
