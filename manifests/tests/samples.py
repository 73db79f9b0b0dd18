"""Seeded inputs for the trading and cluster examples, at any size."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """Plain CSV. None and NaN are empty cells."""
    cells = (("" if x is None or x != x else str(x) for x in row) for row in [header, *rows])
    return "".join(",".join(row) + "\n" for row in cells)


def as_a_spreadsheet_saves(text: str) -> str:
    """With a byte-order mark, a title, blank lines, capitals, semicolons and decimal commas."""
    header, first, *rest = text.replace(",", ";").replace(".", ",").splitlines()
    return "\r\n".join(["\ufeffExport of Monday", "", header.upper(), first, "", *rest, "", ""])


def names(count: int) -> list[str]:
    return [f"S{i}" for i in range(count)]


def wide(values: Array) -> str:
    """A dated row for each row of `values`."""
    dates = np.datetime64("2020-01-01") + np.arange(len(values))
    rows = ([date, *row] for date, row in zip(dates, values.tolist(), strict=True))
    return table(["date", *names(values.shape[1])], rows)


def prices(days: int, assets: int) -> Array:
    """Closes that three common factors move."""
    random = np.random.default_rng(1)
    loadings = random.normal([[0.007], [0.0], [0.0]], 0.004, (3, assets))
    moves = random.normal(size=(days, 3)) @ loadings + random.normal(3e-4, 0.01, (days, assets))
    closes: Array = random.uniform(20, 200, assets) * np.exp(moves.cumsum(0))
    return closes.round(4)


class Order(NamedTuple):
    symbol: int
    type: str
    side: str | None
    id: int
    price: float | None
    quantity: int | None


def orders(count: int, books: int) -> list[Order]:
    """Limit orders about a wandering price, with 10% market orders and 25% cancels."""
    random = np.random.default_rng(2)
    middle, rows = [10_000] * books, []
    placed: list[list[int]] = [[] for _ in range(books)]
    draws = random.integers([0, 0, 0, -3, 1, 1], [books, 100, 2, 12, 500, 20], (count, 6))
    for number, (book, kind, sells, away, quantity, back) in enumerate(draws.tolist()):
        side = "sell" if sells else "buy"
        if kind < 25 and len(placed[book]) >= back:
            rows.append(Order(book, "cancel", None, placed[book][-back], None, None))
        elif kind >= 90:
            middle[book] += -1 if sells else 1
            rows.append(Order(book, "market", side, number, None, quantity))
        else:
            price = (middle[book] + (away if sells else -away)) / 100
            rows.append(Order(book, "limit", side, number, price, quantity))
            placed[book].append(number)
    return rows


def columns(data: dict[str, Array]) -> str:
    return table(data, zip(*(c.tolist() for c in data.values()), strict=True))


def ticks(count: int, symbols: int) -> dict[str, Array]:
    """Interleaved symbols, numbered in order of first appearance."""
    random = np.random.default_rng(3)
    symbol = np.concatenate([np.arange(symbols), random.integers(symbols, size=count - symbols)])
    bid = np.empty(count)
    order = np.argsort(symbol, kind="stable")
    bid[order] = 20_000 + random.integers(-2, 3, count).cumsum()
    ask = bid + random.integers(1, 5, count)
    price = np.where(random.random(count) < 0.5, bid, ask)
    quotes = {"bid": bid / 100, "ask": ask / 100, "price": price / 100}
    return {"time": 1_772_461_800_000_000 + 250 * np.arange(count), "symbol": symbol, **quotes}


def network(hidden: int) -> tuple[Array, str]:
    weights = np.round(np.random.default_rng(4).normal(0, 0.3, (hidden, 7)), 3)
    return weights, table("band momentum strength spread volatility bias out".split(), weights)


def replicas(services: int, each: int) -> dict[str, Array]:
    """A row for each replica, in no order."""
    random, count = np.random.default_rng(5), services * each
    rest = random.permutation(np.tile(np.arange(services), each - 1))
    data = {"service": np.concatenate([np.arange(services), rest]), "replica": np.arange(count)}
    spans = {"latency": (1, 200), "connections": (0, 2000), "lag": (0, 1300), "cpu": (0, 100)}
    spans |= {"memory": (0, 100), "success": (93, 100)}
    return data | {name: np.round(random.uniform(*span, count), 1) for name, span in spans.items()}


def load(steps: int, series: int, season: int) -> Array:
    """A level, a trend, a cycle, a random walk and noise."""
    random, time = np.random.default_rng(6), np.arange(steps)[:, None]
    cycle = np.sin(2 * np.pi * (time / season + random.random(series)))
    walk = random.normal(0, random.uniform(0, 1, series), (steps, series)).cumsum(0)
    smooth = 50 + random.normal(0, 20 / steps, series) * time + 15 * cycle
    values: Array = smooth + walk + random.normal(size=(steps, series))
    return values.round(2)


def log(lines: int) -> bytes:
    """A web server's log, of about 100 bytes a line."""
    paths = ["/v1/orders/", "/v1/search?q=", "/static/img/", "/v2/users/", "/healthz?probe="]
    draws = np.random.default_rng(7).integers([250, 5, 10**5, 30, 400, 6], size=(lines, 6))
    return "".join(
        f"2026-03-02T09:{n // 60000 % 60:02}:{n % 60000 / 1000:06.3f}Z 10.0.3.{host} GET "
        f"{paths[path]}{item} {200 if status else 503} {took} ms upstream=backend-{pod} HTTP/1.1\n"
        for n, (host, path, item, status, took, pod) in enumerate(draws.tolist())
    ).encode()
