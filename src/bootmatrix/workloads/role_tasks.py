"""The mistakes in a workload role's tasks that would otherwise show only after a host has rebooted."""

from collections.abc import Iterator
from pathlib import Path

from bootmatrix.host.shell import System
from bootmatrix.targets.survey import target_for
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Mapping, Node, Sequence, Text, descend, is_empty, to_plain
from bootmatrix.util.yamltext.parse import read_tree

ARGUMENTS = {
    "measure": ("script", "windows"),
    "packages": ("names", "apt", "dnf", "zypper"),
    "program": ("source", "windows", "file", "url", "sha256", "flags"),
    "tool": ("program", "beside", "member", "file", "source", "url", "sha256"),
}
"""Each of the collection's actions for workloads takes these arguments."""
_NAMING_A_FILE = ("script", "windows", "source")
_SEARCHED_FOLDERS = ("files", ".", "tasks/files", "tasks")
"""Ansible looks for a file in these folders of a role."""


def check_tasks(role: Path) -> None:
    """Only what is sure to fail is refused: a condition or a template is for Ansible to work out."""
    for file in sorted((role / "tasks").glob("*.y*ml")):
        if file.stem not in ("install", "main"):
            continue
        problems = Problems(file)
        for action, arguments in _plain_calls(file):
            given = values.as_fields(arguments, f"the arguments of {action}", ARGUMENTS[action], problems)
            for name in (given[key] for key in _NAMING_A_FILE if key in given):
                _require_file(role, name, problems)
        problems.raise_if_any()


def _plain_calls(file: Path) -> Iterator[tuple[str, Mapping]]:
    try:
        tasks = read_tree(file, Problems(file))
    except InputError:
        # Ansible reads more than we do, such as `!vault`, and refuses the rest before a host is touched.
        return
    for task in tasks.items if isinstance(tasks, Sequence) else []:
        for action in ARGUMENTS:
            arguments = descend(task, f"bootmatrix.lab.{action}")
            if isinstance(arguments, Mapping) and is_empty(descend(task, "when")):
                yield action, arguments


def _require_file(role: Path, name: Node, problems: Problems) -> None:
    # An earlier task may write a file at a full path.
    if not isinstance(name, Text) or is_empty(name) or "{" in name.text or name.text.startswith(("/", "~")):
        return
    if not any((role / folder / name.text).is_file() for folder in _SEARCHED_FOLDERS):
        problems.add(name.line, f"there is no file {quoted(name.text)}. Put it in {role / 'files'}.")


_ACTION = "bootmatrix.lab.measure"


def only_script(role: Path, system: System) -> Path | None:
    """Returns None if anything in the role could make Ansible do more than measure that one file."""
    has_variables = any((role / folder).exists() for folder in ("defaults", "vars"))
    main = role / "tasks/main.yml"
    if has_variables or any(role.glob("meta/main*")) or list(role.glob("tasks/main*")) != [main]:
        return None
    arguments = _arguments_of_only_task(main)
    name = arguments.get(target_for(system).script_argument)
    if not isinstance(name, str) or "{" in name or arguments.keys() - set(ARGUMENTS["measure"]):
        return None
    script = role / "files" / name
    return script if script.is_file() else None


def _arguments_of_only_task(file: Path) -> dict[str, object]:
    problems = Problems(file)
    try:
        tasks = to_plain(read_tree(file, problems))
        problems.raise_if_any()
    except InputError:
        return {}
    match tasks:
        case [dict(task)] if task.keys() - {"name"} == {_ACTION} and isinstance(task[_ACTION], dict):
            return dict(task[_ACTION])
    return {}
