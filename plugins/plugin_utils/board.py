"""One line for each host at the foot of a terminal, redrawn in place."""

import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.cells import cell_len, set_cell_size


class Board:
    def __init__(self) -> None:
        self._statuses: dict[str, str] = {}
        self._lines_drawn = 0
        self._lock = threading.RLock()
        self._pid = os.getpid()

    def show(self, host: str, status: str) -> None:
        with self.out_of_the_way():
            self._statuses[host] = status

    def close(self) -> None:
        """What is drawn stays on the screen."""
        self._statuses, self._lines_drawn = {}, 0

    @contextmanager
    def out_of_the_way(self) -> Iterator[None]:
        # A worker inherits the board, but its output is printed by the main process.
        if os.getpid() != self._pid:
            yield
            return
        with self._lock:
            if self._lines_drawn:
                sys.stdout.write(f"\r\x1b[{self._lines_drawn}A\x1b[J")
                sys.stdout.flush()
                self._lines_drawn = 0
            yield
            sys.stdout.flush()
            sys.stderr.flush()
            self._draw()

    def _draw(self) -> None:
        columns, rows = shutil.get_terminal_size()
        width = max(map(len, self._statuses), default=0)
        lines = [f"{host:{width}}  {status}" for host, status in sorted(self._statuses.items())]
        room = max(2, rows - 2)
        if len(lines) > room:
            lines[room - 1 :] = [f"and {len(lines) - room + 1} more hosts"]
        # A line that wrapped would not be erased whole.
        fitted = (set_cell_size(line, columns - 1) if cell_len(line) >= columns else line for line in lines)
        sys.stdout.write("".join(f"{line}\n" for line in fitted))
        sys.stdout.flush()
        self._lines_drawn = len(lines)
