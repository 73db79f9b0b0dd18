"""Value at risk, rolling correlation and the efficient frontier."""

from statistics import NormalDist

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gallery
import samples


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


def philox(counter, key):
    a, b, c, d = np.broadcast_arrays(*(np.asarray(word, np.uint64) for word in counter))
    low = 2**32 - 1
    for n in range(10):
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a = second >> 32 ^ b ^ (key[0] + n * 0x9E3779B9) & low
        c = first >> 32 ^ d ^ (key[1] + n * 0xBB67AE85) & low
        b, d = second & low, first & low
    return np.stack([a, b, c, d], -1)


def normals(scenarios, assets, seed):
    counter = np.arange(scenarios)[:, None], np.arange(-(-assets // 4)), 0, 0
    bits = philox(counter, (seed, 0)).reshape(scenarios, -1, 2)
    radius = np.sqrt(-2 * np.log((bits[..., 0] // 2 + 0.5) / 2**31))
    return (radius * np.exp(2j * np.pi * bits[..., 1] / 2**32)).view(float)[:, :assets]


def books(prices, exposure, limits):
    held = [(f"book{b}", f"S{a}", v / 2) for (b, a), v in np.ndenumerate(exposure) if v]
    return {
        "prices": samples.as_a_spreadsheet_saves(samples.wide(prices)),
        "positions": samples.table(["Book", "Symbol", "Value"], held + held[::-1]),
        "limits": samples.table(["book", "limit"], ((f"book{b}", v) for b, v in enumerate(limits))),
    }


def test_the_oracle_draws_philox_s_published_words():
    assert philox((0, 0, 0, 0), (0, 0)).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]


def test_value_at_risk_is_numpy_s_on_any_number_of_shards(run):
    prices, scenarios, tail = samples.prices(80, 11), 40_001, 1000
    exposure = np.random.default_rng(0).normal(0, 1e6, (4, 11)).round()
    exposure[3] = 0
    factor = np.linalg.cholesky(10 * np.cov(np.diff(np.log(prices), axis=0).T))
    change = np.expm1(normals(scenarios, 11, seed=7) @ factor.T)
    worst = np.sort(-change @ np.vstack([exposure, exposure.sum(0)]).T, axis=0)[-tail:]
    inputs = books(prices, exposure, worst[0, :4] * [0.99, 1.01, 0.5, 1])
    params = {"scenarios": scenarios, "confidence": 0.975, "horizon": 10, "seed": 7}

    one, three = (run("value-at-risk", inputs, [f"--shards={n}"], **params) for n in (1, 3))
    assert one.bytes("risk.csv") == three.bytes("risk.csv")
    assert one.results == three.results
    rows, results = one.rows("risk.csv"), one.results
    risk = [*column(rows, "value at risk"), float(results["firmValueAtRisk"])]
    shortfall = [*column(rows, "expected shortfall"), float(results["firmExpectedShortfall"])]
    assert_allclose(risk, worst[0], rtol=1e-4)
    assert_allclose(shortfall, worst.mean(0), rtol=1e-4)
    assert results["breaches"] == "2: book0, book2"


def test_a_history_shorter_than_the_assets_gives_the_closed_form(run):
    prices = samples.prices(6, 11)
    result = run("value-at-risk", books(prices, 1e6 * np.eye(11)[[0, 10]], [0, 0]))
    sigma, normal = np.diff(np.log(prices[:, [0, 10]]), axis=0).std(0, ddof=1), NormalDist()
    edge = normal.inv_cdf(0.01)
    kept = np.exp(sigma**2 / 2) * [normal.cdf(edge - s) for s in sigma] / 0.01
    rows = result.rows("risk.csv")
    assert_allclose(column(rows, "value at risk"), -1e6 * np.expm1(edge * sigma), rtol=0.006)
    assert_allclose(column(rows, "expected shortfall"), 1e6 * (1 - kept), rtol=0.006)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("positions", "book,symbol,value\ngrowth,ACME,1\ngrowth,NOPE,1\n"),
        ("positions", "book,symbol,value\ngrowth,ACME,1\nunlimited,ACME,1\n"),
        ("limits", "book,limit\ngrowth,1\ngrowth,2\nhedged,1\ncommodities,1\n"),
    ],
)
def test_a_position_or_limit_that_fits_nothing_is_named_by_its_line(run, name, text):
    with pytest.raises(gallery.Failed, match=r"line 3\b|csv:3\b"):
        run("value-at-risk", {name: text})


@pytest.mark.filterwarnings("ignore:invalid value")
def test_rolling_correlation_is_numpy_s(run):
    prices = samples.prices(300, 37)
    prices[20:45, 3] = prices[20, 3]
    prices[30:, 5] *= 10
    result = run("correlation", {"prices": samples.wide(prices)}, window=15)
    returns = np.diff(np.log(prices), axis=0)
    expected = [np.corrcoef(returns[day : day + 15].T) for day in range(len(returns) - 14)]
    assert_allclose(result.array("rolling.npy"), expected, atol=1e-6)
    assert_allclose(column(result.rows("latest.csv"), "S36"), expected[-1][36], atol=1e-6)


@pytest.mark.parametrize(("days", "cap"), [(300, 0.07), (20, 1)])
def test_each_point_of_the_frontier_is_optimal(run, days, cap):
    prices = samples.prices(days, 41)
    rows = run("portfolio", {"prices": samples.wide(prices)}, cap=cap).rows("frontier.csv")
    returns = prices[1:] / prices[:-1] - 1
    mean, covariance = 252 * returns.mean(0), 252 * np.cov(returns.T)
    weights = np.stack([column(rows, name) for name in samples.names(41)], 1)
    assert_allclose(weights.sum(1), 1, atol=1e-11)
    assert weights.min() == 0 and weights.max() <= cap
    volatility = np.sqrt(np.einsum("pa,ab,pb->p", weights, covariance, weights))
    assert_allclose(column(rows, "volatility"), volatility, atol=1e-7)
    assert_allclose(column(rows, "return"), weights @ mean)
    # The objective is convex, so a point is optimal if nothing beats it on its tangent plane.
    slopes = weights @ covariance - np.outer(0.5 * np.linspace(0, 1, 32) ** 2, mean)
    greedy = np.sort(slopes) @ np.clip(1 - cap * np.arange(41), 0, cap)
    assert_allclose((slopes * weights).sum(1), greedy, atol=1e-9, rtol=0)


def test_sizes_that_cannot_work_are_refused(run):
    with pytest.raises(gallery.Failed, match="more rows of prices"):
        run("correlation", window=31)
    with pytest.raises(gallery.Failed, match="add up to 1"):
        run("portfolio", cap=0.1)


@pytest.mark.parametrize("example", ["value-at-risk", "correlation", "portfolio"])
def test_prices_from_newest_to_oldest_are_refused(run, example):
    header, *rows = gallery.manifest(example)["spec"]["program"]["inputs"]["prices"]["text"].split()
    with pytest.raises(gallery.Failed, match=r"line 3\b|csv:3\b"):
        run(example, {"prices": "\n".join([header, *reversed(rows)])})
