"""`bootmatrix microcode`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from bootmatrix.cli.formats import Format, OutputFormat
from bootmatrix.cli.playbooks import AnsibleOptions, Limit, Target, playbook_outcome
from bootmatrix.util.errors import InputError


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
        of_hosts, status = playbook_outcome("survey", Target(inventory, limit, 0, ansible_options), variables)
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
