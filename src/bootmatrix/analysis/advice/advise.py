"""Advice for every host of a sweep."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bootmatrix.analysis.advice.choice import HostEvidence
from bootmatrix.analysis.advice.model import Advices
from bootmatrix.analysis.advice.protection import OTHER_NAMES
from bootmatrix.analysis.advice.ranking import Ranking
from bootmatrix.analysis.caveats import guest_warnings
from bootmatrix.analysis.compare import compare
from bootmatrix.analysis.confounds import Confounds
from bootmatrix.analysis.model import ALL, CONTROL, Failure, Geomean
from bootmatrix.analysis.notices import listed
from bootmatrix.analysis.selection import require_known
from bootmatrix.analysis.vm_exits import VmWorkloads
from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES
from bootmatrix.mitigations.linux.cmdline import split_arguments, split_at_init
from bootmatrix.mitigations.linux.parameters import is_mitigation_argument
from bootmatrix.results.dataset import Dataset, Sweep
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.spelling import nearest, suggest

_CHOSEN = "chosen"
_NICKNAMES = {
    **dict.fromkeys(("pti", "kpti", "kva_shadow"), "meltdown"),
    **dict.fromkeys(("ssb", "ssbd", "spectre_v4"), "spec_store_bypass"),
    **dict.fromkeys(("gds", "downfall"), "gather_data_sampling"),
    **dict.fromkeys(("srso", "inception"), "spec_rstack_overflow"),
    **dict.fromkeys(("bhi", "spectre_bhi", "spectre_v2_user"), "spectre_v2"),
    "foreshadow": "l1tf",
    "zombieload": "mds",
    "taa": "tsx_async_abort",
    "mmio": "mmio_stale_data",
    "rfds": "reg_file_data_sampling",
    "its": "indirect_target_selection",
}


def advise(
    dataset: Dataset, required: Sequence[str] = (), baseline: str | None = None, workloads: Sequence[str] = ()
) -> Advices:
    """`workloads` may name indices too. Raises InputError for an unknown name, or a source without state."""
    if not dataset.sweeps:
        raise InputError(
            printable(
                f"{dataset.name}: these results hold no observed state, so nothing shows what a config "
            )
            + "protects. Give a sweep's folder; for speed alone, use `bootmatrix compare`."
        )
    [sweep] = dataset.sweeps
    names = _known_names(required, sweep)
    chosen = _chosen_workloads(workloads, dataset)
    index = _CHOSEN if chosen else ALL
    of_speed = replace(
        dataset, indices={_CHOSEN: chosen} if chosen else {}, sweeps=[replace(sweep, shares={})]
    )
    analysis = compare(of_speed, baseline)
    ranking, confounds = Ranking(of_speed, analysis.baseline, index), Confounds(dataset)

    boots, results = _by_host_and_config(), _by_host_and_config()
    places = {config: place for place, config in enumerate(dataset.configs)}
    for boot in sorted(sweep.boots, key=lambda boot: places[boot.config]):
        if boot.applies:
            boots[boot.host][boot.config].append(boot)
    for one in analysis.comparisons:
        results[one.host][one.config].append(one)
    gains: dict[str, dict[str, Geomean]] = defaultdict(dict)
    for mean in (mean for mean in analysis.geomeans if mean.index == index):
        gains[mean.host][mean.config] = mean
    lost: dict[str, list[Failure]] = defaultdict(list)
    for failure in (failure for failure in analysis.failures if not failure.metric):
        lost[failure.host].append(failure)
    advices = []
    for host in analysis.hosts:
        own, failures = gains[host.name], lost[host.name]
        unasked = {config: list(confounds.between(host.name, config, analysis.baseline)) for config in own}
        evidence = (boots[host.name], results[host.name], unasked, own, ranking)
        vms = VmWorkloads.of(sweep, host.name)
        advice = HostEvidence(host, analysis.baseline, names, *evidence, failures, vms).advice()
        advices.append(replace(advice, remove=_own_arguments(sweep, host.name)))
    warnings = [*guest_warnings(analysis.hosts), *dataset.warnings]
    measure = listed(chosen) if chosen else "all workloads"
    return Advices(dataset.name, analysis.baseline, names, measure, advices, warnings, dataset.exclusions)


def _by_host_and_config() -> dict[str, dict[str, list[Any]]]:
    return defaultdict(lambda: defaultdict(list))


def _known_names(required: Sequence[str], sweep: Sweep) -> list[str]:
    reported = {name for boot in sweep.boots if boot.observed for name in boot.observed.vulnerabilities}
    known = [*sorted(reported.union(KNOWN_VULNERABILITIES)), *OTHER_NAMES]
    names = {given: given.lower().replace("-", "_") for given in required}
    for given, name in names.items():
        if name not in known:
            close = nearest(name, [*known, *_NICKNAMES]) or name
            remedy = suggest(_NICKNAMES.get(close, close), known)
            raise InputError(printable(f"--require: unknown vulnerability {quoted(given)}. {remedy}"))
    return list(dict.fromkeys(names.values()))


def _chosen_workloads(names: Sequence[str], dataset: Dataset) -> list[str]:
    measured = [workload for workload in dataset.sweeps[0].manifest.metrics if workload != CONTROL]
    members = dataset.indices | {workload: [workload] for workload in measured}
    require_known("workload or index", names, list(members))
    return list(dict.fromkeys(workload for name in names for workload in members[name]))


def _own_arguments(sweep: Sweep, host: str) -> list[str]:
    home = sweep.hosts[host].home
    own, _ = split_at_init(split_arguments(home.cmdline if home else ""))
    return list(filter(is_mitigation_argument, own))
