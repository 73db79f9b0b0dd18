"""Prints the table of docs/gallery-speed.md."""

import argparse
import importlib
import math
import os
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from workload import Trial, Workload

# Each has WORKLOADS, a dict of `Workload` by name.
MODULES = ["trading", "operations", "proofs", "compact", "science"]


def race(trial: Trial, threads: int, rounds: int) -> tuple[float, dict[str, float]]:
    """The best seconds for one pass, of vGPU and of each peer. They take turns."""
    ours, peers = math.inf, dict.fromkeys(trial.peers, math.inf)
    with tempfile.TemporaryDirectory() as scratch:
        trial.verify(trial.run(Path(scratch), threads, outputs=True))
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as scratch:
            result = trial.run(Path(scratch), threads, outputs=False)
        ours = min(ours, result.report["seconds"] / trial.passes)
        for name, peer in trial.peers.items():
            peers[name] = min(peers[name], peer(trial.passes) / trial.passes)
    return ours, peers


def rate(trial: Trial, seconds: float) -> str:
    value = trial.items / seconds
    power = min(3, max(0, int(math.log10(value)) // 3))
    return f"{value / 1000**power:.3g}{['', ' k', ' M', ' G'][power]}"


def duration(seconds: float) -> str:
    return f"{seconds * 1e6:.3g} µs" if seconds < 9.995e-4 else f"{seconds * 1e3:.3g} ms"


def row(name: str, workload: Workload, threads: int, rounds: int) -> str:
    large, small = workload(threads, False), workload(threads, True)
    ours, peers = race(large, threads, rounds)
    best = min(peers, key=peers.__getitem__)
    latency, latencies = race(small, threads, rounds)
    cells = [name, large.size, f"{rate(large, ours)} {large.unit}/s", best]
    cells += [rate(large, peers[best]), f"{peers[best] / ours:.2f}"]
    cells += [small.size, duration(latency), duration(min(latencies.values()))]
    cells += [", ".join(f"{peer} {peers[peer] / ours:.2f}" for peer in peers if peer != best)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    workloads: dict[str, Workload] = {}
    for module in MODULES:
        workloads |= importlib.import_module(module).WORKLOADS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(workloads)} [default: all]")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.names) - set(workloads):
        parser.error(f"no workload is named {', '.join(sorted(unknown))}")

    threadpool_limits(options.threads)
    os.environ["POLARS_MAX_THREADS"] = str(options.threads)
    print(
        "| Workload | Batch | vGPU | Fastest peer | Its rate | Ratio "
        "| One request | vGPU | Fastest peer | Ratios to other peers |\n"
        "| --- | --- | --: | --- | --: | --: | --- | --: | --: | --- |"
    )
    for name in options.names or workloads:
        print(row(name, workloads[name], options.threads, options.rounds), flush=True)


if __name__ == "__main__":
    main()
