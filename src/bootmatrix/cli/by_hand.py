"""`bootmatrix continue`."""

from typing import Annotated

import typer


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
