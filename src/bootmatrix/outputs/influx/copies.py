"""Making a database's copy of one sweep equal to its record."""

from collections.abc import Callable, Iterable

import polars as pl

from bootmatrix.outputs.influx.failures import CannotDeleteError
from bootmatrix.outputs.influx.ledger import Ledger, points_of
from bootmatrix.outputs.influx.stale import described, parsed, ranges, stale_points
from bootmatrix.outputs.influx.upload import Upload

Scope = Callable[[str, dict[str, str]], bool]
"""Whether a push speaks for a series, by its measurement and tags. It leaves the others as they are."""


def copy(name: str, lines: Callable[[], Iterable[str]], scope: Scope, ledger: Ledger, upload: Upload) -> bool:
    """False if stale points remain. `lines` are worded twice, since all at once could fill the memory."""
    held = ledger.read()
    judged = [series for series in held["series"].unique() if scope(*parsed(series))]
    is_judged = pl.col("series").is_in(judged)
    stale = stale_points(held.filter(is_judged), points_of(lines())) if judged else held.clear()
    if stale.height:
        try:
            upload.delete(ranges(stale), stale.height)
            stale = stale.clear()
        except CannotDeleteError as error:
            upload.stale.append(f"{name}: {described(stale)}")
            upload.refusal = str(error)
    written = upload.written.total()
    upload.send(ledger.noted(lines()))
    if judged or upload.written.total() > written:
        ledger.settle([held.filter(~is_judged), stale])
    if ledger.problem:
        upload.untracked = ledger.problem
    return stale.is_empty()
