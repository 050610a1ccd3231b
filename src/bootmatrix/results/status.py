"""How the sweeps in a results folder stand, told from their files alone. The models' fields are JSON keys."""

import contextlib
import os
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from pydantic import BaseModel

from bootmatrix.experiment.file.nearby import nearby_experiments
from bootmatrix.results import MANIFEST
from bootmatrix.results.bisection import BisectionFolder, find_bisections
from bootmatrix.results.curation import Curation, read_curation
from bootmatrix.results.folder import Start, SweepFolder, in_order, require_match, unordered_sweeps
from bootmatrix.results.gaps import host_gaps
from bootmatrix.results.invocation import Invocation, by_invocation, recall
from bootmatrix.results.losses import rounds_owed
from bootmatrix.results.records import Manifest
from bootmatrix.results.remarks import Exclusion, Note
from bootmatrix.results.running import Running, all_running, read_running
from bootmatrix.util.errors import InputError
from bootmatrix.util.record_files import file_name

State = Literal["running", "finished", "incomplete", "interrupted", "unreadable"]


class HostProgress(BaseModel):
    boots_done: int
    boots_due: int


class SweepStatus(BaseModel):
    experiment: str
    sweep: str
    folder: str
    started: datetime
    state: State
    owner: str = ""
    """Who runs the sweep, or ran it when it was killed."""
    boots_done: int | None = None
    boots_due: int | None = None
    hosts: dict[str, HostProgress] = {}
    problems: list[str] = []
    resume: str = ""
    """The command that resumes the sweep, if that would do something."""
    retry: str = ""
    """The command that also makes up for what failed, if anything did."""
    to_add: str = ""
    """What the sweep did not store of its command line, and so has to be added to these commands."""
    description: str = ""
    exclusions: list[Exclusion] = []
    notes: list[Note] = []


class AwayHost(BaseModel):
    host: str
    folder: str
    """The folder of the sweep that left the host away."""
    cause: str


class BisectionStatus(BaseModel):
    folder: str
    state: Literal["running", "finished", "interrupted", "unreadable"]
    boots: int = 0
    verdict: str | None = None
    culprit: str | None = None
    resume: str = ""


class Status(BaseModel):
    not_home: list[AwayHost]
    restore: str
    """The command that brings the hosts in `not_home` back."""
    sweeps: list[SweepStatus]
    not_shown: int
    bisections: list[BisectionStatus] = []


@dataclass(frozen=True)
class Run:
    """A process that began the sweep, or a slice of it, and has not ended it."""

    note: Running
    is_alive: bool | None
    """This is None where the process is on another controller, or in a container."""


@dataclass(frozen=True)
class ListedSweep:
    folder: SweepFolder
    start: Start
    runs: list[Run]

    @property
    def is_running(self) -> bool:
        return any(run.is_alive is not False for run in self.runs)

    def is_running_on(self, host: str) -> bool:
        """Says whether the host's slice runs. That can have ended while others go on."""
        live = [run.note for run in self.runs if run.is_alive is not False]
        if not all(note.slices for note in live):
            return True
        return any(self._slices.get(host) in note.slices for note in live)

    @cached_property
    def _slices(self) -> dict[str, str]:
        try:
            manifests = [each.manifest for each in self.folder.read_slices()]
        except InputError:
            return {}
        return {host: manifest.slice for manifest in manifests for host in manifest.plan.hosts}


def list_sweeps(results: Path) -> list[ListedSweep]:
    """Lists sweeps newest first without parsing them, so a year is quick and a damaged one hides none."""
    return in_order(map(_listed, unordered_sweeps(results)), lambda sweep: sweep.start)[::-1]


def _listed(folder: SweepFolder) -> ListedSweep:
    runs = [Run(note, note.owner.is_alive()) for note in all_running(folder).values()]
    return ListedSweep(folder, folder.read_start(), runs)


def read_status(results: Path, last: int | None) -> Status:
    """Reads the `last` sweeps in full, and however old, those that run or that left a host away."""
    sweeps = list_sweeps(results)
    away = away_hosts(sweeps)
    sweeps = [sweep for sweep in sweeps if not BisectionFolder(sweep.folder.path).exists]
    searches = enumerate(find_bisections(results))
    searches_shown = [
        each for age, each in searches if last is None or age < last or SweepFolder(each.path).runs()
    ]
    to_blame = {host.folder for host in away}
    shown = [
        sweep
        for age, sweep in enumerate(sweeps)
        if last is None or age < last or sweep.is_running or str(sweep.folder.path) in to_blame
    ]
    shown.sort(key=lambda sweep: not sweep.is_running)
    return Status(
        not_home=away,
        restore=_restore_command(away),
        sweeps=[sweep_status(sweep) for sweep in shown],
        not_shown=len(sweeps) - len(shown),
        bisections=[_bisection_status(each) for each in searches_shown],
    )


