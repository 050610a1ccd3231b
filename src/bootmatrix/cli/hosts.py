"""`bootmatrix survey`, `restore`, `hold` and `release`."""

from typing import Annotated

import typer

from bootmatrix.cli import completion
from bootmatrix.cli.formats import Format, OutputFormat
from bootmatrix.cli.playbooks import AnsibleOptions, Inventories, Limit, Target, Verbose, run_playbook
from bootmatrix.util.errors import InputError


def _named(host: str) -> str:
    # An empty limit is no limit, and an unset shell variable must not mean the whole lab.
    if not host.strip():
        raise InputError("the host's name is empty. Name one.")
    return host


Host = Annotated[str, typer.Argument(help="A host of the lab, or a pattern.", callback=_named)]


def survey(
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    limit: Limit = "",
    output_format: OutputFormat = Format.TEXT,
    verbose: Verbose = 0,
) -> None:
    """Describe each host, and say whether it is ready for a sweep. Nothing is changed."""
    target = Target(inventory, limit, verbose, ansible_options)
    run_playbook("survey", target, {"output_format": output_format.value})


def restore(
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    limit: Limit = "",
    force: Annotated[bool, typer.Option("--force", help="Also take hosts that are claimed or held.")] = False,
    verbose: Verbose = 0,
) -> None:
    """Bring hosts back to their default entry, and remove what a sweep left on them."""
    run_playbook("restore", Target(inventory, limit, verbose, ansible_options), {"force": force})


def hold(
    host: Host,
    config: Annotated[str, typer.Option(metavar="NAME", help="The config to boot.")],
    ansible_options: AnsibleOptions = None,
    experiment: Annotated[
        str,
        typer.Option(
            metavar="NAME_OR_PATH",
            help="Where the config is defined. Default: experiments/.",
            autocompletion=completion.experiments,
        ),
    ] = "",
    inventory: Inventories = None,
    verbose: Verbose = 0,
) -> None:
    """Leave a host in a verified config for work by hand, safe from sweeps and the dead-man timer."""
    target = Target(inventory, host, verbose, ansible_options)
    run_playbook("hold", target, {"config": config, "experiment": experiment})


def release(
    host: Host, ansible_options: AnsibleOptions = None, inventory: Inventories = None, verbose: Verbose = 0
) -> None:
    """End a hold, and send the host back to its default entry."""
    run_playbook("restore", Target(inventory, host, verbose, ansible_options), {"end_hold": True})
