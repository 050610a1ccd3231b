"""How far one sweep has come, and how to go on with it."""

import contextlib
import os
import shlex
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from bootmatrix.experiment.file.nearby import nearby_experiments
from bootmatrix.results.folder import SweepFolder, require_match
from bootmatrix.results.gaps import host_gaps
from bootmatrix.results.records import Manifest
from bootmatrix.results.running import read_running
from bootmatrix.results.status.listing import Listed
from bootmatrix.results.status.model import HostProgress, State, SweepStatus
from bootmatrix.util.errors import InputError

UNKNOWN_EXPERIMENT = "EXPERIMENT_FILE"


@dataclass(frozen=True)
class _Host:
    progress: HostProgress
    problems: list[str]
    has_work: bool
    """A resume would boot it, or send it home."""
    was_cut_off: bool
    """It has work for which the record gives no cause."""


def sweep_status(sweep: Listed) -> SweepStatus:
    folder = sweep.folder
    place = folder.path.resolve()
    status = SweepStatus(
        experiment=place.parent.name,
        sweep=place.name,
        folder=str(folder.path),
        started=sweep.start.time,
        state="unreadable",
        owner=", ".join(dict.fromkeys(str(run.note.owner) for run in sweep.runs)),
    )
    try:
        manifest = folder.read_manifest()
        hosts = {name: _read_host(sweep, name, manifest) for name in manifest.plan.hosts}
    except InputError as error:
        return status.model_copy(update={"problems": [str(error)]})
    except OSError as error:
        problem = f"{error.filename}: cannot be read ({error.strerror}). Check it and its permissions."
        return status.model_copy(update={"problems": [problem]})
    status.experiment, status.sweep = manifest.name, manifest.sweep
    status.started = manifest.started.astimezone(UTC)
    status.state = _state(sweep, list(hosts.values()))
    status.hosts = {name: host.progress for name, host in hosts.items()}
    status.boots_done = sum(host.boots_done for host in status.hosts.values())
    status.boots_due = sum(host.boots_due for host in status.hosts.values())
    status.problems = [*_doubts(sweep), *(problem for host in hosts.values() for problem in host.problems)]
    has_work = status.state == "interrupted" or any(host.has_work for host in hosts.values())
    # A resume looks for RESULTS/EXPERIMENT/SWEEP, so it cannot find a folder that was moved out of that.
    if has_work and not sweep.is_running and place.parent.name == manifest.name:
        status.resume = _resume_command(folder, manifest.name)
    return status


def _read_host(sweep: Listed, name: str, manifest: Manifest) -> _Host:
    record, journal = sweep.folder.read_host(name), sweep.folder.read_journal(name)
    require_match(sweep.folder, manifest, journal.boots)
    plan = manifest.plan.hosts[name]
    boots = {boot.number: boot for boot in journal.boots}
    due = set(range(1, len(plan.boots) + 1)) - set(record.dropped)
    missing = due - boots.keys()
    # The state and the count tell of boots that are merely still to come, and `away_hosts` of the way home.
    excused = record.dropped if record.problem else [*record.dropped, *missing]
    told = record.model_copy(update={"dropped": excused, "away": False, "restore_problem": ""})
    problems = host_gaps(plan, told, list(boots.values()))
    if not sweep.is_running_on(name):
        if record.away:
            problems.append(f"{name}: this sweep did not prove it home")
        if missing and journal.damaged_lines:
            problems.append(f"{name}: {sweep.folder.journal_file(name)} has a damaged or unfinished line")
    has_work = bool(missing) or record.away
    return _Host(
        HostProgress(boots_done=len(due) - len(missing), boots_due=len(due)),
        problems,
        has_work,
        was_cut_off=not record.problem and (bool(missing) or (record.away and not record.restore_problem)),
    )


def _state(sweep: Listed, hosts: list[_Host]) -> State:
    if sweep.is_running:
        return "running"
    if sweep.runs or any(host.was_cut_off for host in hosts):
        return "interrupted"
    return "incomplete" if any(host.problems for host in hosts) else "finished"


def _doubts(sweep: Listed) -> list[str]:
    elsewhere = dict.fromkeys(str(run.note.owner) for run in sweep.runs if run.is_alive is None)
    damaged = [run.running_file for run in sweep.folder.runs() if read_running(run) is None]
    return [
        *(
            f"{owner} began it, and it may have died since. To know, run `bootmatrix status` there."
            for owner in elsewhere
        ),
        *(f"{file} is damaged. If the sweep does not run, delete that file." for file in damaged),
    ]


def _resume_command(folder: SweepFolder, name: str) -> str:
    place = folder.path.resolve()
    results = place.parents[1]
    if results.is_relative_to(Path.cwd()):
        results = results.relative_to(Path.cwd())
    where = [] if results == Path("results") else ["--results", os.fspath(results)]
    experiment = _experiment_word(folder, name)
    return shlex.join(["bootmatrix", "run", experiment, "--resume", "--sweep-id", place.name, *where])


def _experiment_word(folder: SweepFolder, name: str) -> str:
    """Not the sweep's own copy: a file's place decides its name, its roles and its relative paths."""
    nearby = nearby_experiments(Path())
    named = [word for word, file in nearby.items() if file.stem == name]
    for word in [*named, *nearby]:
        with contextlib.suppress(OSError):
            if nearby[word].read_bytes() == folder.experiment_file.read_bytes():
                return word
    return named[0] if named else UNKNOWN_EXPERIMENT
