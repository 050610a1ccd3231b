"""The files on the controller that decide what a workload runs, and their digests."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from bootmatrix.experiment.model import Experiment
from bootmatrix.experiment.plan import Plan
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.workloads import command
from bootmatrix.workloads.catalog import Catalog
from bootmatrix.workloads.role import WorkloadRole

_NEVER_RUN = re.compile(
    r"(.*/)?(\.git\w*|__pycache__|\.DS_Store|\.galaxy_install_info|\..*\.sw.|.*~|\.?#[^/]*)"
    r"|(README|LICEN[CS]E|COPYING|CHANGELOG)[^/]*|molecule|\.[^/]*"
)
"""These paths in a role are left by editors and tools, or are only for its readers and testers."""
_YAML_IN_ROLE = re.compile(r"(tasks|handlers)/.*\.ya?ml|meta/main(\.ya?ml)?")
_NAMING_A_ROLE = ("include_role", "import_role")
_NAMING_A_FILE = (
    "script",
    "windows",
    "source",
    "src",
    "file",
    "include_tasks",
    "import_tasks",
    "include_vars",
)
_ROLE_PATH = re.compile(r"^\{\{\s*role_path\s*\}\}/")
_SYSTEM_FOLDER = re.compile(r"/(usr|s?bin|lib\w*|etc|proc|sys|dev|run|var|boot)/")
"""An option that names a file there means the host's, and not the controller's."""


class UsedFile(BaseModel):
    path: Path
    sha256: str
    stamp: tuple[int, int]
    """Its size and the time of its last change, so that only a file that was touched is read again."""

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(path=path, stamp=_stamp(path), sha256=sha256_of(path))

    @property
    def has_changed(self) -> bool:
        if not self.path.is_file():
            return True
        return _stamp(self.path) != self.stamp and sha256_of(self.path) != self.sha256


UsedFiles = dict[str, dict[str, UsedFile]]
"""The keys are the workload, and then a name that is the same on every controller."""


def used_files(experiment: Experiment, file: Path, plan: Plan, catalog: Catalog) -> UsedFiles:
    """The result is the same whichever hosts take part, so that slices and resumes agree."""
    given = {use.name: use.options for use in experiment.workloads}
    roles = {each.name: catalog.find(each.role) for host in plan.hosts.values() for each in host.workloads}
    used = {}
    for workload, role in roles.items():
        paths = dict(_of_role(role.path, "", catalog, set()))
        options, scripts = given.get(workload, {}), {}
        if role.description.is_command:
            options = {key: value for key, value in options.items() if key not in command.NOT_FILES}
            scripts = command.scripts_of(options, file)
        paths |= _of_options(role, options, [file.absolute().parent, Path.cwd()])
        paths |= {f"{options[key]} (option {key})": script for key, script in scripts.items()}
        used[workload] = {_as_text(name): UsedFile.at(path) for name, path in sorted(paths.items())}
    return used


def digests_of(used: UsedFiles) -> dict[str, dict[str, str]]:
    return {workload: {name: file.sha256 for name, file in files.items()} for workload, files in used.items()}


def hook_files(hooks: Mapping[str, list[Path]], catalog: Catalog) -> dict[str, UsedFile]:
    """Returns one host's hooks and the files and roles that they name, wherever a controller keeps them."""
    used = {}
    for moment, files in hooks.items():
        for place, file in enumerate(files, 1):
            hook = f"{moment} {place}" if place > 1 else moment
            for name, path in _of_tasks(file, file.name, catalog, set()):
                used[_as_text(f"{name} ({hook})")] = UsedFile.at(path)
    return used


def _of_tasks(file: Path, name: str, catalog: Catalog, seen: set[Path]) -> Iterator[tuple[str, Path]]:
    if file.resolve() in seen:
        return
    seen.add(file.resolve())
    yield name, file
    for key, value in _entries(_read_yaml(file)):
        for other in _roles_named(key, value):
            if found := _find_role(other, file.parent / "roles" / "any", catalog):
                yield from _of_role(found, f"{found.name}/", catalog, seen)
        # As in a role, a full path may be on the host. A script's arguments follow its name.
        if key in _NAMING_A_FILE and isinstance(value, str) and not value.startswith("/"):
            word = value.partition(" ")[0] if key == "script" else value
            places = (file.parent / folder / word for folder in ("files", "templates", "."))
            if path := next(filter(_is_file, places), None):
                is_tasks = key.endswith("_tasks") or (key == "file" and path.suffix in (".yml", ".yaml"))
                yield from _of_tasks(path, word, catalog, seen) if is_tasks else [(word, path)]


