"""An experiment as `bootmatrix check` shows it."""

import json

from bootmatrix.axes.config import Config
from bootmatrix.experiment.model import Experiment, WorkloadUse
from bootmatrix.util.quoting import printable

_WIDEST_NAME_COLUMN = 32


def as_json(experiment: Experiment) -> str:
    configs = {name: config.as_given() for name, config in experiment.configs.items()}
    settings = experiment.model_dump(exclude={"workloads": {"__all__": {"awaited"}}})
    return json.dumps(settings | {"configs": configs}, indent=2)


def as_text(experiment: Experiment) -> str:
    settings = {
        **({"description": " ".join(experiment.description.split())} if experiment.description else {}),
        "hosts": experiment.hosts,
        "baseline": experiment.baseline,
        "rounds": str(experiment.rounds),
        "runs": str(experiment.runs),
        "size": experiment.size or "from the inventory",
        "seed": "new for each sweep" if experiment.seed is None else str(experiment.seed),
    }
    if limits := experiment.limits:
        least = min(experiment.rounds, limits.max_rounds) if limits.precision else 1
        settings["rounds"] = f"{least} to {limits.max_rounds}"
        settings |= {"budget": f"{limits.budget_seconds / 3600:.3g} h"} if limits.budget_seconds else {}
        settings |= {"precision": f"±{100 * limits.precision:g}%"} if limits.precision else {}
    if experiment.governor:
        settings["governor"] = experiment.governor
    if experiment.turbo is not None:
        settings["turbo"] = "on" if experiment.turbo else "off"
    if experiment.explain:
        settings["explain"] = "two more runs of each workload in each boot, under perf"
    if any(use.where == "vm" for use in experiment.workloads):
        vm = experiment.vm
        cpus = f"{vm.cpus} CPU{'s' * (vm.cpus > 1)}" if vm.cpus else "half the host's cores"
        memory = f"{vm.memory_mib} MiB" if vm.memory_mib else "up to half its memory"
        settings["vm"] = f"{cpus}, {memory}, CPU model {vm.cpu}"
    missing = {name: each.about for name, each in experiment.variables.items() if each.is_missing}
    configs = {name: _describe(config) for name, config in experiment.configs.items()}
    if experiment.attribute:
        configs["..."] = "each mitigation that a host has, off alone or in a cheaper form: `plan` lists them"
    elif len(configs) == 1:
        configs["..."] = "a comparison needs a second, such as `off: {cmdline: mitigations=off}`"
    lines = [
        *_section(f"The experiment {experiment.name} is valid.", settings),
        *_section("Configs", configs),
        *_section("Workloads", {use.name: _call(use) for use in experiment.workloads}),
        *_section("Indices", {name: ", ".join(members) for name, members in experiment.indices.items()}),
        *_section("To be supplied before a sweep", missing),
    ]
    return "\n".join(map(printable, lines)).rstrip()


def _section(heading: str, rows: dict[str, str]) -> list[str]:
    if not rows:
        return []
    width = min(max(map(len, rows)), _WIDEST_NAME_COLUMN)
    return [heading, *(f"  {name:{width}}  {text}" for name, text in rows.items()), ""]


def _describe(config: Config) -> str:
    defaults = "(Linux's defaults)" if "windows" in config.as_given() else "(the kernel's defaults)"
    arguments = "  ".join(filter(None, [config.preset and f"preset {config.preset}", config.cmdline]))
    return "  ".join([arguments or defaults, *(f"[{note}]" for note in config.in_words())])


def _call(use: WorkloadUse) -> str:
    options = use.options | ({} if use.where == "host" else {"where": use.where})
    return f"{use.role} {json.dumps(options, ensure_ascii=False)}" if options else use.role
