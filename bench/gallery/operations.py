"""The cluster operations examples, and their peers."""

import hashlib
import itertools
import subprocess

import numpy as np
from numpy.testing import assert_allclose

import gallery
import native
import samples
from samples import Array
from workload import Trial, Workload, in_parts, in_process


def replicas(threads: int, small: bool) -> Trial:
    import polars as pl

    services, each, parts = (1, 10, 1) if small else (50_000, 10, threads)
    data = samples.replicas(services, each)
    names = list(data)[2:]
    weights = np.array([0.003, 0.0002, 0.00015, 0.0015, 0.001, -0.02], np.float32)
    metrics = np.array([data[name] for name in names], np.float32)
    masks = (data["service"] % parts == part for part in range(parts))
    shares = [(data["service"][own], np.ascontiguousarray(metrics[:, own])) for own in masks]

    def numpy(part: int) -> tuple[Array, Array]:
        service, own = shares[part]
        cost = weights @ own + 2
        cost += ((own[2] > 1000) | (own[5] < 95)) * np.float32(1e30)
        least, choice = np.full(services, 1e29, np.float32), np.full(services, -1)
        np.minimum.at(least, service, cost)
        rows = np.flatnonzero(cost == least[service])[::-1]
        choice[service[rows]] = rows
        return least, choice

    cost = pl.sum_horizontal(pl.col(n) * float(w) for n, w in zip(names, weights, strict=True)) + 2
    query = (
        pl.LazyFrame(data | dict(zip(names, metrics, strict=True)))
        .filter(pl.col("lag") <= 1000, pl.col("success") >= 95)
        .with_columns(cost=cost)
        .group_by("service")
        .agg(pl.col("replica").min_by("cost"), pl.col("cost").min())
    )

    def verify(result: gallery.Result) -> None:
        ours = [min(1e29, float(row["cost"] or "inf")) for row in result.rows("choices.csv")]
        assert_allclose(ours[::parts], numpy(0)[0][::parts], atol=1e-5)

    count = services * each
    size = f"{count:,} replicas" + ("" if small else f", {services:,} services")
    peers = {"NumPy": in_parts(parts, numpy)}
    if not small:
        peers["Polars"] = in_process(query.collect)
    inputs = {"replicas": samples.columns(data)}
    return Trial(
        "replicas", size, count, "replicas", peers, verify, inputs, {}, 500 if small else 20
    )


def forecast(threads: int, small: bool) -> Trial:
    from statsforecast.ets import _ets

    count, parts = (1, 1) if small else (500, threads)
    steps, season = 672, 24
    load = samples.load(steps, count, season)
    shares = np.array_split(load.astype(np.float32), parts, axis=1)
    grid = itertools.product([0.05, 0.3, 0.55, 0.8], [0, 0.05, 0.1, 0.15], [0, 0.15, 0.3, 0.45])
    rates = np.array([(a, a * b, (1 - a) * g) for a, b, g in grid])

    def numpy(part: int) -> Array:
        history = shares[part]
        alpha, beta, gamma = np.repeat(rates.T[..., None], history.shape[1], 2).astype(np.float32)
        trend, squares = np.zeros((2, *alpha.shape), np.float32)
        level = history[:season].mean(0) + trend
        cycle = history[:season, None] - level
        for t in range(season, steps):
            trend *= 0.98
            level += trend
            error = history[t] - cycle[t % season]
            error -= level
            level += alpha * error
            trend += beta * error
            cycle[t % season] += gamma * error
            squares += error * error
        errors: Array = np.sqrt(squares.min(0) / (steps - season))
        return errors

    states, residuals = np.empty((season + 2) * (steps + 1)), np.empty(steps - season)
    kinds, squares = [_ets.Component.Additive] * 3, np.empty(1)

    def statsforecast(part: int) -> list[float]:
        errors = []
        for series in np.ascontiguousarray(shares[part].T, float):
            level, rest, best = series[:season].mean(), series[season:], np.inf
            states[: season + 2] = [level, 0, *series[season - 1 :: -1] - level]
            for trial in rates.tolist():
                _ets.calc(states, residuals, squares, 1, rest, *kinds, *trial, 0.98, season)
                best = min(best, squares[0])
            errors.append(best**0.5)
        return errors

    def verify(result: gallery.Result) -> None:
        ours = [float(row["rms error"]) for row in result.rows("fits.csv")][: shares[0].shape[1]]
        assert_allclose(ours, numpy(0), rtol=1e-3)
        assert_allclose(ours, statsforecast(0), rtol=1e-3)

    size = f"{count} series of {steps} steps"
    peers = {"NumPy": in_parts(parts, numpy), "StatsForecast": in_parts(parts, statsforecast)}
    inputs, params = {"load": samples.wide(load)}, {"season": season}
    return Trial(
        "forecast", size, count, "series", peers, verify, inputs, params, 20 if small else 1
    )


def compress(threads: int, small: bool) -> Trial:
    size, parts = (1 << 16, 1) if small else (1 << 25, threads)
    data = samples.log(size // 90)[:size]
    shares, out = np.array_split(np.frombuffer(data, np.uint8), parts), np.empty(2 * size, np.uint8)

    def liblz4(part: int) -> int:
        return native.call("compress", shares[part], len(shares[part]), out)

    def verify(result: gallery.Result) -> None:
        frame = result.bytes("data.lz4")
        assert subprocess.check_output(["lz4", "-dc"], input=frame) == data
        assert len(frame) < 1.05 * sum(map(liblz4, range(parts)))

    text, peers = "64 KiB" if small else "32 MiB of logs", {"liblz4": in_parts(parts, liblz4)}
    return Trial(
        "compress", text, size, "bytes", peers, verify, {"data": data}, {}, 100 if small else 8
    )


def hash_lines(threads: int, small: bool) -> Trial:
    count, parts = (64, 1) if small else (300_000, threads)
    data, each = samples.log(count), count // parts
    lines, view = data.splitlines(), np.frombuffer(data, np.uint8)
    starts = np.append(0, np.flatnonzero(view == 10) + 1)
    digests = np.empty((each, 32), np.uint8)

    def hashed(function: str, part: int) -> Array:
        native.call(function, view, starts[part * each :], each, digests)
        return digests

    def python(part: int) -> list[bytes]:
        return [hashlib.sha256(line).digest() for line in lines[part * each : (part + 1) * each]]

    def verify(result: gallery.Result) -> None:
        ours = bytes.fromhex("".join(row["sha256"] for row in result.rows("digests.csv")[:each]))
        for function in ("hash_openssl", "hash_multi_buffer"):
            digests.fill(0)
            assert hashed(function, 0).tobytes() == ours

    peers = {
        "OpenSSL": in_parts(parts, lambda part: hashed("hash_openssl", part)),
        "Intel Multi-Buffer": in_parts(parts, lambda part: hashed("hash_multi_buffer", part)),
        "hashlib": in_parts(parts, python),
    }
    size = f"{count:,} lines of about {len(data) // count} bytes"
    return Trial(
        "hash", size, count, "lines", peers, verify, {"data": data}, {}, 500 if small else 4
    )


WORKLOADS: dict[str, Workload] = {
    "replicas": replicas,
    "forecast": forecast,
    "compress": compress,
    "hash": hash_lines,
}
