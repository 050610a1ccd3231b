"""What a sweep would do, worked out without changing anything."""

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from zlib import crc32

from bootmatrix.experiment.file.loader import find_experiment, load_experiment
from bootmatrix.experiment.inventory import (
    Inventory,
    NoHostsError,
    select_hosts,
    supplied_values,
)
from bootmatrix.experiment.model import Experiment
from bootmatrix.experiment.plan import Plan
from bootmatrix.experiment.planner import make_plan, plan_after_survey
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.results import MANIFEST
from bootmatrix.results.bisection import BisectionFolder
from bootmatrix.results.differences import changed_files
from bootmatrix.results.folder import SweepFolder, find_sweeps, require_match
from bootmatrix.results.records import Manifest
from bootmatrix.results.running import all_running
from bootmatrix.sweep.bisection.opening import experiment_for, require_metric
from bootmatrix.sweep.digests import UsedFile, UsedFiles, digests_of, hook_files, used_files
from bootmatrix.sweep.extension import Growth, plan_extension
from bootmatrix.sweep.joining import require_room_for
from bootmatrix.sweep.resumable import require_same_additions, require_same_experiment, require_same_plan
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
    retry: bool = False
    bisection: str = ""
    """The folder of a search that `bootmatrix bisect` has opened."""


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
    growths: dict[str, Growth] = field(default_factory=dict)
    """What a resume adds, by host. `plan` shows it already."""
    is_bisection: bool = False
    _hook_files: dict[str, dict[str, UsedFile]] = field(default_factory=dict, init=False, repr=False)

    def hook_files(self, host: str) -> dict[str, UsedFile]:
        """Most hosts have the same hooks, which are then read once."""
        hooks = self.hooks.get(host, {})
        if repr(hooks) not in self._hook_files:
            self._hook_files[repr(hooks)] = hook_files(hooks, self.catalog)
        return self._hook_files[repr(hooks)]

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
    proposal = replace(proposal, hooks=hooks)
    if proposal.resumed:
        _require_same_hooks(proposal, proposal.resumed)
    return proposal


def _require_same_hooks(proposal: Proposal, sweep: SweepFolder) -> None:
    """A host that has measured nothing may have its hooks mended."""
    for host in proposal.plan.hosts:
        then, now = sweep.read_host(host).hooks, proposal.hook_files(host)
        changed = then is not None and changed_files(then, {name: file.sha256 for name, file in now.items()})
        if changed and any(boot.outcome == "ok" for boot in sweep.read_journal(host).boots):
            raise InputError(
                f"the hooks of {host} have changed since the sweep began, so its boots would not be "
                f"comparable:\n  {changed}\nUndo the change, or start a new sweep."
            )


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
    if order.retry and not order.resume:
        raise InputError("a retry adds to a sweep that exists. Give --resume too, or -e resume=true.")
    file = find_experiment(order.experiment, Path.cwd())
    catalog = default_catalog(file)
    experiment = load_experiment(file, catalog)
    hosts = _hosts(order, inventory, experiment)
    if experiment.variables:
        experiment = load_experiment(file, catalog, supplied_values(experiment.variables, inventory, hosts))
        hosts = _hosts(order, inventory, experiment)
    if order.bisection:
        return _propose_bisection(Path(order.bisection), inventory, file, experiment, catalog, hosts)
    sweeps_folder = _sweeps_folder(order, experiment)
    if order.resume:
        return _propose_resume(order, inventory, file, experiment, catalog, hosts)
    if order.sweep_id:
        require_room_for(SweepFolder(sweeps_folder / order.sweep_id), hosts)
    seed = _seed(experiment, order.sweep_id)
    plan = make_plan(experiment, catalog, inventory, hosts, seed, earlier_timings(sweeps_folder, hosts))
    return Proposal(file, experiment, catalog, plan, sweeps_folder, order.sweep_id, None)


def _propose_bisection(
    folder: Path, inventory: Inventory, file: Path, experiment: Experiment, catalog: Catalog, hosts: list[str]
) -> Proposal:
    """The plan has the configs of the good end. Its boots are added as the search goes."""
    resumed = SweepFolder(folder) if (folder / MANIFEST).exists() else None
    manifest = resumed.read_manifest() if resumed else None
    hosts = [host for host in hosts if not manifest or host in manifest.plan.hosts]
    if len(hosts) != 1:
        known = manifest.plan.hosts if manifest else hosts
        raise InputError(f"a search runs on one host. Name it with --limit: {', '.join(known)}.")
    experiment = experiment_for(folder, experiment)
    plan = make_plan(experiment, catalog, inventory, hosts, seed=0)
    [workload] = plan.hosts[hosts[0]].workloads
    if metrics := catalog.find(workload.role).description.metrics_for(workload.options):
        require_metric(BisectionFolder(folder).read().question, list(metrics))
    proposal = Proposal(
        file, experiment, catalog, plan, folder.parent, folder.name, resumed, is_bisection=True
    )
    if not manifest:
        return proposal
    then = manifest.plan.hosts[hosts[0]]
    begun = Experiment.model_validate(manifest.experiment)
    is_same = all(begun.configs.get(name) == config for name, config in experiment.configs.items())
    if not is_same or (begun.runs, then.workloads) != (experiment.runs, [workload]):
        raise InputError(f"{file} has changed since the search began. Undo that, or start a new search.")
    plan.hosts[hosts[0]] = then
    _require_same_files(manifest, proposal)
    return proposal


def _sweeps_folder(order: Order, experiment: Experiment) -> Path:
    return Path(order.results).expanduser().absolute() / experiment.name


def _propose_resume(
    order: Order, inventory: Inventory, file: Path, experiment: Experiment, catalog: Catalog, hosts: list[str]
) -> Proposal:
    sweeps_folder = _sweeps_folder(order, experiment)
    resumed, notes = _sweep_to_resume(sweeps_folder, order.sweep_id)
    manifest = resumed.read_manifest()
    hosts = [host for host in hosts if host in manifest.plan.hosts]
    if not hosts:
        raise InputError(
            f"none of these hosts is in {resumed.path}. It has: {', '.join(manifest.plan.hosts)}."
        )
    every_slice = [each.manifest for each in resumed.read_slices()]
    slices = [each for each in every_slice if each.plan.hosts.keys() & hosts]
    for each in slices:
        require_same_experiment(each, experiment, resumed)
    require_same_additions(every_slice, experiment, resumed)
    # The rounds were fitted when the sweep began.
    unlimited = experiment.model_copy(update={"limits": None})
    plan = make_plan(unlimited, catalog, inventory, hosts, manifest.plan.seed)
    begun_with, growths = set(manifest.configs) - manifest.added_configs, {}
    for host in hosts:
        then, boots = manifest.plan.hosts[host], resumed.read_journal(host).boots
        known = begun_with.union(*(each.configs for each in then.extensions))
        growth = Growth(
            plan=then,
            fresh=plan.hosts[host],
            configs={name: config for name, config in experiment.configs.items() if name not in known},
            baseline=experiment.baseline,
            seed=plan.seed,
            rounds=experiment.rounds,
            has_more_rounds=experiment.rounds > manifest.experiment["rounds"],
            retry=order.retry,
        )
        require_same_plan(host, then, growth.fresh, growth.configs, resumed)
        require_match(resumed, manifest, boots)
        plan.hosts[host] = then
        if extension := plan_extension(growth, then, resumed, host):
            plan.hosts[host], growths[host] = then.extended(extension), growth
    proposal = Proposal(
        file, experiment, catalog, plan, sweeps_folder, manifest.sweep, resumed, notes=notes, growths=growths
    )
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
