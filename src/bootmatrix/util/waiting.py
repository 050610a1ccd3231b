"""Tells the user what a long wait is for. It only watches the clock, and never contacts a host."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from bootmatrix.util.durations import duration

FIRST_SECONDS = 20.0
_LONGEST_PAUSE = 300

listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)
"""The command line and each action set this to their own way of telling the user."""


@contextmanager
def waiting(purpose: str, time_limit: float = 0) -> Iterator[None]:
    """The purpose follows the word "waiting". Of waits within each other, only the outermost speaks."""
    if (say := listener.get()) is None:
        yield
        return
    began, is_over = time.monotonic(), threading.Event()
    limit = f", of at most {duration(time_limit)}" if time_limit else ""

    def remind() -> None:
        pause = FIRST_SECONDS
        while not is_over.wait(pause):
            say(f"waiting {purpose}: {duration(time.monotonic() - began)} so far{limit}")
            pause = min(2 * pause, _LONGEST_PAUSE)

    reminder = threading.Thread(target=remind, daemon=True)
    reminder.start()
    outer = listener.set(None)
    try:
        yield
    finally:
        listener.reset(outer)
        is_over.set()
        reminder.join()
