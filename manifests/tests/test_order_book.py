import csv
import io

import pytest

import gallery
import samples
from samples import Order


def match_one_by_one(orders):
    """The trades of each symbol, and each row's state and what is left of it."""
    trades, books, fates = {}, {}, []
    for order in orders:
        book, done = books.setdefault(order.symbol, []), trades.setdefault(order.symbol, [])
        fates.append(fate := {"order": order, "left": order.quantity or 0, "state": "refused"})
        if order.type == "cancel":
            for resting in [r for r in book if r["order"].id == order.id]:
                resting["state"], fate["state"] = "cancelled", "accepted"
                book.remove(resting)
            continue
        sign = 1 if order.side == "buy" else -1
        opposite = (r for r in book if r["order"].side != order.side)
        for resting in sorted(opposite, key=lambda r: sign * r["order"].price):
            maker = resting["order"]
            if (
                not fate["left"]
                or order.type == "limit"
                and sign * maker.price > sign * order.price
            ):
                break
            quantity = min(fate["left"], resting["left"])
            done.append((order.symbol, maker.id, order.id, maker.price, quantity))
            fate["left"] -= quantity
            resting["left"] -= quantity
            if not resting["left"]:
                resting["state"] = "filled"
                book.remove(resting)
        unfilled = "resting" if order.type == "limit" else "expired"
        fate["state"] = unfilled if fate["left"] else "filled"
        if fate["state"] == "resting":
            book.append(fate)
    return sum(trades.values(), []), [(fate["state"], fate["left"]) for fate in fates]


def test_trades_are_those_of_a_sequential_book(run):
    orders = samples.orders(17_000, 150)
    orders += [
        Order(0, "limit", "buy", 90_000, 0.01, 5),
        Order(1, "cancel", None, 90_000, None, None),
        Order(0, "cancel", None, 90_001, None, None),
        Order(0, "limit", "buy", 90_001, 0.01, 5),
        Order(0, "cancel", None, 90_002, None, None),
        Order(999, "market", "sell", 90_003, None, 5),
        Order(2, "market", "buy", 90_004, None, 2**31 - 1),
    ]
    text = samples.as_a_spreadsheet_saves(samples.table(Order._fields, orders))
    result = run("order-book", {"orders": text})

    trades, fates = match_one_by_one(orders)
    assert len({state for state, _ in fates}) == 6
    assert [tuple(map(float, row.values())) for row in result.rows("trades.csv")] == trades
    assert [(row["state"], int(row["left"])) for row in result.rows("orders.csv")] == fates
    assert result.results["trades"] == str(len(trades))


def test_the_sample_trades_by_price_and_then_time(run):
    _, *trades = csv.reader(io.StringIO(run("order-book").bytes("trades.csv").decode()))
    assert [(maker, taker, int(quantity)) for _, maker, taker, _, quantity in trades] == [
        ("A2", "A5", 200),
        ("A3", "A5", 50),
        ("A3", "A6", 50),
        ("B2", "B3", 400),
        ("B1", "B3", 200),
        ("B1", "B4", 800),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("X,stop,buy,2,10,5", "stop"),
        ("X,limit,buy,2,,5", "has a price"),
        ("X,limit,buy,2,10.005,5", "multiple of the tick"),
        ("X,market,,2,,5", "has a side"),
        ("X,market,buy,2,,-5", "has a quantity"),
        ("Y,limit,buy,1,10,5", "one id"),
    ],
)
def test_a_bad_order_is_named_by_its_line(run, row, cause):
    text = f"symbol,type,side,id,price,quantity\nX,limit,sell,1,10,5\n\n{row}\n"
    with pytest.raises(gallery.Failed, match=r"line 4\b|csv:4\b") as failure:
        run("order-book", {"orders": text})
    assert cause in str(failure.value)
