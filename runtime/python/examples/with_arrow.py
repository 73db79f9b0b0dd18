"""Runs a vGPU kernel on a column of an Arrow table, and adds the result as another."""

import numpy as np
import pyarrow as pa
import snake
import vgpu_runtime as vgpu

table = pa.table({"x": np.linspace(-3, 3, 1000, dtype=np.float32)})
x = vgpu.from_arrow(table["x"].chunk(0))
y = snake.run(snake.FORWARD, x)
table = table.append_column("y", pa.array(y))

np.testing.assert_allclose(table["y"], x + vgpu.sin(x) ** 2, atol=1e-6)
if x.device.backend == "cpu":
    for name, array in {"x": x, "y": y}.items():
        assert np.shares_memory(table[name].chunk(0).to_numpy(), np.from_dlpack(array))
print(f"pyarrow {pa.__version__}: {table.num_rows} rows agree")
