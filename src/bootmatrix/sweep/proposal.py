"""What a sweep would do, worked out without changing anything."""

import difflib
import json
import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

from bootmatrix.experiment.attribution import is_from_a_survey
from bootmatrix.experiment.file.loader import find_experiment, load_experiment
from bootmatrix.experiment.inventory import (
    Inventory,
    NoHostsError,
    require_supplied,
    select_hosts,
    supplied_values,
)
from bootmatrix.experiment.model import Experiment
from bootmatrix.experiment.plan import HostPlan, Plan
from bootmatrix.experiment.planner import make_plan, plan_after_survey
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.results.differences import changed_files
from bootmatrix.results.folder import SweepFolder, find_sweeps, require_match
from bootmatrix.results.records import Manifest
from bootmatrix.results.running import all_running
from bootmatrix.sweep.digests import UsedFiles, digests_of, used_files
from bootmatrix.sweep.joining import require_room_for
from bootmatrix.sweep.timings import earlier_timings
from bootmatrix.util.errors import InputError
from bootmatrix.workloads.catalog import Catalog, default_catalog

_SWEEP_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:+-]{0,63}")


@dataclass(frozen=True)
class Order:
    """What the user asked for."""

    experiment: str
    results: str = "results"
    resume: bool = False
    sweep_id: str = ""


@dataclass(frozen=True)
class Proposal:
    file: Path
    experiment: Experiment
    catalog: Catalog
    plan: Plan
    """It holds the hosts that take part now, which in a resume can be fewer than the sweep's."""
    sweeps_folder: Path
    sweep_id: str
    resumed: SweepFolder | None
    unsurveyed: dict[str, str] = field(default_factory=dict)
    """Why a host's plan could not be completed."""
    notes: Sequence[str] = ()
    """A note on each newer sweep that a resume passed over."""
    hooks: dict[str, dict[str, list[Path]]] = field(default_factory=dict)
    """The lab's task files, by host and moment."""

    @cached_property
    def files(self) -> UsedFiles:
        return used_files(self.experiment, self.file, self.plan, self.catalog)

    @property
    def awaiting_survey(self) -> list[str]:
        return [host for host, plan in self.plan.hosts.items() if plan.awaits_survey]

    def pending(self, host: str) -> list[int]:
        done: set[int] = set()
        if self.resumed:
            done.update(boot.number for boot in self.resumed.read_journal(host).boots)
            done.update(self.resumed.read_host(host).dropped)
        return [number for number in range(1, len(self.plan.hosts[host].boots) + 1) if number not in done]


class EmptySliceError(InputError):
    """This is no failure where the inventory was sliced for the user, since other slices have the hosts."""


def propose(order: Order, inventory: Inventory) -> Proposal:
    proposal = _propose(order, inventory)
    folders = [Path.cwd(), proposal.file.parent]
    hooks = {
        host: {
            moment: [_hook_file(name, folders, f"{host}'s hook {moment}") for name in names]
            for moment, names in inventory.settings(host).hooks
        }
        for host in proposal.plan.hosts
    }
    return replace(proposal, hooks=hooks)


def _hook_file(name: str, folders: list[Path], what: str) -> Path:
    found = next((path for folder in folders if (path := folder / Path(name).expanduser()).is_file()), None)
    if found is None:
        raise InputError(
            f"there is no task file {name} for {what}. Give its full path, or one from {folders[0]}."
        )
    return found


def _propose(order: Order, inventory: Inventory) -> Proposal:
    if order.sweep_id and not _SWEEP_ID.fullmatch(order.sweep_id):
        raise InputError(f"'{order.sweep_id}' cannot be a sweep's id. Use up to 64 letters, digits and _.:+-")
    file = find_experiment(order.experiment, Path.cwd())
    catalog = default_catalog(file)
    experiment = load_experiment(file, catalog)
    hosts = _hosts(order, inventory, experiment)
    if experiment.variables:
        experiment = load_experiment(file, catalog, supplied_values(experiment.variables, inventory, hosts))
        hosts = _hosts(order, inventory, experiment)
    sweeps_folder = Path(order.results).expanduser().absolute() / experiment.name
    if not order.resume:
        if order.sweep_id:
            require_room_for(SweepFolder(sweeps_folder / order.sweep_id), hosts)
        seed = _seed(experiment, order.sweep_id)
        plan = make_plan(experiment, catalog, inventory, hosts, seed, earlier_timings(sweeps_folder, hosts))
        return Proposal(file, experiment, catalog, plan, sweeps_folder, order.sweep_id, None)
    resumed, notes = _sweep_to_resume(sweeps_folder, order.sweep_id)
    manifest = resumed.read_manifest()
    hosts = [host for host in hosts if host in manifest.plan.hosts]
    if not hosts:
        raise InputError(
            f"none of these hosts is in {resumed.path}. It has: {', '.join(manifest.plan.hosts)}."
        )
    slices = [each.manifest for each in resumed.read_slices() if each.manifest.plan.hosts.keys() & hosts]
    for each in slices:
        _require_same_experiment(each, experiment, resumed)
    # The rounds were fitted when the sweep began.
    unlimited = experiment.model_copy(update={"limits": None})
    plan = make_plan(unlimited, catalog, inventory, hosts, manifest.plan.seed)
    for host in hosts:
        then, now = (_as_asked(each.hosts[host]) for each in (manifest.plan, plan))
        _require_same(f"the plan for {host}", then, now, resumed)
        plan.hosts[host] = manifest.plan.hosts[host]
        require_match(resumed, manifest, resumed.read_journal(host).boots)
    proposal = Proposal(file, experiment, catalog, plan, sweeps_folder, manifest.sweep, resumed, notes=notes)
    for each in slices:
        _require_same_files(each, proposal)
    return proposal


