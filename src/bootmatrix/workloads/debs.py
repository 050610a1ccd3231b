"""Downloading Debian packages on the controller, for a host of any release that has no route to a mirror."""

import base64
import gzip
import hashlib
import os
import re
import shutil
import subprocess
import zlib
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.workloads.host_scripts import last_words

_APT_SECONDS = 1800
# Proxies, certificates and the trust put in the clock. The controller's hooks and pins are left out.
_INHERITED = ("Acquire::http", "Acquire::https", "Acquire::Check-Date", "Acquire::Check-Valid-Until")
_BY_HAND = "Install the package on the host yourself."


@dataclass(frozen=True)
class System:
    distribution: str
    release: str
    architecture: str
    keyring: bytes
    """The host's own, since an older controller does not know a newer release's keys."""
    status: bytes
    """dpkg's list of what is installed."""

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
    """From the step `describe` of `host/packages.sh`."""
    system = re.search(r"^system (debian|ubuntu) ([a-z]+) ([a-z0-9]+)$", description, re.M)
    if system is None:
        raise BootmatrixError(f"it downloads only for named releases of Debian and Ubuntu. {_BY_HAND}")
    files = dict(re.findall(r"^(keyring|status) ([A-Za-z0-9+/=]+)$", description, re.M))
    try:
        keyring, status = (
            base64.b64decode(files["keyring"]),
            gzip.decompress(base64.b64decode(files["status"])),
        )
    except (KeyError, ValueError, OSError, EOFError, zlib.error) as error:
        raise BootmatrixError(
            f"the host's archive keyring or package list is unreadable. {_BY_HAND}"
        ) from error
    return System(system[1], system[2], system[3], keyring, status)


def download(system: System, names: list[str]) -> list[Path]:
    """The packages and those that they need and the host lacks, verified against the signed index."""
    if shutil.which("apt-get") is None:
        raise BootmatrixError(f"it has no apt-get. {_BY_HAND}")
    apt = _PrivateApt(system)
    with FileLock(apt.folder / "lock"):
        apt.prepare()
        # A bad signature fails this. An unreachable mirror only warns, so what is cached still installs.
        warnings = apt.run("update")
        install = ("install", "--yes", "--no-install-recommends", "--no-remove", *names)
        # apt lists only the files that its folder lacks.
        listing = apt.run(*install, "--print-uris", "-o", "Dir::Cache::Archives=empty", earlier=warnings)
        apt.run(*install, "--download-only")
    return [apt.folder / "archives" / name for name in re.findall(r"^'\S+' (\S+\.deb) ", listing, re.M)]


class _PrivateApt:
    """apt with its state in the cache. It needs no root and leaves the controller's own state alone."""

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
        try:
            finished = subprocess.run(
                ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items()), *arguments],
                env=os.environ | {"APT_CONFIG": str(self.folder / "apt.conf"), "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                timeout=_APT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise self._failure(f"apt-get did not finish in {_APT_SECONDS} s") from error
        if finished.returncode:
            raise self._failure(last_words(earlier + finished.stdout, 4))
        return finished.stdout

    def _failure(self, cause: str) -> BootmatrixError:
        return BootmatrixError(
            f"{cause}. Check that {self._system.release} has the package and that the controller reaches "
            f"a mirror; {self._system.mirror_variable} names another one."
        )
