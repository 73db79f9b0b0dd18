"""What a row of the table is, and the clocks on both sides of it."""

import json
import multiprocessing
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

import gallery

# Does the work so many times over, and returns the seconds that this took.
Peer = Callable[[int], float]


def loopable(steps: list[Any]) -> list[Any]:
    """A gather cannot be in a loop. With one shard it is a copy."""
    lists = (
        [{"copy": g} for g in step["gather"]] if "gather" in step else [step] for step in steps
    )
    return [step for some in lists for step in some]


@dataclass
class Trial:
    """One example on one input, and the libraries that do the same work."""

    example: str
    size: str
    items: int
    unit: str
    peers: Mapping[str, Peer]
    # Raises unless vGPU's outputs agree with a peer's.
    verify: Callable[[gallery.Result], None]
    inputs: Mapping[str, gallery.Input] = field(default_factory=dict)
    params: Mapping[str, float] = field(default_factory=dict)
    # How often each side does the work in one timing. Above 1, the steps are put in a loop.
    passes: int = 1

    def run(self, scratch: Path, threads: int, outputs: bool) -> gallery.Result:
        job = gallery.manifest(self.example)
        job["spec"].pop("checkpoint", None)
        program = job["spec"]["program"]
        if not outputs:
            program["outputs"] = program["checks"] = []
        if self.passes > 1:
            program["steps"] = [{"repeat": self.passes, "steps": loopable(program["steps"])}]
        # Compiled kernels are cached under the manifest's path, so it stays the same.
        path = gallery.ROOT / f"out/gallery/{self.example}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(job))
        return gallery.run(scratch, path, self.inputs, [f"--threads={threads}"], **self.params)


# workload(threads, small): a large trial for throughput, or one small request for latency.
Workload = Callable[[int, bool], Trial]


def in_process(work: Callable[[], object]) -> Peer:
    """A library that uses the threads by itself, or work too small to split."""

    def peer(passes: int) -> float:
        start = time.perf_counter()
        for _ in range(passes):
            work()
        return time.perf_counter() - start

    return peer


def without_blas_threads(peer: Peer) -> Peer:
    """For a peer that has split the work among the threads already."""

    def limited(passes: int) -> float:
        with threadpool_limits(1):
            return peer(passes)

    return limited


def in_parts(parts: int, work: Callable[[int], object]) -> Peer:
    """A library with one thread, given a process for each part. Starting them is not timed."""

    def peer(passes: int) -> float:
        fork = multiprocessing.get_context("fork")
        ready, seconds = fork.Barrier(parts), fork.Array("d", parts)

        def child(part: int) -> None:
            work(part)
            ready.wait()
            seconds[part] = in_process(lambda: work(part))(passes)

        children = [fork.Process(target=child, args=(part,)) for part in range(parts)]
        for process in children:
            process.start()
        for process in children:
            process.join()
            assert process.exitcode == 0, "a peer failed"
        return float(max(seconds[:]))

    return without_blas_threads(peer)
