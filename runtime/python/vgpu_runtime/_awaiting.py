"""Waiting for the device from asyncio."""

import asyncio
import threading
from collections.abc import Generator
from concurrent.futures import Future
from typing import Any, TypeVar

from ._native import Event

T = TypeVar("T")


def after(event: Event, result: T) -> Generator[Any, None, T]:
    """The body of an `__await__`: gives `result` once the device has reached `event`."""
    if not event.done():
        reached: Future[None] = Future()
        reached.set_running_or_notify_cancel()

        def wait() -> None:
            try:
                event.synchronize()
            except Exception as error:
                reached.set_exception(error)
            else:
                reached.set_result(None)

        # Python joins an executor's threads at exit, so one would hold up Ctrl-C.
        threading.Thread(target=wait, name="vgpu-await", daemon=True).start()
        yield from asyncio.wrap_future(reached).__await__()
    return result
