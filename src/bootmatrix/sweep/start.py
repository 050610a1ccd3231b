"""Opening a sweep's folder, and giving each host its assignment."""

import itertools
import shutil
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from bootmatrix.cache import cache_folder
from bootmatrix.controller import Owner
from bootmatrix.errors import BootmatrixError, InputError
from bootmatrix.hosts.claims import Claim
from bootmatrix.lab.outfitting import fetch_supplies
from bootmatrix.record_files import write_record
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.records import Manifest, MetricRecord
from bootmatrix.results.running import Running, read_running
from bootmatrix.sweep import space
from bootmatrix.sweep.assignment import AssignedRole, Assignment
from bootmatrix.sweep.boots import count_failure
from bootmatrix.sweep.proposal import Proposal
from bootmatrix.sweep.supplies import require_supplied
from bootmatrix.workloads.costs import costs_for


@dataclass(frozen=True)
class Started:
    folder: SweepFolder
    work: Path
    assignments: list[Assignment]


def start(proposal: Proposal, owner: Owner) -> Started:
    require_supplied(proposal.experiment, proposal.plan)
    planned = {boot.config for plan in proposal.plan.hosts.values() for boot in plan.boots}
    fetch_supplies({name: config for name, config in proposal.experiment.configs.items() if name in planned})
    try:
        folder = proposal.resumed or _create(proposal)
        work = _take_over(folder, owner)
        space.set_reserve_aside(folder)
    except OSError as error:
        message = (
            f"cannot write results in {proposal.sweeps_folder}: {error.strerror}. Choose another folder."
        )
        is_full = space.is_full(error)
        raise (BootmatrixError if is_full else InputError)(message) from error
    manifest = folder.read_manifest()
    assignments = [_assign(proposal, manifest, folder, work, host, owner) for host in proposal.plan.hosts]
    with_work = [each for each in assignments if each.pending or each.record.away]
    for assignment in with_work:
        assignment.save()
    return Started(folder, work, with_work)


def finish(folder: SweepFolder, work: Path) -> None:
    space.give_reserve_up(folder)
    folder.running_file.unlink(missing_ok=True)
    shutil.rmtree(work, ignore_errors=True)


def _create(proposal: Proposal) -> SweepFolder:
    started = datetime.now(UTC)
    folder = SweepFolder(_new_folder(proposal, started))
    experiment = proposal.experiment
    shutil.copyfile(proposal.file, folder.experiment_file)
    manifest = Manifest(
        bootmatrix=version("bootmatrix"),
        sweep=folder.path.name,
        started=started,
        experiment=experiment.model_dump(mode="json"),
        name=experiment.name,
        baseline=experiment.baseline,
        configs=list(experiment.configs),
        indices=experiment.indices,
        metrics=_metrics(proposal),
        plan=proposal.plan,
    )
    folder.write_manifest(manifest)
    return folder


def _new_folder(proposal: Proposal, started: datetime) -> Path:
    proposal.sweeps_folder.mkdir(parents=True, exist_ok=True)
    if proposal.sweep_id:
        (proposal.sweeps_folder / proposal.sweep_id).mkdir(exist_ok=True)
        return proposal.sweeps_folder / proposal.sweep_id
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    while True:
        path = proposal.sweeps_folder / f"{started:%Y%m%d-%H%M%S}{next(suffixes)}"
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
            for name, metric in description.metrics_for(workload.options).items():
                record = MetricRecord(unit=metric.unit, better=metric.better, primary=metric.primary)
                metrics.setdefault(workload.name, {}).setdefault(name, record)
            for name, cost in costs_for(description, workload.options).items():
                metrics.setdefault(workload.name, {}).setdefault(
                    name, MetricRecord(unit=cost.unit, better="lower")
                )
    return metrics


def _take_over(folder: SweepFolder, owner: Owner) -> Path:
    works = cache_folder() / "work"
    works.mkdir(exist_ok=True)
    with FileLock(works / "lock"):
        if earlier := read_running(folder):
            if earlier.owner.is_alive():
                raise BootmatrixError(
                    f"{folder.path} is still being run, by process {earlier.owner.process.pid}."
                )
            shutil.rmtree(works / earlier.work.name, ignore_errors=True)
        work = Path(tempfile.mkdtemp(dir=works))
        write_record(folder.running_file, Running(owner=owner, work=work))
    return work


def _assign(
    proposal: Proposal, manifest: Manifest, folder: SweepFolder, work: Path, host: str, owner: Owner
) -> Assignment:
    plan = proposal.plan.hosts[host]
    roles = {workload.name: proposal.catalog.find(workload.role) for workload in plan.workloads}
    budget = plan.limits.budget_seconds if plan.limits else None
    assignment = Assignment(
        work=work,
        results=folder.path,
        claim=Claim(
            kind="sweep", subject=manifest.sweep, host=host, started=str(manifest.started), owner=owner
        ),
        plan=plan,
        runs=proposal.plan.runs,
        configs=proposal.experiment.configs | plan.resolved,
        baseline=proposal.experiment.baseline,
        roles={
            name: AssignedRole(reference=role.reference, path=role.path, description=role.description)
            for name, role in roles.items()
        },
        record=folder.read_host(host).model_copy(
            update={"problem": "", "install_problems": {}, "tool_versions": {}}
        ),
        pending=proposal.pending(host),
        deadline=owner.process.began_at + budget if budget else None,
    )
    for boot in folder.read_journal(host).boots:
        count_failure(assignment, boot)
    return assignment
