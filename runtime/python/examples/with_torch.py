"""Trains a PyTorch network whose activation is a vGPU kernel."""

from typing import Any

import snake
import torch


class Snake(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, x: torch.Tensor) -> torch.Tensor:
        context.save_for_backward(x)
        return torch.from_dlpack(snake.run(snake.FORWARD, x.detach()))

    @staticmethod
    def backward(context: Any, dy: torch.Tensor) -> torch.Tensor:
        (x,) = context.saved_tensors
        return torch.from_dlpack(snake.run(snake.BACKWARD, x.detach(), dy))


def train(activation: Any) -> torch.Tensor:
    torch.manual_seed(0)
    first, second = torch.nn.Linear(1, 32), torch.nn.Linear(32, 1)
    optimiser = torch.optim.SGD([*first.parameters(), *second.parameters()], lr=0.005)
    x, losses = torch.linspace(-3, 3, 200)[:, None], []
    for _ in range(200):
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(second(activation(first(x))), torch.cos(x))
        loss.backward()
        optimiser.step()
        losses.append(loss.detach())
    return torch.stack(losses)


losses = train(Snake.apply)
torch.testing.assert_close(losses, train(lambda x: x + torch.sin(x) ** 2), rtol=1e-4, atol=0)
assert losses[-1] < losses[0] / 10
print(f"PyTorch {torch.__version__}: the loss fell from {losses[0]:.3f} to {losses[-1]:.3f}")
