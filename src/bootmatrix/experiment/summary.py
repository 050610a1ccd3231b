"""An experiment as `bootmatrix check` shows it."""

import json
from typing import Any

from bootmatrix.experiment.model import Config, Experiment
from bootmatrix.problems import printable

_WIDEST_NAME_COLUMN = 32


def as_json(experiment: Experiment) -> str:
    configs = {name: _as_given(config) for name, config in experiment.configs.items()}
    return json.dumps(experiment.model_dump() | {"configs": configs}, indent=2)


def _as_given(config: Config) -> dict[str, Any]:
    given: dict[str, Any] = {"cmdline": config.cmdline}
    if config.expect:
        given["expect"] = config.expect
    if config.only:
        given["only"] = config.only[0] if len(config.only) == 1 else config.only
    return given


def as_text(experiment: Experiment) -> str:
    settings = {
        "hosts": experiment.hosts,
        "baseline": experiment.baseline,
        "rounds": str(experiment.rounds),
        "runs": str(experiment.runs),
        "size": experiment.size or "from the inventory",
        "seed": "new for each sweep" if experiment.seed is None else str(experiment.seed),
    }
    lines = [
        *_section(f"The experiment {experiment.name} is valid.", settings),
        *_section("Configs", {name: _describe(config) for name, config in experiment.configs.items()}),
        *_section("Workloads", {use.name: _call(use.role, use.options) for use in experiment.workloads}),
        *_section("Indices", {name: ", ".join(members) for name, members in experiment.indices.items()}),
    ]
    return "\n".join(map(printable, lines)).rstrip()


def _section(heading: str, rows: dict[str, str]) -> list[str]:
    if not rows:
        return []
    width = min(max(map(len, rows)), _WIDEST_NAME_COLUMN)
    return [heading, *(f"  {name:{width}}  {text}" for name, text in rows.items()), ""]


def _describe(config: Config) -> str:
    notes = [
        *(f"only {pattern}" for pattern in config.only),
        *(f"expect {name}: {text}" for name, text in config.expect.items()),
    ]
    return "  ".join([config.cmdline or "(the kernel's defaults)", *(f"[{note}]" for note in notes)])


def _call(role: str, options: dict[str, Any]) -> str:
    return f"{role} {json.dumps(options, ensure_ascii=False)}" if options else role
