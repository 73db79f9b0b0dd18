"""Saving a program's progress, and restoring it at the next start."""

import json
import os
import signal
from collections.abc import Mapping
from typing import Any, Self

from ._native import Array, Buffer, Checkpoints

Buffers = Mapping[str, Array | Buffer]


class Checkpointer:
    """Loads the newest whole checkpoint into `buffers`, if there is one, and saves later ones.

    `program` should change whenever old checkpoints would no longer be right. The variables that
    a VGPUJob sets override the settings. With no directory, nothing is saved or restored.
    """

    state: Any
    """The state that was saved with the checkpoint, or None on a first run."""
    resumed: bool

    def __init__(
        self,
        program: str,
        buffers: Buffers,
        *,
        directory: str | os.PathLike[str] | None = None,
        every: float | None = None,
        keep: int | None = None,
        key_file: str | os.PathLike[str] | None = None,
    ) -> None:
        self._buffers = dict(buffers)
        handlers = (signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM))
        unhandled = handlers == (signal.default_int_handler, signal.SIG_DFL)
        self._native = Checkpoints(directory, every, keep, key_file)
        saved = self._native.open(program, self._named(None), unhandled)
        self.resumed = saved is not None
        self.state = None if saved is None else json.loads(saved)

    def _named(self, buffers: Buffers | None) -> list[tuple[str, Array | Buffer]]:
        if buffers:
            if unknown := buffers.keys() - self._buffers.keys():
                raise ValueError(f"{min(unknown)!r} is not one of the checkpoint's buffers")
            self._buffers.update(buffers)
        return list(self._buffers.items())

    def safe_point(self, state: Any = None, buffers: Buffers | None = None) -> None:
        """Marks a place from which the program can go on, given `state`, which must suit JSON.

        `buffers` puts names on other arrays of the same shape and type, from now on. When a
        checkpoint is due, it is written in the background. After Ctrl-C or SIGTERM this saves, and
        raises KeyboardInterrupt or SystemExit(143).
        """
        named = self._named(buffers)
        if self._native.is_due():
            self._native.take(named, json.dumps(state).encode(), False)

    def save(self, state: Any = None, buffers: Buffers | None = None) -> None:
        """Writes a checkpoint now, and returns once it is on the disk."""
        self._native.take(self._named(buffers), json.dumps(state).encode(), True)

    def close(self) -> None:
        """Waits for a checkpoint that is being written, and gives the signals back."""
        self._native.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
