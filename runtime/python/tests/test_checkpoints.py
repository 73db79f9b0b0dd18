"""Checkpoints."""

import signal

import numpy as np
import pytest
import vgpu_runtime as vgpu

COUNTING = """
import os
x = vgpu.zeros(3)
with vgpu.Checkpointer("count", {"x": x}) as checkpoints:
    print(checkpoints.state)
    for step in range(checkpoints.state or 0, 10):
        if step == 4:
            signal.raise_signal(int(os.environ["STOP"]))
        x = x + step
        checkpoints.safe_point(step + 1, {"x": x})
print(float(x[0]))
"""


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGTERM, 143), (signal.SIGINT, -signal.SIGINT)])
def test_a_signal_saves_and_the_next_run_resumes(python, stop, code):
    env = {"VGPU_CHECKPOINT_DIR": "saved", "STOP": str(int(stop))}
    first = python(COUNTING, **env)
    assert (first.communicate()[0], first.returncode) == ("None\n", code)
    assert python(COUNTING, **env).communicate() == ("5\n45.0\n", "")


def test_each_kind_of_buffer_and_the_state_come_back(device, tmp_path):
    def buffers():
        made = {dtype: vgpu.zeros((2, 3), dtype=dtype) for dtype in ("bool", "int16", "complex64")}
        return made | {"raw": device.malloc(5)}

    before, after, values = buffers(), buffers(), np.arange(6).reshape(2, 3)
    with vgpu.Checkpointer("kinds", before, directory=tmp_path) as checkpoints:
        assert not checkpoints.resumed
        for name in ("bool", "int16", "complex64"):
            before[name][...] = values
        device.memcpy(before["raw"], b"hello")
        checkpoints.save({"step": [1, None]})
        with pytest.raises(ValueError, match="'other' is not one"):
            checkpoints.save(0, {"other": before["raw"]})
        with pytest.raises(vgpu.CheckpointError, match="named at the start"):
            checkpoints.save(0, {"raw": device.malloc(6)})
    with pytest.raises(ValueError, match="closed"):
        checkpoints.safe_point()

    with vgpu.Checkpointer("kinds", after, directory=tmp_path) as checkpoints:
        assert checkpoints.resumed and checkpoints.state == {"step": [1, None]}
    assert np.asarray(after.pop("raw").view("u1")).tobytes() == b"hello"
    for name, array in after.items():
        np.testing.assert_array_equal(array, values.astype(name), strict=True)
    with pytest.raises(vgpu.CheckpointError, match="different program"):
        vgpu.Checkpointer("another", before, directory=tmp_path)
    with pytest.raises(ValueError, match="contiguous"):
        vgpu.Checkpointer("kinds", {"x": after["int16"].T})
