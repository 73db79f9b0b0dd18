"""Usage: pytorch.py quota BYTES | speed. A PyTorch program that knows nothing of vGPU."""

import sys
import time

import torch


def train() -> float:
    """Trains with cuDNN and cuBLAS, first eagerly and then as a graph."""
    torch.manual_seed(0)
    layers = [
        torch.nn.Conv2d(3, 16, 3),
        torch.nn.ReLU(),
        torch.nn.Flatten(),
        torch.nn.Linear(3136, 10),
    ]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.02)
    images, labels = torch.randn(64, 3, 16, 16).cuda(), torch.randint(10, (64,)).cuda()
    last = torch.zeros((), device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        last.copy_(loss.detach())

    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(5):
            step()
    torch.cuda.synchronize()
    first, graph = float(last), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    for _ in range(200):
        graph.replay()
    assert float(last) < first / 10, (first, last)
    return float(last)


def quota(limit: int) -> None:
    loss = train()
    assert torch.cuda.get_device_properties(0).total_memory == limit
    held: list[torch.Tensor] = []
    try:
        while len(held) << 27 <= limit:
            held.append(torch.ones(1 << 27, dtype=torch.uint8, device="cuda"))
    except torch.OutOfMemoryError:
        pass
    taken = len(held) << 27
    free, total = torch.cuda.mem_get_info()
    assert limit / 2 < taken < limit == total and free < 1 << 28, (taken, free, total)
    assert abs(torch.cuda.device_memory_used() - (total - free)) < 1 << 26, "NVML disagrees"
    held.clear()
    torch.cuda.empty_cache()
    assert torch.ones(taken - (1 << 28), dtype=torch.uint8, device="cuda")[-1] == 1
    print(f"trains to a loss of {loss:.3f}, and runs out of memory after {taken >> 20} MiB")


def speed() -> None:
    matrix = torch.zeros(4096, 4096, dtype=torch.bfloat16, device="cuda")
    for seconds in 0.3, 2:
        began, products = time.monotonic(), 0
        while time.monotonic() < began + seconds:
            matrix @ matrix
            products += 1
        torch.cuda.synchronize()
    print(products / (time.monotonic() - began))


if __name__ == "__main__":
    if sys.argv[1] == "quota":
        quota(int(sys.argv[2]))
    else:
        speed()
