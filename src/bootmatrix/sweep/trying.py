"""Trying an experiment's workloads on hosts as they are. Nothing here restarts or resets a host.

A try has assignments as a sweep has, so that a role's tasks work unchanged. All its files are in the cache.
"""

import contextlib
import tempfile
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from bootmatrix.axes.config import Config
from bootmatrix.axes.interface import Visit
from bootmatrix.experiment.file.loader import find_experiment, load_experiment
from bootmatrix.experiment.inventory import Inventory, require_supplied, select_hosts, supplied_values
from bootmatrix.experiment.model import Experiment
from bootmatrix.experiment.plan import Plan
from bootmatrix.experiment.planner import make_plan
from bootmatrix.host.claims import Claim, ClaimError, read_holder, take_claim, under_claim
from bootmatrix.host.findings import NotReadyError
from bootmatrix.host.host import Host
from bootmatrix.host.settings import Size
from bootmatrix.outputs.try_text import Tried, TriedHost, TriedMetric
from bootmatrix.results.records import HostRecord
from bootmatrix.sweep.assignment import AssignedRole, Assignment
from bootmatrix.sweep.measuring import placed, plain_job
from bootmatrix.targets.interface import WorkloadError
from bootmatrix.targets.survey import check_access, survey
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.workloads.catalog import Catalog, default_catalog
from bootmatrix.workloads.measure import Job, Measured, measure, read_into
from bootmatrix.workloads.record import WorkloadRecord

_AS_IT_IS = "as it is"


@dataclass(frozen=True)
class TryPlan:
    file: Path
    experiment: Experiment
    catalog: Catalog
    plan: Plan


def plan_try(name: str, size: Size, inventory: Inventory) -> TryPlan:
    file = find_experiment(name, Path.cwd())
    catalog = default_catalog(file)
    experiment = load_experiment(file, catalog)
    if experiment.variables:
        supplied = supplied_values(experiment.variables, inventory, select_hosts(inventory, experiment.hosts))
        experiment = load_experiment(file, catalog, supplied)
    hosts = select_hosts(inventory, experiment.hosts)
    needed = {
        name: variable
        for name, variable in experiment.variables.items()
        if any(place[0] in ("workloads", "hosts") for place in variable.places)
    }
    no_boots = {"configs": {_AS_IT_IS: Config()}, "baseline": _AS_IT_IS, "attribute": False, "limits": None}
    reduced = experiment.model_copy(update=no_boots | {"variables": needed, "control": False, "size": size})
    plan = make_plan(reduced, catalog, inventory, hosts, seed=0)
    require_supplied(reduced, plan)
    # The options are fixed by now, so this only gives each run the time limit that a sweep would.
    for host, of_host in plan.hosts.items():
        of_host.size = "full" if size == "full" else experiment.size or inventory.settings(host).size
    return TryPlan(file, reduced, catalog, plan)


def start_try(planned: TryPlan, owner: Owner) -> Path:
    """Returns the folder with each host's assignment."""
    (works := cache_folder() / "work").mkdir(exist_ok=True)
    work = Path(tempfile.mkdtemp(dir=works))
    for host, plan in planned.plan.hosts.items():
        Assignment(
            work=work,
            results=work,
            claim=Claim(kind="try", subject=planned.experiment.name, host=host, owner=owner),
            plan=plan,
            runs=1,
            configs={},
            baseline=_AS_IT_IS,
            roles={
                each.name: AssignedRole.of(planned.catalog.find(each.role), each.options, planned.file)
                for each in plan.workloads
            },
            record=HostRecord(host=host),
            pending=[],
            epoch=datetime.now(UTC),
        ).save()
    return work


