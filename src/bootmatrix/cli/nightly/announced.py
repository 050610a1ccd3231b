"""Which steps the team has been told of."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import AwareDatetime, BaseModel, ValidationError

from bootmatrix.analysis.history.changes import Change
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.record_files import write_record

FILE = "announced.json"
DRIFT = 5
"""By how many sweeps a step's estimated night may move while it still is the same step."""


class _Subject(BaseModel, frozen=True):
    host: str
    config: str
    workload: str
    metric: str
    kind: str
    faster: bool


class _Step(BaseModel):
    subject: _Subject
    time: AwareDatetime

    @classmethod
    def of(cls, change: Change) -> Self:
        names = {name: getattr(change, name) for name in ("host", "config", "workload", "metric", "kind")}
        return cls(subject=_Subject(**names, faster=change.ratio > 1), time=change.time)


class Announced(BaseModel):
    steps: list[_Step] = []

    @classmethod
    def read(cls, sweeps_folder: Path) -> Self:
        file = sweeps_folder / FILE
        try:
            return cls.model_validate_json(file.read_bytes()) if file.exists() else cls()
        except ValidationError:
            raise BootmatrixError(
                f"{file} is damaged. Delete it, and every step is announced anew."
            ) from None

    def write(self, sweeps_folder: Path) -> None:
        write_record(sweeps_folder / FILE, self)

    def record_new(self, changes: Sequence[Change], starts: Sequence[datetime]) -> list[Change]:
        """Records `changes` and returns the new ones. `starts` are the start times of the history's sweeps.

        An announced step accounts for one change only, the nearest, so a second step soon after is news.
        One that is not found tonight is kept, since it may be found again.
        """
        ordered = sorted(starts)
        found = [_Step.of(change) for change in changes]
        known = defaultdict(list)
        for old, step in enumerate(self.steps):
            known[step.subject].append(old)
        pairs = sorted(
            (abs(bisect_left(ordered, step.time) - bisect_left(ordered, self.steps[old].time)), new, old)
            for new, step in enumerate(found)
            for old in known[step.subject]
        )
        matches: dict[int, int] = {}
        for distance, new, old in pairs:
            if distance <= DRIFT and new not in matches and old not in matches.values():
                matches[new] = old
        for new, old in matches.items():
            self.steps[old] = found[new]
        news = [new for new in range(len(found)) if new not in matches]
        self.steps += [found[new] for new in news]
        return [changes[new] for new in news]
