"""The entry point: all commands, and the turning of errors into exit statuses."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from bootmatrix.cli import analysis, bisection, curate, experiments, exports, fleet, hosts, init
from bootmatrix.cli.examples import examples
from bootmatrix.cli.nightly.command import nightly
from bootmatrix.cli.streams import guard_streams, restart_in_utf8_mode, say
from bootmatrix.util import waiting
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
    "check": experiments.check,
    "workloads": experiments.workloads,
    "survey": hosts.survey,
    "rehearse": hosts.rehearse,
    "microcode": hosts.microcode,
    "plan": experiments.plan,
    "try": experiments.try_workloads,
    "run": experiments.run,
    "status": experiments.status,
    "continue": experiments.continue_sweep,
    "nightly": nightly,
    "exclude": curate.exclude,
    "note": curate.note,
    "compare": analysis.compare,
    "diff": analysis.diff,
    "explain": analysis.explain,
    "advise": analysis.advise,
    "report": exports.report,
    "export": exports.export,
    "push": exports.push,
    "changes": analysis.changes,
    "bisect": bisection.bisect,
    "state": hosts.state,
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
    waiting.listener.set(say)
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
