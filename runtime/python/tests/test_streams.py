"""Streams, awaiting, task graphs, the GIL and Ctrl-C."""

import asyncio
import signal
import threading

import numpy as np
import pytest
import vgpu_runtime as vgpu


@pytest.fixture
def gate(kernels):
    """Calling it holds up the current stream until `gate.open()`."""
    flag = vgpu.zeros(1, dtype=vgpu.int32)
    on_host = np.from_dlpack(flag)

    def close():
        kernels.kernel("hold").launch(1, 1, [flag])

    close.open = lambda: on_host.fill(1)
    # So that a call which wrongly waits fails its test, and does not hang.
    (rescue := threading.Timer(120, close.open)).start()
    yield close
    rescue.cancel()
    close.open()
    vgpu.synchronize()


def test_a_stream_waits_for_an_event_and_not_for_other_streams(device, kernels, gate):
    scale, first, second = kernels.kernel("scale"), device.stream(), device.stream(priority=9)
    x, y = (vgpu.ones(1, dtype=vgpu.float32) for _ in "xy")
    with first:
        start = first.record()
        gate()
        x += 1
    added = first.record()
    scale.launch(1, 1, [y, 5, 1], stream=second)
    second.synchronize()
    assert not added.done()
    second.wait(added)
    scale.launch(1, 1, [x, 3, 1], stream=second)
    gate.open()
    assert (float(x[0]), float(y[0])) == (6, 5)
    assert added.done() and added.seconds_since(start) > 0


def test_a_drop_does_not_wait_for_the_device(device, ptx, gate):
    held = [device.malloc(1), vgpu.ones(9), device.stream(), device.load_ptx(ptx.read_text())]
    held.append(vgpu.from_dlpack(np.ones(2)))
    gate()
    held.clear()
    vgpu.mean(vgpu.arange(9) + vgpu.arange(9.0))
    assert not device.current_stream().record().done()


@pytest.mark.parametrize("wait", [vgpu.synchronize, lambda: np.asarray(vgpu.ones(2) + 1)])
def test_other_threads_run_during_a_wait(device, gate, wait):
    gate()
    reached = device.current_stream().record()
    threading.Timer(0.05, gate.open).start()
    wait()
    assert reached.done()


def test_the_event_loop_runs_during_an_await(device, gate):
    x = vgpu.ones(2)

    async def double():
        with device.stream() as stream:
            gate()
            result, queued = x * 2, stream.record()
            assert await result is result and queued.done()
            await stream
        return result

    async def main():
        cancelled, doubling = asyncio.create_task(double()), asyncio.create_task(double())
        await asyncio.sleep(0.01)
        assert not doubling.done()
        cancelled.cancel()
        gate.open()
        return await doubling

    assert np.asarray(asyncio.run(main())).tolist() == [2, 2]


def test_a_graph_follows_dependencies_on_the_device(kernels, gate):
    x, scale = vgpu.ones(1, dtype=vgpu.float32), kernels.kernel("scale")
    graph = vgpu.TaskGraph()
    held = graph.add(gate)
    tripled = graph.add(scale.launch, grid=1, block=1, args=[x, 3, 1], after=[held])
    left, right = (graph.add(vgpu.add, x, n, after=[tripled]) for n in (1, 2))
    product = graph.add(vgpu.multiply, left, right)
    with pytest.raises(RuntimeError, match="run its graph"):
        product.result()

    finished = graph.run()
    assert not finished.done() and not product.done()
    gate.open()
    assert float(product.result()[0]) == 4 * 5

    async def again():
        await graph.run()
        return await product

    assert float(asyncio.run(again())[0]) == 10 * 11


def test_a_graph_starts_urgent_tasks_and_what_they_need_first():
    graph, order = vgpu.TaskGraph(), []
    graph.add(order.append, "plain")
    graph.add(order.append, "early", priority=1)
    needed = graph.add(order.append, "needed", priority=-1)
    graph.add(order.append, "urgent", after=[needed], priority=5)
    graph.add(divmod, 1, 0)
    late = graph.add(order.append, "late")
    with pytest.raises(ZeroDivisionError):
        graph.run()
    assert order == ["needed", "urgent", "early", "plain"] and not late.done()
    with pytest.raises(ValueError, match="its own graph"):
        vgpu.TaskGraph().add(print, needed)


def test_ctrl_c_ends_each_kind_of_wait_and_then_the_program(python):
    script = """
import asyncio, itertools, os, sys, threading
def press(*_):
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
sys.unraisablehook = press  # Python drops an interrupt that lands in a finaliser.
x, stream, scale = vgpu.zeros(1, dtype="f4"), device.stream(), kernels.kernel("scale")
kernels.kernel("hold").launch(1, 1, [device.malloc(4)], stream=stream)
async def awaiting():
    await stream
for wait in (
    stream.synchronize,
    stream.record().synchronize,
    lambda: np.asarray(x),
    lambda: device.memcpy(x, np.ones(1, "f4")),
    lambda: [scale.launch(1, 1, [x, 2, 1]) for _ in itertools.count()],
    lambda: asyncio.run(awaiting()),
):
    try:
        press()
        wait()
    except KeyboardInterrupt:
        print("stopped")
print("waiting")
device.synchronize()
"""
    with python(script) as program:
        try:
            assert [program.stdout.readline() for _ in range(7)] == ["stopped\n"] * 6 + [
                "waiting\n"
            ]
            program.send_signal(signal.SIGINT)
            assert program.wait(120) == -signal.SIGINT
        finally:
            program.kill()
