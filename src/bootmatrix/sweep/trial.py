"""One proven boot: leaving home, restarting into a config, proving it, and coming home."""

from collections.abc import Mapping

from bootmatrix.axes.config import Config
from bootmatrix.axes.interface import Clocks, Request, Trial, Visit
from bootmatrix.host.claims import leave_held
from bootmatrix.host.findings import NotReadyError
from bootmatrix.host.host import Host
from bootmatrix.host.people import BusyError
from bootmatrix.mitigations.linux.secrets import secrets_of
from bootmatrix.targets.interface import NextBoot, Survey, Target
from bootmatrix.targets.survey import survey


def visit_of(found: Survey) -> Visit:
    """Raises NotReadyError unless the survey found nothing wrong."""
    if found.findings or found.target is None:
        raise NotReadyError(found.findings)
    return Visit.model_validate({"target": found.target})


def depart(host: Host, visit: Visit, *, was_in_test_boot: bool) -> Visit:
    """Undoes what a dead sweep or a hold left, and sets the dead-man timer. The host must be claimed."""
    # A host that was surveyed in a test boot may since have come home by itself.
    if visit.target.go_home(host) or was_in_test_boot:
        visit = visit_of(survey(host))
    visit.target.prepare(host)
    return visit


def stage(host: Host, visit: Visit, configs: Mapping[str, Config], essential: str) -> None:
    """Gets the host ready for these configs. It is refused if it cannot have the essential one."""
    visit.essential = essential
    Config.stage(host, visit, configs)


def new_trial(
    host: Host, visit: Visit, name: str, config: Config, token: str, clocks: Clocks | None = None
) -> Trial:
    """Works out what the boot asks for. `clocks` are those of the experiment as a whole."""
    trial = Trial(
        host, visit, name, Request(cmdline="", token=token, clocks=clocks or Clocks()), NextBoot(token)
    )
    config.ask(trial)
    trial.request.full_cmdline = visit.target.cmdline(trial.boot)
    if obstacle := visit.obstacles.get(name):
        trial.end("skipped", obstacle)
    return trial


def boot_and_prove(trial: Trial, config: Config) -> None:
    config.set_up(trial)
    if trial.outcome == "ok":
        trial.arrival = arrival = trial.visit.target.restart(trial.host, trial.boot)
        if arrival.failure or arrival.state is None:
            trial.end("failed", arrival.failure)
        elif cause := "; ".join(filter(None, [*arrival.problems, *config.prove(trial, arrival.state)])):
            trial.end("rejected", cause)
    # The home boot that follows a failure has the same console, and may have other arguments.
    request, home = trial.request, trial.visit.home
    secrets = secrets_of(request.full_cmdline, *home.secrets().cmdlines, asked=request.cmdline)
    trial.cause, trial.arrival.console = secrets.blank(trial.cause), secrets.blank(trial.arrival.console)


def come_home(host: Host, target: Target, *, may_ask: bool = True) -> str:
    """Returns what it took. Without `may_ask`, a change by hand is an error and not a wait.

    A host that needs a reboot and is in use is left held, with a BusyError.
    """
    try:
        undone = Config.undo(host, target, may_ask=may_ask)
        restarted = target.go_home(host) or undone.restarted
    except BusyError as error:
        leave_held(host, str(error))
        raise BusyError(
            f"left held and not home, because {error}. When that is over, run: bootmatrix release {host.name}"
        ) from error
    where = f"rebooted into {target.home_name}" if restarted else target.at_home
    return ", ".join(filter(None, [where, undone.text]))