def _of_role(role: Path, prefix: str, catalog: Catalog, seen: set[Path]) -> Iterator[tuple[str, Path]]:
    """Yields a role's files, those of the roles that it uses, and others that its tasks name."""
    if role.resolve() in seen:
        return
    seen.add(role.resolve())
    for name, file in _files_in(role):
        yield prefix + name, file
        for key, value in _entries(_read_yaml(file)) if _YAML_IN_ROLE.fullmatch(name) else ():
            for other in _roles_named(key, value):
                if found := _find_role(other, role, catalog):
                    yield from _of_role(found, f"{found.name}/", catalog, seen)
            if key in _NAMING_A_FILE and isinstance(value, str) and (outside := _outside(role, value)):
                yield prefix + _ROLE_PATH.sub("", value), outside


def _files_in(folder: Path, prefix: str = "", above: tuple[Path, ...] = ()) -> Iterator[tuple[str, Path]]:
    """Links are followed, except in a circle."""
    if folder.resolve() in above:
        return
    for path in sorted(folder.iterdir()):
        if _NEVER_RUN.fullmatch(name := prefix + path.name):
            continue
        if path.is_dir():
            yield from _files_in(path, f"{name}/", (*above, folder.resolve()))
        elif path.is_file():
            yield name, path


def _read_yaml(file: Path) -> object:
    """Ansible refuses a file that is not YAML, before any host is touched."""
    try:
        return YAML(typ="base", pure=True).load(file)
    except YAMLError:
        return None


def _entries(tree: object) -> Iterator[tuple[str, Any]]:
    """Each key at any depth, without its collection, and its value."""
    if isinstance(tree, dict):
        yield from ((str(key).rpartition(".")[2], value) for key, value in tree.items())
    for inner in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _entries(inner)


def _roles_named(key: str, value: object) -> list[str]:
    if key in _NAMING_A_ROLE and isinstance(value, str):
        return re.findall(r"\bname=(\S+)", value)
    items = value if key == "dependencies" and isinstance(value, list) else [value] * (key in _NAMING_A_ROLE)
    names = (item.get("role") or item.get("name") if isinstance(item, dict) else item for item in items)
    return [name for name in names if isinstance(name, str) and name]


def _find_role(name: str, user: Path, catalog: Catalog) -> Path | None:
    """Looks where Ansible would. A name that only a template gives is not found."""
    collections = (
        root / inner / Path(*parts[:2], "roles", *parts[2:])
        for parts in [name.split(".")]
        if len(parts) > 2
        for root in catalog.collections_paths
        for inner in ("ansible_collections", "")
    )
    if _ROLE_PATH.match(name):
        name = str(user / _ROLE_PATH.sub("", name))
    ours = name.removeprefix("bootmatrix.lab.")
    plain = (folder / ours for folder in (user.parent, *catalog.roles_paths, Path.cwd()))
    return next((path.resolve() for path in (*collections, *plain) if (path / "tasks").is_dir()), None)


def _outside(role: Path, text: str) -> Path | None:
    """A full path is left out, since an earlier task may write it, or it may be on the host."""
    name = _ROLE_PATH.sub("", text)
    places = (role / folder / name for folder in ("files", "templates", "tasks", "."))
    return next(filter(_is_file, places), None) if name.startswith("../") else None


def _of_options(role: WorkloadRole, given: Mapping[str, Any], folders: list[Path]) -> dict[str, Path]:
    found = {}
    for size in role.description.sizes:
        for option, value in (role.preset(size) | dict(given)).items():
            for text in _texts(value):
                places = [folder / _expanded(text) for folder in folders]
                ours = [path for path in places if _is_on_controller(path, folders)]
                if file := next(filter(_is_file, ours), None):
                    found[f"{text} (option {option})"] = file
                elif role.options[option].type == "path":
                    for folder in [path for path in ours if _is_inner_folder(path, folders)][:1]:
                        found |= {f"{text}/{name} (option {option})": at for name, at in _files_in(folder)}
    return found


def _texts(value: object) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)
        ]
    return [value] if isinstance(value, str) and value else []


def _expanded(text: str) -> Path:
    return Path.home() / text[2:] if text.startswith("~/") else Path(text)


def _is_on_controller(path: Path, folders: list[Path]) -> bool:
    is_near = any(path.is_relative_to(folder) for folder in folders if folder != folder.parent)
    return is_near or not _SYSTEM_FOLDER.match(str(path))


def _is_inner_folder(path: Path, folders: list[Path]) -> bool:
    """A folder outside the lab's is likely a place to work in, such as /tmp, and is not read."""
    if not os.path.isdir(path):  # noqa: PTH112
        return False
    inside = any(folder.resolve() in path.resolve().parents for folder in folders)
    return inside and not any(folder.resolve().is_relative_to(path.resolve()) for folder in folders)


def _is_file(path: Path) -> bool:
    # Unlike Path's method, os.path's does not raise for an overlong name, such as a whole command.
    return os.path.isfile(path) and os.access(path, os.R_OK)  # noqa: PTH113


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_ctime_ns


def _as_text(name: str) -> str:
    return name.encode(errors="surrogateescape").decode(errors="replace")
