"""The commands about hosts and their state, outside any sweep."""

import json
import shutil
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from bootmatrix.cli.options import Directory, Format, OutputFormat, complete_experiment
from bootmatrix.cli.playbooks import (
    AnsibleOptions,
    Inventories,
    Limit,
    PlaybookOptions,
    Verbose,
    playbook_outcome,
    run_playbook,
)
from bootmatrix.util.errors import InputError


def _named(host: str) -> str:
    # An empty limit is no limit, and an unset shell variable must not mean the whole lab.
    if not host.strip():
        raise InputError("the host's name is empty. Name one.")
    return host


Host = Annotated[str, typer.Argument(help="A host of the lab, or a pattern.", callback=_named)]
Force = Annotated[
    bool,
    typer.Option("--force", help="Also take hosts that are claimed or held, and end people's work there."),
]


def survey(
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    limit: Limit = "",
    output_format: OutputFormat = Format.TEXT,
    bundle: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write what a bug report needs, with no secrets.")
    ] = None,
    verbose: Verbose = 0,
) -> None:
    """Describe each host, and say whether it is ready for a sweep. Nothing is changed."""
    variables = {"output_format": output_format.value}
    if bundle:
        from bootmatrix.outputs.bundle import require_place

        require_place(bundle := bundle.expanduser().absolute())
        variables["__lab_bundle"] = str(bundle)
    chosen = PlaybookOptions(inventory, limit, verbose, ansible_options)
    run_playbook("survey", chosen, variables)


def rehearse(
    host: Host,
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    yes: Annotated[bool, typer.Option("--yes", help="Consent without being asked.")] = False,
    output_format: OutputFormat = Format.TEXT,
    verbose: Verbose = 0,
) -> None:
    """Try a test boot and each means of recovery on a host, which resets it and makes its kernel panic."""
    chosen = PlaybookOptions(inventory, host, verbose, ansible_options)
    run_playbook("rehearse", chosen, {"consent": yes, "output_format": output_format.value})


def restore(
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    limit: Limit = "",
    force: Force = False,
    results: Annotated[
        str, typer.Option(metavar="DIR", help="The sweeps to tell that the hosts are home.")
    ] = "results",
    verbose: Verbose = 0,
    directory: Directory = ".",
) -> None:
    """Bring hosts back to their default entry, and remove what a sweep left on them."""
    chosen = PlaybookOptions(inventory, limit, verbose, ansible_options)
    run_playbook("restore", chosen, {"force": force, "results": results})


def hold(
    host: Host,
    config: Annotated[str, typer.Option(metavar="NAME", help="The config to boot.")],
    ansible_options: AnsibleOptions = None,
    experiment: Annotated[
        str,
        typer.Option(
            metavar="NAME_OR_PATH",
            help="Where the config is defined. Default: experiments/.",
            autocompletion=complete_experiment,
        ),
    ] = "",
    inventory: Inventories = None,
    verbose: Verbose = 0,
) -> None:
    """Leave a host in a verified config for work by hand, safe from sweeps and the dead-man timer."""
    chosen = PlaybookOptions(inventory, host, verbose, ansible_options)
    run_playbook("hold", chosen, {"config": config, "experiment": experiment})


def release(
    host: Host,
    ansible_options: AnsibleOptions = None,
    inventory: Inventories = None,
    force: Force = False,
    verbose: Verbose = 0,
) -> None:
    """End a hold, and send the host back to its default entry."""
    chosen = PlaybookOptions(inventory, host, verbose, ansible_options)
    run_playbook("restore", chosen, {"end_hold": True, "force": force})


def microcode(
    source: Annotated[
        str, typer.Argument(help="PACKAGE=VERSION, a .deb, an .rpm, a vendor's file, or a folder of them.")
    ],
    ansible_options: AnsibleOptions = None,
    inventory: Annotated[
        list[str] | None, typer.Option("--inventory", "-i", help="Also ask these hosts what they would get.")
    ] = None,
    limit: Limit = "",
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """List the microcode that a source holds, and what each host would get from it. Nothing is changed."""
    from bootmatrix.axes.microcode.sources import read_source
    from bootmatrix.outputs.microcode_text import source_data, source_text

    path = _locate(source)
    held = read_source(path)
    of_hosts, status = "", 0
    if inventory or limit or ansible_options:
        variables = {"output_format": output_format.value, "__lab_microcode": str(path)}
        of_hosts, status = playbook_outcome(
            "survey", PlaybookOptions(inventory, limit, 0, ansible_options), variables
        )
    if status == 0 and output_format is Format.JSON:
        print(json.dumps(source_data(held) | json.loads(of_hosts or "{}"), indent=2))
    elif status == 0:
        print("\n\n".join(filter(None, [source_text(held).rstrip("\n"), of_hosts])))
    raise typer.Exit(status)


def _locate(source: str) -> Path:
    from bootmatrix.axes.microcode.keys import VENDORS, fetch_package

    package, _, version = source.partition("=")
    if Path(source).exists() or package not in VENDORS:
        return Path(source).absolute()
    if not version:
        raise InputError(f"{package} needs a version. Write {package}=VERSION, or give a file.")
    return fetch_package(package, version)


_LIMIT_MIB = 1
_STDIN = "standard input"
_ANSWERS = {True: "yes", False: "no", None: "?"}


def state(
    file: Annotated[
        str,
        typer.Argument(
            help="Lines from sysfs, lscpu's text or JSON, or the output of Get-SpeculationControlSettings. "
            "'-' is stdin."
        ),
    ],
    output_format: OutputFormat = Format.TEXT,
) -> None:
    """Decode a Linux or Windows host's mitigation state: what is affected, active and protected."""
    from bootmatrix.mitigations.decode import decode_statuses
    from bootmatrix.mitigations.pasted.reader import is_from_guest, read_statuses
    from bootmatrix.util import textfile

    text = _read_stdin() if file == "-" else textfile.read_text(Path(file), _LIMIT_MIB)
    statuses = read_statuses(text, _STDIN if file == "-" else file)
    decoded = decode_statuses(statuses, is_from_guest(text))
    if output_format is Format.JSON:
        print(json.dumps({"vulnerabilities": decoded}, indent=2))
    else:
        print(_table(decoded))


def _read_stdin() -> str:
    from bootmatrix.util import textfile

    data = sys.stdin.buffer.read(_LIMIT_MIB * textfile.MIB + 1)
    if len(data) > _LIMIT_MIB * textfile.MIB:
        raise InputError(
            f"{_STDIN}: larger than the limit of {_LIMIT_MIB} MiB. Give only the mitigation state."
        )
    return textfile.decode(data, _STDIN)


def _table(decoded: dict[str, dict[str, Any]]) -> str:
    from bootmatrix.outputs.screen import Column, Row, Screen

    rows = [Row("vulnerability", ("affected", "active", "protected", "SMT"))]
    for name, item in decoded.items():
        answers = (_ANSWERS[item[fact]] for fact in ("affected", "active", "protected"))
        is_idle = item["affected"] is False and not item["active"]
        rows.append(Row(name, (*answers, item["smt"] or ""), note="" if is_idle else item["raw"]))
    screen = Screen(shutil.get_terminal_size().columns, colour=False)
    screen.table([Column()] * 4, rows)
    return str(screen)
