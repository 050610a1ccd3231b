"""Booting a host into one config, and proving all that the config asks for."""

from dataclasses import dataclass, field

from bootmatrix.axes.bios.board import Board
from bootmatrix.axes.bios.change import reach
from bootmatrix.axes.bios.errors import BiosError, DeclinedError, FlashError, UnansweredError
from bootmatrix.axes.bios.proof import prove_bios
from bootmatrix.axes.microcode.floor import NO_LOADER
from bootmatrix.axes.microcode.proof import microcode_problem, revisions_of
from bootmatrix.axes.microcode.staging import forget_floor, ready_microcode
from bootmatrix.experiment.model import Bios, Config
from bootmatrix.experiment.planning.groups import slow_change
from bootmatrix.experiment.systems import part_for
from bootmatrix.host.host import Host
from bootmatrix.mitigations.linux.proof import Proof, verify
from bootmatrix.mitigations.linux.secrets import secrets_of
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows.proof import verify_windows
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.results.records import Outcome, Request
from bootmatrix.sweep.departure import Departure
from bootmatrix.sweep.fitting import Fitting, ReadyMicrocode
from bootmatrix.targets.linux.clocks import clock_problems
from bootmatrix.targets.linux.one_shot import Arrival, boot_once
from bootmatrix.targets.windows.note import WindowsNote
from bootmatrix.targets.windows.one_boot import boot_into
from bootmatrix.targets.windows.target import Target


@dataclass
class Trial:
    outcome: Outcome
    cause: str = ""
    arrival: Arrival = field(default_factory=Arrival)
    unproven: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def request_for(host: Host, departure: Departure, config: Config, token: str) -> Request:
    config = part_for(config, host.settings.system)
    bios, without = config.bios or Bios(), [NO_LOADER] if config.microcode else []
    return Request(
        cmdline=config.cmdline,
        full_cmdline="" if host.is_windows else departure.cmdline(_arguments(config), token, without),
        token=token,
        expect=config.expect,
        microcode=str(config.microcode or ""),
        kernel=str(config.kernel or ""),
        bios=bios.version,
        bios_attributes=bios.attributes,
        windows=config.windows.described() if config.windows else {},
    )


def boot_and_prove(host: Host, departure: Departure, name: str, config: Config, request: Request) -> Trial:
    """The host is claimed and outfitted. What the microcode comes to is added to the request."""
    fitting = departure.fittings[name]
    if fitting.obstacle:
        return Trial("skipped", fitting.obstacle)
    try:
        bios = _reach_bios(host, departure, config)
    except DeclinedError as error:
        return Trial("skipped", str(error))
    except (FlashError, UnansweredError) as error:
        departure.is_attended = not isinstance(error, UnansweredError)
        return Trial("failed", str(error), Arrival(unsafe=str(error)))
    except BiosError as error:
        return Trial("failed", str(error))
    if departure.original_windows:
        trial = _try_windows(host, departure, departure.original_windows, config, request.token)
    else:
        trial = _try_linux(host, departure, config, fitting, bios, request)
    if trial.outcome == "ok" and trial.arrival.state:
        trial.problems += _prove_bios(host, departure, config, trial.arrival.state, trial)
        proof = _verify(host, config, trial.arrival.state, departure.home)
        trial.arrival.notes += proof.notes
        if cause := "; ".join(filter(None, [*trial.problems, *proof.problems])):
            trial.outcome, trial.cause = "rejected", cause
    # The home boot that follows a failure has the same console, and may have other arguments.
    secrets = secrets_of(request.full_cmdline, *departure.home.secrets().cmdlines, asked=request.cmdline)
    trial.cause, trial.arrival.console = secrets.blank(trial.cause), secrets.blank(trial.arrival.console)
    return trial


def _try_windows(host: Host, departure: Departure, note: WindowsNote, config: Config, token: str) -> Trial:
    settings = config.windows or WindowsSettings()
    target = Target.of(settings, note, departure.home)
    restarted = boot_into(host, settings, target, note.model_copy(update={"token": token}), departure.builds)
    if restarted.arrival.failure:
        return Trial("failed", restarted.arrival.failure, restarted.arrival)
    return Trial("ok", arrival=restarted.arrival, problems=restarted.problems)


def _try_linux(
    host: Host, departure: Departure, config: Config, fitting: Fitting, bios: str, request: Request
) -> Trial:
    microcode = (
        ready_microcode(host, departure, config.microcode, bios) if config.microcode else ReadyMicrocode()
    )
    if microcode.obstacle:
        return Trial("skipped", microcode.obstacle)
    request.revisions = [f"{revision:#x}" for revision in microcode.revisions]
    files = fitting.kernel.files if fitting.kernel else None
    if microcode.early_image:
        files = (files or departure.kernels.running).with_early_image(microcode.early_image)
    arrival = boot_once(host, departure.linux_loader, request.full_cmdline, files, request.clocks)
    if arrival.failure or arrival.state is None:
        return Trial("failed", arrival.failure, arrival)
    problems = [
        fitting.kernel.problem_with(arrival.state) if fitting.kernel else "",
        _prove_microcode(host, departure, microcode, arrival.state),
        *clock_problems(request.clocks, arrival.state),
    ]
    return Trial("ok", arrival=arrival, problems=problems)


def _verify(host: Host, config: Config, state: ObservedState, home: ObservedState) -> Proof:
    if host.is_windows:
        return verify_windows(config.windows, config.expect, state, home)
    return verify(_arguments(config), config.expect, state, home)


def _arguments(config: Config) -> list[str]:
    is_the_bios = config.microcode is not None and config.microcode.is_the_bios
    return [*config.arguments, *[NO_LOADER] * (is_the_bios and NO_LOADER not in config.arguments)]


def _reach_bios(host: Host, departure: Departure, config: Config) -> str:
    """Returns the version that the host then has."""
    if departure.original_bios is None:
        return departure.home.bios
    change = slow_change(config, host.settings).bios
    if change in departure.declined:
        raise DeclinedError
    board = Board(host, departure.loader)
    try:
        reach(board, config.bios or Bios())
    except DeclinedError:
        departure.declined.append(change)
        raise
    return board.version


def _prove_microcode(host: Host, departure: Departure, wanted: ReadyMicrocode, state: ObservedState) -> str:
    problem = microcode_problem(wanted.revisions, state) if wanted.revisions else ""
    if problem and (not wanted.early_image or max(revisions_of(state), default=0) > max(wanted.revisions)):
        forget_floor(host, departure, state.bios)
    return problem


def _prove_bios(
    host: Host, departure: Departure, config: Config, state: ObservedState, trial: Trial
) -> list[str]:
    if departure.original_bios is None:
        return []
    try:
        proof = prove_bios(Board(host, departure.loader), config.bios or Bios())
    except BiosError as error:
        return [f"The BIOS could not be read back: {error}."]
    state.bios_attributes, trial.unproven = proof.attributes, proof.unproven
    return proof.problems
