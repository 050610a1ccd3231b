"""What is done to a host outside a sweep: restoring, holding and releasing it."""

import uuid

from bootmatrix.boot.home import go_home, leave
from bootmatrix.boot.ladder import find_again
from bootmatrix.boot.one_shot import GIVEN_UP, boot_once
from bootmatrix.errors import BootmatrixError
from bootmatrix.experiment.model import Config
from bootmatrix.lab.claims import Claim, Holder, take_claim, under_claim
from bootmatrix.lab.controller import Owner
from bootmatrix.lab.departure import Departure, NotReadyError, depart_from_home, departure_of
from bootmatrix.lab.host import SCRIPT_SECONDS, Host
from bootmatrix.lab.survey import survey
from bootmatrix.remote.scripts import run_script, script
from bootmatrix.state.proof import verify


def restore(host: Host, owner: Owner, *, force: bool = False, end_hold: bool = False) -> str:
    """Needs nothing from the controller that sent the host away."""
    found = survey(host)
    if found.is_unreachable:
        host.say(f"{found.findings[0].problem}. Waiting up to {host.settings.reboot_timeout} s.")
        find_again(host)
        found = survey(host)
    if found.state is None:
        raise BootmatrixError(str(found.findings[0]))
    if found.holder and found.holder.is_hold and not (force or end_hold):
        return f"left as it is, because {found.holder}. To end that, run: bootmatrix release {host.name}"
    claim = Claim(kind="restore", subject="", host=host.name, owner=owner)
    take_claim(host, claim, lambda holder: force or (end_hold and holder.is_hold))
    claimed = under_claim(host, claim)
    rebooted = go_home(claimed, found.loader)
    leave(claimed)
    return "rebooted into its default entry" if rebooted else "on its default entry"


def hold(host: Host, owner: Owner, name: str, config: Config) -> str:
    """The claim becomes a hold only once the state is proven, so one that is interrupted just lapses."""
    found = survey(host)
    departure = departure_of(host, found)
    if found.findings or departure is None:
        raise NotReadyError(found.findings)
    claim = Claim(kind="sweep", subject=f"to hold '{name}'", host=host.name, owner=owner)
    take_claim(host, claim, lambda holder: _is_own_hold(holder, owner))
    claimed = under_claim(host, claim)
    try:
        notes = _boot_and_prove(claimed, depart_from_home(claimed, departure), config)
    except _GoneError:
        raise
    except BootmatrixError as error:
        go_home(claimed, departure.loader)
        leave(claimed)
        raise BootmatrixError(f"{error}. The host is back on its default entry") from error
    run_script(claimed.shell, script("dead_man_stop"), SCRIPT_SECONDS, "stop the dead-man timer")
    take_claim(host, claim.model_copy(update={"kind": "hold", "subject": name}), lambda _: False)
    return "; ".join([f"held in the config '{name}', verified", *notes])


class _GoneError(BootmatrixError):
    """The ladder has been climbed to its end, and is not climbed again."""


def _boot_and_prove(host: Host, departure: Departure, config: Config) -> list[str]:
    cmdline = departure.cmdline(config.arguments, f"hold.{uuid.uuid4().hex[:8]}")
    arrival = boot_once(host, departure.loader, cmdline)
    if arrival.failure or arrival.state is None:
        raise (_GoneError if arrival.recovery == GIVEN_UP else BootmatrixError)(f"failed: {arrival.failure}")
    proof = verify(config.arguments, config.expect, arrival.state, departure.home)
    if proof.problems:
        raise BootmatrixError(f"rejected: {'; '.join(proof.problems)}")
    return [*arrival.notes, *proof.notes]


def _is_own_hold(holder: Holder, owner: Owner) -> bool:
    return holder.is_hold and holder.claim is not None and str(holder.claim.owner) == str(owner)
