"""Calls a vGPU kernel under JAX's jit, grad and vmap."""

import jax
import jax.numpy as jnp
import numpy as np
import snake
import vgpu_runtime as vgpu


def call(kernel: vgpu.Kernel, x: jax.Array, *more: jax.Array) -> jax.Array:
    def on_device(*tensors: jax.Array) -> jax.Array:
        return np.from_dlpack(snake.run(kernel, *tensors), device="cpu")

    result = jax.ShapeDtypeStruct(x.shape, x.dtype)
    return jax.pure_callback(on_device, result, x, *more, vmap_method="broadcast_all")


activation = jax.custom_vjp(lambda x: call(snake.FORWARD, x))
activation.defvjp(lambda x: (activation(x), x), lambda x, dy: (call(snake.BACKWARD, x, dy),))

x = jnp.linspace(-3, 3, 1200).reshape(4, 300)
ours, expected = (
    jax.jit(jax.vmap(jax.value_and_grad(lambda row, f=f: jnp.sum(f(row) ** 2))))(x)
    for f in (activation, lambda x: x + jnp.sin(x) ** 2)
)
for got, wanted in zip(ours, expected, strict=True):
    np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-5)
# Outside jit, DLPack alone will do.
np.testing.assert_array_equal(jnp.from_dlpack(snake.run(snake.FORWARD, x)), activation(x))
print(f"JAX {jax.__version__}: values and gradients agree")
