"""Replica selection, forecasting, compression and hashing."""

import hashlib
import itertools
import random
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gallery
import samples


def test_each_service_gets_its_cheapest_fit_replica(run):
    data = samples.replicas(1500, 12)
    data["lag"][data["service"] % 100 == 3] = 1000.1
    for name in list(data)[2:]:
        data[name][data["service"] == 7] = 99
    text = samples.as_a_spreadsheet_saves(samples.columns(data))
    result = run("replicas", {"replicas": text}, lagWeight=0.5)

    cost = 0.3 * data["latency"] / 100 + 0.2 * data["connections"] / 1000 + 0.5 * data["lag"] / 1000
    cost += 0.15 * data["cpu"] / 100 + 0.1 * data["memory"] / 100 + 0.02 * (100 - data["success"])
    fit = (data["lag"] <= 1000) & (data["success"] >= 95)
    fits = (np.flatnonzero(fit & (data["service"] == service)) for service in range(1500))
    expected = [str(min(rows, key=cost.__getitem__, default="")) for rows in fits]
    assert [row["replica"] for row in result.rows("choices.csv")] == expected
    assert result.results["unserved"].startswith(f"{expected.count('')}: {expected.index('')}")


def test_a_success_rate_over_100_is_named_by_its_line(run):
    text = "service,replica,latency,connections,lag,cpu,memory,success\n\na,b,1,1,1,1%,1%,101%\n"
    with pytest.raises(gallery.Failed, match=r"(line |csv:)3\b.*success.*100"):
        run("replicas", {"replicas": text})


def holt_winters(series, season, horizon, alpha, beta, gamma, damping=0.98):
    """The textbook's component form: the error, and the forecast."""
    level, trend, errors = np.nanmean(series[:season]), 0, []
    cycle = np.nan_to_num(series[:season] - level).tolist()
    for value in series[season:].tolist():
        base = level + damping * trend
        if value == value:
            errors.append(value - base - cycle[-season])
        else:
            value = base + cycle[-season]
        before, level = level, alpha * (value - cycle[-season]) + (1 - alpha) * base
        trend = beta * (level - before) + (1 - beta) * damping * trend
        cycle.append(gamma * (value - base) + (1 - gamma) * cycle[-season])
    line = level + trend * np.cumsum(damping ** np.arange(1, horizon + 1))
    return np.sqrt(np.mean(np.square(errors))), line + np.resize(cycle[-season:], horizon)


def test_forecasts_are_those_of_the_best_sequential_fit(run):
    load = samples.load(100, 35, 12)
    load[[3, 50, 51, 99], 2] = np.nan
    result = run("forecast", {"load": samples.wide(load)}, season=12, horizon=30, capacity=80)
    ahead, over = result.rows("forecast.csv"), 0
    grid = list(itertools.product([0.05, 0.3, 0.55, 0.8], [0, 0.05, 0.1, 0.15], range(4)))
    for series, fit in zip(load.T, result.rows("fits.csv"), strict=True):
        trials = (holt_winters(series, 12, 30, a, b, (1 - a) * 0.15 * g) for a, b, g in grid)
        error, forecast = min(trials, key=lambda trial: trial[0])
        assert_allclose(float(fit["rms error"]), error, rtol=1e-4)
        assert_allclose([float(row[fit["series"]]) for row in ahead], forecast, atol=2e-3)
        over += forecast.max() > 80
    assert result.results["overCapacity"].startswith(f"{over}: ")


def edges():
    """Runs and literals of every length at which the format takes another byte."""
    noise = random.Random(0).randbytes
    lengths = [*range(40), *range(265, 280), *range(520, 535)]
    return b"".join(noise(n) + noise(3) * (n // 3 + 2) + bytes([n % 251]) * n for n in lengths)


FILES = {
    "empty": b"",
    "too short to match": b"a" * 12,
    "whole blocks": bytes(2 * 65536),
    "mixed": edges() + random.Random(2).randbytes(140_000) + samples.log(2000) + edges()[:9],
}


@pytest.mark.parametrize("name", FILES)
def test_lz4_reads_the_frame_and_would_not_do_much_better(run, name):
    def lz4(data, *flags):
        return subprocess.run(["lz4", "-c", *flags], input=data, check=True, stdout=-1).stdout

    frame = run("compress", {"data": FILES[name]}).bytes("data.lz4")
    assert lz4(frame, "-d") == FILES[name]
    assert len(frame) <= 1.05 * len(lz4(FILES[name], "-B4"))


@pytest.mark.parametrize("last", [b"", b"a", b"b" * 58])
def test_each_line_s_digest_is_hashlib_s(run, last):
    noise = random.Random(3)
    lines = [bytes(noise.choices(range(14, 256), k=n)) for n in [*range(200), 5000, 0, 1]]
    data = b"".join(line + noise.choice([b"\n", b"\r\n"]) for line in lines) + last
    rows = run("hash", {"data": data}).rows("digests.csv")
    expected = [hashlib.sha256(line).hexdigest() for line in lines + last.splitlines()]
    assert [row["sha256"] for row in rows] == expected
