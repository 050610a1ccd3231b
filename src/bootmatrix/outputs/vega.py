"""vl-convert, in a process of its own. It aborts its process under any usual limit on virtual memory."""

import atexit
import contextlib
import os
import pickle
import re
import resource
import signal
import subprocess
import sys
import tempfile
from typing import Any

_SECONDS_FOR_A_CHART = 300
_CAUSE = re.compile(r"^\W*(.*(?:Fatal|Error|Exception).*)", re.MULTILINE)


class Renderer:
    """The process starts with the first chart, and is not started again once it has died."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._process: subprocess.Popen[bytes] | None = None

    def to_svg(self, spec: dict[str, Any]) -> str | None:
        """Returns None if the chart cannot be drawn. `warnings` then says why."""
        if self.warnings:
            return None
        try:
            self._process = self._process or self._start()
            assert self._process.stdin
            assert self._process.stdout
            pickle.dump(spec, self._process.stdin)
            self._process.stdin.flush()
            return str(pickle.load(self._process.stdout))
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.warnings.append(
                f"the report lacks charts, because vl-convert failed ({self._cause() or error}). "
                "It cannot run under a limit on virtual memory, such as `ulimit -v`. "
                "To draw them, run `bootmatrix report` without one."
            )
            return None

    def _start(self) -> subprocess.Popen[bytes]:
        held = contextlib.ExitStack()
        atexit.register(held.close)
        self._log = held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        command = [sys.executable, "-P", "-m", __name__]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)
        held.callback(process.communicate)
        held.callback(process.kill)
        return process

    def _cause(self) -> str:
        if not self._process:
            return ""
        self._process.kill()
        status = self._process.wait()
        said = _CAUSE.search(os.pread(self._log.fileno(), 1 << 16, 0).decode(errors="replace"))
        return said[1].rstrip(".")[:200] if said else f"exit status {status}"


RENDERER = Renderer()


def _serve() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Whatever the library prints must not get between the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    import vl_convert

    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        spec = pickle.load(sys.stdin.buffer)
        # The signal ends this process if the library hangs.
        signal.alarm(_SECONDS_FOR_A_CHART)
        pickle.dump(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]), answers)
        signal.alarm(0)
        answers.flush()


if __name__ == "__main__":
    _serve()
