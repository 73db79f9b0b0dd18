"""Trains a two-layer network with tinygrad, and holds it to the same steps in plain Python."""

import math
import random

from tinygrad import Device, Tensor, TinyJit

Matrix = list[list[float]]
STEPS, RATE = 60, 0.5

generator = random.Random(1)


def matrix(rows: int, columns: int) -> Matrix:
    return [[generator.uniform(-1, 1) for _ in range(columns)] for _ in range(rows)]


def dot(a: list[float], b: list[float]) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def plain_step(inputs: Matrix, wanted: list[float], hidden: Matrix, last: list[float]) -> float:
    """Returns the mean squared error, and moves the weights down its gradient."""
    layers = [[math.tanh(dot(x, unit)) for unit in hidden] for x in inputs]
    errors = [dot(layer, last) - y for layer, y in zip(layers, wanted, strict=True)]
    before = list(last)
    for x, layer, error in zip(inputs, layers, errors, strict=True):
        change = RATE * 2 * error / len(inputs)
        for j, value in enumerate(layer):
            last[j] -= change * value
            for i, feature in enumerate(x):
                hidden[j][i] -= change * before[j] * (1 - value**2) * feature
    return dot(errors, errors) / len(errors)


def main() -> None:
    # The sign of a product, which no linear model can learn. The third input is a bias.
    inputs = [[a, b, 1.0] for a, b in matrix(64, 2)]
    wanted = [math.copysign(0.5, a * b) for a, b, _ in inputs]
    hidden, last = [[2 * w for w in unit] for unit in matrix(8, 3)], [0.0] * 8
    x, y, first, second = (Tensor(values).realize() for values in (inputs, wanted, hidden, last))

    def step() -> Tensor:
        loss = ((x @ first.T).tanh() @ second - y).square().mean()
        changes = loss.gradient(first, second)
        Tensor.realize(loss, *changes)
        Tensor.realize(first.assign(first - RATE * changes[0]))
        Tensor.realize(second.assign(second - RATE * changes[1]))
        return loss

    # From its third call, this replays the step as a CUDA graph.
    replayed = TinyJit(step)
    losses = [replayed().item() for _ in range(STEPS)]
    for loss in losses:
        expected = plain_step(inputs, wanted, hidden, last)
        assert math.isclose(loss, expected, rel_tol=1e-3), (loss, expected)
    assert losses[-1] < losses[0] / 2, losses
    print(type(Device[Device.DEFAULT].renderer).__name__, "learned")


main()
