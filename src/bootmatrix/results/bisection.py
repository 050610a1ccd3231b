"""The record of a bisection. One that boots a host shares its folder with the sweep of those boots."""

import contextlib
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.invocation import recall
from bootmatrix.util.errors import InputError
from bootmatrix.util.record_files import append_line, read_lines, write_record

_READINGS = "readings.jsonl"
_FILE = "bisection.json"
Better = Literal["higher", "lower"]


class Commit(BaseModel):
    name: str
    """It is a full hash, or the name of a config."""
    subject: str = ""
    parents: list[int] = []
    """These are places in the list of commits."""


class Question(BaseModel):
    """Holds what was asked. The fields are named after the command's options."""

    experiment: str = ""
    git: str = ""
    good: str = ""
    bad: str = ""
    first_parent: bool = False
    explain: bool = False
    config: str = ""
    cost_of: str = ""
    workload: str = ""
    metric: str = ""
    command: str = ""
    better: str = ""

    def command_line(self, sweep: SweepFolder, hosts: list[str], *more: str) -> str:
        """Returns the command that asks it, with the inventory that this sweep had for the host."""
        invocation, results = recall(sweep, hosts[0]) if hosts else None, sweep.path.resolve().parents[1]
        experiment = invocation.short(invocation.experiment) if invocation else self.experiment
        given = self.model_dump(exclude_defaults=True, exclude={"experiment", "first_parent", "explain"})
        words = ["bisect", *filter(None, [experiment]), *more, *["--first-parent"] * self.first_parent]
        words += ["--explain"] * self.explain
        words += (word for name, value in given.items() for word in (f"--{name.replace('_', '-')}", value))
        if invocation:
            return invocation.command(words, results, hosts)
        return shlex.join(
            ["bootmatrix", *words, *(f"--limit={host}" for host in hosts), f"--results={results}"]
        )


class Bisection(BaseModel):
    format: Literal[1] = 1
    started: AwareDatetime
    question: Question
    confidence: float
    max_boots: int
    commits: list[Commit]
    """The first is the good end and the last is the bad end. Parents come before their children."""

    def label(self, commit: int) -> str:
        name = self.commits[commit].name
        return name[:12] if self.question.git else name


class Reading(BaseModel):
    """Holds one trial of one commit."""

    commit: int
    purpose: Literal["ends", "search", "confirm"]
    pair: tuple[int, int] | None = None
    value: float | None = None
    """For the cost of a config, it is the ratio to the baseline."""
    better: Better = "higher"
    unit: str = ""
    cause: str = ""
    """It says why there is no value."""
    is_final: bool = False
    """It is True where another try would fail too."""
    boots: int = 1


class Change(BaseModel):
    ratio: float
    low: float
    high: float


class Answer(BaseModel):
    """The fields are keys of the JSON that is printed."""

    verdict: Literal["found", "range", "no-change", "undecided"]
    culprit: str | None = None
    subject: str | None = None
    candidates: list[str] = []
    probability: float | None = None
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    boots: int
    compared: tuple[str, str] | None = None
    ends: Change | None = None
    partial: bool = False
    cause: Literal["", "boots", "noise", "slide", "end", "stopped"] = ""


@dataclass(frozen=True)
class BisectionFolder:
    path: Path

    @property
    def exists(self) -> bool:
        return (self.path / _FILE).exists()

    def write(self, bisection: Bisection) -> None:
        """The search then goes on, so any answer that it had goes."""
        write_record(self.path / _FILE, bisection)
        (self.path / "answer.json").unlink(missing_ok=True)

    def read(self) -> Bisection:
        try:
            return Bisection.model_validate_json((self.path / _FILE).read_bytes())
        except ValidationError as error:
            message = f"{self.path / _FILE}: damaged, or of a newer release. Start the search anew."
            raise InputError(message) from error

    def readings(self) -> list[Reading]:
        return read_lines(self.path / _READINGS, Reading.model_validate_json)

    def append(self, reading: Reading) -> None:
        append_line(self.path / _READINGS, reading.model_dump_json())

    def write_answer(self, answer: Answer) -> None:
        write_record(self.path / "answer.json", answer)

    def answer(self) -> Answer | None:
        with contextlib.suppress(FileNotFoundError, ValidationError):
            return Answer.model_validate_json((self.path / "answer.json").read_bytes())
        return None


def find_bisections(results: Path) -> list[BisectionFolder]:
    """Returns those in or under a folder, newest first. Their names are the times at which they began."""
    files = (file for pattern in (_FILE, f"*/{_FILE}", f"*/*/{_FILE}") for file in results.glob(pattern))
    return [
        BisectionFolder(path)
        for path in sorted((file.parent for file in files), key=lambda path: path.name)[::-1]
    ]
