"""Advice as text, as JSON, and as an experiment that would test its untried combinations."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ruamel.yaml import YAML

from bootmatrix.analysis.advice.model import Advice, Advices, Combination, Option
from bootmatrix.analysis.notices import listed
from bootmatrix.axes.interface import Request
from bootmatrix.mitigations.linux.cmdline import split_arguments
from bootmatrix.mitigations.windows import recipes
from bootmatrix.mitigations.windows.settings import POWER_PLAN_LABEL, value_identity
from bootmatrix.outputs import phrases
from bootmatrix.outputs.data import json_document
from bootmatrix.outputs.screen import Screen
from bootmatrix.results.combine import unused_name
from bootmatrix.results.records import Manifest
from bootmatrix.results.remarks import in_short


def as_json(advices: Advices) -> str:
    settings: dict[str, object] = {key: getattr(advices, key) for key in ("name", "baseline", "required")}
    lists: dict[str, Iterable[object]] = {"advice": map(_record, advices.hosts)}
    return json_document(settings, lists | {"exclusions": advices.exclusions, "warnings": advices.warnings})


def as_text(advices: Advices, width: int, colour: bool) -> str:
    screen = Screen(width, colour)
    kept = ", ".join(advices.required) or f"all the protection of {advices.baseline}"
    screen.paragraph(f"{advices.name}: the fastest config that keeps {kept}", "bold")
    if advices.exclusions:
        screen.paragraph(in_short(advices.exclusions), "yellow", bullet="! ")
    for advice in advices.hosts:
        screen.blank()
        screen.paragraph(phrases.host_label(advice.host), "bold")
        screen.rule()
        _host(screen, advice, advices.baseline)
    screen.blank()
    screen.paragraph(
        f"Gains are in speed against {advices.baseline}, over {advices.measure}. The advised config's "
        "interval allows for its being the best of several. Nothing was changed on any host.",
        "dim",
    )
    return str(screen)


def _record(advice: Advice) -> dict[str, Any]:
    chosen, untested = advice.chosen, advice.untested
    return {
        "host": advice.host.name,
        "config": chosen and chosen.config,
        "cmdline": chosen and _cmdline(chosen),
        "ratio": advice.ratio,
        "low": advice.low,
        "high": advice.high,
        "reason": advice.reason,
        "remove": advice.remove if chosen else [],
        "settings": chosen.request.all_settings if chosen else {},
        "registry": _registry(chosen) if chosen else {},
        "gives_up": dict(chosen.gives_up) if chosen else {},
        "tied": [one.config for one in advice.tied],
        "passed_over": advice.passed_over,
        "untested": [one.config for one in untested.members] if untested else [],
        "not_exercised": advice.not_exercised,
        "simulated": advice.host.simulated,
        "warnings": advice.warnings,
    }


def _host(screen: Screen, advice: Advice, baseline: str) -> None:
    chosen = advice.chosen
    if chosen is None:
        screen.paragraph(f"No advice: {advice.reason}.", "yellow")
    elif chosen.gain is None:
        screen.paragraph(f"Keep {baseline}: {advice.reason}.", "bold")
    else:
        gain = replace(chosen.gain, low=advice.low, high=advice.high)
        interval = phrases.interval(gain) or "no interval"
        screen.paragraph(f"Boot {chosen.config}: {' '.join(phrases.result(gain))} ({interval})", "bold")
        screen.paragraph(f"Why: {advice.reason}.")
    if chosen:
        _settings(screen, chosen, advice.remove)
        screen.paragraph("Gives up:" if chosen.gives_up else "Gives up: nothing")
        _items(screen, [f"{loss.name}: {loss.detail}" for loss in chosen.gives_up])
    if chosen and advice.tied:
        screen.paragraph(f"Cannot be told apart from {chosen.config}:")
        _items(screen, [_tie(one, chosen) for one in advice.tied])
    if advice.passed_over:
        screen.paragraph("Passed over:")
        _items(screen, [f"{config}: {why}" for config, why in advice.passed_over.items()])
    if advice.untested:
        screen.paragraph(_untested(advice.untested))
    for warning in advice.warnings:
        screen.paragraph(warning, "yellow", bullet="! ")


def _settings(screen: Screen, chosen: Option, remove: list[str]) -> None:
    if chosen.state.windows:
        screen.paragraph("Registry:")
        for path, text in _registry(chosen).items():
            screen.verbatim(f"  {path} = {text}")
    else:
        screen.verbatim(f"Kernel arguments: {_cmdline(chosen) or 'none'}")
        if remove:
            screen.verbatim(f"In place of the host's own: {' '.join(remove)}")
    if settings := [f"{name}: {value}" for name, value in chosen.request.all_settings.items()]:
        screen.paragraph(f"Settings: {'; '.join(settings)}")


def _items(screen: Screen, items: list[str]) -> None:
    for item in items:
        screen.paragraph(item, indent=2, bullet="- ")


def _tie(other: Option, chosen: Option) -> str:
    return f"{other.config}: {'; '.join(filter(None, _about_tie(other, chosen)))}"


def _about_tie(other: Option, chosen: Option) -> Iterator[str]:
    if other.gain:
        interval = phrases.interval(other.gain)
        yield phrases.signed(other.gain.ratio) + f" ({interval})" * bool(interval)
    yield f"gives up {listed([loss.name for loss in other.gives_up] or ['nothing'])}"
    if other.gain and not chosen.gain:
        is_lucky = other.gain.verdict == "faster"
        yield "may be chance among so many configs" if is_lucky else phrases.next_step(other.gain)


def _untested(combination: Combination) -> str:
    names = " + ".join(one.config for one in combination.members)
    return f"Never booted together, so not advised: {names}. --write-experiment FILE writes a test of that."


def _cmdline(option: Option) -> str:
    return "" if option.state.windows else option.request.cmdline


def _registry(option: Option) -> dict[str, str]:
    """Returns the registry values that the boot read back. The override matters also where it is absent."""
    windows = option.state.windows
    if windows is None:
        return {}
    values = (recipes.OVERRIDE.holding(windows.override), recipes.MASK.holding(windows.mask))
    ours = {
        value.path: f"dword {value.data:#x}" if isinstance(value.data, int) else "absent" for value in values
    }
    told = set(map(value_identity, ours))
    return ours | {path: text for path, text in windows.registry.items() if value_identity(path) not in told}


_HEADER = "# Written by `bootmatrix advise`. Run it, then ask for advice on its results.\n"
_COMBINED = "combined"
_CARRIED_OVER = ("rounds", "runs", "size", "governor", "turbo", "control")


def experiment_text(advices: Advices, manifest: Manifest) -> str | None:
    """Returns an experiment with the baseline, the best config and the combination, if a host has one."""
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
    """Says whether two configs are equal but for the order of their arguments."""
    a, b = (
        config | {"cmdline": set(split_arguments(config.get("cmdline", "")))} for config in (ours, theirs)
    )
    return a == b


def _only(its_hosts: list[str], hosts: Sequence[str]) -> dict[str, list[str]]:
    return {"only": its_hosts} if len(its_hosts) < len(hosts) else {}


def _workload(use: dict[str, Any]) -> str | dict[str, Any]:
    is_plain = use["name"] == use["role"] and not use["options"]
    return str(use["role"]) if is_plain else {use["role"]: {"name": use["name"], **use["options"]}}
