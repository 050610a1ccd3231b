"""Getting a host ready for its configs' kernels, microcode and BIOS, or saying which it cannot have."""

from collections import defaultdict
from collections.abc import Mapping

from bootmatrix.axes.bios import preflight
from bootmatrix.axes.bios.board import Board
from bootmatrix.axes.bios.change import finish_begun
from bootmatrix.axes.bios.values import is_version
from bootmatrix.axes.kernel.staging import ReadyKernel, ready_kernel
from bootmatrix.axes.microcode.choice import in_hex, source_of
from bootmatrix.axes.microcode.proof import revisions_of
from bootmatrix.axes.microcode.staging import ready_microcode, why_under_no_bios
from bootmatrix.experiment.model import Bios, Config
from bootmatrix.experiment.supplied_kernel import supplied_kernel
from bootmatrix.experiment.systems import part_for
from bootmatrix.host.findings import Finding
from bootmatrix.host.host import Host
from bootmatrix.sweep.departure import Departure, NotReadyError
from bootmatrix.sweep.fitting import Fitting, as_obstacle
from bootmatrix.targets.windows.outfitting import obstacle_to, write_down


def fetch_supplies(configs: Mapping[str, Config]) -> None:
    """Into the controller's cache, so that what is missing or damaged is found before any host is touched."""
    for microcode in {str(config.microcode): config.microcode for config in configs.values()}.values():
        if microcode and not microcode.is_the_bios:
            source_of(microcode)
    for kernel in {str(config.kernel): config.kernel for config in configs.values()}.values():
        if kernel and kernel.files:
            supplied_kernel(kernel)


def outfit(host: Host, departure: Departure, configs: Mapping[str, Config], essential: str) -> None:
    """Fills in the departure. The host is claimed and home, and is refused if it cannot have `essential`."""
    departure.fittings = {name: Fitting() for name in configs}
    configs = {name: part_for(config, host.settings.system) for name, config in configs.items()}
    for step in (_outfit_bios, _outfit_microcode, _outfit_kernels, _check_windows):
        step(host, departure, {name: configs[name] for name in departure.possible_configs})
        if obstacle := departure.fittings.get(essential, Fitting()).obstacle:
            problem = f"the config '{essential}' cannot be had: {obstacle.rstrip('.')}"
            raise NotReadyError(
                [Finding(check="config", problem=problem, remedy="Nothing is run without it.")]
            )
    for name, fitting in departure.fittings.items():
        if fitting.obstacle:
            host.say(f"the config '{name}' will be skipped: {fitting.obstacle}")
    if host.is_windows:
        wanted = {name: configs[name].windows for name in departure.possible_configs}
        departure.original_windows = write_down(host, wanted, departure.home)


def _check_windows(_: Host, departure: Departure, configs: Mapping[str, Config]) -> None:
    for name, config in configs.items():
        if config.windows:
            departure.fittings[name].obstacle = obstacle_to(config.windows, departure.home)


def _outfit_bios(host: Host, departure: Departure, configs: Mapping[str, Config]) -> None:
    board = Board(host, departure.loader)
    if not (board.has_note or any(config.bios for config in configs.values())):
        return
    finish_begun(board)
    wanted = {name: config.bios or Bios() for name, config in configs.items()}
    departure.original_bios = preflight.write_down(board, wanted)
    departure.home.bios = board.version
    departure.home.bios_attributes = board.attributes().watched if board.note.watched else {}
    for name, obstacle in preflight.obstacles(board, wanted).items():
        departure.fittings[name].obstacle = obstacle
    if flashes := preflight.flashes_ahead(board, {name: wanted[name] for name in departure.possible_configs}):
        host.say(f"its BIOS is {board.version}, and will be flashed {flashes} time{'s' * (flashes > 1)}")


def _outfit_microcode(host: Host, departure: Departure, configs: Mapping[str, Config]) -> None:
    home = departure.home
    names_by_revision: dict[str, dict[str, str]] = defaultdict(dict)
    for name, config in configs.items():
        fitting, microcode, revisions = departure.fittings[name], config.microcode, revisions_of(home)
        # The floor of another BIOS is learnt once that is flashed.
        keeps_bios = is_version(departure.bios_version_of(config), home.bios)
        if microcode:
            is_foreign = microcode.why_not_for(home.cpu.vendor)
            fitting.applies = not is_foreign
            fitting.obstacle = is_foreign or why_under_no_bios(host, departure, microcode)
        if microcode and keeps_bios and not fitting.obstacle:
            ready = ready_microcode(host, departure, microcode, home.bios)
            fitting.obstacle, revisions = ready.obstacle, ready.revisions
        if keeps_bios and not fitting.obstacle:
            names_by_revision[in_hex(revisions)].setdefault(str(microcode), name)
    for revision, names in names_by_revision.items():
        if len(names) > 1:
            listed = " and ".join(f"'{name}'" for name in names.values())
            host.say(f"the configs {listed} come to the same microcode, {revision}")


def _outfit_kernels(host: Host, departure: Departure, configs: Mapping[str, Config]) -> None:
    done: dict[str, ReadyKernel] = {}
    for name, config in configs.items():
        if kernel := config.kernel:
            with as_obstacle(departure.fittings[name]):
                if str(kernel) not in done:
                    done[str(kernel)] = ready_kernel(host, departure.kernels, kernel, departure.home.kernel)
                departure.fittings[name].kernel = done[str(kernel)]
