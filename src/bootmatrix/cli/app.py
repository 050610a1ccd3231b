"""The entry point: all commands, and the turning of errors into exit statuses."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from bootmatrix.cli import (
    advise,
    by_hand,
    changes,
    check,
    compare,
    export,
    fleet,
    hosts,
    init,
    microcode,
    nightly,
    push,
    report,
    state,
    status,
    sweeps,
    workloads,
)
from bootmatrix.cli.examples import examples
from bootmatrix.cli.locales import restart_in_utf8_mode
from bootmatrix.cli.streams import guard_streams
from bootmatrix.util.errors import BootmatrixError

app = typer.Typer(
    help="Measure what CPU mitigations cost on your own machines, with proof of every boot.",
    epilog=examples(""),
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "init": init.init,
    "check": check.check,
    "workloads": workloads.workloads,
    "survey": hosts.survey,
    "microcode": microcode.microcode,
    "plan": sweeps.plan,
    "run": sweeps.run,
    "status": status.status,
    "continue": by_hand.continue_sweep,
    "nightly": nightly.nightly,
    "compare": compare.compare,
    "advise": advise.advise,
    "report": report.report,
    "export": export.export,
    "push": push.push,
    "changes": changes.changes,
    "state": state.state,
    "restore": hosts.restore,
    "hold": hosts.hold,
    "release": hosts.release,
}
for _name, _command in _COMMANDS.items():
    app.command(_name, epilog=examples(_name))(_command)
app.add_typer(fleet.app, name="fleet")


def _print_version(context: typer.Context, wanted: bool) -> None:
    # Completion parses the line too.
    if wanted and not context.resilient_parsing:
        from importlib.metadata import version

        print(f"bootmatrix {version('bootmatrix')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    guard_streams()
    restart_in_utf8_mode()
    # We use none, and the search for them reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Imports make many objects and no garbage, and the default would search them again and again.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app()
    except (BootmatrixError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status if isinstance(error, BootmatrixError) else BootmatrixError.exit_status)
