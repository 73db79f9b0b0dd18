"""What holds for every example."""

import pytest

import gallery

JOBS = sorted(
    path.stem for path in gallery.EXAMPLES.glob("*.yaml") if "\nkind: VGPUJob\n" in path.read_text()
)


@pytest.mark.parametrize("example", JOBS)
def test_its_header_says_how_to_run_it(example):
    header = (gallery.EXAMPLES / f"{example}.yaml").read_text().partition("\napiVersion:")[0]
    assert f"manifests/examples/{example}.yaml" in header
