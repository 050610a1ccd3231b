"""A bisection that boots nothing: a shell command measures each commit on the controller."""

import math
import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from bootmatrix.analysis.bisection.steps import next_step
from bootmatrix.host.shell import last_words
from bootmatrix.outputs.bisection_text import reading_line
from bootmatrix.results.bisection import Answer, Better, BisectionFolder, Reading
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.running import Running, read_running
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.git import Repository, remove_scratch, without_repository
from bootmatrix.util.record_files import write_record
from bootmatrix.util.textfile import decode
from bootmatrix.util.waiting import waiting

_CANNOT_TEST = 125
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Digits within a word, such as those of p99 or x86_64, are no number.
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\b(?:nan|inf)\b", re.IGNORECASE)
_WITH_COMMA = re.compile(r"\d,(\d+|\d{3}\.\d*)$")


def search_by_command(folder: BisectionFolder, say: Callable[[str], None]) -> None:
    bisection, sweep = folder.read(), SweepFolder(folder.path)
    question, readings = bisection.question, folder.readings()
    better: Better = "lower" if question.better == "lower" else "higher"
    if killed := read_running(sweep):
        remove_scratch(killed.work)
    with Repository.at(question.git).scratch() as checkout:
        write_record(sweep.running_file, Running(owner=Owner.of(os.getpid()), work=checkout.folder))
        checked_out = ""
        try:
            while not isinstance(step := next_step(bisection, readings), Answer):
                trial, commit = step.trial, bisection.commits[step.trial.commit].name
                if commit != checked_out:
                    checkout.check_out(checked_out := commit)
                log = folder.path / "output" / f"{len(readings) + 1:03}-{commit[:12]}.txt"
                value = _run(question.command, checkout.folder, commit, log)
                reading = Reading(commit=trial.commit, purpose=trial.purpose, pair=trial.pair, better=better)
                reading.value, reading.is_final = value, value is None
                reading.cause = f"the command exited with {_CANNOT_TEST}" * reading.is_final
                folder.append(reading)
                readings.append(reading)
                say(f"call {len(readings)}: {reading_line(bisection, reading)}")
            folder.write_answer(step)
        finally:
            sweep.running_file.unlink(missing_ok=True)


def _run(command: str, checkout: Path, commit: str, log: Path) -> float | None:
    log.parent.mkdir(exist_ok=True)
    errors = log.with_suffix(".err")
    # These are files and not pipes, which a server that the command leaves running would hold open.
    with (
        log.open("wb") as output,
        errors.open("wb") as messages,
        waiting(f"for the command at {commit[:12]}"),
    ):
        status = subprocess.call(
            ["/bin/sh", "-c", command],
            cwd=checkout,
            env=without_repository() | {"BOOTMATRIX_COMMIT": commit},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=messages,
        )
    if status == _CANNOT_TEST:
        return None
    try:
        if status:
            said = last_words((errors.read_bytes() or log.read_bytes()).decode(errors="replace"))
            raise ValueError(f"exited with {status} ({said}). Have it exit with 125 where it cannot test")
        return last_number(decode(log.read_bytes(), str(log)))
    except ValueError as error:
        where = f"Its output is in {log}. The calls so far are kept, for --resume."
        raise BootmatrixError(f"at {commit[:12]}, the command {error}. {where}") from None


def last_number(text: str) -> float:
    text = _COLOUR.sub("", text)
    numbers = list(_NUMBER.finditer(text))
    if not numbers:
        raise ValueError("printed no number. If it prints its value as an error, add 2>&1")
    if _WITH_COMMA.search(text, max(numbers[-1].start() - 2, 0), numbers[-1].end()):
        raise ValueError(
            "ended with a number that has a comma, which can be read in two ways. Print it without"
        )
    if not 0 < (value := float(numbers[-1][0])) < math.inf:
        raise ValueError(
            f"printed {numbers[-1][0]} last, and only positive values have ratios. Print one such last"
        )
    return value
