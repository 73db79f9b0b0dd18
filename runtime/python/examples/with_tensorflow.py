"""Calls a vGPU kernel, with its gradient, from a TensorFlow graph."""

from collections.abc import Callable

import numpy as np
import snake
import tensorflow as tf
import vgpu_runtime as vgpu


def call(kernel: vgpu.Kernel, x: tf.Tensor, *more: tf.Tensor) -> tf.Tensor:
    def on_device(*tensors: tf.Tensor) -> tf.Tensor:
        return tf.experimental.dlpack.from_dlpack(snake.run(kernel, *tensors).__dlpack__())

    return tf.ensure_shape(tf.py_function(on_device, [x, *more], x.dtype), x.shape)


def activation(x: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
    return call(snake.FORWARD, x), lambda dy: call(snake.BACKWARD, x, dy)


def loss_and_gradient(function: Callable[[tf.Tensor], tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
    x = tf.reshape(tf.linspace(-3.0, 3.0, 1200), (4, 300))
    with tf.GradientTape() as tape:
        tape.watch(x)
        loss = tf.reduce_sum(function(x) ** 2)
    return loss, tape.gradient(loss, x)


ours = tf.function(lambda: loss_and_gradient(tf.custom_gradient(activation)), autograph=False)()
for got, wanted in zip(ours, loss_and_gradient(lambda x: x + tf.sin(x) ** 2), strict=True):
    np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-5)
print(f"TensorFlow {tf.__version__}: values and gradients agree")
