"""What each config was observed to be on a host, in its VM and on its peer, set against the baseline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bootmatrix.analysis.model import CONTROL
from bootmatrix.mitigations.differences import UNCHANGED, attribute_label
from bootmatrix.mitigations.observed import ObservedState, WindowsState
from bootmatrix.mitigations.windows.differences import conditions
from bootmatrix.mitigations.windows.recipes import MASK, OVERRIDE
from bootmatrix.mitigations.windows.settings import REGISTRY_LABEL, UPDATE_LABEL, on_or_off, value_identity
from bootmatrix.results.records import BootRecord

_UNKNOWN = "not reported"
_CONFIGS_BESIDE = 4


@dataclass(frozen=True)
class Cell:
    readings: list[str]
    """There are several readings if the config's boots disagreed, and then each names its rounds."""
    differs: bool


@dataclass(frozen=True)
class Fact:
    name: str
    cells: list[Cell]

    @property
    def varies(self) -> bool:
        return any(cell.readings != self.cells[0].readings or len(cell.readings) > 1 for cell in self.cells)


@dataclass(frozen=True)
class StateTable:
    title: str
    """It is empty for the host itself."""
    configs: list[str]
    """The baseline comes first, if it has a proven boot."""
    arguments: list[str]
    facts: list[Fact]

    def in_blocks(self) -> Iterator["StateTable"]:
        """Yields tables that fit a page. Each has the first config, and the facts that vary among its own."""
        for start in range(1, max(len(self.configs), 2), _CONFIGS_BESIDE):
            chosen = [0, *range(start, min(start + _CONFIGS_BESIDE, len(self.configs)))]
            facts = (Fact(fact.name, [fact.cells[at] for at in chosen]) for fact in self.facts)
            yield StateTable(
                self.title,
                [self.configs[at] for at in chosen],
                [self.arguments[at] for at in chosen],
                [fact for fact in facts if fact.varies],
            )


def state_tables(boots: Sequence[BootRecord], configs: Sequence[str], baseline: str) -> list[StateTable]:
    """`boots` are one host's. Only those that were `ok` count, as only their samples do."""
    ok = [boot for boot in boots if boot.outcome == "ok"]
    own = [(boot, boot.observed) for boot in ok if boot.observed]
    peers = dict.fromkeys(one.peer.host for boot in ok for one in boot.workloads.values() if one.peer)
    machines = {
        "": own,
        "Its VM": [(boot, state.vm) for boot, state in own if state.vm],
        f"Its peer {', '.join(peers)}".rstrip(): [(boot, boot.peer) for boot in ok if boot.peer],
    }
    return [
        _table(title, proven, configs, baseline, {} if title else _counters(ok))
        for title, proven in machines.items()
        if proven
    ]


def _table(
    title: str,
    proven: Sequence[tuple[BootRecord, ObservedState]],
    configs: Sequence[str],
    baseline: str,
    counters: Mapping[str, str],
) -> StateTable:
    arguments = {boot.config: boot.requested.text for boot, _ in proven}
    shown = [config for config in dict.fromkeys([baseline, *configs]) if config in arguments]
    flag_sets = [set(state.flags) for _, state in proven]
    flags = sorted(set.union(*flag_sets) - set.intersection(*flag_sets))
    files = sorted({name for _, state in proven for name in state.vulnerabilities})
    attributes = sorted({name for _, state in proven for name in state.bios_attributes})

    on_windows = [state.windows for _, state in proven if state.windows]
    lists = [set(windows.hotfixes) for windows in on_windows if windows.hotfixes_known] or [set()]
    updates = sorted(set.union(*lists) - set.intersection(*lists))
    paths = sorted({path for windows in on_windows for path in windows.registry})

    seen: dict[str, dict[str, dict[str, list[int]]]] = {}
    for boot, state in proven:
        readings = _readings(state, files, flags, attributes)
        readings |= _of_windows(state.windows, updates, paths) if state.windows else _of_linux(state)
        readings |= counters
        for name, reading in readings.items():
            by_reading = seen.setdefault(name, {}).setdefault(boot.config, {})
            by_reading.setdefault(reading or _UNKNOWN, []).append(boot.round)
    facts = [
        Fact(
            name, [_cell(by_config.get(config, {_UNKNOWN: []}), by_config.get(baseline)) for config in shown]
        )
        for name, by_config in seen.items()
    ]
    return StateTable(title, shown, [arguments[config] for config in shown], facts)


def _readings(
    state: ObservedState, files: Sequence[str], flags: Sequence[str], attributes: Sequence[str]
) -> dict[str, str]:
    return {
        **{name: state.vulnerabilities.get(name, "") for name in files},
        **{f"CPU flag {flag}": "present" if flag in state.flags else "absent" for flag in flags},
        "SMT": on_or_off(state.smt_active),
        "Online CPUs": state.online_cpus,
        "CPU": state.cpu.name,
        "Kernel": state.kernel,
        **({"Kernel build": state.kernel_build} if state.kernel_build else {}),
        "Microcode": ", ".join(state.microcode),
        "BIOS": state.bios_build.name,
        **{attribute_label(name): state.bios_attributes.get(name, UNCHANGED) for name in attributes},
    }


def _counters(boots: Sequence[BootRecord]) -> dict[str, str]:
    workloads = [(name, record) for boot in boots for name, record in boot.workloads.items()]
    are_counted = {
        "CPU time": any("cpu_time" in record.costs for _, record in workloads),
        "Energy": any("energy" in record.costs for _, record in workloads),
        "Effective clock": any(name == CONTROL and "clock" in record.samples for name, record in workloads),
        "Throttling": any(record.throttled is not None for _, record in workloads),
    }
    return {name: "measured" if is_counted else "no data" for name, is_counted in are_counted.items()}


def _of_linux(state: ObservedState) -> dict[str, str]:
    others = {label: text for label, text in state.settings.items() if label not in ("governor", "turbo")}
    return {"Governor": state.governor, "Turbo": on_or_off(state.turbo), **others}


def _of_windows(windows: WindowsState, updates: Sequence[str], paths: Sequence[str]) -> dict[str, str]:
    listed = {kb: "present" if kb in windows.hotfixes else "absent" for kb in updates}
    numbers = ("absent" if number is None else f"{number:#x}" for number in (windows.override, windows.mask))
    readings = {
        **conditions(windows),
        **({"PCID": "not in use"} if windows.pcid is None else {}),
        "override, mask": ", ".join(numbers),
        **{UPDATE_LABEL + kb: text if windows.hotfixes_known else "" for kb, text in listed.items()},
        **{
            REGISTRY_LABEL + path: windows.registry.get(path, "")
            for path in paths
            if value_identity(path) not in (OVERRIDE.identity, MASK.identity)
        },
    }
    return {name[0].upper() + name[1:]: reading for name, reading in readings.items()}


def _cell(rounds_by_reading: dict[str, list[int]], baseline: dict[str, list[int]] | None) -> Cell:
    differs = baseline is not None and rounds_by_reading.keys() != baseline.keys()
    if len(rounds_by_reading) == 1:
        return Cell(list(rounds_by_reading), differs)
    readings = [
        f"{reading} (round{'s' * (len(rounds) > 1)} {', '.join(map(str, sorted(rounds)))})"
        for reading, rounds in rounds_by_reading.items()
    ]
    return Cell(readings, differs)
