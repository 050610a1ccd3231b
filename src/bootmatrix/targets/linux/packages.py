"""Installs a workload's packages. The controller downloads them for a Debian host that reaches no mirror."""

import base64
import gzip
import hashlib
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from bootmatrix.host.claims import ClaimError
from bootmatrix.host.shell import HOST_FOLDER, ConnectionLostError, Reply, Shell, last_words
from bootmatrix.targets.interface import Installed
from bootmatrix.targets.linux.shell import workload_script
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.processes import run_captured
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.waiting import waiting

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
    If the last of several is empty, the host may go without, and the version is then empty.
    """
    _check(names)
    choices = {manager: _as_choices(given) for manager, given in (by_manager or {}).items()}
    others = [name for lists in choices.values() for choice in lists for name in choice]
    manager, versions = _survey(shell, list(dict.fromkeys([*names, *others])))
    failures = []
    for choice in choices.get(manager, [names]):
        if not choice:
            return Installed(False, "")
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
    for choice in choices[:-1] if len(choices) > 1 and not choices[-1] else choices:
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
    script = workload_script("packages", step=step, names=" ".join(names), archive=_ARCHIVE)
    with waiting(f"to {step.partition('_')[0]} the packages {', '.join(names)}", seconds):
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
        files = download(read_system(_step(shell, "describe", names, _QUERY_SECONDS).output), names)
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


# Proxies, certificates and the trust put in the clock. The controller's hooks and pins are left out.
_INHERITED = ("Acquire::http", "Acquire::https", "Acquire::Check-Date", "Acquire::Check-Valid-Until")
_BY_HAND = "Install the package on the host yourself."


@dataclass(frozen=True)
class System:
    distribution: str
    release: str
    architecture: str
    keyring: bytes
    """The host's own keyring is used, since an older controller does not know a newer release's keys."""
    status: bytes
    """This is dpkg's list of what is installed."""

    @property
    def mirror_variable(self) -> str:
        return f"BOOTMATRIX_{self.distribution.upper()}_MIRROR"

    def sources(self) -> str:
        ubuntu, release = self.distribution == "ubuntu", self.release
        updates = [release, f"{release}-updates"]
        if mirrors := os.environ.get(self.mirror_variable, "").split():
            places = [(mirror, suite) for mirror in mirrors for suite in (updates if ubuntu else [release])]
        elif ubuntu:
            places = [
                ("http://archive.ubuntu.com/ubuntu", suite) for suite in (*updates, f"{release}-security")
            ]
        else:
            places = [("http://deb.debian.org/debian", suite) for suite in updates]
            places.append(("http://deb.debian.org/debian-security", f"{release}-security"))
        components = "main universe" if ubuntu else "main"
        return "".join(f"deb {mirror} {suite} {components}\n" for mirror, suite in places)


def read_system(description: str) -> System:
    """Reads what the step `describe` of packages.sh prints."""
    system = re.search(r"^system (debian|ubuntu) ([a-z]+) ([a-z0-9]+)$", description, re.M)
    if system is None:
        raise BootmatrixError(f"it downloads only for named releases of Debian and Ubuntu. {_BY_HAND}")
    files = dict(re.findall(r"^(keyring|status) ([A-Za-z0-9+/=]+)$", description, re.M))
    try:
        keyring = base64.b64decode(files["keyring"])
        status = gzip.decompress(base64.b64decode(files["status"]))
    except (KeyError, ValueError, OSError, EOFError, zlib.error) as error:
        raise BootmatrixError(
            f"the host's archive keyring or package list is unreadable. {_BY_HAND}"
        ) from error
    return System(system[1], system[2], system[3], keyring, status)


def download(system: System, names: list[str]) -> list[Path]:
    """Fetches the packages, with what they need and the host lacks, verified against the signed index."""
    if shutil.which("apt-get") is None:
        raise BootmatrixError(f"it has no apt-get. {_BY_HAND}")
    apt = _PrivateApt(system)
    with waiting(f"for the controller to download {', '.join(names)}"), FileLock(apt.folder / "lock"):
        apt.prepare()
        # A bad signature fails this. An unreachable mirror only warns, so what is cached still installs.
        warnings = apt.run("update")
        install = ("install", "--yes", "--no-install-recommends", "--no-remove", *names)
        # apt lists only the files that its folder lacks.
        listing = apt.run(*install, "--print-uris", "-o", "Dir::Cache::Archives=empty", earlier=warnings)
        apt.run(*install, "--download-only")
    return [apt.folder / "archives" / name for name in re.findall(r"^'\S+' (\S+\.deb) ", listing, re.M)]


class _PrivateApt:
    """Runs apt with its state in the cache. It needs no root and leaves the controller's own state alone."""

    def __init__(self, system: System) -> None:
        self._system = system
        trust = hashlib.sha256(system.sources().encode() + system.keyring).hexdigest()[:12]
        self.folder = cache_folder() / "apt" / f"{system.release}-{system.architecture}-{trust}"
        self.folder.mkdir(parents=True, exist_ok=True)

    def prepare(self) -> None:
        for name in ("lists/partial", "archives/partial", "empty/partial", "keys"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        (self.folder / "keys" / "archive.gpg").write_bytes(self._system.keyring)
        (self.folder / "status").write_bytes(self._system.status)
        (self.folder / "sources.list").write_text(self._system.sources(), encoding="utf-8")
        inherited = subprocess.run(
            ["apt-config", "dump", "--no-empty", *_INHERITED], capture_output=True, check=False
        )
        unused = ("Main", "Parts", "SourceParts", "Preferences", "PreferencesParts", "Trusted")
        settings = "".join(f'Dir::Etc::{name} "/dev/null";\n' for name in unused)
        # A proxy's address can hold a password.
        (self.folder / "apt.conf").touch(mode=0o600)
        (self.folder / "apt.conf").write_bytes(inherited.stdout + settings.encode())

    def run(self, *arguments: str, earlier: str = "") -> str:
        settings = {
            "Dir::State": self.folder,
            "Dir::State::Status": self.folder / "status",
            "Dir::Cache": self.folder,
            "Dir::Cache::pkgcache": "",
            "Dir::Etc::SourceList": self.folder / "sources.list",
            "Dir::Etc::TrustedParts": self.folder / "keys",
            "APT::Architecture": self._system.architecture,
            "APT::Architectures": self._system.architecture,
            "APT::Cmd::Pattern-Only": "true",
            # apt's own user cannot enter a private cache.
            "APT::Sandbox::User": "root",
            "Acquire::Languages": "none",
            "Acquire::Retries": "3",
        }
        command = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items()), *arguments]
        environment = os.environ | {"APT_CONFIG": str(self.folder / "apt.conf"), "LC_ALL": "C"}
        try:
            finished = run_captured(command, env=environment, timeout=_INSTALL_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise self._failure(f"apt-get did not finish in {_INSTALL_SECONDS} s") from error
        if finished.returncode:
            raise self._failure(last_words(earlier + finished.stdout, 4))
        return finished.stdout

    def _failure(self, cause: str) -> BootmatrixError:
        return BootmatrixError(
            f"{cause}. Check that {self._system.release} has the package and that the controller reaches "
            f"a mirror; {self._system.mirror_variable} names another one."
        )
