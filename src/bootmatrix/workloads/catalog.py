"""Finds the role that a workload's name stands for."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from bootmatrix.util import shipped
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.workloads.role import WorkloadRole, read_role

_PREFIX = "workload_"
_OUR_COLLECTION = "bootmatrix.lab"
_QUALIFIED = re.compile(r"(\w+\.\w+)\.(\w+)")


class Catalog:
    """Holds the user's roles, in the order of their paths, and then the shipped ones."""

    def __init__(self, roles_paths: Sequence[Path] = (), collections_paths: Sequence[Path] = ()) -> None:
        self.roles_paths = [path.absolute() for path in (*roles_paths, shipped.ROLES)]
        self.collections_paths = [path.absolute() for path in collections_paths]
        self._found: dict[str, WorkloadRole] = {}

    def find(self, name: str) -> WorkloadRole:
        if name not in self._found:
            qualified = _QUALIFIED.fullmatch(name)
            self._found[name] = self._in_collection(*qualified.groups()) if qualified else self._on_path(name)
        return self._found[name]

    def names(self) -> list[str]:
        """Names the roles on the paths. One in another collection is found only by its full name."""
        return sorted(self._paths())

    def _paths(self) -> dict[str, Path]:
        paths: dict[str, Path] = {}
        for folder in self.roles_paths:
            for role in _subfolders(folder):
                if role.name.startswith(_PREFIX):
                    paths.setdefault(role.name.removeprefix(_PREFIX), role)
        return paths

    def _on_path(self, name: str) -> WorkloadRole:
        paths = self._paths()
        if name not in paths:
            raise _unknown(name, self._rename(name) or suggest(name.removeprefix(_PREFIX), sorted(paths)))
        path = paths[name]
        is_ours = path.resolve() == (shipped.ROLES / path.name).resolve()
        return read_role(name, f"{_OUR_COLLECTION}.{path.name}" if is_ours else str(path), path)

    def _rename(self, name: str) -> str | None:
        """Returns the remedy for a workload role whose folder lacks the prefix."""
        for role in (role for folder in self.roles_paths for role in _subfolders(folder)):
            if role.name == name and not name.startswith(_PREFIX) and any(role.glob("meta/workload.y*ml")):
                return f"Rename {role} to {_PREFIX}{name}."
        return None

    def _in_collection(self, collection: str, role: str) -> WorkloadRole:
        name = f"{collection}.{role}"
        folder = self._roles_folder(collection)
        if folder is None:
            raise _unknown(name, f"The collection {collection} is not on the collections path. Install it.")
        paths = {path.name: path for path in _subfolders(folder)}
        if role not in paths:
            raise _unknown(name, suggest(name, (f"{collection}.{other}" for other in paths)))
        return read_role(role.removeprefix(_PREFIX), name, paths[role])

    def _roles_folder(self, collection: str) -> Path | None:
        if collection == _OUR_COLLECTION:
            return shipped.ROLES
        for path in (*self.collections_paths, *map(Path, sys.path)):
            root = path if path.name == "ansible_collections" else path / "ansible_collections"
            folder = root.joinpath(*collection.split("."))
            if os.access(folder, os.X_OK):
                return folder.absolute() / "roles"
        return None


def default_catalog(experiment_file: Path | None) -> Catalog:
    """Looks beside the experiment, in the current folder, and where Ansible is configured to look."""
    nearby = nearby_folders(experiment_file) if experiment_file else [Path.cwd()]
    roles_paths, collections_paths = _ansible_paths()
    return Catalog(
        [*(folder / "roles" for folder in nearby), *roles_paths],
        [*(folder / "collections" for folder in nearby), *collections_paths],
    )


def _ansible_paths() -> list[list[Path]]:
    """Asks Ansible for its roles path and its collections path."""
    # Importing `ansible.constants` would fix the settings before the launcher has added its own.
    from ansible.config.manager import ConfigManager
    from ansible.errors import AnsibleError

    try:
        setting = ConfigManager().get_config_value
        home = {"ANSIBLE_HOME": setting("ANSIBLE_HOME")}
        return [
            list(map(Path, setting(name, variables=home)))
            for name in ("DEFAULT_ROLES_PATH", "COLLECTIONS_PATHS")
        ]
    except AnsibleError as error:
        raise InputError(f"not a valid Ansible configuration. Correct it: {error}") from error


def nearby_folders(experiment_file: Path) -> list[Path]:
    """Returns the experiment's folder, and those that may be its lab's."""
    folder = experiment_file.absolute().parent
    return list(dict.fromkeys([folder, *[folder.parent] * (folder.name == "experiments"), Path.cwd()]))


def _subfolders(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.is_dir())
    except OSError:
        # Most folders on Ansible's default path do not exist.
        return []


def _unknown(name: str, remedy: str) -> InputError:
    return InputError(printable(f"unknown workload {quoted(name)}. {remedy}"))