def _bisection_status(folder: BisectionFolder) -> BisectionStatus:
    sweep, status = SweepFolder(folder.path), BisectionStatus(folder=str(folder.path), state="interrupted")
    try:
        question, answer = folder.read().question, folder.answer()
        status.boots = sum(reading.boots for reading in folder.readings())
        hosts = list(sweep.read_manifest().plan.hosts) if (folder.path / MANIFEST).exists() else []
    except (InputError, OSError):
        return status.model_copy(update={"state": "unreadable"})
    if answer:
        status.state, status.verdict, status.culprit = "finished", answer.verdict, answer.culprit
    if _listed(sweep).is_running:
        status.state = "running"
    elif not answer:
        status.resume = question.command_line(sweep, hosts, "--resume")
    return status


def away_hosts(sweeps: Sequence[ListedSweep]) -> list[AwayHost]:
    """Returns the hosts that a sweep took from home and none has proven back. `sweeps` come newest first."""
    records: dict[str, list[tuple[ListedSweep, float]]] = defaultdict(list)
    for sweep in sweeps:
        for host, written in _times_of_records(sweep).items():
            records[host].append((sweep, written))
    return [away for host in sorted(records) if (away := _last_word(host, records[host]))]


def note_home(results: Path, host: str) -> None:
    """Tells each sweep in `results` that has the host down as away that a restore has brought it home."""
    file = Path("hosts", file_name(host), "host.json")
    for sweep in map(_listed, unordered_sweeps(results)):
        # The host is home whatever becomes of this.
        with contextlib.suppress(InputError, OSError):
            record = sweep.folder.read_host(host)
            if record.restore_problem or (record.away and not sweep.is_running_on(host)):
                written = (sweep.folder.path / file).stat()
                sweep.folder.write_host(record.model_copy(update={"away": False, "restore_problem": ""}))
                # A later time would pass for news that is later than that of the sweeps since.
                os.utime(sweep.folder.path / file, ns=(written.st_atime_ns, written.st_mtime_ns))


def _restore_command(away: Sequence[AwayHost]) -> str:
    """Hosts that came from different inventories take a command each."""
    groups: dict[tuple[str, Path], tuple[Invocation, list[str]]] = {}
    for each in away:
        folder = Path(each.folder)
        how = recall(SweepFolder(folder), each.host) or Invocation(directory=Path.cwd(), experiment=Path())
        place = folder.resolve()
        results = place.parents[1] if len(place.parents) > 2 else place
        groups.setdefault((how.command(["restore"], results, []), results), (how, []))[1].append(each.host)
    return "; ".join(
        how.command(["restore"], results, hosts) for (_, results), (how, hosts) in groups.items()
    )


def _times_of_records(sweep: ListedSweep) -> dict[str, float]:
    times = {}
    with contextlib.suppress(OSError), os.scandir(sweep.folder.path / "hosts") as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                # A large lab has a hundred thousand of these, and making a Path costs more than the call.
                times[unquote(entry.name)] = os.stat(f"{entry.path}/host.json").st_mtime  # noqa: PTH116
    return times


def _last_word(host: str, records: Sequence[tuple[ListedSweep, float]]) -> AwayHost | None:
    accounted_for: float | None = None
    for sweep, written in records:
        # An older sweep counts only if it wrote later, as it does when it is resumed.
        # A time that has not come yet is from before the clock was set back.
        if accounted_for is not None and not accounted_for < written <= time.time():
            continue
        folder = str(sweep.folder.path)
        try:
            record = sweep.folder.read_host(host)
        except (InputError, OSError):
            return AwayHost(host=host, folder=folder, cause="its record cannot be read")
        if record.restore_problem or (record.away and not sweep.is_running_on(host)):
            cause = record.restore_problem or "the sweep ended without sending it home"
            return AwayHost(host=host, folder=folder, cause=cause)
        # A sweep that was refused the host knows nothing of where it is.
        if record.home or record.away:
            accounted_for = written
    return None


UNKNOWN_EXPERIMENT = "EXPERIMENT_FILE"


@dataclass(frozen=True)
class _Host:
    progress: HostProgress
    problems: list[str]
    has_work: bool
    """True if a resume would boot the host, or send it home."""
    has_losses: bool
    """True if a retry would add rounds."""
    was_cut_off: bool
    """True if the host has work left for which the record gives no cause."""
    exclusions: list[Exclusion]


