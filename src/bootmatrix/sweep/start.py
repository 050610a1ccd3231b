"""Opening a sweep's folder, and giving each host its assignment."""

import secrets
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from bootmatrix.axes.config import Config
from bootmatrix.experiment.inventory import require_supplied
from bootmatrix.host.claims import Claim
from bootmatrix.results import MANIFEST
from bootmatrix.results.curation import record_description
from bootmatrix.results.folder import Start, SweepFolder, find_sweeps, free_paths, to_follow
from bootmatrix.results.invocation import Invocation, remember
from bootmatrix.results.pins import add_pins, read_pins
from bootmatrix.results.records import Manifest
from bootmatrix.results.running import Running, all_running, read_running
from bootmatrix.sweep import disk_space
from bootmatrix.sweep.assignment import AssignedRole, Assignment
from bootmatrix.sweep.boots import count_failure
from bootmatrix.sweep.digests import digests_of
from bootmatrix.sweep.joining import join
from bootmatrix.sweep.proposal import Proposal
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.processes import uptime
from bootmatrix.util.record_files import write_record
from bootmatrix.workloads.costs import costs_for
from bootmatrix.workloads.record import MetricRecord


@dataclass(frozen=True)
class Started:
    folder: SweepFolder
    work: Path
    assignments: list[Assignment]
    slices: list[str]
    """The slices that its hosts belong to. A sweep that was given no id has none."""


def start(proposal: Proposal, owner: Owner, invocation: Invocation | None = None) -> Started:
    require_supplied(proposal.experiment, proposal.plan)
    planned = {boot.config for plan in proposal.plan.hosts.values() for boot in plan.boots}
    configs = [config for name, config in proposal.experiment.configs.items() if name in planned]
    Config.fetch(configs)
    pins = read_pins(proposal.sweeps_folder / proposal.sweep_id) if proposal.sweep_id else {}
    Config.pin(configs, pins)
    now = datetime.now(UTC)
    epoch = now - timedelta(seconds=uptime())
    try:
        folder, manifests = (
            _reopen(proposal, proposal.resumed) if proposal.resumed else _create(proposal, now)
        )
        slices = sorted({manifest.slice for manifest in manifests.values()} - {""})
        folder = SweepFolder(folder.path, f"-{_random_name()}" if slices else "")
        work = _take_over(folder, owner, slices)
        disk_space.set_reserve_aside(folder)
        add_pins(folder.path, pins)
        record_description(folder, proposal.experiment.description)
        # A resume replaces it only once the inventory has led to the same machine.
        for host in proposal.plan.hosts:
            if invocation and not proposal.resumed:
                remember(folder, host, invocation)
    except OSError as error:
        message = (
            f"cannot write results in {proposal.sweeps_folder}: {error.strerror}. Choose another folder."
        )
        is_full = disk_space.is_full(error)
        raise (BootmatrixError if is_full else InputError)(message) from error
    assignments = [
        _assign(proposal, manifests[host], folder, work, host, owner, epoch) for host in proposal.plan.hosts
    ]
    with_work = [
        each for each in assignments if each.pending or each.growth or each.is_bisection or each.record.away
    ]
    for assignment in with_work:
        assignment.invocation = invocation
        assignment.save()
    return Started(folder, work, with_work, slices)


def finish(folder: SweepFolder, work: Path) -> None:
    disk_space.give_reserve_up(folder)
    folder.running_file.unlink(missing_ok=True)
    shutil.rmtree(work, ignore_errors=True)


def not_extended(work: Path, hosts: Iterable[str]) -> list[str]:
    """Says which hosts were to be extended and were not. Their records have no trace of that."""
    assignments = (Assignment.load(work, host) for host in hosts)
    return [
        f"{each.record.host}: was not extended: {each.record.problem or 'it was not reached'}"
        for each in assignments
        if each.growth
    ]


def inherit(folder: SweepFolder, work: Path, hosts: Iterable[str], heir: Owner) -> Path | None:
    """Moves a killed process's assignments and returns their place, unless a resume has taken them.

    They move because its workers live on, and would write over them.
    """
    with FileLock(_works() / "lock"):
        note = read_running(folder)
        if note is None or note.work != work:
            return None
        moved = work.rename(f"{work}-inherited")
        write_record(folder.running_file, note.model_copy(update={"owner": heir, "work": moved}))
    for host in hosts:
        assignment = Assignment.load(moved, host)
        assignment.work, assignment.claim.owner = moved, heir
        assignment.save()
    return moved


def _create(proposal: Proposal, started: datetime) -> tuple[SweepFolder, dict[str, Manifest]]:
    folder = SweepFolder(_new_folder(proposal, started))
    experiment = proposal.experiment
    manifest = Manifest(
        bootmatrix=version("bootmatrix"),
        sweep=folder.path.name,
        started=started,
        follows=_follows(folder, started),
        slice=_random_name() if proposal.sweep_id and not proposal.is_bisection else "",
        experiment=experiment.model_dump(mode="json"),
        name=experiment.name,
        baseline=experiment.baseline,
        configs=list(experiment.configs),
        indices=experiment.indices,
        metrics=_metrics(proposal),
        digests=digests_of(proposal.files),
        plan=proposal.plan,
    )
    if manifest.slice:
        join(folder, manifest)
    else:
        folder.write_manifest(manifest)
    if not folder.experiment_file.exists():
        shutil.copyfile(proposal.file, folder.experiment_file)
    return folder, dict.fromkeys(proposal.plan.hosts, manifest)


