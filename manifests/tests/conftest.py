from collections.abc import Callable
from functools import partial
from pathlib import Path

import pytest

import gallery


@pytest.fixture
def run(tmp_path: Path) -> Callable[..., gallery.Result]:
    """run("heat", inputs, flags, size=64): `gallery.run`, in this test's own folder."""
    return partial(gallery.run, tmp_path)