def _hosts(order: Order, inventory: Inventory, experiment: Experiment) -> list[str]:
    try:
        return select_hosts(inventory, experiment.hosts, may_be_slice=bool(order.sweep_id))
    except NoHostsError as error:
        if not order.sweep_id:
            raise
        raise EmptySliceError(str(error)) from error


def _seed(experiment: Experiment, sweep_id: str) -> int:
    """A sweep's id decides its seed, so that slices agree without asking each other."""
    if experiment.seed is not None:
        return experiment.seed
    return crc32(sweep_id.encode()) if sweep_id else secrets.randbelow(10**9)


def _require_same_experiment(manifest: Manifest, experiment: Experiment, sweep: SweepFolder) -> None:
    require_supplied(experiment, manifest.plan)
    stored = Experiment.model_validate(manifest.experiment | {"description": experiment.description})
    stored.configs = {name: config for name, config in stored.configs.items() if not is_from_a_survey(config)}
    # That key follows from the others, and older manifests lack it.
    derived = {"configs": {"__all__": {"not_for"}}}
    begun, given = (each.model_dump(mode="json", exclude=derived) for each in (stored, experiment))
    _require_same("the experiment", begun, given, sweep)


def _require_same_files(manifest: Manifest, proposal: Proposal) -> None:
    """A manifest of an earlier release has no digests."""
    changes = [
        f"  {workload}: {changed}"
        for workload, now in digests_of(proposal.files).items()
        if (changed := changed_files(manifest.digests.get(workload, now), now))
    ]
    if changes:
        head = "a workload's files have changed since the sweep began, so its boots would not be comparable:"
        raise InputError("\n".join([head, *changes, "Undo the change, or start a new sweep."]))


def _as_asked(plan: HostPlan) -> dict[str, Any]:
    """Leaves out the control that bootmatrix adds, which the sweeps of earlier releases lack."""
    listed = plan.model_copy(update={"workloads": [each for each in plan.workloads if not each.implied]})
    return listed.model_dump(mode="json", include={"size", "workloads", "skipped", "groups"})


def with_surveys(
    proposal: Proposal, inventory: Inventory, states: Mapping[str, ObservedState], problems: Mapping[str, str]
) -> Proposal:
    """Completes the plans as the sweep would, if it found the hosts in these states."""
    plan = proposal.plan.model_copy(deep=True)
    for host in states.keys() & proposal.awaiting_survey:
        plan.hosts[host] = plan_after_survey(
            plan.hosts[host], proposal.experiment, host, inventory.settings(host), plan.seed, states[host]
        )
    return replace(proposal, plan=plan, unsurveyed=dict(problems))


def _sweep_to_resume(sweeps_folder: Path, sweep_id: str) -> tuple[SweepFolder, list[str]]:
    """Returns the newest sweep that got under way, or else the newest, and a note on each newer one."""
    sweeps = find_sweeps(sweeps_folder / sweep_id)
    if not sweeps:
        raise InputError(
            f"there is no sweep to resume in {sweeps_folder / sweep_id}. Check the results folder."
        )
    notes: list[str] = []
    for sweep in reversed(sweeps):
        try:
            if not _was_refused(sweep):
                return sweep, notes
        except InputError as error:
            others = " Or name another sweep with --sweep-id." * (len(sweeps) > 1)
            raise InputError(f"the sweep {sweep.path.name} cannot be resumed: {error}{others}") from error
        notes.append(f"{sweep.why_empty()} To resume that one, give --sweep-id {sweep.path.name}")
    return sweeps[-1], []


def _was_refused(sweep: SweepFolder) -> bool:
    """A sweep that was stopped in its first boot has no boots either, and was not refused."""
    records = [sweep.read_host(host) for host in sweep.read_manifest().plan.hosts]
    has_begun = any(each.away or ((each.home or each.machine) and not each.problem) for each in records)
    return not (sweep.has_boots or has_begun or all_running(sweep))


def _require_same(what: str, then: dict[str, Any], now: dict[str, Any], sweep: SweepFolder) -> None:
    if then == now:
        return
    changes = [line for line in difflib.ndiff(_flat(then), _flat(now)) if line[0] in "-+"]
    raise InputError(
        "\n".join(
            [
                f"{what} has changed since the sweep began, so its boots would not be comparable:",
                *(f"  {line}" for line in changes),
                f"Undo the change, or start a new sweep. The file as it was: {sweep.experiment_file}",
            ]
        )
    )


def _flat(value: object, path: str = "") -> list[str]:
    if isinstance(value, dict) and value:
        return [line for key, item in value.items() for line in _flat(item, f"{path}.{key}".lstrip("."))]
    return [f"{path}: {json.dumps(value, ensure_ascii=False)}"]
