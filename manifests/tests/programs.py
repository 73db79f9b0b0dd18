"""Runs the programs of the Pod and the Deployment on this machine."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import yaml

import gallery


def build(example: str, source: str, folder: Path) -> list[str | Path]:
    """Builds a source in an example's ConfigMap, and returns the command that runs it."""
    config = next(yaml.safe_load_all((gallery.EXAMPLES / f"{example}.yaml").read_text()))
    (folder / source).write_text(config["data"][source])
    subprocess.run([gallery.VGPU, "cc", folder / source, "-o", folder / example], check=True)
    return [gallery.VGPU, "exec", "--", folder / example]


@contextmanager
def mandelbrot(folder: Path) -> Iterator[Callable[[str], tuple[int, bytes]]]:
    """Starts the Deployment's server. Yields a function from a path to its status and body."""
    command = [*build("deployment", "server.cu", folder), "127.0.0.1", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            port = int(server.stderr.readline().removeprefix("listening on port "))

            def get(path: str) -> tuple[int, bytes]:
                connection = HTTPConnection("127.0.0.1", port)
                connection.request("GET", path)
                with connection.getresponse() as response:
                    return response.status, response.read()

            yield get
        finally:
            server.terminate()
