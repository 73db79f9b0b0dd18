#!/usr/bin/env python3
"""Verifies a proof from commitment.yaml, with nothing but Python's standard library.

A proof is little-endian 32-bit words:

  statement   rows, columns, domain size, queries; the commitment; the point; each column's value
  FRI         the root of each layer; the constant that the last one folds to
  answers     for each query, a row with its path, then a pair with its path in each layer

It prints the statement that was proved. To trust that, compare it with the one that you expect.
"""

import argparse
import hashlib
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

P = 15 * 2**27 + 1
BLOWUP = 4


class Rejected(Exception):
    """The proof does not prove its statement."""


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise Rejected(complaint)


@dataclass(frozen=True)
class Ext:
    """An element of the extension by X^4 = 11, with its lowest coefficient first."""

    c: tuple[int, ...]

    def __add__(self, other: "Ext") -> "Ext":
        return Ext(tuple((a + b) % P for a, b in zip(self.c, other.c, strict=True)))

    def __sub__(self, other: "Ext") -> "Ext":
        return Ext(tuple((a - b) % P for a, b in zip(self.c, other.c, strict=True)))

    def __mul__(self, other: "Ext") -> "Ext":
        product = [0] * 8
        for i, a in enumerate(self.c):
            for j, b in enumerate(other.c):
                product[i + j] += a * b
        return Ext(tuple((product[k] + 11 * product[k + 4]) % P for k in range(4)))


def lift(number: int) -> Ext:
    return Ext((number % P, 0, 0, 0))


def horner(coefficients: list[Ext], x: Ext) -> Ext:
    total = lift(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def digest(data: bytes, person: bytes) -> bytes:
    return hashlib.blake2s(data, person=person).digest()


class Reader:
    """Reads a proof from its start."""

    def __init__(self, proof: bytes) -> None:
        self.proof, self.position = proof, 0

    def take(self, words: int) -> bytes:
        start, self.position = self.position, self.position + 4 * words
        require(self.position <= len(self.proof), "the proof is cut short")
        return self.proof[start : self.position]

    def numbers(self, count: int) -> tuple[int, ...]:
        numbers = struct.unpack(f"<{count}I", self.take(count))
        require(all(number < P for number in numbers), "a number is outside the field")
        return numbers

    def element(self) -> Ext:
        return Ext(self.numbers(4))

    def challenge(self) -> Ext:
        coins = struct.unpack("<4Q", digest(self.proof[: self.position], b"draw"))
        return Ext(tuple(coin % P for coin in coins))

    def leaf(self, words: int, index: int, leaves: int, root: bytes) -> tuple[int, ...]:
        """A leaf's numbers, if the path after them leads to the root."""
        numbers = self.numbers(words)
        node = digest(struct.pack(f"<{words}I", *numbers), b"leaf")
        for level in range(leaves.bit_length() - 1):
            sibling = self.take(8)
            node = digest(sibling + node if index >> level & 1 else node + sibling, b"node")
        require(node == root, "a path does not lead to its root")
        return numbers


@dataclass
class Statement:
    """The committed polynomials have at most `rows` terms, and these values at the point."""

    rows: int
    commitment: bytes
    point: Ext
    values: list[Ext]


def verify(proof: bytes, least_queries: int = 50) -> Statement:
    reader = Reader(proof)
    rows, columns, size, queries = reader.numbers(4)
    require(rows.bit_count() == 1 and size == BLOWUP * rows <= 2**27, "the domain is not allowed")
    require(columns > 0, "there is no polynomial")
    require(queries >= least_queries, f"it answers {queries} queries, not {least_queries}")
    commitment, point = reader.take(8), reader.element()
    require(any(point.c[1:]) or pow(point.c[0], size, P) != 1, "the point is in the domain")
    values = [reader.element() for _ in range(columns)]
    alpha = reader.challenge()
    layers = [(reader.take(8), reader.challenge()) for _ in range(rows.bit_length() - 1)]
    constant = reader.element()
    seed = reader.challenge()

    claimed = horner(values, alpha)
    gamma = horner([lift(0)] * columns + [lift(1)], alpha)
    for query in range(queries):
        picked = digest(struct.pack("<5I", *seed.c, query), b"pick")
        index = int.from_bytes(picked[:4], "little") % size
        x = pow(31, (P - 1) // size * index, P)
        row = [lift(number) for number in reader.leaf(columns, index, size, commitment)]
        # The value that the next layer must hold, as a fraction.
        above = (horner(row, alpha) - claimed) * (lift(1) + gamma * lift(x))
        below = lift(x) - point
        half = size
        for root, beta in layers:
            half //= 2
            side, index = divmod(index, half)
            numbers = reader.leaf(8, index, half, root)
            pair = Ext(numbers[:4]), Ext(numbers[4:])
            here, opposite = pair[side], pair[1 - side]
            require(here * below == above, "a layer does not follow from the one before")
            above, below = (here + opposite) * lift(x) + (here - opposite) * beta, lift(x)
            x = x * x % P
        require(constant * below == above, "the last layer is not constant")
    require(reader.position == len(proof), "the proof is too long")
    return Statement(rows, commitment, point, values)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("proof", type=Path)
    parser.add_argument("--commitment", type=bytes.fromhex, help="require this one, in hex")
    parser.add_argument("--queries", type=int, default=50, help="require this many [default: 50]")
    options = parser.parse_args()
    try:
        proved = verify(options.proof.read_bytes(), options.queries)
        require(options.commitment in (None, proved.commitment), "it opens another commitment")
    except (Rejected, OSError) as error:
        sys.exit(f"rejected: {error}")
    print(f"accepted: the polynomials of degree below {proved.rows} in {proved.commitment.hex()}")
    for column, value in enumerate(proved.values):
        print(f"f{column}{proved.point.c} = {value.c}")


if __name__ == "__main__":
    main()
