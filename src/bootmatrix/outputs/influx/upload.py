"""Sending lines in batches, and saying what came of it."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from bootmatrix.errors import BootmatrixError
from bootmatrix.outputs.influx.connection import Connection, connect
from bootmatrix.outputs.influx.failures import WriteError
from bootmatrix.outputs.influx.settings import Settings
from bootmatrix.outputs.phrases import count
from bootmatrix.problems import printable

BATCH_LINES = 5000
BATCH_CHARACTERS = 2_000_000
"""Well under the 25 MB that InfluxDB takes in one request."""


class Upload:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self._connection = connection
        self._settings = settings
        self.written: Counter[str] = Counter()
        """Points, by measurement."""

    def send(self, lines: Iterable[str]) -> None:
        """In order. The next batch is worded while the server stores this one."""
        remaining = batches(lines)
        with ThreadPoolExecutor(1) as helper:
            coming: Future[list[str]] = helper.submit(next, remaining, [])
            while batch := coming.result():
                coming = helper.submit(next, remaining, [])
                self._connection.write(batch)
                self.written.update(line.partition(",")[0] for line in batch)

    def summary(self) -> str:
        names = ["sweep", "boot", "sample", "comparison", *["change"] * ("change" in self.written)]
        counts = ", ".join(count(self.written[name], name) for name in names)
        return f"Pushed {counts} to '{self._settings.bucket}' at {self._settings.url}"


@contextmanager
def uploading(settings: Settings, sources: list[Path]) -> Iterator[Upload]:
    """A failure names the command that pushes `sources` again."""
    with connect(settings) as connection:
        upload = Upload(connection, settings)
        try:
            yield upload
        except WriteError as error:
            after = f" after {upload.written.total():,} points" if upload.written else ""
            again = printable(shlex.join(["bootmatrix", "push", *map(str, sources)]))
            raise BootmatrixError(
                f"the push to {settings.url} failed{after}: {error}\n"
                f"The results stay on disk, and it is harmless to push them again: {again}"
            ) from None


def batches(lines: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for line in lines:
        batch.append(line)
        characters += len(line)
        if len(batch) == BATCH_LINES or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
