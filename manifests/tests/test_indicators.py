import numpy as np
import pytest
import talib
from numpy.testing import assert_allclose

import gallery
import samples


def indicators(ticks, weights):
    price, bid, ask = ticks["price"], ticks["bid"], ticks["ask"]
    found = {"price": price, "spread": 1e4 * (ask - bid) / ((ask + bid) / 2)}
    found |= {"sma": talib.SMA(price, 20), "deviation": talib.STDDEV(price - price[0], 20)}
    found |= {"ema": talib.EMA(price, 26), "rsi": talib.RSI(price, 14)}
    found["macd"], found["macd signal"], momentum = talib.MACD(price, 12, 26, 9)
    found["volatility"] = talib.STDDEV(1e4 * np.diff(np.log(price), prepend=np.nan), 20)
    band = (price - found["sma"]) / np.where(found["deviation"] == 0, np.inf, found["deviation"])
    features = [band, 1e4 * momentum / price, found["rsi"] / 50 - 1, found["spread"]]
    features += [found["volatility"], np.ones_like(price)]
    hidden = np.maximum(weights[:, :6] @ features, 0)
    return found | {"signal": 1 / (1 + np.exp(-weights[:, 6] @ hidden - 0.25))}


def test_every_tick_agrees_with_ta_lib_and_numpy(run):
    ticks, (weights, network) = samples.ticks(17_000, 9), samples.network(13)
    ticks["price"][ticks["symbol"] == 4] = 200.1
    ticks["symbol"][-5:] = 9
    text = samples.as_a_spreadsheet_saves(samples.columns(ticks))
    result = run("indicators", {"ticks": text, "network": network}, signalBias=0.25)
    rows = result.rows("indicators.csv")
    assert len(rows) == 17_000
    for symbol in range(10):
        own = {name: values[ticks["symbol"] == symbol] for name, values in ticks.items()}
        found = [row for row in rows if row["symbol"] == str(symbol)]
        for name, expected in indicators(own, weights).items():
            actual = [float(row[name] or "nan") for row in found]
            close = 1e-9 if name in ("price", "sma", "ema") else 1e-5
            assert_allclose(actual, expected, rtol=close, atol=close, err_msg=f"{symbol} {name}")


def test_a_tick_out_of_order_is_named_by_its_line(run):
    text = "time,symbol,bid,ask,price\n5,A,1,2,1\n3,B,1,2,1\n4,A,1,2,1\n"
    with pytest.raises(gallery.Failed, match=r"line 4\b|csv:4\b"):
        run("indicators", {"ticks": text})
