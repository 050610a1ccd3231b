"""Installing a workload's packages with the host's own package manager."""

import re
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bootmatrix.host.claims import ClaimError
from bootmatrix.host.shell import HOST_FOLDER, ConnectionLostError, Reply, Shell
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.workloads import debs
from bootmatrix.workloads.host_scripts import host_script, last_words
from bootmatrix.workloads.installed import Installed

__all__ = ["MANAGERS", "Installed", "install_packages"]

MANAGERS = ("apt", "dnf", "zypper")

# apt takes a final "-" for an order to remove the package.
_NAME = re.compile(r"[A-Za-z0-9][\w.+-]*(?<!-)", re.ASCII)
_QUERY_SECONDS = 180
_INSTALL_SECONDS = 1800
_ARCHIVE = f"{HOST_FOLDER}/debs.tar"


def install_packages(
    shell: Shell, names: list[str], by_manager: Mapping[str, object] | None = None
) -> Installed:
    """A package that is there already is left at its version.

    `by_manager` replaces the names for one package manager: a list, or several lists to try in order.
    """
    _check(names)
    choices = {manager: _as_choices(given) for manager, given in (by_manager or {}).items()}
    others = [name for lists in choices.values() for choice in lists for name in choice]
    manager, versions = _survey(shell, list(dict.fromkeys([*names, *others])))
    failures = []
    for choice in choices.get(manager, [names]):
        try:
            return _ensure(shell, manager, choice, versions)
        except (ConnectionLostError, ClaimError):
            raise
        except BootmatrixError as error:
            failures.append(str(error))
    raise BootmatrixError(" Then ".join(failures))


def _as_choices(given: object) -> list[list[str]]:
    items = given if isinstance(given, list) else [given]
    choices: list[Any] = items if items and all(isinstance(item, list) for item in items) else [items]
    for choice in choices:
        _check(choice)
    return choices


def _ensure(shell: Shell, manager: str, names: list[str], versions: dict[str, str]) -> Installed:
    missing = [name for name in names if name not in versions]
    if missing:
        _install(shell, manager, missing)
        _, versions = _survey(shell, names)
        if absent := [name for name in names if name not in versions]:
            raise BootmatrixError(
                f"{manager} succeeded, but no package is named {', '.join(absent)}. "
                "Name the real package in the role, not one that others provide."
            )
    return Installed(bool(missing), ", ".join(f"{name} {versions[name]}" for name in names))


def _check(names: list[str]) -> None:
    if not names:
        raise BootmatrixError("no package is named. List at least one in the role's `names`.")
    for name in names:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            raise BootmatrixError(f"{printable(quoted(str(name)))} is not a package name. Correct the role.")


def _step(shell: Shell, step: str, names: list[str], seconds: float) -> Reply:
    script = host_script("packages.sh", step=step, names=" ".join(names), archive=_ARCHIVE)
    return shell.run(script, seconds)


def _survey(shell: Shell, names: list[str]) -> tuple[str, dict[str, str]]:
    output = _step(shell, "survey", names, _QUERY_SECONDS).output
    manager = re.search(r"^manager (apt|dnf|zypper)$", output, re.M)
    if manager is None:
        raise BootmatrixError(
            f"cannot install {', '.join(names)}: {last_words(output)}. "
            "Give the role an install task that suits this host."
        )
    return manager[1], dict(re.findall(r"^installed (\S+) (\S+)$", output, re.M))


def _install(shell: Shell, manager: str, names: list[str]) -> None:
    step = f"install_with_{manager}"
    if manager == "apt" and (download := _step(shell, "download_with_apt", names, _INSTALL_SECONDS)).status:
        _bring_from_controller(shell, names, last_words(download.output))
        step = "install_archive"
    reply = _step(shell, step, names, _INSTALL_SECONDS)
    if reply.status:
        raise BootmatrixError(
            f"{manager} could not install {', '.join(names)}: {last_words(reply.output, 6)}. "
            "Check the host's repositories and disk space, or install the package there yourself."
        )


def _bring_from_controller(shell: Shell, names: list[str], hosts_failure: str) -> None:
    try:
        files = debs.download(debs.read_system(_step(shell, "describe", names, _QUERY_SECONDS).output), names)
    except ConnectionLostError:
        raise
    except BootmatrixError as error:
        raise BootmatrixError(
            f"the host could not download {', '.join(names)} ({hosts_failure}), "
            f"and neither could the controller: {error}"
        ) from error
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "debs.tar")
        with tarfile.open(archive, "w") as tar:
            for position, file in enumerate(files):
                tar.add(file, f"{position}.deb")
        shell.put(archive, _ARCHIVE)
