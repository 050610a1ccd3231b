"""Making a database's copies of sweeps equal to their records."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from bootmatrix.outputs.influx.failures import CannotDeleteError
from bootmatrix.outputs.influx.ledger import Ledger, points_of
from bootmatrix.outputs.influx.stale import described, parsed, ranges, stale_points
from bootmatrix.outputs.influx.upload import Upload


@dataclass(frozen=True)
class Copy:
    name: str
    ledger: Ledger
    lines: Callable[[], Iterable[str]]
    """A second push words them twice, since all at once could fill the memory."""
    speaks_for: Callable[[str, dict[str, str]], bool]
    """Whether `lines` are all that a series should have, by its measurement and tags."""


def make_equal(copies: Sequence[Copy], upload: Upload) -> bool:
    """False if stale points remain. One stream of lines lets a sweep be worded while the last is stored."""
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
