"""`cell`: each result in the words of `compare`, and a stand-in wherever a result is due but absent.

Without the stand-ins, a config whose boots all failed would lose its column instead of looking missing.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

from bootmatrix.analysis.model import AFFECTED, ALL, Analysis, Comparison, Failure, Geomean, Host
from bootmatrix.outputs import phrases
from bootmatrix.outputs.influx.lines import Field
from bootmatrix.outputs.influx.views.metrics import HostMetrics, Metric
from bootmatrix.outputs.influx.views.point import ViewPoint
from bootmatrix.results.dataset import Dataset

_Subject = Metric | str
"""A metric, or the index of a geometric mean."""

_Skips = dict[tuple[str, str], str]
"""The reason for leaving something out on a host, by its kind and name."""


def cells(
    dataset: Dataset, analysis: Analysis, metrics: HostMetrics, baselines: Sequence[str]
) -> Iterator[ViewPoint]:
    results = _results(analysis)
    pairs = [(config, baseline) for baseline in baselines for config in dataset.configs if config != baseline]
    indices = dict.fromkeys([ALL, *(mean.index for mean in chain(analysis.geomeans, analysis.pair_geomeans))])
    for place, host in enumerate(analysis.hosts):
        skips = _skips(dataset, host.name)
        failures = [one for one in analysis.failures if one.host == host.name]
        machine: dict[str, Field] = {"machine": machine_label(host), "place": place}
        for position, subject in enumerate(chain[_Subject](metrics[host.name], indices)):
            tags, fields = _labels(subject)
            fields |= machine | {"position": position}
            for config, baseline in pairs:
                result = results.get((host.name, config, baseline, *tags.values()))
                if result or isinstance(subject, Metric) or subject == ALL:
                    lost = [one for one in failures if one.config == config and _bears_on(one, subject)]
                    text = _result(result, lost) if result else _gap(skips, subject, config, baseline, lost)
                    pair = {"host": host.name, "config": config, "baseline": baseline}
                    yield ViewPoint("cell", pair | tags, fields | text)


def _results(analysis: Analysis) -> dict[tuple[str, ...], Comparison | Geomean]:
    results: dict[tuple[str, ...], Comparison | Geomean] = {}
    for one in chain(analysis.comparisons, analysis.pair_comparisons):
        results[one.host, one.config, one.baseline, one.workload, one.metric] = one
    for mean in chain(analysis.geomeans, analysis.pair_geomeans):
        results[mean.host, mean.config, mean.baseline, mean.index] = mean
    return results


def _skips(dataset: Dataset, host: str) -> _Skips:
    plans = (sweep.manifest.plan.hosts[host] for sweep in dataset.sweeps)
    return {(skip.kind, skip.name): skip.reason for plan in plans for skip in plan.skipped}


def machine_label(host: Host) -> str:
    about = ", ".join(filter(None, [host.generation or host.cpu, "guest" * host.simulated]))
    return f"{host.name} ({about})" if about else host.name


def _labels(subject: _Subject) -> tuple[dict[str, str], dict[str, Field]]:
    if isinstance(subject, str):
        return {"index": subject}, {"row": subject + " (chosen after the fact)" * (subject == AFFECTED)}
    tags = {"workload": subject.workload, "metric": subject.name}
    return tags, {"row": f"{subject.workload} · {subject.name}", "primary": subject.primary}


def _bears_on(failure: Failure, subject: _Subject) -> bool:
    if isinstance(subject, str):
        return not failure.metric
    return failure.workload in ("", subject.workload) and failure.metric in ("", subject.name)


def _result(result: Comparison | Geomean, lost: Sequence[Failure]) -> dict[str, Field]:
    # A chart has no words to say that a dot stands only for the boots that survived.
    is_flattered = result.reason and any(one.crashed for one in lost)
    fields: dict[str, Field] = {
        "result": " ".join(phrases.result(result)) + " †" * bool(result.warnings or is_flattered),
        "verdict": result.verdict,
        "percent": None if is_flattered else (result.ratio - 1) * 100,
        "interval": phrases.interval(result),
        "evidence": phrases.evidence([result]),
        "note": "; ".join(filter(None, [*result.warnings, phrases.next_step(result)])),
    }
    if isinstance(result, Geomean):
        return fields | {"workloads": len(result.workloads)}
    return fields | {
        "value": phrases.quantity(result.value, result.unit),
        "baseline_value": phrases.quantity(result.baseline_value, result.unit),
    }


def _gap(
    skips: _Skips, subject: _Subject, config: str, baseline: str, lost: Sequence[Failure]
) -> dict[str, Field]:
    needs = [("config", config), ("config", baseline)]
    if isinstance(subject, Metric):
        needs.append(("workload", subject.workload))
    reasons = [skips[need] for need in needs if need in skips]
    word = "skipped" if reasons else "missing"
    return {"result": word, "verdict": word, "note": "; ".join(reasons or map(str, lost))}
