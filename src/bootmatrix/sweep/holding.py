"""What is done to a host outside a sweep: restoring, holding and releasing it."""

import uuid
from collections.abc import Callable
from pathlib import Path

from bootmatrix.axes.bios.flashing import allowing_for_a_flash
from bootmatrix.axes.config import Config
from bootmatrix.axes.interface import Trial, Visit
from bootmatrix.experiment.presets.configs import resolve_config
from bootmatrix.host.claims import Claim, Holder, take_claim, under_claim
from bootmatrix.host.findings import NotReadyError
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.people import forced
from bootmatrix.host.recovery import GIVEN_UP, find_again
from bootmatrix.host.shell import run_script
from bootmatrix.results.status import note_home
from bootmatrix.sweep.trial import boot_and_prove, come_home, depart, new_trial, stage, visit_of
from bootmatrix.targets.interface import Survey, release
from bootmatrix.targets.survey import survey
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError


def restore(
    host: Host, owner: Owner, *, force: bool = False, end_hold: bool = False, results: str = ""
) -> str:
    """Brings a host home. It needs nothing from the controller that sent the host away.

    The sweep that has the host's claim, and those in `results`, are told that it is home.
    """
    found = _survey_once_back(host)
    # A host that was left for someone's work is only waiting to be sent home.
    end_hold |= bool(found.holder and found.holder.left_because)
    if found.holder and found.holder.is_hold and not (force or end_hold):
        return f"left as it is, because {found.holder}. To end that, run: bootmatrix release {host.name}"
    host = forced(host) if force else host
    outcome = _restore(host, owner, found, lambda holder: force or (end_hold and holder.is_hold))
    claim = found.holder and found.holder.claim
    for folder in filter(None, [claim.results if claim else "", results]):
        note_home(Path(folder).expanduser(), host.name)
    return outcome


def end_own_hold(host: Host, owner: Owner, *, force: bool, dry_run: bool) -> bool:
    """Returns whether there was anything to undo. Without `force`, another's claim is an error."""

    def may_replace(holder: Holder) -> bool:
        return force or _is_own_hold(holder, owner)

    found = survey(host) if dry_run else _survey_once_back(host)
    if found.target is None:
        raise NotReadyError(found.findings)
    if found.holder and found.holder.prevails(may_replace):
        raise BootmatrixError(f"{found.holder}. To end that all the same, give `force: true`.")
    is_away = bool(found.holder or found.in_test_boot)
    if is_away and not dry_run:
        _restore(forced(host) if force else host, owner, found, may_replace)
    return is_away


def end_interrupted(host: Host, owner: Owner, subject: str) -> str:
    """Restores a host only if it has the claim with this subject, whose owner is waiting to exit."""

    def is_that_claim(holder: Holder) -> bool:
        return holder.claim is not None and not holder.is_hold and holder.claim.subject == subject

    found = _survey_once_back(host)
    if found.target and not (found.holder and is_that_claim(found.holder)):
        return f"left as it is, because {found.holder or 'it is not claimed'}"
    return _restore(host, owner, found, is_that_claim)


def _survey_once_back(host: Host) -> Survey:
    if not (found := survey(host)).is_unreachable:
        return found
    patient = allowing_for_a_flash(host)
    host.say(f"{found.findings[0].problem}. Waiting up to {patient.settings.reboot_timeout} s.")
    find_again(patient)
    return survey(host)


def _restore(host: Host, owner: Owner, found: Survey, may_replace: Callable[[Holder], bool]) -> str:
    """The rule is applied as the claim is taken, since the holder may have changed since the survey."""
    if found.target is None:
        raise BootmatrixError(str(found.findings[0]))
    claim = Claim(kind="restore", subject="", host=host.name, owner=owner)
    take_claim(host, claim, may_replace)
    claimed = under_claim(host, claim)
    outcome = come_home(claimed, found.target)
    release(claimed)
    return outcome


def require_holdable(host: Host, owner: Owner) -> None:
    """Raises what `hold` would raise before it changes anything."""
    found = survey(host)
    visit_of(found)
    if found.holder and found.holder.prevails(lambda holder: _is_own_hold(holder, owner)):
        raise found.holder.refusal(host.name)


def hold(host: Host, owner: Owner, name: str, config: Config) -> Trial:
    """The claim becomes a hold only once the state is proven, so one that is interrupted just lapses."""
    found = survey(host)
    visit = visit_of(found)
    claim = Claim(kind="sweep", subject=f"to hold '{name}'", host=host.name, owner=owner)
    take_claim(host, claim, lambda holder: _is_own_hold(holder, owner))
    claimed = under_claim(host, claim)
    try:
        visit = depart(claimed, visit, was_in_test_boot=found.in_test_boot)
        trial = boot_outside_sweep(claimed, visit, name, resolve_config(name, config, visit.home), "hold")
        if trial.outcome != "ok":
            kind = _GoneError if trial.arrival.recovery == GIVEN_UP else BootmatrixError
            raise kind(f"{trial.outcome}: {trial.cause}")
    except _GoneError:
        raise
    except BootmatrixError as error:
        come_home(claimed, visit.target, may_ask=visit.is_attended)
        release(claimed)
        raise BootmatrixError(
            f"{str(error).rstrip('.')}. The host is back {visit.target.back_home}"
        ) from error
    run_script(claimed.shell, host.script("dead_man_stop"), SCRIPT_SECONDS, "stop the dead-man timer")
    take_claim(host, claim.model_copy(update={"kind": "hold", "subject": name}), lambda _: False)
    trial.arrival.notes += [f"{each} was set by hand, and is not proven" for each in trial.unproven]
    return trial


class _GoneError(BootmatrixError):
    """The ladder has been climbed to its end, and is not climbed again."""


def boot_outside_sweep(host: Host, visit: Visit, name: str, config: Config, purpose: str) -> Trial:
    stage(host, visit, {name: config}, name)
    trial = new_trial(host, visit, name, config, f"{purpose}.{uuid.uuid4().hex[:8]}")
    boot_and_prove(trial, config)
    return trial


def _is_own_hold(holder: Holder, owner: Owner) -> bool:
    return holder.is_hold and holder.claim is not None and str(holder.claim.owner) == str(owner)
