"""`bootmatrix fleet`: the virtual fleet by hand."""

import shlex
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from bootmatrix.cli.examples import examples
from bootmatrix.cli.options import complete_guest
from bootmatrix.cli.streams import say
from bootmatrix.util.errors import BootmatrixError

if TYPE_CHECKING:
    from bootmatrix.virtual.guests import Guest

app = typer.Typer(
    help="Start, stop and list the QEMU guests of the virtual fleet.",
    epilog=examples("fleet"),
    no_args_is_help=True,
)

Hosts = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="HOST",
        help="Guests. Default: all, but for `up` only the four quick ones.",
        autocompletion=complete_guest,
    ),
]
Host = Annotated[str, typer.Argument(help="A guest that is up.", autocompletion=complete_guest)]


@app.command(epilog=examples("fleet up"))
def up(hosts: Hosts = None) -> None:
    """Start guests, one after another, and leave them running."""
    from bootmatrix.virtual import power
    from bootmatrix.virtual.guests import QUICK_GUESTS

    for guest in _guests(hosts) if hosts else QUICK_GUESTS:
        power.start(guest, say)
        power.wait_for_ssh(guest)
        say(f"{guest.name} is up: {shlex.join(guest.ssh_command)}")


@app.command(epilog=examples("fleet down"))
def down(hosts: Hosts = None) -> None:
    """Stop guests and discard their disks."""
    from bootmatrix.virtual import power

    for guest in _guests(hosts):
        power.stop(guest)
        say(f"{guest.name} is down")


@app.command(epilog=examples("fleet reset"))
def reset(host: Host) -> None:
    """Cut a guest's power and give it back, as a switched outlet would."""
    from bootmatrix.virtual import power

    power.reset(*_guests([host]))


@app.command(epilog=examples("fleet console"))
def console(host: Host) -> None:
    """Print what a guest has written to its serial console."""
    [guest] = _guests([host])
    if not guest.console_log.exists():
        raise BootmatrixError(f"{host} is down. Start it with: bootmatrix fleet up {host}")
    sys.stdout.buffer.write(guest.console_log.read_bytes())


@app.command(epilog=examples("fleet status"))
def status(hosts: Hosts = None) -> None:
    """Show which guests are up, and how to log in to them."""
    from bootmatrix.virtual import power, qemu

    for guest in _guests(hosts):
        if state := power.running(guest):
            speed = "KVM" if state.accelerator == qemu.KVM else "emulated"
            print(f"{guest.name:12} up    {speed:9} {shlex.join(guest.ssh_command)}")
        else:
            print(f"{guest.name:12} down")


@app.command(epilog=examples("fleet image"))
def image(
    host: Annotated[str, typer.Argument(help="A guest.", autocompletion=complete_guest)] = "skylake",
) -> None:
    """Build a guest's image if it is missing, and print its path. The four quick guests share one."""
    from bootmatrix.virtual.image import ensure_image

    [guest] = _guests([host])
    print(ensure_image(say, guest.layout).disk)


def _guests(names: list[str] | None) -> "list[Guest]":
    from bootmatrix.virtual.guests import GUESTS, find_guest

    return [find_guest(name) for name in names or GUESTS]
