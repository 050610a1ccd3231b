"""The manifests of a sweep's slices as one. Each slice is one controller's share of the hosts."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bootmatrix.experiment.attribution import SHARES
from bootmatrix.results.records import Manifest
from bootmatrix.util.errors import InputError
from bootmatrix.workloads.record import MetricRecord

_MAY_DIFFER = ("configs", "variables", "description")


@dataclass(frozen=True)
class Slice:
    """A sweep that was given no id is a single slice, with no name."""

    folder: Path
    file: Path
    manifest: Manifest


def merged(slices: Sequence[Slice]) -> Manifest:
    """The sweep starts with its first slice. Raises InputError unless they are one sweep."""
    if len(slices) == 1:
        return slices[0].manifest
    require_one_sweep(slices)
    first, *_ = manifests = sorted((each.manifest for each in slices), key=lambda each: each.started)
    hosts = {host: plan for each in manifests for host, plan in each.plan.hosts.items()}
    metrics: dict[str, dict[str, MetricRecord]] = {}
    for each in manifests:
        for workload, described in each.metrics.items():
            metrics.setdefault(workload, {}).update(described)
    configs = _configs(manifests)
    return first.model_copy(
        update={
            "slice": "",
            "experiment": first.experiment | {"configs": configs},
            "configs": list(configs),
            "metrics": metrics,
            "digests": {name: files for each in manifests for name, files in each.digests.items()},
            "plan": first.plan.model_copy(update={"hosts": dict(sorted(hosts.items()))}),
        }
    )


def require_one_sweep(slices: Sequence[Slice]) -> None:
    owners: dict[str, Slice] = {}
    agreed: dict[str, tuple[Slice, str]] = {}
    for one in slices:
        for host in one.manifest.plan.hosts:
            if (other := owners.setdefault(host, one)) is not one:
                raise InputError(
                    f"{host} is recorded by two slices of the sweep {one.manifest.sweep}: {other.file} and "
                    f"{one.file}. A host belongs to one slice: read them apart, and give runs that share a "
                    "host different ids."
                )
        for subject, value in terms(one.manifest).items():
            other, expected = agreed.setdefault(subject, (one, value))
            if value != expected:
                raise InputError(
                    f"the slices of the sweep {one.manifest.sweep} differ in {subject}:\n"
                    f"  {other.file}: {expected}\n  {one.file}: {value}\n"
                    "Give all slices the same experiment, roles and variables, or give this run another id."
                )


def terms(manifest: Manifest) -> dict[str, str]:
    """Returns what two slices must agree on, where both have it.

    A config counts only where it is booted: elsewhere the inventory need not supply its variables.
    """
    experiment, generated = manifest.experiment, _generated(manifest)
    booted = _booted(manifest).difference(generated)
    added = manifest.added_configs
    found = {
        "the sweep's id": manifest.sweep,
        **{f"`{key}`": value for key, value in experiment.items() if key not in _MAY_DIFFER},
        "`configs`": [name for name in manifest.configs if name not in {*generated, *added}],
        **{f"the config {name}": each for name, each in experiment["configs"].items() if name in booted},
        **{
            f"the file {name} of {workload}": digest
            for workload, digests in manifest.digests.items()
            for name, digest in digests.items()
        },
        **{f"the files of {workload}": sorted(digests) for workload, digests in manifest.digests.items()},
        **{
            f"the metric {workload} {name}": metric.model_dump()
            for workload, metrics in manifest.metrics.items()
            for name, metric in metrics.items()
        },
    }
    return {
        subject: json.dumps(portable(value), sort_keys=True, ensure_ascii=False)
        for subject, value in found.items()
    }


def portable(value: object) -> object:
    """A supplied file is its checksum, wherever a controller keeps it."""
    if isinstance(value, list):
        return list(map(portable, value))
    if not isinstance(value, Mapping):
        return value
    is_file = value.keys() == {"given", "path", "sha256"}
    return value["sha256"] if is_file else {key: portable(item) for key, item in value.items()}


def _booted(manifest: Manifest) -> set[str]:
    return {boot.config for plan in manifest.plan.hosts.values() for boot in plan.boots}


def _generated(manifest: Manifest) -> list[str]:
    """Returns the configs that the surveys of the manifest's hosts added."""
    configs = manifest.experiment["configs"]
    return [name for name in SHARES if name in configs and configs[name].get("share")]


def _configs(manifests: Sequence[Manifest]) -> dict[str, Any]:
    """Returns each config as a slice that boots it has it, and the generated ones last, as in any sweep."""
    configs: dict[str, Any] = {}
    for manifest in manifests:
        booted = _booted(manifest)
        stored = manifest.experiment["configs"]
        configs |= {name: each for name, each in stored.items() if name in booted or name not in configs}
    generated = {name for manifest in manifests for name in _generated(manifest)}
    written = {name: each for name, each in configs.items() if name not in generated}
    return written | {name: configs[name] for name in SHARES if name in generated}
