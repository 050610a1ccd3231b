"""Telling a role that only runs a script, whose task Ansible need not be asked to carry out."""

from pathlib import Path

from bootmatrix.host.shell import System
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.yamltext.nodes import to_plain
from bootmatrix.util.yamltext.parse import read_tree

SCRIPT_ARGUMENTS: dict[System, str] = {"linux": "script", "windows": "windows"}
"""The argument of the action that names the script for each system."""
_ACTION = "bootmatrix.lab.measure"


def only_script(role: Path, system: System) -> Path | None:
    """None if anything in the role could make Ansible do more, or otherwise, than measure that file."""
    has_variables = any((role / folder).exists() for folder in ("defaults", "vars"))
    main = role / "tasks/main.yml"
    if has_variables or any(role.glob("meta/main*")) or list(role.glob("tasks/main*")) != [main]:
        return None
    arguments = _arguments_of_only_task(main)
    name = arguments.get(SCRIPT_ARGUMENTS[system])
    if not isinstance(name, str) or "{" in name or arguments.keys() - SCRIPT_ARGUMENTS.values():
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