def claim_for_try(assignment: Assignment, host: Host) -> None:
    """It never waits for a claim, and never takes a dead sweep's, which may have things to undo."""
    if refusals := check_access(host).findings:
        raise NotReadyError(refusals)
    restore = f"Run: bootmatrix restore --limit {host.name}"
    if holder := read_holder(host.run(host.script("claim_read"), "read the claim")):
        if not holder.has_lapsed:
            raise holder.refusal(host.name) if holder.is_hold else ClaimError(f"{holder}. Try again later.")
        if holder.claim is None or holder.claim.kind != "try":
            raise ClaimError(f"a sweep that has ended did not release it. {restore}")
    found = survey(host)
    if found.target is None:
        raise NotReadyError(found.findings)
    if found.in_test_boot:
        raise BootmatrixError(f"it is in a test boot. {restore}")
    assignment.visit = Visit.model_validate({"target": found.target})
    # Saved first, since an interruption may come when the claim is written but not yet confirmed.
    assignment.is_claimed = True
    assignment.save()
    impatient = replace(host, settings=host.settings.model_copy(update={"claim_wait_seconds": 0}))
    take_claim(impatient, assignment.claim, lambda _: False)


def try_workload(assignment: Assignment, host: Host, name: str, role_script: str) -> None:
    """There is a warm-up, as in a boot, since some mistakes show only in a second run."""
    if name in assignment.tried:
        raise BootmatrixError("its role called bootmatrix.lab.measure twice")
    assert assignment.visit
    home = assignment.visit.home
    job = plain_job(assignment, host, name, role_script, home.boot_id)
    measured = measure(under_claim(host, assignment.claim).shell, placed(assignment, host, name, job))
    record, blank = measured.record, home.secrets().blank
    assignment.tried[name] = Tried(
        ok=record.outcome == "ok" and not record.problems,
        problems=[blank(text) for text in (record.cause, *record.problems) if text],
        notes=list(map(blank, record.notes)),
        output=blank(measured.runs[-1].output if measured.runs else measured.output),
        metrics=_what_was_read(measured, job),
        artifacts={path: len(data) for path, data in measured.files.items()},
    )


def _what_was_read(measured: Measured, job: Job) -> dict[str, TriedMetric]:
    """The record of a failure has no samples, so the runs are read again for those that can be."""
    read = WorkloadRecord(outcome="failed")
    with contextlib.suppress(WorkloadError):
        read_into(read, measured.runs, job)
    return {
        name: TriedMetric(
            unit=metric.unit,
            better=metric.better,
            primary=metric.primary,
            value=read.samples[name][0] if name in read.samples else None,
        )
        for name, metric in (job.description.metrics_for(job.options) or read.metrics).items()
    }


def fail_try(assignment: Assignment, name: str, cause: str) -> None:
    tried = assignment.tried.setdefault(name, Tried())
    tried.ok = False
    tried.problems.append(cause)


def end_try(assignment: Assignment, host: Host) -> None:
    """Ends what still runs, and takes away the scripts and the claim. What goes wrong is put on record."""
    try:
        folders = set()
        for name in assignment.roles:
            # A folder that is refused was never used.
            with contextlib.suppress(WorkloadError):
                folders.add(plain_job(assignment, host, name, "", "").folder)
        text = "".join(host.script("runs_stop", work_directory=folder) for folder in sorted(folders))
        under_claim(host, assignment.claim).run(text + host.script("claim_release"), "release the host")
    except ClaimError:
        # The host is another's now, or was never ours.
        pass
    except BootmatrixError as error:
        remedy = f"When it answers, try again, or run: bootmatrix restore --limit {host.name}"
        assignment.record.restore_problem = f"it is still claimed: {str(error).rstrip('.')}. {remedy}"
        return
    assignment.is_claimed = False


def outcome_of(assignment: Assignment) -> TriedHost:
    record, workloads = assignment.record, {}
    for name in assignment.roles:
        if cause := record.install_problems.get(name):
            workloads[name] = Tried(problems=[f"it cannot be installed: {cause}"])
        elif name in assignment.tried or not record.problem:
            unmeasured = Tried(problems=["its role did not call bootmatrix.lab.measure"])
            workloads[name] = assignment.tried.get(name, unmeasured)
    problems = [text for text in (record.problem, record.restore_problem) if text]
    return TriedHost(
        ok=not problems and all(each.ok for each in workloads.values()),
        problems=problems,
        workloads=workloads,
        skipped={skip.name: skip.reason for skip in assignment.plan.skipped},
    )
