"""What is done to a host outside a sweep: restoring, holding and releasing it."""

import uuid

from bootmatrix.axes.bios.flash_marks import allowing_for_a_flash
from bootmatrix.experiment.model import Config
from bootmatrix.experiment.presets.configs import tailor_one
from bootmatrix.host.claims import Claim, Holder, take_claim, under_claim
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.recovery import find_again
from bootmatrix.host.remote.scripts import run_script
from bootmatrix.sweep.departure import Departure, NotReadyError, depart_from_home, departure_of
from bootmatrix.sweep.homecoming import come_home
from bootmatrix.sweep.outfitting import outfit
from bootmatrix.sweep.trial import boot_and_prove, request_for
from bootmatrix.targets.home import leave
from bootmatrix.targets.linux.one_shot import GIVEN_UP
from bootmatrix.targets.survey import survey
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError


def restore(host: Host, owner: Owner, *, force: bool = False, end_hold: bool = False) -> str:
    """Needs nothing from the controller that sent the host away."""
    found = survey(host)
    if found.is_unreachable:
        patient = allowing_for_a_flash(host)
        host.say(f"{found.findings[0].problem}. Waiting up to {patient.settings.reboot_timeout} s.")
        find_again(patient)
        found = survey(host)
    if found.state is None:
        raise BootmatrixError(str(found.findings[0]))
    if found.holder and found.holder.is_hold and not (force or end_hold):
        return f"left as it is, because {found.holder}. To end that, run: bootmatrix release {host.name}"
    claim = Claim(kind="restore", subject="", host=host.name, owner=owner)
    take_claim(host, claim, lambda holder: force or (end_hold and holder.is_hold))
    claimed = under_claim(host, claim)
    outcome = come_home(claimed, found.loader)
    leave(claimed)
    return outcome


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
        departure = depart_from_home(claimed, departure)
        notes = _boot_and_prove(claimed, departure, name, config)
    except _GoneError:
        raise
    except BootmatrixError as error:
        come_home(claimed, departure.loader, may_ask=departure.is_attended)
        leave(claimed)
        home = "as it was" if host.is_windows else "back on its default entry"
        raise BootmatrixError(f"{str(error).rstrip('.')}. The host is {home}") from error
    run_script(claimed.shell, host.script("dead_man_stop"), SCRIPT_SECONDS, "stop the dead-man timer")
    take_claim(host, claim.model_copy(update={"kind": "hold", "subject": name}), lambda _: False)
    return "; ".join([f"held in the config '{name}', verified", *notes])


class _GoneError(BootmatrixError):
    """The ladder has been climbed to its end, and is not climbed again."""


def _boot_and_prove(host: Host, departure: Departure, name: str, config: Config) -> list[str]:
    config = tailor_one(name, config, departure.home)
    outfit(host, departure, {name: config}, name)
    request = request_for(host, departure, config, f"hold.{uuid.uuid4().hex[:8]}")
    trial = boot_and_prove(host, departure, name, config, request)
    if trial.outcome != "ok":
        kind = _GoneError if trial.arrival.recovery == GIVEN_UP else BootmatrixError
        raise kind(f"{trial.outcome}: {trial.cause}")
    return [*trial.arrival.notes, *(f"{name} was set by hand, and is not proven" for name in trial.unproven)]


def _is_own_hold(holder: Holder, owner: Owner) -> bool:
    return holder.is_hold and holder.claim is not None and str(holder.claim.owner) == str(owner)
