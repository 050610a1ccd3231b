"""The distributions' microcode packages, by name and version."""

import re
from pathlib import Path

from bootmatrix.axes.microcode.updates import Vendor
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable, quoted

VENDORS: dict[str, Vendor] = {
    "intel-microcode": "GenuineIntel",
    "amd64-microcode": "AuthenticAMD",
    "microcode_ctl": "GenuineIntel",
    "amd-ucode-firmware": "AuthenticAMD",
    "linux-firmware": "AuthenticAMD",
    "ucode-intel": "GenuineIntel",
    "ucode-amd": "AuthenticAMD",
}

_DEB_EXAMPLES = {"intel-microcode": "3.20250812.1~deb13u1", "amd64-microcode": "3.20250311.1"}
_RPM_EXAMPLES = {
    "microcode_ctl": "20250211-1.20250812.1.el10_0",
    "amd-ucode-firmware": "20250917-2.fc43",
    "linux-firmware": "20250604-151.1.el9_6",
    "ucode-intel": "20250812-150200.59.1",
    "ucode-amd": "20250206-150600.3.12.1",
}
_DEB_VERSION = re.compile(r"(\d+:)?\d\.\d{8}[\w.+~-]{1,80}", re.ASCII)
_RPM_VERSION = re.compile(
    r"(\d+:)?\d[\w.+~^]{0,60}-\w[\w.+~^]{0,60}(?<!\.noarch)(?<!\.x86_64)(?<!\.rpm)", re.ASCII
)


def version_fault(package: str, version: str) -> str | None:
    """Why this text cannot be a version of the package. No repository is asked."""
    if package in _DEB_EXAMPLES:
        form, example, command = _DEB_VERSION, _DEB_EXAMPLES[package], f"apt-cache policy {package}"
    elif package in _RPM_EXAMPLES:
        form, example = _RPM_VERSION, _RPM_EXAMPLES[package]
        command = f"rpm -q --qf %{{VERSION}}-%{{RELEASE}} {package}"
    else:
        return f"{printable(quoted(package))} is not a microcode package. Use one of: {', '.join(VENDORS)}"
    if form.fullmatch(version):
        return None
    return (
        f"{printable(quoted(version))} is not a whole version of {package}. "
        f"Write it as `{command}` prints it, such as {example}"
    )


def fetch_package(package: str, version: str) -> Path:
    """The package in the cache. It is downloaded and verified if it is not there yet."""
    # Checking an experiment imports this module, and needs none of what downloads.
    from bootmatrix.axes.microcode.repositories.store import stored_package

    if fault := version_fault(package, version):
        raise InputError(f"{fault}.")
    return stored_package(package, version, is_deb=package in _DEB_EXAMPLES)
