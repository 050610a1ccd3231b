"""A config's `microcode`: how it is typed and stored, and the updates that it stands for."""

import re
from pathlib import Path

from pydantic import BaseModel

from bootmatrix.axes.microcode.sources import Source, read_source
from bootmatrix.axes.microcode.updates import Update, Vendor, chosen, signature
from bootmatrix.mitigations.cpu import VENDOR_NAMES
from bootmatrix.mitigations.observed import Cpu
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.supplied_file import SuppliedFile, existing_file
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Mapping, Node
from bootmatrix.util.yamltext.values import as_line, given_fields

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
    """Says why this text cannot be a version of the package. No repository is asked."""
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
    """Returns the package in the cache. It is downloaded and verified if it is not there yet."""
    # Checking an experiment imports this module, and needs none of what downloads.
    from bootmatrix.axes.microcode.download import stored_package

    if fault := version_fault(package, version):
        raise InputError(f"{fault}.")
    return stored_package(package, version, is_deb=package in _DEB_EXAMPLES)


class Microcode(BaseModel):
    """With neither a package nor a file, it stands for what the BIOS loads."""

    package: str = ""
    version: str = ""
    file: SuppliedFile | None = None
    vendors: list[str] = []
    """It is for these vendors' CPUs, as /proc/cpuinfo names them."""

    @property
    def is_the_bios(self) -> bool:
        return not (self.package or self.file)

    def why_not_for(self, vendor: str) -> str:
        if self.is_the_bios or vendor in self.vendors:
            return ""
        return (
            f"only for {' and '.join(VENDOR_NAMES[each] for each in self.vendors)} CPUs, as its microcode is"
        )

    def __str__(self) -> str:
        return "bios" if self.is_the_bios else str(self.file or f"{self.package} {self.version}")


_MICROCODE_FORMS = "Write `bios`, {package: NAME, version: VERSION} or {file: PATH}."


def read_microcode(node: Node, problems: Problems) -> Microcode | None:
    if not isinstance(node, Mapping):
        text = values.as_text(node, "'microcode'", problems)
        if text and text.lower() != "bios":
            problems.add(node.line, f"'microcode' cannot be {quoted(text)}. {_MICROCODE_FORMS}")
        return Microcode() if text else None
    fields = given_fields(node, "'microcode'", ("package", "version", "file"), problems)
    if fields.keys() == {"file"}:
        return _microcode_file(fields["file"], problems)
    if fields.keys() == {"package", "version"}:
        return _microcode_package(fields["package"], fields["version"], problems)
    if fields:
        problems.add(node.line, f"'microcode' has {' and '.join(fields)}. {_MICROCODE_FORMS}")
    return None


def _microcode_package(name: Node, version_node: Node, problems: Problems) -> Microcode | None:
    package = as_line(name, "'package'", problems)
    version = as_line(version_node, "'version'", problems)
    if package not in VENDORS:
        problems.add(name.line, f"{quoted(package)} is not a microcode package. {suggest(package, VENDORS)}")
        return None
    if fault := version_fault(package, version):
        problems.add(version_node.line, fault)
    return Microcode(package=package, version=version, vendors=[VENDORS[package]])


def _microcode_file(node: Node, problems: Problems) -> Microcode | None:
    if (path := existing_file(node, problems)) is None:
        return None
    try:
        source = read_source(path)
    except InputError as error:
        problems.add(node.line, str(error))
        return None
    file = SuppliedFile(given=as_line(node, "'file'", problems), path=path, sha256=source.sha256)
    return Microcode(file=file, vendors=sorted({update.vendor for update in source.updates}))


def microcode_as_given(microcode: Microcode) -> str | dict[str, str]:
    if microcode.file:
        return {"file": microcode.file.given}
    return "bios" if microcode.is_the_bios else microcode.model_dump(include={"package", "version"})


def source_of(microcode: Microcode) -> Source:
    if microcode.file is None:
        return read_source(fetch_package(microcode.package, microcode.version))
    source = read_source(microcode.file.path)
    if source.sha256 != microcode.file.sha256:
        raise InputError(f"{microcode.file.path} has changed since the sweep began. Put it back as it was.")
    return source


def updates_for(source: Source, cpu: Cpu, platform: int | None, floor: int | None = None) -> list[Update]:
    if cpu.family is None or cpu.model is None or cpu.stepping is None:
        return []
    return chosen(source.updates, cpu.vendor, signature(cpu.family, cpu.model, cpu.stepping), platform, floor)


def cpu_id(cpu: Cpu) -> str:
    """Names the CPU as Intel names its files."""
    return "-".join("??" if part is None else f"{part:02x}" for part in (cpu.family, cpu.model, cpu.stepping))


def in_hex(revisions: list[int], joint: str = " or ") -> str:
    return joint.join(f"{revision:#x}" for revision in revisions)