def sweep_status(sweep: ListedSweep) -> SweepStatus:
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
        curation = read_curation(folder)
        hosts = {name: _read_host(sweep, name, manifest, curation) for name in manifest.plan.hosts}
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
    status.problems += curation.problems
    status.exclusions = [one for host in hosts.values() for one in host.exclusions]
    status.description = curation.description(manifest)
    status.notes = list(curation.notes(manifest.sweep).values())
    to_resume = [name for name, host in hosts.items() if host.has_work]
    to_resume = to_resume or list(hosts) * (status.state == "interrupted")
    to_retry = [name for name, host in hosts.items() if host.has_losses]
    # A resume looks for RESULTS/EXPERIMENT/SWEEP, so it cannot find a folder that was moved out of that.
    if not sweep.is_running and place.parent.name == manifest.name:
        status.resume = _resume_command(folder, manifest.name, to_resume)
        status.retry = _resume_command(folder, manifest.name, to_retry, "--retry")
        recalled = [how for how, _ in by_invocation(folder, {*to_resume, *to_retry})]
        withheld = sorted({name for how in recalled if how for name in how.withheld})
        to_add = ["any -i and --set"] * (None in recalled) + [f"-e {name}=..." for name in withheld]
        status.to_add = ", ".join(to_add)
    return status


def _read_host(sweep: ListedSweep, name: str, manifest: Manifest, curation: Curation) -> _Host:
    record, journal = sweep.folder.read_host(name), sweep.folder.read_journal(name)
    require_match(sweep.folder, manifest, journal.boots)
    plan = manifest.plan.hosts[name]
    boots = {boot.number: boot for boot in journal.boots}
    due = set(range(1, len(plan.boots) + 1)) - set(record.dropped)
    missing = due - boots.keys()
    # The state and the count tell of boots that are merely still to come, and `away_hosts` of the way home.
    excused = record.dropped if record.problem else [*record.dropped, *missing]
    told = record.model_copy(update={"dropped": excused, "away": False, "restore_problem": ""})
    counted = curation.apply(manifest.sweep, told, journal.boots)
    problems = host_gaps(plan, counted.record, counted.boots)
    if not sweep.is_running_on(name):
        if record.away:
            problems.append(f"{name}: this sweep did not prove it home")
        if missing and journal.damaged_lines:
            problems.append(f"{name}: {sweep.folder.journal_file(name)} has a damaged or unfinished line")
    has_work = bool(missing) or record.away
    record_due = curation.apply(manifest.sweep, record, journal.boots).record
    return _Host(
        HostProgress(boots_done=len(due) - len(missing), boots_due=len(due)),
        problems,
        has_work,
        has_losses=bool(rounds_owed(plan, record_due, counted.boots, manifest.baseline, hopeful=True)),
        was_cut_off=not record.problem and (bool(missing) or (record.away and not record.restore_problem)),
        exclusions=list(counted.exclusions.values()),
    )


def _state(sweep: ListedSweep, hosts: list[_Host]) -> State:
    if sweep.is_running:
        return "running"
    if sweep.runs or any(host.was_cut_off for host in hosts):
        return "interrupted"
    return "incomplete" if any(host.problems for host in hosts) else "finished"


def _doubts(sweep: ListedSweep) -> list[str]:
    elsewhere = dict.fromkeys(str(run.note.owner) for run in sweep.runs if run.is_alive is None)
    damaged = [run.running_file for run in sweep.folder.runs() if read_running(run) is None]
    return [
        *(
            f"{owner} began it, and it may have died since. To know, run `bootmatrix status` there."
            for owner in elsewhere
        ),
        *(f"{file} is damaged. If the sweep does not run, delete that file." for file in damaged),
    ]


def _resume_command(folder: SweepFolder, name: str, hosts: list[str], *more: str) -> str:
    """Hosts that came from different inventories take a command each."""
    place, commands = folder.path.resolve(), []
    groups = by_invocation(folder, hosts)
    for recalled, its_hosts in groups:
        how = recalled or Invocation(directory=Path.cwd(), experiment=Path())
        experiment = how.short(how.experiment) if recalled else _experiment_word(folder, name)
        words = ["run", experiment, "--resume", *more, "--sweep-id", place.name]
        commands.append(
            how.command(words, place.parents[1], its_hosts * (how.was_limited or len(groups) > 1))
        )
    return "; ".join(commands)


def _experiment_word(folder: SweepFolder, name: str) -> str:
    """Names the user's file, not the sweep's copy: its place decides its name, roles and relative paths."""
    nearby = nearby_experiments(Path())
    named = [word for word, file in nearby.items() if file.stem == name]
    for word in [*named, *nearby]:
        with contextlib.suppress(OSError):
            if nearby[word].read_bytes() == folder.experiment_file.read_bytes():
                return word
    return named[0] if named else UNKNOWN_EXPERIMENT