def _follows(folder: SweepFolder, started: datetime) -> list[str]:
    if (folder.path / MANIFEST).exists():
        # The sweep began with its first slice.
        return list(folder.read_start().follows)
    earlier = [each.read_start() for each in find_sweeps(folder.path.parents[1]) if each != folder]
    return to_follow(Start(folder.path, started), earlier)


def _random_name() -> str:
    return secrets.token_hex(6)


def _reopen(proposal: Proposal, folder: SweepFolder) -> tuple[SweepFolder, dict[str, Manifest]]:
    """Returns the folder with the manifest of each host's slice."""
    manifests = {host: each.manifest for each in folder.read_slices() for host in each.manifest.plan.hosts}
    return folder, {host: manifests[host] for host in proposal.plan.hosts}


def _new_folder(proposal: Proposal, started: datetime) -> Path:
    proposal.sweeps_folder.mkdir(parents=True, exist_ok=True)
    if proposal.sweep_id:
        (proposal.sweeps_folder / proposal.sweep_id).mkdir(exist_ok=True)
        return proposal.sweeps_folder / proposal.sweep_id
    paths = free_paths(proposal.sweeps_folder, started)
    while True:
        path = next(paths)
        try:
            path.mkdir()
        except FileExistsError:
            continue
        return path


def _metrics(proposal: Proposal) -> dict[str, dict[str, MetricRecord]]:
    metrics: dict[str, dict[str, MetricRecord]] = {}
    for plan in proposal.plan.hosts.values():
        for workload in plan.workloads:
            description = proposal.catalog.find(workload.role).description
            metrics.setdefault(workload.name, {})
            for name, metric in description.metrics_for(workload.options).items():
                record = MetricRecord(unit=metric.unit, better=metric.better, primary=metric.primary)
                metrics[workload.name].setdefault(name, record)
            for name, cost in costs_for(description, workload.options).items():
                metrics[workload.name].setdefault(name, MetricRecord(unit=cost.unit, better="lower"))
            if workload.where == "peer":
                _lead_with_cpu_time(metrics[workload.name])
    return metrics


def _lead_with_cpu_time(metrics: dict[str, MetricRecord]) -> None:
    """A peer or a link can set a rate. That shows only afterwards, and all sweeps need the same lead."""
    if any(metric.primary and metric.better == "higher" for metric in metrics.values()):
        for name, metric in metrics.items():
            metric.primary = name == "cpu_time"


def _works() -> Path:
    works = cache_folder() / "work"
    works.mkdir(exist_ok=True)
    return works


def _take_over(folder: SweepFolder, owner: Owner, slices: list[str]) -> Path:
    works = _works()
    with FileLock(works / "lock"):
        earlier = {run: note for run, note in all_running(folder).items() if note.works_on(slices)}
        for note in earlier.values():
            if note.owner.is_alive():
                raise BootmatrixError(
                    f"{folder.path} is still being run, by process {note.owner.process.pid}."
                )
        for run, note in earlier.items():
            finish(run, works / note.work.name)
        work = Path(tempfile.mkdtemp(dir=works))
        write_record(folder.running_file, Running(owner=owner, work=work, slices=slices))
    return work


def _assign(
    proposal: Proposal,
    manifest: Manifest,
    folder: SweepFolder,
    work: Path,
    host: str,
    owner: Owner,
    epoch: datetime,
) -> Assignment:
    growth, hooks = proposal.growths.get(host), proposal.hook_files(host)
    plan = growth.plan if growth else proposal.plan.hosts[host]
    roles = {workload.name: proposal.catalog.find(workload.role) for workload in plan.workloads}
    budget = plan.limits.budget_seconds if plan.limits else None
    assignment = Assignment(
        work=work,
        results=folder.path,
        run=folder.run,
        claim=Claim(
            kind="sweep",
            subject=manifest.sweep,
            host=host,
            started=str(manifest.started),
            owner=owner,
            results=str(folder.path),
        ),
        plan=plan,
        runs=proposal.plan.runs,
        configs=proposal.experiment.configs | plan.resolved,
        baseline=proposal.experiment.baseline,
        roles={
            each.name: AssignedRole.of(roles[each.name], each.options, proposal.file)
            for each in plan.workloads
        },
        record=folder.read_host(host).model_copy(
            update={
                "problem": "",
                "install_problems": {},
                "tool_versions": {},
                "hooks": {name: file.sha256 for name, file in hooks.items()},
            }
        ),
        pending=[number for number in proposal.pending(host) if number <= len(plan.boots)],
        growth=growth,
        is_bisection=proposal.is_bisection,
        deadline=owner.process.started + budget if budget else None,
        epoch=epoch,
        hooks=proposal.hooks.get(host, {}),
        files=[file for name in roles for file in proposal.files[name].values()] + list(hooks.values()),
    )
    # A retry gives every config a new chance.
    since = max((each.first_boot for each in plan.extensions if each.retries), default=0)
    for boot in folder.read_journal(host).boots:
        if boot.number >= since:
            count_failure(assignment, boot)
    return assignment
