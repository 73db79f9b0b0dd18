"""The trading examples, and their peers."""

import ctypes
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import gallery
import native
import samples
from samples import Array
from workload import Trial, Workload, in_parts, in_process, without_blas_threads


def order_book(threads: int, small: bool) -> Trial:
    count, books, parts = (100, 1, 1) if small else (500_000, 500, threads)
    orders = samples.orders(count, books)

    def share(part: int) -> Array:
        own = sorted((o for o in orders if o.symbol % parts == part), key=lambda o: o.symbol)
        row = {o.id: n for n, o in enumerate(own) if o.type != "cancel"}
        cents = ((o, round(100 * (o.price or 0))) for o in own)
        rows = [
            (o.symbol, o.side == "buy", price, o.quantity or 0, row[o.id]) for o, price in cents
        ]
        return np.array(rows, np.int32)

    shares, trades = [share(part) for part in range(parts)], np.empty((count, 4), np.int32)

    def liquibook(part: int) -> Array:
        return trades[: native.call("match", shares[part], len(shares[part]), trades)]

    def verify(result: gallery.Result) -> None:
        rows = result.rows("trades.csv")
        ours = [[round(100 * float(row["price"])), int(row["quantity"])] for row in rows]
        theirs = (trade for part in range(parts) for trade in liquibook(part)[:, 2:].tolist())
        assert sorted(ours) == sorted(theirs)

    size = f"{count:,} orders" + ("" if small else f", {books} books")
    peers = {"Liquibook": in_parts(parts, liquibook)}
    inputs = {"orders": samples.table(samples.Order._fields, orders)}
    return Trial(
        "order-book", size, count, "orders", peers, verify, inputs, {}, 500 if small else 8
    )


def mkl_normals(seed: int) -> Callable[[Array], object]:
    mkl = ctypes.CDLL(str(next(Path(sys.prefix, "lib").glob("libmkl_rt.so*"))))
    stream, sfmt19937, inverse_cdf, single = ctypes.c_void_p(), 13 << 20, 2, ctypes.c_float
    mkl.MKL_Set_Threading_Layer(1)
    assert mkl.vslNewStream(ctypes.byref(stream), sfmt19937, seed) == 0
    return lambda out: mkl.vsRngGaussian(
        inverse_cdf, stream, out.size, out.ctypes, single(0), single(1)
    )


def numpy_normals(seed: int) -> Callable[[Array], object]:
    random = np.random.Generator(np.random.SFC64(seed))
    return lambda out: random.standard_normal(dtype=np.float32, out=out)


def value_at_risk(threads: int, small: bool) -> Trial:
    scenarios, assets, chunk = 10_000 if small else 1_000_000, 64, 1000
    prices, tail = samples.prices(251, assets), scenarios // 100
    exposure = np.random.default_rng(0).normal(0, 1e6, (3, assets)).round()
    held = -np.vstack([exposure, exposure.sum(0)]).astype(np.float32)
    loss, pool = np.empty((4, scenarios), np.float32), ThreadPoolExecutor(threads)

    def risk(draws: list[Callable[[Array], object]]) -> list[tuple[float, float]]:
        factor = np.linalg.cholesky(np.cov(np.diff(np.log(prices), axis=0).T)).astype(np.float32)

        def simulate(part: int) -> None:
            normals, moves = np.empty((2, assets, chunk), np.float32)
            for first in range(part * chunk, scenarios, threads * chunk):
                draws[part](normals)
                np.exp(np.matmul(factor, normals, out=moves), out=moves)
                np.matmul(held, moves, out=loss[:, first : first + chunk])

        def worst(book: int) -> tuple[float, float]:
            loss[book].partition(-tail)
            losses = loss[book, -tail:] - held[book].sum()
            return losses[0], losses.mean()

        list(pool.map(simulate, range(threads)))
        return list(pool.map(worst, range(4)))

    mkl, numpy = ([make(n) for n in range(threads)] for make in (mkl_normals, numpy_normals))

    def verify(result: gallery.Result) -> None:
        ours = [float(result.results[f"firm{x}"]) for x in ("ValueAtRisk", "ExpectedShortfall")]
        assert_allclose(ours, risk(mkl)[3], rtol=10 / scenarios**0.5)

    positions = ((b, f"S{a}", value) for (b, a), value in np.ndenumerate(exposure))
    inputs = {
        "prices": samples.wide(prices),
        "positions": samples.table(["book", "symbol", "value"], positions),
        "limits": samples.table(["book", "limit"], ((b, 1e5) for b in range(3))),
    }
    peers = {
        "MKL with NumPy": without_blas_threads(in_process(lambda: risk(mkl))),
        "NumPy": without_blas_threads(in_process(lambda: risk(numpy))),
    }
    size, params = f"{scenarios:,} scenarios, {assets} assets", {"scenarios": scenarios}
    passes = 20 if small else 1
    return Trial(
        "value-at-risk", size, scenarios, "scenarios", peers, verify, inputs, params, passes
    )


