"""What a sweep recorded about how it measured: what splits a history, and what may explain a step."""

import json
from collections import defaultdict

from bootmatrix.axes.interface import BuiltFrom
from bootmatrix.mitigations.differences import unasked_differences
from bootmatrix.mitigations.linux.cmdline import split_arguments
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows.differences import conditions
from bootmatrix.results.dataset import Dataset
from bootmatrix.results.records import BootRecord

Setup = dict[str, str]
"""All that must stay the same for two nights to be comparable, by name. An empty text is unknown."""


class Conditions:
    """A sample table records nothing but whether a host is a guest."""

    def __init__(self, dataset: Dataset) -> None:
        samples = dataset.samples
        self.guests = set(samples["host"].filter(samples["simulated"]).unique())
        self._boots: dict[tuple[str, str], list[BootRecord]] = defaultdict(list)
        self._options: dict[tuple[str, str], str] = {}
        self._tools: dict[str, dict[str, str]] = {}
        self._machines: dict[str, dict[str, str]] = {}
        # Each series of a config asks for these.
        self._setups: dict[tuple[str, str], Setup] = {}
        self._versions: dict[tuple[str, str], tuple[str, ...]] = {}
        for sweep in dataset.sweeps:
            for boot in sweep.boots:
                if boot.outcome == "ok":
                    self._boots[boot.host, boot.config].append(boot)
            for host, plan in sweep.manifest.plan.hosts.items():
                self._tools[host] = sweep.hosts[host].tool_versions
                self._machines[host] = sweep.hosts[host].machine
                for workload in plan.workloads:
                    self._options[host, workload.name] = json.dumps(workload.options, sort_keys=True)

    def setup(self, host: str, config: str, workload: str) -> Setup:
        if (shared := self._setups.get((host, config))) is None:
            shared = self._setups[host, config] = self._setup_of_config(host, config)
        if not (boots := self._boots.get((host, config))):
            return shared
        records = (boot.workloads[workload] for boot in reversed(boots) if workload in boot.workloads)
        version = next((record.tool_version for record in records if record.tool_version), "")
        return shared | {
            f"the options of {workload}": self._options.get((host, workload), ""),
            f"the version of {workload}'s tool": version or self._tools[host].get(workload, ""),
        }

    def _setup_of_config(self, host: str, config: str) -> Setup:
        setup = {"the hardware": "guest" if host in self.guests else "metal"}
        setup |= {f"the machine's {part}": what for part, what in self._machines.get(host, {}).items()}
        if boots := self._boots.get((host, config)):
            state, request = self._state(host, config, -1), boots[-1].requested
            cpu = state.cpu
            setup |= {
                "the CPU": cpu.name and f"{cpu.name} {cpu.family} {cpu.model} {cpu.stepping}",
                f"the command line of {config}": repr(request.cmdline.split()),
                f"the kernel, firmware or settings that {config} asks for": repr(
                    sorted(request.all_settings.items() - request.windows.items())
                ),
                f"the Windows settings of {config}": repr(sorted(request.windows.items())),
                "the operating system": state.kernel and ("Windows" if state.windows else "Linux"),
            }
        return setup

    def versions(self, host: str, config: str) -> tuple[str, ...]:
        if (versions := self._versions.get((host, config))) is None:
            state = self._state(host, config, -1)
            windows = [*conditions(state.windows).values(), *state.windows.hotfixes] if state.windows else []
            versions = state.kernel, state.bios_build.name, *sorted(state.microcode), *windows
            self._versions[host, config] = versions
        return versions

    def built_from(self, host: str, config: str) -> BuiltFrom | None:
        boots = self._boots.get((host, config))
        return boots[-1].requested.built_from if boots else None

    def differences(self, earlier: "Conditions", host: str, config: str) -> list[str]:
        """Compares the first boot then with the last one now, so that an update in either sweep is seen."""
        boots = self._boots.get((host, config))
        asked = split_arguments(boots[-1].requested.cmdline) if boots else []
        now, then = self._state(host, config, -1), earlier._state(host, config, 0)
        return unasked_differences(now, then, asked, asked)

    def _state(self, host: str, config: str, place: int) -> ObservedState:
        boots = self._boots.get((host, config))
        return (boots[place].observed if boots else None) or _NOTHING


_NOTHING = ObservedState()
