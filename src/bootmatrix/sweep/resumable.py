"""What may differ between a sweep and the file that resumes it: more rounds, more configs, and no more."""

import difflib
import json
from collections.abc import Collection, Sequence
from typing import Any

from bootmatrix.experiment.attribution import is_from_a_survey
from bootmatrix.experiment.inventory import require_supplied
from bootmatrix.experiment.model import Experiment
from bootmatrix.experiment.plan import HostPlan
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.records import Manifest
from bootmatrix.results.slices import portable
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable

_MOST_LINES = 12


def require_same_experiment(manifest: Manifest, experiment: Experiment, sweep: SweepFolder) -> None:
    require_supplied(experiment, manifest.plan)
    stored = Experiment.model_validate(manifest.experiment | {"description": experiment.description})
    stored.configs = {name: config for name, config in stored.configs.items() if not is_from_a_survey(config)}
    extensions = (each for plan in manifest.plan.hosts.values() for each in plan.extensions)
    if experiment.rounds < (rounds := max([stored.rounds, *(each.rounds for each in extensions)])):
        raise InputError(
            f"`rounds` is {experiment.rounds}, but the sweep {manifest.sweep} has {rounds}, and none is ever "
            f"taken away. Set it to {rounds} or more, or start a new sweep."
        )
    kept = [name for name in stored.configs if name in experiment.configs]
    begun, given = (_fixed(each, kept, experiment.rounds > stored.rounds) for each in (stored, experiment))
    _require_same("the experiment", begun, given, sweep)
    if removed := [name for name in stored.configs if name not in experiment.configs]:
        raise InputError(
            f"the experiment lacks {printable(', '.join(removed))}, which the sweep {manifest.sweep} has, "
            "and no config is ever taken away. Put it back, or start a new sweep."
        )


def _fixed(experiment: Experiment, configs: Collection[str], has_more_rounds: bool) -> dict[str, Any]:
    # `not_for` follows from the other keys, and older manifests lack it. A variable shows where it is used.
    free: dict[str, Any] = {"configs": {"__all__": {"not_for"}}, "rounds": True, "variables": True}
    if has_more_rounds:
        free["limits"] = {"max_rounds"}
    fixed = experiment.model_dump(mode="json", exclude=free)
    return fixed | {"configs": {name: fixed["configs"][name] for name in configs}}


def require_same_additions(manifests: Sequence[Manifest], experiment: Experiment, sweep: SweepFolder) -> None:
    """A config that another slice has added must mean the same here, or the two could not be read as one."""
    for manifest in manifests:
        booted = {boot.config for plan in manifest.plan.hosts.values() for boot in plan.boots}
        for name in sorted(manifest.added_configs & booted & experiment.configs.keys()):
            then, now = manifest.experiment["configs"][name], experiment.configs[name].model_dump(mode="json")
            then, now = ({"configs": {name: portable(each)}} for each in (then, now))
            _require_same("the experiment", then, now, sweep)


def require_same_plan(
    host: str, then: HostPlan, now: HostPlan, new: Collection[str], sweep: SweepFolder
) -> None:
    """`new` names the configs that the host has not met."""

    def as_asked(plan: HostPlan) -> dict[str, Any]:
        # The sweeps of earlier releases lack the control that bootmatrix adds.
        return {
            "size": plan.size,
            "peer": plan.peer,
            "workloads": [each.model_dump(mode="json") for each in plan.workloads if not each.implied],
            "skipped": {
                f"{each.kind} {each.name}": each.reason
                for each in plan.skipped
                if each.kind != "config" or each.name not in new
            },
            "groups": {name: group for name, group in plan.groups.items() if name not in new},
        }

    _require_same(f"the plan for {host}", as_asked(then), as_asked(now), sweep)


def _require_same(what: str, then: dict[str, Any], now: dict[str, Any], sweep: SweepFolder) -> None:
    if then == now:
        return
    changes = [line for line in difflib.ndiff(_flat(then), _flat(now)) if line[0] in "-+"]
    raise InputError(
        "\n".join(
            [
                f"{what} has changed since the sweep began, so its boots would not be comparable:",
                *(f"  {line}" for line in changes[:_MOST_LINES]),
                *[f"  and {len(changes) - _MOST_LINES} more"] * (len(changes) > _MOST_LINES),
                "A resume can only raise `rounds` and add configs.",
                f"Undo the change, or start a new sweep. The file as it was: {sweep.experiment_file}",
            ]
        )
    )


def _flat(value: object, path: str = "") -> list[str]:
    if isinstance(value, dict) and value:
        return [line for key, item in value.items() for line in _flat(item, f"{path}.{key}".lstrip("."))]
    return [f"{path}: {json.dumps(value, ensure_ascii=False)}"]
