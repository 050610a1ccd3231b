"""Where to look for a version, in order. The version itself says which distribution it is from."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.axes.microcode.repositories.apt import Suite
from bootmatrix.axes.microcode.repositories.history import DebianSnapshot, Koji, Launchpad
from bootmatrix.axes.microcode.repositories.interface import Repository
from bootmatrix.axes.microcode.repositories.repodata import RpmRepository

DEBIAN = "https://deb.debian.org"
DEBIAN_SNAPSHOT = "https://snapshot.debian.org"
UBUNTU = "https://archive.ubuntu.com/ubuntu"
LAUNCHPAD = "https://api.launchpad.net/devel/ubuntu/+archive/primary"
FEDORA = "https://dl.fedoraproject.org/pub/fedora/linux"
KOJI = "https://kojipkgs.fedoraproject.org/packages"
ALMALINUX = "https://repo.almalinux.org/almalinux"
ALMALINUX_VAULT = "https://vault.almalinux.org"
CENTOS_7 = "https://vault.centos.org/7.9.2009"
OPENSUSE = "https://download.opensuse.org"
KEYRINGS = Path("/usr/share/keyrings")

_DEBIAN_SUITES = ("stable", "oldstable", "testing", "sid", "oldoldstable")
# A partial mirror often lacks the links from the names above.
_DEBIAN_CODENAMES = ("trixie", "bookworm", "forky", "duke", "bullseye")
_UBUNTU_CODENAMES = {"26.04": "resolute", "24.04": "noble", "22.04": "jammy", "20.04": "focal"}
_LAST_MINOR_RELEASE = 10


@dataclass(frozen=True)
class Places:
    variable: str
    """Names mirrors. They replace every public place, so that a closed lab asks nothing outside."""
    repositories: list[Repository]

    @property
    def are_mirrors(self) -> bool:
        return bool(_mirrors(self.variable))


def deb_places(version: str) -> Places:
    return _ubuntu(version) if re.search("ubuntu|build", version) else _debian()


def rpm_places(package: str, version: str) -> Places:
    variable = "BOOTMATRIX_RPM_MIRROR"
    history: list[Repository] = []
    if mirrors := _mirrors(variable):
        urls = mirrors
    elif package.startswith("ucode-"):
        urls = _opensuse(version)
    elif fedora := re.search(r"\.fc(\d+)", version):
        number = fedora[1]
        urls = [
            f"{FEDORA}/updates/{number}/Everything/x86_64",
            f"{FEDORA}/releases/{number}/Everything/x86_64/os",
        ]
        history = [Koji(KOJI)]
    elif enterprise := re.search(r"\.el(\d+)(?:_(\d+))?", version):
        urls = _enterprise(enterprise[1], enterprise[2])
    else:
        urls = []
    return Places(variable, [*map(RpmRepository, urls), *history])


def _mirrors(variable: str) -> list[str]:
    return [url.rstrip("/") for url in os.environ.get(variable, "").split()]


def _debian() -> Places:
    variable, keyring = "BOOTMATRIX_DEBIAN_MIRROR", KEYRINGS / "debian-archive-keyring.gpg"
    mirrors = _mirrors(variable)
    suites: list[Repository] = [
        Suite(url, name + pocket, keyring)
        for pocket in ("", "-security", "-updates", "-proposed-updates", "-backports")
        for name in _DEBIAN_SUITES + (_DEBIAN_CODENAMES if mirrors else ())
        for url in mirrors or [f"{DEBIAN}/debian-security" if pocket == "-security" else f"{DEBIAN}/debian"]
        if name != "sid" or not pocket
    ]
    return Places(variable, suites if mirrors else [*suites, DebianSnapshot(DEBIAN_SNAPSHOT)])


def _ubuntu(version: str) -> Places:
    variable, keyring = "BOOTMATRIX_UBUNTU_MIRROR", KEYRINGS / "ubuntu-archive-keyring.gpg"
    mirrors = _mirrors(variable)
    named = [name for number, name in _UBUNTU_CODENAMES.items() if number in version]
    suites: list[Repository] = [
        Suite(url, name + pocket, keyring)
        for name in named or (_UBUNTU_CODENAMES.values() if mirrors else ())
        for pocket in ("-updates", "-security", "")
        for url in mirrors or [UBUNTU]
    ]
    return Places(variable, suites if mirrors else [*suites, Launchpad(LAUNCHPAD)])


def _enterprise(major: str, minor: str | None) -> list[str]:
    """Red Hat's own repositories need a subscription. These rebuilds have the same versions."""
    if major == "7":
        return [f"{CENTOS_7}/updates/x86_64", f"{CENTOS_7}/os/x86_64"]
    minors = [minor] if minor else map(str, range(_LAST_MINOR_RELEASE, -1, -1))
    releases = [f"{ALMALINUX}/{major}", *(f"{ALMALINUX_VAULT}/{major}.{number}" for number in minors)]
    return [f"{release}/BaseOS/x86_64/os" for release in releases]


def _opensuse(version: str) -> list[str]:
    """A release such as 150200.59.1 is from SLE 15, which Leap 15 shares, and 160000.1.1 from 16.0."""
    if re.search(r"-15\d{4}\.", version):
        return [f"{OPENSUSE}/update/leap/15.6/sle", f"{OPENSUSE}/distribution/leap/15.6/repo/oss"]
    if leap := re.search(r"-(1[6-9])0(\d)00\.", version):
        return [f"{OPENSUSE}/distribution/leap/{leap[1]}.{leap[2]}/repo/oss"]
    return [f"{OPENSUSE}/tumbleweed/repo/oss", f"{OPENSUSE}/update/tumbleweed"]
