"""The operator's speed beside the Job controller alone, and its memory. `run` starts this."""

import argparse
import itertools
import json
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Object = dict[str, Any]

EXAMPLE = Path(__file__).parents[2] / "manifests/examples/heat.yaml"
OPERATOR = ["--namespace=vgpu-system", "--selector=app.kubernetes.io/component=operator"]
# No node has this label, so that the kubelets' work is in neither figure.
NOWHERE = {"vgpu-bench": "nowhere"}
QUIET_SECONDS = 60
# The API server's own count of requests that change what the operator may change.
WRITES = re.compile(
    r'^apiserver_request_total\{.*resource="(?:vgpujobs|vgpupolicies|jobs|networkpolicies)"'
    r'.*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$',
    re.MULTILINE,
)


def kubectl(*args: str, given: object = None) -> str:
    text = None if given is None else json.dumps(given)
    done = subprocess.run(
        ["kubectl", *args], input=text, stdout=subprocess.PIPE, text=True, check=True
    )
    return done.stdout


def until(holds: Callable[[], object]) -> None:
    while not holds():
        time.sleep(2)


def namespace() -> str:
    wanted = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "bench-"}}
    name = kubectl("create", "-f", "-", "-o=jsonpath={.metadata.name}", given=wanted)
    kubectl("wait", "--for=create", "serviceaccount/default", "-n", name, "--timeout=5m")
    return name


def create(where: str, model: Object, numbers: Iterable[int]) -> None:
    items = [{**model, "metadata": {"name": f"job-{number}"}} for number in numbers]
    given = {"apiVersion": "v1", "kind": "List", "items": items}
    kubectl("create", "-n", where, "--validate=false", "-f", "-", given=given)


def plain_twin(model: Object) -> Object:
    """The Job that the operator makes of `model`, as a user would write it."""
    where = namespace()
    create(where, model, [0])
    kubectl("wait", "--for=create", "job/job-0", "-n", where)
    spec = json.loads(kubectl("get", "job/job-0", "-n", where, "-o=json"))["spec"]
    del spec["selector"], spec["template"]["metadata"]["labels"]
    return {"apiVersion": "batch/v1", "kind": "Job", "spec": spec}


def seconds_to_pods(model: Object, count: int) -> float:
    """From the first request until the last pod exists."""
    where = namespace()
    command = ["kubectl", "get", "--raw", f"/api/v1/namespaces/{where}/pods?watch=1"]
    with ThreadPoolExecutor() as pool, subprocess.Popen(command, stdout=subprocess.PIPE) as watch:

        def last_pod() -> float:
            added = (line for line in watch.stdout or () if json.loads(line)["type"] == "ADDED")
            next(itertools.islice(added, count - 1, None))
            return time.monotonic()

        try:
            ended, started = pool.submit(last_pod), time.monotonic()
            create(where, model, range(count))
            seconds = ended.result() - started
        finally:
            watch.kill()
    # The Job controller's later writes must not count against the next burst.
    active = "-o=jsonpath={.items[*].status.active}"
    until(lambda: len(kubectl("get", "jobs", "-n", where, active).split()) == count)
    return seconds


def burst(model: Object, count: int, rounds: int) -> None:
    twin, ratios = plain_twin(model), []
    for _ in range(rounds):
        plain, ours = seconds_to_pods(twin, count), seconds_to_pods(model, count)
        ratios.append(ours / plain)
        print(
            f"{count} pods: Jobs {plain:.1f} s, VGPUJobs {ours:.1f} s, {ratios[-1]:.2f}x",
            flush=True,
        )
    print(f"median {statistics.median(ratios):.2f}x", flush=True)


def sample(name: str) -> float:
    """The sum of the operator's samples that start with `name`."""
    pod = kubectl("get", "pods", *OPERATOR, "-o=jsonpath={.items[0].metadata.name}")
    page = kubectl("get", "--raw", f"/api/v1/namespaces/vgpu-system/pods/{pod}:9401/proxy/metrics")
    lines = (line for line in page.splitlines() if line.startswith(f"vgpu_operator_{name}"))
    return sum(float(line.split()[-1]) for line in lines)


def weigh(when: str) -> None:
    pod = kubectl("get", "pods", *OPERATOR, "-o=name").strip()
    status = kubectl("exec", "--namespace=vgpu-system", pod, "--", "cat", "/proc/1/status")
    kib = dict(re.findall(r"(Vm\w+):\s+(\d+)", status))
    now, peak = (int(kib[field]) / 1024 for field in ("VmRSS", "VmHWM"))
    print(f"{sample('jobs{'):.0f} jobs, {when}: {now:.0f} MiB, peak {peak:.0f} MiB", flush=True)


def server_writes() -> float:
    return sum(map(float, WRITES.findall(kubectl("get", "--raw", "/metrics"))))


def crowd(model: Object, total: int) -> None:
    """Fills the cluster up to `total` jobs. The new ones wait behind a quota that one holds."""
    where = namespace()
    kubectl("create", "quota", "one", "-n", where, "--hard=requests.vgpu.spacewink.io/gpu=1")
    count = total - int(sample("jobs{"))
    # As large as the example, and far cheaper for the API server to validate.
    container = {"args": [EXAMPLE.read_text()]}
    model = {**model, "spec": {"container": container, "nodeSelector": NOWHERE}}
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda first: create(where, model, range(first, count, 4)), range(4)))
    until(lambda: sample('jobs{state="Queued"}') >= count - 1)
    weigh("as they came")

    kubectl("delete", "pods", *OPERATOR)
    kubectl("rollout", "status", "deployment", *OPERATOR)
    until(lambda: sample("jobs{") >= total)
    before = server_writes()
    time.sleep(QUIET_SECONDS)
    weigh("after a restart")
    print(
        f"writes since the restart: {sample('writes_total'):.0f} by the operator's count; "
        f"in {QUIET_SECONDS} s, {server_writes() - before:.0f} by the API server's"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--burst", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--crowd", type=int, default=5000)
    args = parser.parse_args()
    model = json.loads(kubectl("create", "--dry-run=client", "-o=json", "-f", str(EXAMPLE)))
    model["spec"]["nodeSelector"] = NOWHERE
    if args.rounds:
        burst(model, args.burst, args.rounds)
    if args.crowd:
        crowd(model, args.crowd)


if __name__ == "__main__":
    main()
