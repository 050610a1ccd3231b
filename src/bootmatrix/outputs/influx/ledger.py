"""The points that a database was given for one sweep. A token that may only write cannot ask the server."""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from bootmatrix.outputs.influx.markers import database_of, digest
from bootmatrix.outputs.influx.settings import Settings
from bootmatrix.outputs.influx.upload import batches
from bootmatrix.results.dataset import Sweep
from bootmatrix.util.errors import InputError
from bootmatrix.util.record_files import draft_of

FOLDER = ".pushed"

_NO_POINTS = pl.DataFrame(schema={"series": pl.Categorical, "time": pl.Int64, "fields": pl.Categorical})
_SERIES = r"^(?:[^ \\]|\\+[^\\])+"
_VALUE = r'=(?:"(?:[^"\\]|\\.)*"|[^,]*)'


def points_of(lines: Iterable[str]) -> pl.DataFrame:
    """The series key, the time and the names of the fields of each line. No value is kept."""
    parts = [_NO_POINTS]
    for batch in batches(lines):
        text = pl.Series(batch)
        series = text.str.extract(_SERIES, 0)
        fields = text.str.strip_prefix(series).str.replace(r" -?\d+$", "").str.replace_all(_VALUE, "")
        time = text.str.extract(r"-?\d+$", 0).cast(pl.Int64)
        points = pl.DataFrame({"series": series, "time": time, "fields": fields.str.strip_chars()})
        # Slices of a text keep all of it in memory, and categories hold each series once.
        parts.append(points.cast({pl.String: pl.Categorical}))
    return pl.concat(parts)


def home_of(settings: Settings) -> Path:
    """For sources that have no folder which could hold a ledger."""
    try:
        state = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser()
    except RuntimeError:
        raise InputError("this user has no home folder. Set XDG_STATE_HOME to a folder that lasts.") from None
    return state / "bootmatrix" / "pushed" / database_of(settings)


class Ledger:
    """Each folder holds Parquet files that are only added or removed, so two processes may share it."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._files: list[Path] = []
        self._noted: list[pl.DataFrame] = []
        self._held = 0
        self.problem = ""
        """Why a later push may not know all points. That does not stop this one."""

    @classmethod
    def of_sweep(cls, sweep: Sweep, settings: Settings) -> "Ledger":
        """It lies with each slice, so that it moves with the results and serves whoever pushes them."""
        folders = dict.fromkeys([sweep.folder.path, *(each.folder for each in sweep.slices.values())])
        return cls(
            [
                folder / FOLDER / database_of(settings)
                if os.access(folder, os.W_OK)
                else home_of(settings) / digest(str(folder.resolve()))
                for folder in folders
            ]
        )

    @classmethod
    def of_file(cls, name: str, settings: Settings) -> "Ledger":
        return cls([home_of(settings) / name])

    def read(self) -> pl.DataFrame:
        self._files = [file for folder in self._folders for file in folder.glob("*.parquet")]
        parts = [_NO_POINTS]
        for file in self._files:
            try:
                parts.append(pl.read_parquet(file.read_bytes()))
            except FileNotFoundError:
                # Another process has merged the files meanwhile.
                return self.read()
            except (OSError, pl.exceptions.PolarsError):
                self.problem = f"{file} could not be read"
        held = pl.concat(parts).unique()
        self._held = held.height
        return held

    def noted(self, lines: Iterable[str]) -> Iterator[str]:
        """Each line is on record before it is sent, so a push that breaks off leaves no unknown point."""
        for batch in batches(lines):
            self._noted.append(points_of(batch))
            self._files += self._add(self._noted[-1])
            yield from batch

    def settle(self, kept: pl.DataFrame) -> None:
        """What was noted takes the place of what was read, but for the points in `kept`."""
        if not self._noted and kept.height == self._held:
            return
        if len(self._add(pl.concat([kept, *self._noted]))) == len(self._folders):
            for file in self._files:
                # It may be another user's.
                with suppress(OSError):
                    file.unlink()

    def forget(self) -> None:
        self.settle(self.read().clear())

    def _add(self, points: pl.DataFrame) -> list[Path]:
        added = []
        for folder in self._folders:
            file = folder / f"{secrets.token_hex(8)}.parquet"
            draft = draft_of(file)
            try:
                folder.mkdir(parents=True, exist_ok=True)
                with draft.open("wb") as output:
                    points.write_parquet(output)
                added.append(draft.replace(file))
            except (OSError, pl.exceptions.PolarsError):
                self.problem = f"{folder} could not be written"
        return added