def correlation(threads: int, small: bool) -> Trial:
    os.environ["NUMBA_THREADING_LAYER"] = "workqueue"  # OpenMP cannot survive a fork
    import numbagg

    windows, assets, parts = (1, 100, 1) if small else (1000, 100, threads)
    window, each = 60, windows // parts
    prices = samples.prices(windows + window, assets)

    def returns(part: int) -> Array:
        return np.diff(np.log(prices[part * each : (part + 1) * each + window]), axis=0)

    out = np.empty((each, assets, assets), np.float32)

    def numpy(part: int) -> Array:
        view = np.lib.stride_tricks.sliding_window_view(returns(part), window, axis=0)
        for first in range(0, each, 8):
            x = view[first : first + 8].astype(np.float32)
            x -= x.mean(2, keepdims=True)
            x /= np.sqrt(np.einsum("wat,wat->wa", x, x))[..., None]
            np.matmul(x, np.ascontiguousarray(x.mT), out=out[first : first + 8])
        return out

    def moving(part: int) -> object:
        return numbagg.move_corrmatrix(returns(part).astype(np.float32), window=window)

    def verify(result: gallery.Result) -> None:
        assert_allclose(result.array("rolling.npy")[:each], numpy(0), atol=1e-5)
        moving(0)

    size = f"{assets} assets, {windows:,} window" + "s" * (not small)
    peers = {"NumPy": in_parts(parts, numpy)}
    if not small:
        peers["Numbagg"] = in_parts(parts, moving)
    inputs, count = {"prices": samples.wide(prices)}, windows * assets**2
    passes = 100 if small else 20
    return Trial(
        "correlation",
        size,
        count,
        "pairs",
        peers,
        verify,
        inputs,
        {"window": window, "pixels": 1},
        passes,
    )


def portfolio(threads: int, small: bool) -> Trial:
    import daqp

    points, assets, parts = (1, 50, 1) if small else (32, 500, threads)
    prices, cap = samples.prices(1001, assets), 0.05
    appetites = np.array_split(0.5 * np.linspace(0, 1, points) ** 2, parts)
    upper, lower = np.append(np.full(assets, cap), 1), np.append(np.zeros(assets), 1)
    equality = (5 * lower).astype(np.int32)

    def frontier(part: int) -> list[Array]:
        returns = prices[1:] / prices[:-1] - 1
        mean, covariance, model = 252 * returns.mean(0), 252 * np.cov(returns.T), daqp.Model()
        model.setup(covariance, 0 * mean, np.ones((1, assets)), upper, lower, equality)
        found = []
        for appetite in appetites[part]:
            model.update(f=-appetite * mean)
            found.append(model.solve()[0].copy())
        return found

    def verify(result: gallery.Result) -> None:
        rows = result.rows("frontier.csv")
        ours = [[float(row[name]) for name in samples.names(assets)] for row in rows]
        assert_allclose(ours, [w for part in range(parts) for w in frontier(part)], atol=1e-5)

    size = f"{assets} assets, 1,000 days, {points} point" + "s" * (not small)
    peers, inputs = {"DAQP with NumPy": in_parts(parts, frontier)}, {"prices": samples.wide(prices)}
    params = {"points": points, "cap": cap}
    return Trial(
        "portfolio", size, points, "points", peers, verify, inputs, params, 50 if small else 1
    )


def indicators(threads: int, small: bool) -> Trial:
    import talib

    count, symbols, parts = (100, 1, 1) if small else (500_000, 100, threads)
    ticks, (weights, network) = samples.ticks(count, symbols), samples.network(16)
    layer, bias, out = (weights[:, c].astype(np.float32) for c in (slice(5), slice(5, 6), 6))
    ticks["symbol"] = ticks["symbol"].astype(np.uint16)
    shares = [
        {name: values[ticks["symbol"] % parts == part] for name, values in ticks.items()}
        for part in range(parts)
    ]

    def signals(part: int) -> list[tuple[Array, Array, Array]]:
        own, found = shares[part], []
        order = np.argsort(own["symbol"], kind="stable")
        spreads = 2e4 * (own["ask"] - own["bid"]) / (own["ask"] + own["bid"])
        ends = np.bincount(own["symbol"])[part::parts].cumsum()
        for rows in np.split(order, ends[:-1]):
            price, features = own["price"][rows], np.empty((5, len(rows)), np.float32)
            features[0] = (price - talib.SMA(price, 20)) / talib.STDDEV(price, 20)
            features[1] = 1e4 * talib.MACD(price)[2] / price
            features[2] = talib.RSI(price) / 50 - 1
            features[3] = spreads[rows]
            features[4] = talib.STDDEV(1e4 * np.diff(np.log(price), prepend=np.nan), 20)
            hidden = layer @ features
            hidden += bias
            signal = 1 / (1 + np.exp(-out @ np.maximum(hidden, 0, out=hidden)))
            found.append((signal, talib.EMA(price, 26), own["time"][rows]))
        return found

    def verify(result: gallery.Result) -> None:
        rows = (row for row in result.rows("indicators.csv") if row["symbol"] == "0")
        assert_allclose(
            [float(row["signal"] or "nan") for row in rows], signals(0)[0][0], atol=1e-3
        )

    size = f"{count:,} ticks" + ("" if small else f", {symbols} symbols")
    peers = {"TA-Lib with NumPy": in_parts(parts, signals)}
    inputs = {"ticks": samples.columns(ticks), "network": network}
    return Trial(
        "indicators", size, count, "ticks", peers, verify, inputs, {}, 500 if small else 10
    )


WORKLOADS: dict[str, Workload] = {
    "order-book": order_book,
    "value-at-risk": value_at_risk,
    "correlation": correlation,
    "portfolio": portfolio,
    "indicators": indicators,
}
