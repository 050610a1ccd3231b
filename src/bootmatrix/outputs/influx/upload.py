"""Making a database's copies of sweeps equal to their records, and saying what came of it."""

import shlex
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from bootmatrix.outputs.influx.connection import CannotDeleteError, Connection, WriteError, connect
from bootmatrix.outputs.influx.ledger import Ledger, Range, described, parsed, points_of, ranges, stale_points
from bootmatrix.outputs.influx.lines import batches
from bootmatrix.outputs.influx.settings import Settings
from bootmatrix.outputs.phrases import count
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable

_BATCHES_AHEAD = 16
"""Samples are quick to format and slow to store, and comparisons the reverse."""


class Upload:
    def __init__(self, connection: Connection, settings: Settings) -> None:
        self.connection = connection
        self._settings = settings
        self.written: Counter[str] = Counter()
        """The number of points written to each measurement."""
        self.stale: list[str] = []
        """For each sweep that has some, the points that could not be deleted."""
        self.refusal = ""
        self.untracked = ""
        """Why the points could not all be kept track of."""
        self._deleted = 0

    def delete(self, parts: Sequence[Range], points: int) -> None:
        """Raises CannotDeleteError, and at once if the server has refused before."""
        if self.refusal:
            raise CannotDeleteError(self.refusal)
        self.connection.delete(parts)
        self._deleted += points

    def send(self, lines: Iterable[str]) -> None:
        """Sends the lines in order. The next batches are formatted while the server stores this one."""
        remaining = batches(lines)
        wording = ThreadPoolExecutor(1)

        def word_next() -> Future[list[str]]:
            return wording.submit(next, remaining, [])

        try:
            coming = deque(word_next() for _ in range(_BATCHES_AHEAD))
            while batch := coming.popleft().result():
                coming.append(word_next())
                self.connection.write(batch)
                self.written.update(line.partition(",")[0] for line in batch)
        finally:
            wording.shutdown(cancel_futures=True)

    def summary(self) -> str:
        names = ["sweep", "boot", "sample", "comparison", *["change"] * ("change" in self.written)]
        counts = ", ".join(count(self.written[name], name) for name in names)
        text = f"Pushed {counts} to '{self._settings.bucket}' at {self._settings.url}"
        if self._deleted:
            text += f", and cleared {count(self._deleted, 'stale point')}"
        if self.untracked:
            text += printable(f". {self.untracked}, so a later push may leave stale points")
        return text


@contextmanager
def uploading(settings: Settings, sources: list[Path]) -> Iterator[Upload]:
    """A failure names the command that pushes `sources` again. Stale points are an error at the end."""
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
    if upload.stale:
        lines = [
            f"{upload.summary()}, but it does not equal the record. These points are stale:",
            *(f"  {sweep}" for sweep in upload.stale),
            f"The server did not delete them ({upload.refusal}). InfluxDB 3 Core cannot. "
            "Empty the database, and push all results again with `bootmatrix push --emptied`.",
        ]
        raise BootmatrixError("\n".join(map(printable, lines)))


@dataclass(frozen=True)
class Copy:
    name: str
    ledger: Ledger
    lines: Callable[[], Iterable[str]]
    """Makes the lines. A second push calls it twice, since all lines at once could fill the memory."""
    speaks_for: Callable[[str, dict[str, str]], bool]
    """Says whether `lines` are all that a series should have, given its measurement and tags."""


def make_equal(copies: Sequence[Copy], upload: Upload) -> bool:
    """Returns False if stale points remain. All sweeps share one stream, so the server is kept busy."""
    stale_before = len(upload.stale)
    kept = [_delete_stale(copy, upload) for copy in copies]
    upload.send(line for copy in copies for line in copy.ledger.noted(copy.lines()))
    for copy, points in zip(copies, kept, strict=True):
        copy.ledger.settle(points)
        upload.untracked = upload.untracked or copy.ledger.problem
    return len(upload.stale) == stale_before


def _delete_stale(copy: Copy, upload: Upload) -> pl.DataFrame:
    """Returns the points that the database will hold beside those of `copy.lines`."""
    held = copy.ledger.read()
    judged = [series for series in held["series"].unique() if copy.speaks_for(*parsed(series))]
    if not judged:
        return held
    is_judged = pl.col("series").is_in(judged)
    others, stale = held.filter(~is_judged), stale_points(held.filter(is_judged), points_of(copy.lines()))
    try:
        if stale.height:
            upload.delete(ranges(stale), stale.height)
    except CannotDeleteError as error:
        upload.stale.append(f"{copy.name}: {described(stale)}")
        upload.refusal = str(error)
        return pl.concat([others, stale])
    return others
