"""The commands about experiments and sweeps, from `check` and `try` to `run` and `status`."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.cli.options import (
    Directory,
    Format,
    OutputFormat,
    Results,
    Settings,
    as_ansible_variables,
    complete_experiment,
    read_values,
)
from bootmatrix.cli.playbooks import (
    AnsibleOptions,
    Inventories,
    Limit,
    PlaybookOptions,
    Verbose,
    run_playbook,
)
from bootmatrix.cli.streams import print_text, say
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable

Experiment = Annotated[
    str,
    typer.Argument(help="An experiment's name, or the path of its file.", autocompletion=complete_experiment),
]

Resume = Annotated[
    bool, typer.Option("--resume", help="Take the boots that a sweep lacks, with any more rounds or configs.")
]
Retry = Annotated[
    bool,
    typer.Option("--retry", help="With --resume, also make up for failed and rejected boots and workloads."),
]


def check(
    experiment: Experiment,
    output_format: OutputFormat = Format.TEXT,
    settings: Settings = None,
) -> None:
    """Validate an experiment offline, and show its configs and workloads."""
    from bootmatrix.axes.config import Config
    from bootmatrix.experiment.file import summary
    from bootmatrix.experiment.file.loader import find_experiment, load_experiment
    from bootmatrix.workloads.catalog import default_catalog
    from bootmatrix.workloads.command import doubts_about

    file = find_experiment(experiment, Path.cwd())
    catalog = default_catalog(file)
    loaded = load_experiment(file, catalog, read_values(settings, experiment))
    Config.pin(list(loaded.configs.values()), {}, offline=True)
    for use in (use for use in loaded.workloads if catalog.find(use.role).description.is_command):
        for doubt in doubts_about(use.options, file):
            say(printable(f"warning: {use.name}: {doubt}"))
    print(summary.as_json(loaded) if output_format is Format.JSON else summary.as_text(loaded))


def workloads(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME", help="Show only these.", show_default=False)
    ] = None,
    experiment: Annotated[
        str | None,
        typer.Option(
            "--experiment",
            help="Also look for roles beside this experiment.",
            autocompletion=complete_experiment,
        ),
    ] = None,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """List the workloads, yours too, with their options and metrics."""
    from bootmatrix.experiment.file.loader import find_experiment
    from bootmatrix.outputs import workload_facts
    from bootmatrix.workloads.catalog import default_catalog

    catalog = default_catalog(None if experiment is None else find_experiment(experiment, Path.cwd()))
    roles = {}
    for name in names or catalog.names():
        try:
            roles[name] = catalog.find(name)
        except InputError as error:
            if names:
                raise
            print(f"warning: a role is left out: {error}", file=sys.stderr)
    for role in roles.values() if names else ():
        try:
            role.require_tasks()
        except InputError as error:
            print(f"warning: {error}", file=sys.stderr)
    print(workload_facts.as_json(roles) if output_format is Format.JSON else workload_facts.as_text(roles))


def plan(
    experiment: Experiment,
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    limit: Limit = "",
    output_format: OutputFormat = Format.TEXT,
    results: Annotated[
        str, typer.Option(metavar="DIR", help="Earlier sweeps, for their timings.")
    ] = "results",
    resume: Resume = False,
    retry: Retry = False,
    sweep_id: Annotated[str, typer.Option(metavar="ID", help="The sweep's name, as for `run`.")] = "",
    settings: Settings = None,
    directory: Directory = ".",
) -> None:
    """Show each host's boots in order, and how long they will take. No host is changed."""
    variables = {"experiment": experiment, "results": results, "resume": resume, "sweep_id": sweep_id}
    variables |= {"retry": retry, "output_format": output_format.value}
    variables |= as_ansible_variables(settings, experiment)
    run_playbook("matrix", PlaybookOptions(inventory, limit, 0, ansible_options), variables, "--check")


def try_workloads(
    experiment: Experiment,
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    limit: Limit = "",
    full: Annotated[bool, typer.Option("--full", help="Use the size full in place of quick.")] = False,
    output_format: OutputFormat = Format.TEXT,
    verbose: Verbose = 0,
    settings: Settings = None,
) -> None:
    """Run each workload on the hosts as they are, and show its output and metrics. No host is rebooted."""
    size = "full" if full else "quick"
    variables = {"experiment": experiment, "try_size": size, "output_format": output_format.value}
    variables |= as_ansible_variables(settings, experiment)
    run_playbook("try", PlaybookOptions(inventory, limit, verbose, ansible_options), variables)


def run(
    experiment: Experiment,
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    limit: Limit = "",
    results: Results = "results",
    resume: Resume = False,
    retry: Retry = False,
    sweep_id: Annotated[
        str,
        typer.Option(
            metavar="ID",
            help="The sweep's name. Runs on other hosts with the same one are slices of one sweep. "
            "Default: the time, or the newest to resume.",
        ),
    ] = "",
    verbose: Verbose = 0,
    settings: Settings = None,
    directory: Directory = ".",
) -> None:
    """Run a sweep: reboot the hosts through the experiment's configs, measure and compare."""
    variables = {"experiment": experiment, "results": results, "resume": resume, "sweep_id": sweep_id}
    variables |= {"retry": retry, **as_ansible_variables(settings, experiment)}
    run_playbook("matrix", PlaybookOptions(inventory, limit, verbose, ansible_options), variables)


def continue_sweep(
    host: Annotated[str, typer.Argument(help="The host that was changed. Default: list what waits.")] = "",
    skip: Annotated[
        bool, typer.Option("--skip", help="Nothing was changed: skip the boots that need it.")
    ] = False,
) -> None:
    """Tell a waiting sweep that a host's BIOS has been changed by hand."""
    from bootmatrix.axes.bios.by_hand import answer, waiting_changes
    from bootmatrix.util.errors import InputError
    from bootmatrix.util.quoting import printable

    if host:
        answer(host, is_done=not skip)
        then = (
            "goes on without the change" if skip else "checks the change, and asks again if it is not there"
        )
        print(printable(f"{host}: the sweep {then}."))
    elif skip:
        raise InputError("--skip needs the host's name. Without it, `bootmatrix continue` lists what waits.")
    else:
        lines = [f"{chore.host}: {line}" for chore in waiting_changes() for line in chore.lines]
        print("\n".join(map(printable, lines)) or "No sweep waits for a change by hand.")


def status(
    results: Annotated[
        Path | None,
        typer.Argument(
            metavar="RESULTS", help="A results folder, an experiment's, or a sweep's. Default: results."
        ),
    ] = None,
    last: Annotated[int, typer.Option(metavar="N", min=1, help="Show this many of the latest sweeps.")] = 10,
    show_all: Annotated[bool, typer.Option("--all", help="Show every sweep.")] = False,
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Show running and past sweeps, and hosts that are not proven home.

    It reads the results, and asks no host.
    """
    from bootmatrix.outputs.status_text import status_text
    from bootmatrix.results.status import read_status

    # Unlike Path's method, os.path's does not raise for an overlong name.
    if results and not os.path.isdir(results):  # noqa: PTH112
        raise InputError(printable(f"{results} is not a folder. Give the one that sweeps are stored in."))
    folder = results or Path("results")
    found = read_status(folder, None if show_all else last)
    if output_format is Format.JSON:
        print(json.dumps(found.model_dump(), indent=2, default=lambda time: time.isoformat()))
    elif found.sweeps or found.bisections:
        print_text(status_text(found))
    if not found.sweeps and not found.bisections:
        advice = "Start one with `bootmatrix run EXPERIMENT`, or give the folder that holds them."
        say(f"No sweeps in {folder}. {advice}")
