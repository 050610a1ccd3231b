"""One round trip that does all of a workload's runs, and the splitting of its reply."""

import json
import re
import secrets
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from bootmatrix.host.settings import Size
from bootmatrix.host.shell import Sections, Shell, System, last_words, read_sections
from bootmatrix.targets.interface import WorkloadError
from bootmatrix.targets.survey import target_for
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.workloads.costs import Usage, read_usage, was_throttled
from bootmatrix.workloads.description import WorkloadDescription

MOST_OUTPUT = 2**20
"""Characters that one run may print."""
_SPARE_SECONDS = 120
"""For connecting, and for removing the runs' files."""
_TIMEOUT_STATUSES = (124, 137)
_CLOCK_TICK = 0.01
_RUN = re.compile(r"(\d+) (\d+) (\d[\d.]*(?:e-9)?) (\d[\d.]*(?:e-9)?)$", re.M)


@dataclass(frozen=True)
class Job:
    script: str
    """The text of the role's script, which does one run."""
    description: WorkloadDescription
    options: dict[str, Any]
    """Complete, as `WorkloadRole.options_for` gives them."""
    size: Size
    runs: int
    boot_id: str
    """The boot whose state was verified."""
    work_directory: str
    """A folder on the host, on the file system to be measured."""
    system: System = "linux"
    state_script: str = ""
    """Prints the machine's state. It is run before the warm-up and after each run."""

    @property
    def time_limit(self) -> float:
        """Of one run. A role that declares the option `time_limit` lets experiments change it."""
        given = self.options.get("time_limit")
        if isinstance(given, int | float) and given > 0:
            return given
        return self.description.sizes[self.size].time_limit


@dataclass(frozen=True)
class Run:
    number: int
    """0 is the warm-up."""
    status: int
    seconds: float
    output: str
    usage: Usage = field(default_factory=Usage)

    @property
    def label(self) -> str:
        return run_label(self.number)

    def overran(self, time_limit: float) -> bool:
        # A script can end with these statuses by itself, as when the kernel kills it for its memory.
        return self.status in _TIMEOUT_STATUSES and self.seconds >= time_limit - 2 * _CLOCK_TICK


@dataclass(frozen=True)
class StateReading:
    after_run: int | None
    """None before the warm-up."""
    sections: Sections


@dataclass(frozen=True)
class Transcript:
    """The host's reply."""

    text: str
    mark: str
    """Starts our own lines. It is random, so that no tool's output is taken for one."""

    def runs(self) -> list[Run]:
        """In order, up to and including the first that failed."""
        _, has_rebooted, rest = self.text.partition(f"{self.mark} boot ")
        if has_rebooted:
            boot_id = rest.partition("\n")[0]
            raise WorkloadError(
                f"the host has rebooted since its state was verified (its boot id is now "
                f"{printable(boot_id)}), so nothing was run"
            )
        body, ended, _ = self.text.rpartition(f"\n{self.mark} end")
        report, *headed = body.split(f"\n==> {self.mark}-")
        outputs = [text.partition(" <==\n")[2] for text in headed]
        lines = [run.groups() for run in map(_RUN.match, report.split(f"{self.mark} run ")[1:]) if run]
        if not ended or not lines or len(lines) != len(outputs):
            raise WorkloadError(f"the host could not carry out the runs: {last_words(self.text)}")
        runs = []
        for (number, status, start, end), output in zip(lines, outputs, strict=True):
            seconds = float(Decimal(end) - Decimal(start))
            usage = read_usage(report, self.mark, int(number), seconds)
            runs.append(Run(int(number), int(status), seconds, output, usage))
        return runs

    @property
    def throttled(self) -> bool | None:
        return was_throttled(self.text, self.mark)

    @property
    def states(self) -> list[StateReading]:
        """The first reading, and each one that differs from the one before it."""
        return [
            StateReading(None if when == "before" else int(when), read_sections(text))
            for when, text in self._blocks("state")
        ]

    @property
    def timers(self) -> list[str]:
        listed = dict(self._blocks("timers"))
        return fired_timers(listed.get("before", ""), listed.get("after", ""))

    def _blocks(self, kind: str) -> list[tuple[str, str]]:
        return re.findall(rf"^{self.mark} {kind} (\w+)\n(.*?)^{self.mark} done$", self.text, re.M | re.S)


def run_label(number: int) -> str:
    return f"run {number}" if number else "the warm-up"


def run_job(shell: Shell, job: Job) -> Transcript:
    mark, target = f"bootmatrix-{secrets.token_hex(8)}", target_for(job.system)
    windows_folder = job.options.get(job.description.windows_folder_option or "")
    script = target.runs_script(
        job.script.removeprefix("\ufeff").replace("\r\n", "\n"),
        _environment(job.options),
        mark=mark,
        runs=job.runs,
        time_limit=_as_text(job.time_limit),
        boot_id=job.boot_id,
        state_script=job.state_script,
        work_directory=target.work_directory(job.work_directory, windows_folder),
        # Output that was cut here is over the limit even if each character took four bytes.
        most_bytes=4 * (MOST_OUTPUT + 1),
    )
    if "\0" in script:
        raise WorkloadError("the script or an option holds a NUL character, which a shell cannot take")
    reply = shell.run(script, (job.runs + 1) * (job.time_limit + target.extra_run_seconds) + _SPARE_SECONDS)
    return Transcript(reply.output, mark)


def _environment(options: dict[str, Any]) -> dict[str, str]:
    for name in options:
        if not re.fullmatch(r"\w+", name, re.ASCII):
            raise WorkloadError(
                f"the option {printable(quoted(name))} cannot be a shell variable. "
                "Rename it in the role, using only letters, digits and underscores"
            )
    return {f"option_{name}": _as_text(value) for name, value in options.items()}


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool() | dict():
            return json.dumps(value)
        case float():
            return f"{Decimal(repr(value)):f}".removesuffix(".0")
        case list():
            return "\n".join(map(_as_text, value))
        case _:
            return str(value)


_FIRED = "LastTriggerUSecMonotonic"


def fired_timers(before: str, after: str) -> list[str]:
    """Takes what `systemctl show` printed around the runs. A timer is `running` while its service is."""
    earlier, later = _by_name(before), _by_name(after)
    busy = {name for name, timer in earlier.items() if timer["SubState"] == "running"}
    fired = {
        name
        for name, timer in later.items()
        if timer[_FIRED] not in ("", "0", earlier.get(name, Sections())[_FIRED])
    }
    return sorted(busy | fired)


def _by_name(shown: str) -> dict[str, Sections]:
    timers = (Sections(re.findall(r"^(\w+)=(.*)$", block, re.M)) for block in shown.split("\n\n"))
    return {timer["Id"]: timer for timer in timers if timer["Id"]}
