"""How a sweep was started, and from that the commands that go on with it from any folder."""

import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from bootmatrix.host.settings import VARIABLE_PREFIX
from bootmatrix.results.folder import SweepFolder
from bootmatrix.util.handover import as_extra_vars
from bootmatrix.util.record_files import write_record

_FILE = "invocation.json"
_HARMLESS = re.compile(
    r"bootmatrix_(size|ignore|hooks|tools|work_directory|guest|[a-z_]+_seconds|reboot_timeout)"
    r"|ansible_(host|port|user|connection|become|become_method|python_interpreter)"
)
"""Any other variable may be a secret, so only its name is stored."""
_OF_THE_ORDER = ("experiment", "results", "resume", "retry", "sweep_id", "output_format", "__bisection")


class Invocation(BaseModel):
    directory: Path
    """The folder that the command was run in, which decides Ansible's settings, roles and relative paths."""
    experiment: Path
    inventories: list[str] = []
    was_limited: bool = False
    options: list[str] = []
    """Ansible's options that name a user or a file, or ask for a password."""
    variables: dict[str, Any] = {}
    """The extra variables that are known to be harmless."""
    withheld: list[str] = []
    """The names of the other extra variables."""

    def with_variables(
        self, given: Iterable[str], value_of: Callable[[str], Any], declared: Iterable[str]
    ) -> Self:
        """The variables that an experiment has `declared` are stored with its results anyway."""
        of_experiment = {VARIABLE_PREFIX + name for name in declared}
        names = [name for name in dict.fromkeys(given) if name not in _OF_THE_ORDER]
        kept = {name: value_of(name) for name in names if name in of_experiment or _HARMLESS.fullmatch(name)}
        withheld = [name for name in names if name not in kept]
        return self.model_copy(update={"variables": kept, "withheld": withheld})

    def command(self, words: Sequence[str], results: Path, limit: Sequence[str]) -> str:
        """`words` begin with the subcommand. `restore` has no --set."""
        settings = {
            name: value
            for name, value in self.variables.items()
            if words[0] != "restore" and name.startswith(VARIABLE_PREFIX) and isinstance(value, str)
        }
        others = {name: value for name, value in self.variables.items() if name not in settings}
        plain = json.dumps(others, ensure_ascii=False)
        text = as_extra_vars(others) if re.search(r"\{[{%#]", plain) else plain
        for_ansible = [*self.options, *["-e", text] * bool(others)]
        options = [
            *[("--limit", ",".join(limit))] * bool(limit),
            *[("--directory", str(self.directory))] * (self.directory != Path.cwd()),
            *[("--results", self.short(results))] * (self.short(results) != "results"),
            *(("-i", self.short(each)) for each in self.inventories),
            *(("--set", f"{name.removeprefix(VARIABLE_PREFIX)}={value}") for name, value in settings.items()),
        ]
        flat = (word for option in options for word in option)
        return shlex.join(["bootmatrix", *words, *flat, *["--"] * bool(for_ansible), *for_ansible])

    def short(self, path: Path | str) -> str:
        """Names a path from the command's folder. An inventory can also be a list of hosts."""
        inner = str(path).removeprefix(f"{self.directory}{os.sep}")
        return str(path) if inner.startswith(("-", "~")) else inner


def remember(folder: SweepFolder, host: str, invocation: Invocation) -> None:
    if recall(folder, host) != invocation:
        write_record(folder.host_folder(host) / _FILE, invocation)


def recall(folder: SweepFolder, host: str) -> Invocation | None:
    """Returns None for a sweep of an earlier release, and for one whose lab is not on this controller."""
    try:
        found = Invocation.model_validate_json((folder.host_folder(host) / _FILE).read_bytes())
        return found if found.directory.is_dir() else None
    except (OSError, ValueError):
        return None


def by_invocation(folder: SweepFolder, hosts: Iterable[str]) -> list[tuple[Invocation | None, list[str]]]:
    """Groups the hosts that one command serves. Slices can each have an inventory of their own."""
    recalled = {host: recall(folder, host) for host in hosts}
    groups: dict[str, list[str]] = defaultdict(list)
    for host, invocation in recalled.items():
        groups[invocation.model_dump_json() if invocation else ""].append(host)
    return [(recalled[names[0]], names) for names in groups.values()]
