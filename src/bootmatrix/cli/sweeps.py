"""`bootmatrix plan` and `bootmatrix run`."""

from typing import Annotated

import typer

from bootmatrix.cli.check import Experiment
from bootmatrix.cli.formats import Format, OutputFormat
from bootmatrix.cli.playbooks import AnsibleOptions, Inventories, Limit, Target, Verbose, run_playbook
from bootmatrix.cli.variables import Settings, as_ansible_variables


def plan(
    experiment: Experiment,
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    limit: Limit = "",
    output_format: OutputFormat = Format.TEXT,
    results: Annotated[
        str, typer.Option(metavar="DIR", help="Earlier sweeps, for their timings.")
    ] = "results",
    settings: Settings = None,
) -> None:
    """Show each host's boots in order, and how long they will take. No host is changed."""
    variables = {"experiment": experiment, "output_format": output_format.value, "results": results}
    variables |= as_ansible_variables(settings, experiment)
    run_playbook("matrix", Target(inventory, limit, 0, ansible_options), variables, "--check")


def run(
    experiment: Experiment,
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    limit: Limit = "",
    results: Annotated[str, typer.Option(metavar="DIR", help="Where sweeps are stored.")] = "results",
    resume: Annotated[bool, typer.Option("--resume", help="Run the boots that a sweep lacks.")] = False,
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
) -> None:
    """Run a sweep: reboot the hosts through the experiment's configs, measure and compare."""
    variables = {"experiment": experiment, "results": results, "resume": resume, "sweep_id": sweep_id}
    variables |= as_ansible_variables(settings, experiment)
    run_playbook("matrix", Target(inventory, limit, verbose, ansible_options), variables)
