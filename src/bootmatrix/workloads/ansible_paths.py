"""Where Ansible is configured to look for roles and collections, worked out without importing it."""

import configparser
import os
import stat
from pathlib import Path

from bootmatrix.util.errors import InputError
from bootmatrix.util.textfile import read_text

_SYSTEM_ROLES = (Path("/usr/share/ansible/roles"), Path("/etc/ansible/roles"))
_SYSTEM_COLLECTIONS = (Path("/usr/share/ansible/collections"),)


def configured_paths() -> tuple[list[Path], list[Path]]:
    """The roles path and the collections path."""
    file = _config_file()
    settings = _read_defaults(file) if file else {}

    def setting(variable: str, key: str) -> list[Path]:
        if variable in os.environ:
            return _split(os.environ[variable], Path.cwd())
        return _split(settings.get(key, ""), file.parent) if file else []

    home = (setting("ANSIBLE_HOME", "home") or [_expand("~/.ansible")])[0]
    return (
        setting("ANSIBLE_ROLES_PATH", "roles_path") or [home / "roles", *_SYSTEM_ROLES],
        setting("ANSIBLE_COLLECTIONS_PATH", "collections_path")
        or [home / "collections", *_SYSTEM_COLLECTIONS],
    )


def _config_file() -> Path | None:
    candidates = []
    if named := os.environ.get("ANSIBLE_CONFIG"):
        path = _expand(named)
        candidates.append(path / "ansible.cfg" if path.is_dir() else path)
    # Ansible ignores the file in a folder that anyone can write to.
    if not Path.cwd().stat().st_mode & stat.S_IWOTH:
        candidates.append(Path("ansible.cfg"))
    candidates += [_expand("~/.ansible.cfg"), Path("/etc/ansible/ansible.cfg")]
    return next((file.absolute() for file in candidates if os.access(file, os.R_OK)), None)


def _read_defaults(file: Path) -> dict[str, str]:
    parser = configparser.ConfigParser(inline_comment_prefixes=(";",), interpolation=None)
    try:
        parser.read_string(read_text(file), str(file))
    except configparser.Error as error:
        raise InputError(f"{file}: not a valid Ansible configuration. Correct it: {error}") from error
    return dict(parser["defaults"]) if parser.has_section("defaults") else {}


def _split(paths: str, base: Path) -> list[Path]:
    parts = paths.replace("{{CWD}}", str(Path.cwd())).split(os.pathsep)
    return [Path(os.path.normpath(base / _expand(part))) for part in parts if part]


def _expand(path: str) -> Path:
    # Path.expanduser raises for an unknown user, where Ansible leaves the path as it is.
    return Path(os.path.expanduser(os.path.expandvars(path)))  # noqa: PTH111
