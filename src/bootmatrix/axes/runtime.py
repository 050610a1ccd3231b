"""Run-time settings as an axis. They are written after start-up and read back, and any reboot undoes them."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, Self

from pydantic import BaseModel

from bootmatrix.axes.interface import Axis, Clocks, Trial, Visit
from bootmatrix.host.host import Host
from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.linux.cmdline import split_arguments
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows.settings import on_or_off
from bootmatrix.targets.linux.probe import read_partial_state
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Node, descend

GOVERNORS = ("performance", "powersave", "schedutil", "ondemand", "conservative", "userspace")

_CPU = "/sys/devices/system/cpu"
_GOVERNOR = f"{_CPU}/cpu[0-9]*/cpufreq/scaling_governor"
_BOOST, _NO_TURBO = f"{_CPU}/cpufreq/boost", f"{_CPU}/intel_pstate/no_turbo"
_HUGE_PAGES = "/sys/kernel/mm/transparent_hugepage/enabled"
_SMT_ARGUMENTS = {"off": "nosmt", "forceoff": "nosmt=force"}
_LASTING = (
    *(
        "/sys/firmware/*",
        "/sys/fs/pstore/*",
        "*/firmware-attributes/*",
        "/sys/class/firmware/*",
        "*/dell_rbu/*",
    ),
    *("*/nvmem", "*/eeprom", "*/vpd", "*/wakealarm", "*/charge_control_*", "*/md/*", "*/bcache/*"),
)
"""A write to one of these outlasts a reboot."""
_SYSCTL_NAME = re.compile(r"[\w*-]+([./][\w*@:-]+)+", re.ASCII)
_TRUTH = {"Y": "1", "N": "0"}
_MOST_BYTES = 65536

# With an empty IFS a pattern is expanded and not split. A link may lead anywhere, so its end is checked too.
_WRITE = f"""\
write_setting() (
    IFS=
    for file in $root$1; do
        [ -e "$file" ] || continue
        real=$(readlink -f "$file")
        case ${{real#"$root"}} in
        {" | ".join(_LASTING)}) said="it would outlast the reboot" ;;
        /sys/* | /proc/*) said=$({{ printf '%s\\n' "$2" | cat >"$file"; }} 2>&1) && continue ;;
        *) said="it leads out of /sys and /proc" ;;
        esac
        section "refused ${{file#"$root"}}"
        printf '%s\\n' "$said"
    done
)
"""
_READ = f"""\
read_setting() (
    IFS=
    for file in $root$2; do
        [ ! -f "$file" ] || ! text=$(head -c {_MOST_BYTES} "$file" 2>/dev/null) ||
            printf '\\n@@bootmatrix %s %s\\n%s\\n' "$1" "${{file#"$root"}}" "$text"
    done
)
"""


class _Watched(BaseModel):
    """Holds what any config of the sweep sets. Every boot reads it all, so that configs can be told apart."""

    paths: dict[str, str] = {}


class RuntimeAxis(Axis):
    sysctl: dict[str, str] = {}
    sysfs: dict[str, str] = {}
    governor: str = ""
    turbo: bool | None = None

    @classmethod
    def read(cls, node: Node, problems: Problems) -> Self:
        return cls(
            sysctl=_read_settings(descend(node, "sysctl"), "sysctl", problems),
            sysfs=_read_settings(descend(node, "sysfs"), "sysfs", problems),
            governor=values.as_choice(descend(node, "governor"), "'governor'", GOVERNORS, problems) or "",
            turbo=values.as_boolean(descend(node, "turbo"), "'turbo'", problems),
        )

    def things_set(self) -> list[str]:
        return [*(f"the file {path}" for _, path, _ in self._writes), *self._clock_labels]

    def as_given(self) -> dict[str, Any]:
        given = {
            "sysctl": self.sysctl,
            "sysfs": self.sysfs,
            "governor": self.governor,
            "turbo": on_or_off(self.turbo),
        }
        return {key: value for key, value in given.items() if value}

    def in_words(self) -> list[str]:
        return [f"{label}: {value}" for label, value in self._labels.items()]

    @classmethod
    def stage(cls, host: Host, visit: Visit, configs: Mapping[str, Self]) -> None:
        watched = visit.memory(_Watched).paths
        for config in configs.values():
            watched |= {label: path for label, path, _ in config._writes}
            watched |= dict.fromkeys(config._clock_labels, "")

    def ask(self, trial: Trial) -> None:
        request, usual = trial.request, trial.request.clocks
        turbo = usual.turbo if self.turbo is None else self.turbo
        request.clocks = clocks = Clocks(governor=self.governor or usual.governor, turbo=turbo)
        request.settings |= self._labels
        writes = [(_GOVERNOR, clocks.governor)] * bool(clocks.governor)
        writes += [] if turbo is None else [(_NO_TURBO, str(int(not turbo))), (_BOOST, str(int(turbo)))]
        writes += [(path, value) for _, path, value in self._writes]
        if writes:
            trial.boot.after_start += _WRITE + "".join(
                f"write_setting {shlex.join(each)}\n" for each in writes
            )
        for path, value in writes:
            if fnmatchcase(f"{_CPU}/smt/control", path) and value in _SMT_ARGUMENTS:
                trial.implied.append(_SMT_ARGUMENTS[value])

    def set_up(self, trial: Trial) -> None:
        expected = [path for path in trial.request.expect if path.startswith("/")]
        trial.boot.readings += argument_readings(trial.request.cmdline) + _reading_script("file", expected)

    @classmethod
    def observing_script(cls, visit: Visit) -> str:
        return _reading_script("setting", list(filter(None, visit.memory(_Watched).paths.values())))

    @classmethod
    def observe(cls, visit: Visit, sections: Sections) -> dict[str, str]:
        state = read_partial_state(sections)
        clocks = {"governor": state.governor, "turbo": on_or_off(state.turbo)}
        return {
            label: ", ".join(dict.fromkeys(map(_chosen, _files(sections, "setting", path).values())))
            if path
            else clocks[label]
            for label, path in visit.memory(_Watched).paths.items()
        }

    def prove(self, trial: Trial, state: ObservedState) -> list[str]:
        sections, request = trial.arrival.sections, trial.request
        problems = list(_clock_problems(request.clocks, state))
        for label, path, value in self._writes:
            problems.append(
                _problem(
                    label, path, value, _files(sections, "setting", path), _files(sections, "refused", path)
                )
            )
        problems += argument_problems(request.cmdline, sections, [path for _, path, _ in self._writes])
        for path, text in request.expect.items():
            if path.startswith("/"):
                problems.append(_unmet(path, text, _files(sections, "file", path)))
        return problems

    @property
    def _writes(self) -> list[tuple[str, str, str]]:
        """Returns the label, the path and the value of each sysctl and each file."""
        return [
            *((f"sysctl {name}", _sysctl_path(name), value) for name, value in self.sysctl.items()),
            *((path, path, value) for path, value in self.sysfs.items()),
        ]

    @property
    def _clock_labels(self) -> dict[str, str]:
        clocks = {"governor": self.governor, "turbo": on_or_off(self.turbo)}
        return {label: value for label, value in clocks.items() if value}

    @property
    def _labels(self) -> dict[str, str]:
        return {label: value for label, _, value in self._writes} | self._clock_labels


def check_path(path: str, folders: tuple[str, ...], line: int, problems: Problems) -> None:
    if not path.startswith(folders) or not path.isascii() or not path.isprintable() or "\\" in path:
        problems.add(line, f"{quoted(path)} is not a file under {' or '.join(folders)}. Give its full path.")
    elif not {"", ".", ".."}.isdisjoint(path.split("/")[1:]):
        problems.add(line, f"{quoted(path)} has a detour or ends in a slash. Give the plain path of a file.")


def _read_settings(node: Node, key: str, problems: Problems) -> dict[str, str]:
    settings = {}
    for name, entry in values.as_entries(node, quoted(key), problems).items():
        line, earlier = entry.key.line, problems.count
        if "=" in name:
            problems.add(line, f"in '{key}', write {quoted(name.replace('=', ': ', 1))} for {quoted(name)}.")
        elif key == "sysfs":
            check_path(name, ("/sys/",), line, problems)
            if any(fnmatchcase(name, lasting) for lasting in _LASTING):
                problems.add(line, f"a write to {name} would outlast the reboot. Remove it, or use `bios`.")
        elif not _SYSCTL_NAME.fullmatch(name):
            problems.add(
                line, f"{quoted(name)} is not a sysctl. Name it as `sysctl -a` does, such as vm.swappiness."
            )
        settings[name] = " ".join(
            (values.as_text(entry.value, f"the value of {quoted(name)}", problems) or "").split()
        )
        if problems.count == earlier and not (settings[name] and settings[name].isprintable()):
            problems.add(line, f"{quoted(name)} has no value that can be written. Write it as `NAME: VALUE`.")
    return settings


def _sysctl_path(name: str) -> str:
    """In a name with dots, a slash stands for a dot, as in net.ipv4.conf.eth0/100.forwarding."""
    has_dots = "/" not in name.partition(".")[0]
    return "/proc/sys/" + (name.translate(str.maketrans("./", "/.")) if has_dots else name)


def argument_readings(cmdline: str) -> str:
    return _reading_script("file", [path for _, path, _ in _set_by_arguments(cmdline)])


def argument_problems(cmdline: str, sections: Sections, written: Sequence[str] = ()) -> list[str]:
    """A file that is `written` after start-up no longer shows its argument."""
    problems = (
        _problem(argument, path, value, _files(sections, "file", path), {})
        for argument, path, value in _set_by_arguments(cmdline)
        if not any(fnmatchcase(path, pattern) for pattern in written)
    )
    return list(filter(None, problems))


def _set_by_arguments(cmdline: str) -> list[tuple[str, str, str]]:
    """Returns the argument, the file and the value for each argument whose effect a file shows."""
    found = {}
    for argument in split_arguments(cmdline):
        name, _, value = argument.partition("=")
        if name.startswith(("sysctl.", "sysctl/")):
            path = "/proc/sys/" + name[len("sysctl.") :].replace(".", "/")
            found[path] = (argument, path, value)
        elif name.replace("-", "_") == "transparent_hugepage":
            found[_HUGE_PAGES] = (argument, _HUGE_PAGES, value)
    return list(found.values())


def _reading_script(kind: str, paths: list[str]) -> str:
    return _READ + "".join(f"read_setting {kind} {shlex.quote(path)}\n" for path in paths) if paths else ""


def _files(sections: Sections, kind: str, pattern: str) -> dict[str, str]:
    """As in a shell, a star in the pattern does not reach across a slash."""
    return {
        path: " ".join(text.split())
        for path, text in sections.under(f"{kind} ").items()
        if fnmatchcase(path, pattern) and path.count("/") == pattern.count("/")
    }


def _chosen(text: str) -> str:
    """A list of choices marks its own, as in `always [never]`. Other brackets are part of the text."""
    found = re.fullmatch(r"[\w +-]*\[([\w+-]+)\][\w +-]*", text)
    return found[1] if found else text


def _problem(label: str, pattern: str, value: str, read: dict[str, str], refused: dict[str, str]) -> str:
    wanted = " ".join(value.split())
    for path, said in refused.items():
        return f"{label} was not set: {path} refused {quoted(value)} ({said.rpartition(': ')[2]})."
    if not read:
        return f"{label} did not take effect: the host has no readable file {pattern}. Check its name."
    for path, text in read.items():
        if wanted not in (text, _chosen(text), _TRUTH.get(text)):
            return (
                f"{label} did not take effect: {path} reads {quoted(text)}, not {quoted(value)}. "
                "Give the value as the file shows it, and stop any service that sets another."
            )
    return ""


def _unmet(pattern: str, expected: str, read: dict[str, str]) -> str:
    opening = f"The config expects {expected!r} of {pattern}, but"
    for path, text in read.items():
        # A whole word must match, or `1` would be found in `10`.
        if not re.search(
            rf"(?<![\w.-]){re.escape(expected)}(?![\w.-])", text if "[" in expected else _chosen(text)
        ):
            return f"{opening} {'it' if path == pattern else path} reads {quoted(text)}."
    return "" if read else f"{opening} the host has no such file."


def _clock_problems(clocks: Clocks, state: ObservedState) -> Iterator[str]:
    if clocks.governor and not state.governor:
        yield "The host has no cpufreq driver, so its governor cannot be set. Remove `governor`."
    elif clocks.governor and state.governor != clocks.governor:
        yield (
            f"The governor is {state.governor}, and {clocks.governor} was asked for. Choose one in "
            "the host's scaling_available_governors, and stop any service that sets another."
        )
    if clocks.turbo is not None and state.turbo is None:
        yield "The host's kernel has no switch for turbo. Remove `turbo`, and set it in the BIOS."
    elif clocks.turbo is not None and state.turbo != clocks.turbo:
        yield (
            f"Turbo is {on_or_off(state.turbo)}, and {on_or_off(clocks.turbo)} was asked for. "
            "Check the BIOS, and stop any service that sets it."
        )
