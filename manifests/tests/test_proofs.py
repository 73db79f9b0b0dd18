"""The transform against SymPy, the trees against hashlib, and the opening against a verifier."""

import hashlib
import re
import runpy
import struct
import subprocess
import sys

import numpy as np
import pytest
from sympy.discrete.transforms import intt, ntt

import gallery

P = 15 * 2**27 + 1
COMMITMENT = (gallery.EXAMPLES / "commitment.yaml").read_text()
VERIFIER = gallery.EXAMPLES / "verify_opening.py"
verify, Rejected = map(runpy.run_path(VERIFIER).get, ["verify", "Rejected"])


def table(*shape, below=P):
    numbers = np.random.default_rng(1).integers(0, below, shape, dtype=np.uint32)
    numbers.flat[:2] = below - 1, 0
    return numbers


def transformed(columns, transform=ntt, blowup=1):
    padded = np.pad(columns, [(0, (blowup - 1) * len(columns)), (0, 0)])
    return np.array([transform(column, P) for column in padded.T.tolist()], np.uint32).T


def blake2s(data, person):
    return hashlib.blake2s(data, person=person).digest()


def levels(leaves):
    level = [blake2s(leaf.tobytes(), b"leaf") for leaf in leaves]
    while True:
        yield level
        if len(level) == 1:
            return
        level = [blake2s(level[i] + level[i + 1], b"node") for i in range(0, len(level), 2)]


@pytest.mark.parametrize(
    ("rows", "columns", "blowup", "inverse"), [(2, 1, 1, 0), (64, 35, 4, 0), (512, 3, 1, 1)]
)
def test_the_transform_agrees_with_sympy(run, rows, columns, blowup, inverse):
    given = table(rows, columns)
    result = run("ntt", {"table": given}, blowup=blowup, inverse=inverse)
    expected = transformed(given, intt if inverse else ntt, blowup)
    np.testing.assert_array_equal(result.array("result.npy"), expected)


@pytest.mark.parametrize(
    ("given", "complaint"), [(table(12, 2), "power of 2"), (table(8, 2, below=P + 1), "the field")]
)
def test_the_transform_refuses_a_bad_table(run, given, complaint):
    with pytest.raises(gallery.Failed, match=complaint):
        run("ntt", {"table": given})


@pytest.mark.parametrize(("leaves", "words", "opened"), [(1, 16, 0), (32, 37, 21)])
def test_roots_and_paths_agree_with_hashlib(run, leaves, words, opened):
    data = table(3, leaves, words, below=2**32)
    result = run("merkle", {"data": data}, opened=opened)
    for tree, row, path in zip(
        data, result.rows("roots.csv"), result.array("paths.npy"), strict=True
    ):
        *below, (root,) = levels(tree)
        assert row["root"] == root.hex()
        assert path.tobytes() == b"".join(level[opened >> k ^ 1] for k, level in enumerate(below))


@pytest.fixture(scope="module")
def prove(tmp_path_factory):
    """Runs the example, or a changed copy. With one path, the kernels are compiled once."""
    folder = tmp_path_factory.mktemp("prover")

    def prove(inputs, text=COMMITMENT):
        (folder / "commitment.yaml").write_text(text)
        return gallery.run(folder, folder / "commitment.yaml", inputs)

    return prove


@pytest.fixture(scope="module")
def opening(prove):
    return prove({"table": table(256, 3), "point": table(4)})


def test_the_verifier_accepts_the_true_values_of_the_committed_table(opening):
    *_, (root,) = levels(transformed(table(256, 3), blowup=4))
    assert opening.results["commitment"] == root.hex()

    # Multiplying by the point is a matrix, whose columns are the point times 1, X, X² and X³.
    z = table(4).tolist()
    times = np.array([[11 * c for c in z[4 - k :]] + z[: 4 - k] for k in range(4)], object)
    values = np.zeros((3, 4), object)
    for row in table(256, 3)[::-1].astype(object):
        values = (values @ times + np.outer(row, [1, 0, 0, 0])) % P
    assert opening.array("values.npy").tolist() == values.tolist()

    command = [sys.executable, VERIFIER, opening.folder / "proof.bin", "--commitment"]
    printed = subprocess.check_output([*command, root.hex()], text=True).splitlines()
    assert printed[0].startswith("accepted")
    assert printed[1:] == [f"f{c}{tuple(z)} = {tuple(values[c])}" for c in range(3)]
    other = subprocess.run([*command, "00" * 32], capture_output=True, text=True)
    assert (other.returncode, other.stderr) == (1, "rejected: it opens another commitment\n")


def test_the_verifier_rejects_a_change_to_any_part_of_the_proof(opening):
    proof = opening.bytes("proof.bin")
    words = len(proof) // 4
    for word in [*range(600), words // 2, words - 1]:  # to past the first answer
        changed = bytearray(proof)
        changed[4 * word] ^= 1
        with pytest.raises(Rejected):
            verify(bytes(changed))
    for changed in proof[:-4], proof + bytes(4), b"":
        with pytest.raises(Rejected):
            verify(changed)


@pytest.mark.parametrize(
    ("folded", "complaint"), [("layers", "is not constant"), ("spare", "does not follow")]
)
def test_the_verifier_rejects_a_prover_that_claims_false_values(prove, folded, complaint):
    """It does all else by the rules, or folds into another buffer, to leave layers of zeros."""
    text = COMMITMENT.partition("    checks:")[0]
    text = text.replace("evaluate(table,", "evaluate(extended,")
    text = text.replace("fold(layers,", f"fold({folded},")
    text = text.replace("  layers: {", "  spare: {dtype: u32, shape: [8 * size]}\n      layers: {")
    proof = prove({"table": table(64, 8)}, text).bytes("proof.bin")
    assert struct.unpack_from("<4I", proof) == (64, 8, 256, 50)
    with pytest.raises(Rejected, match=complaint):
        verify(proof)


def test_a_point_in_the_domain_is_refused(prove):
    with pytest.raises(gallery.Failed, match="outside the domain"):
        prove({"table": table(16, 2), "point": np.array([1, 0, 0, 0])})


@pytest.mark.parametrize(
    ("example", "title"),
    [("ntt", "The BabyBear field"), ("ntt", "The transform"), ("merkle", "BLAKE2s")],
)
def test_the_commitment_keeps_the_code_of_its_parts(example, title):
    """A manifest must stand alone, so it holds a copy."""

    def section(name):
        source = gallery.manifest(name)["spec"]["program"]["source"]
        return next(part for part in re.split("// ---- ", source) if part.startswith(title))

    assert section("commitment") == section(example)
