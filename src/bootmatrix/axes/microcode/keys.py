"""A config's `microcode`, as it is typed and stored."""

from pydantic import BaseModel

from bootmatrix.axes.microcode.packages import VENDORS, version_fault
from bootmatrix.axes.microcode.sources import read_source
from bootmatrix.mitigations.cpu import VENDOR_NAMES
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.supplied_file import SuppliedFile, existing_file
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Mapping, Node
from bootmatrix.util.yamltext.values import as_line, given_fields


class Microcode(BaseModel):
    """With neither a package nor a file: what the BIOS loads."""

    package: str = ""
    version: str = ""
    file: SuppliedFile | None = None
    vendors: list[str] = []
    """Whose CPUs it is for, as /proc/cpuinfo names them."""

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
