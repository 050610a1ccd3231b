"""The experiment that would test the combinations which advice could only point at."""

import io
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML

from bootmatrix.analysis.advice.model import Advice, Advices
from bootmatrix.axes.interface import Request
from bootmatrix.mitigations.linux.cmdline import split_arguments
from bootmatrix.mitigations.windows.settings import POWER_PLAN_LABEL
from bootmatrix.results.distinct import unused_name
from bootmatrix.results.records import Manifest

_HEADER = "# Written by `bootmatrix advise`. Run it, then ask for advice on its results.\n"
_COMBINED = "combined"
_CARRIED_OVER = ("rounds", "runs", "size", "governor", "turbo", "control")


def experiment_text(advices: Advices, manifest: Manifest) -> str | None:
    """Each host boots the baseline, the best config so far and the combination. None if no host has one."""
    baseline: dict[str, Any] = {}
    named: dict[str, tuple[dict[str, Any], list[str]]] = {}
    hosts = []
    for advice in advices.hosts:
        if not (advice.untested and advice.baseline):
            continue
        baseline = _as_given(advice.baseline.request, advice) | baseline
        hosts.append(advice.host.name)
        best = advice.untested.members[0]
        for name, request in ((best.config, best.request), (_COMBINED, advice.untested.request)):
            config = _as_given(request, advice)
            same = next((taken for taken, (other, _) in named.items() if _is_same(other, config)), None)
            name = same or unused_name(name, {advices.baseline, *named})
            named.setdefault(name, (config, []))[1].append(advice.host.name)
    if not hosts:
        return None
    configs = {name: config | _only(its_hosts, hosts) for name, (config, its_hosts) in named.items()}
    run = manifest.experiment
    experiment = {
        "name": f"{manifest.name.removesuffix(f'-{_COMBINED}')}-{_COMBINED}",
        "hosts": hosts,
        "baseline": advices.baseline,
        **{key: run[key] for key in _CARRIED_OVER if run.get(key) not in (None, "")},
        "configs": {advices.baseline: baseline, **configs},
        "workloads": [_workload(use) for use in run["workloads"]],
        **({"indices": manifest.indices} if manifest.indices else {}),
    }
    yaml, text = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.indent(sequence=4, offset=2)
    yaml.dump(experiment, text)
    return _HEADER + text.getvalue()


def _as_given(request: Request, advice: Advice) -> dict[str, Any]:
    windows = {
        "power_plan" if key == POWER_PLAN_LABEL else key: text for key, text in request.windows.items()
    }
    is_windows = advice.baseline and advice.baseline.state.windows
    given = {"windows": windows} if is_windows else {"cmdline": request.cmdline}
    return {key: value for key, value in (given | {"expect": dict(request.expect)}).items() if value}


def _is_same(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    """The order of the arguments aside."""
    a, b = (
        config | {"cmdline": set(split_arguments(config.get("cmdline", "")))} for config in (ours, theirs)
    )
    return a == b


def _only(its_hosts: list[str], hosts: Sequence[str]) -> dict[str, list[str]]:
    return {"only": its_hosts} if len(its_hosts) < len(hosts) else {}


def _workload(use: dict[str, Any]) -> str | dict[str, Any]:
    is_plain = use["name"] == use["role"] and not use["options"]
    return str(use["role"]) if is_plain else {use["role"]: {"name": use["name"], **use["options"]}}
