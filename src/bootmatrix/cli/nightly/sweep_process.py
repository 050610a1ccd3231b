"""The sweep as a child process, which can be told to send its hosts home."""

import codecs
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import IO

from bootmatrix.util.processes import uptime

_POLL_SECONDS = 0.2
_TAIL_BYTES = 8192
_LAST_LINES = 3
_PATIENCE_SECONDS = 2 * 3600
"""How long a sweep may take to come home: longer than a reboot and both resets take by default."""


class SweepProcess:
    def __init__(self, process: subprocess.Popen[bytes], log: IO[bytes]) -> None:
        self._process = process
        self._log = log.fileno()
        self._relayed = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._was_told = False

    @property
    def status(self) -> int | None:
        return self._process.poll()

    def wait(self, until: float | None, unless: Callable[[], bool] = lambda: False) -> bool:
        """Returns True if the sweep has ended. `until` is an uptime of the controller."""
        while True:
            has_ended = self.status is not None
            self._relay()
            if has_ended or unless() or (until is not None and uptime() >= until):
                return has_ended
            time.sleep(_POLL_SECONDS)

    def send_home(self) -> None:
        # A second signal would break the way home off.
        if not self._was_told:
            self._was_told = True
            self._process.terminate()

    def last_error(self) -> str:
        start = max(0, os.fstat(self._log).st_size - _TAIL_BYTES)
        lines = os.pread(self._log, _TAIL_BYTES, start).decode(errors="replace").strip().splitlines()
        errors = [at for at, line in enumerate(lines) if line.lower().startswith(("error:", "[error]:"))]
        chosen = lines[errors[-1] :] if errors else lines[-_LAST_LINES:]
        return " ".join(" ".join(chosen).split()).removeprefix("error: ")

    def end(self) -> None:
        self.send_home()
        if not self.wait(uptime() + _PATIENCE_SECONDS):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def _relay(self) -> None:
        while data := os.pread(self._log, 1 << 16, self._relayed):
            self._relayed += len(data)
            # A terminal that has gone must not end the night.
            with contextlib.suppress(OSError):
                print(self._decoder.decode(data), end="", file=sys.stderr, flush=True)


@contextlib.contextmanager
def running(command: Sequence[str], environment: Mapping[str, str], lock: int) -> Iterator[SweepProcess]:
    # A file, since a pipe would break the sweep if this process were killed.
    with tempfile.TemporaryFile("a+b") as log:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            pass_fds=[lock],
            # Ctrl-C then reaches the sweep once, through this process.
            start_new_session=True,
        )
        child = SweepProcess(process, log)
        try:
            yield child
        finally:
            child.end()


@contextlib.contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """While this lasts, a signal to stop is only noted. Yields a function that says whether one came."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    earlier = {number: signal.signal(number, lambda got, _: received.append(got)) for number in numbers}
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
