"""A config's `microcode`, `bios` and `kernel`."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from bootmatrix.axes.kernel.supplied import require_kernel_file
from bootmatrix.axes.microcode.packages import VENDORS, version_fault
from bootmatrix.axes.microcode.sources import read_source
from bootmatrix.experiment.model import Bios, Kernel, Microcode
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import is_printable, quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.supplied_file import SuppliedFile
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import NOTHING, Entry, Mapping, Node, Text, is_empty

_MICROCODE_FORMS = "Write `bios`, {package: NAME, version: VERSION} or {file: PATH}."
_RELEASE = re.compile(r"[0-9][\w.+~-]*", re.ASCII)


def read_microcode(node: Node, problems: Problems) -> Microcode | None:
    if not isinstance(node, Mapping):
        text = values.as_text(node, "'microcode'", problems)
        if text and text.lower() != "bios":
            problems.add(node.line, f"'microcode' cannot be {quoted(text)}. {_MICROCODE_FORMS}")
        return Microcode() if text else None
    fields = _given(node, "'microcode'", ("package", "version", "file"), problems)
    if fields.keys() == {"file"}:
        return _microcode_file(fields["file"], problems)
    if fields.keys() == {"package", "version"}:
        return _microcode_package(fields["package"], fields["version"], problems)
    if fields:
        problems.add(node.line, f"'microcode' has {' and '.join(fields)}. {_MICROCODE_FORMS}")
    return None


def read_bios(node: Node, problems: Problems) -> Bios | None:
    if isinstance(node, Text) and not is_empty(node):
        problems.add(node.line, f"'bios' must be a mapping. For a version, write {{version: {node.text}}}.")
        return None
    fields = _given(node, "'bios'", ("version", "attributes"), problems)
    attributes = {}
    for name, entry in values.as_entries(fields.get("attributes", NOTHING), "'attributes'", problems).items():
        if not name.strip() or "=" in name or not is_printable(name):
            problems.add(entry.key.line, f"{quoted(name)} cannot name a BIOS attribute. Write NAME: VALUE.")
        elif remedy := values.punctuation_remedy(entry, _before_colon(entry)):
            problems.add(entry.key.line, f"the BIOS attribute {quoted(name)} has no value. {remedy}")
        elif value := _line(entry.value, f"the BIOS attribute {quoted(name)}", problems):
            attributes[name] = value
    version = _line(fields.get("version", NOTHING), "the BIOS version", problems)
    return Bios(version=version, attributes=attributes) if version or attributes else None


def read_kernel(node: Node, problems: Problems) -> Kernel | None:
    if not isinstance(node, Mapping):
        version = _line(node, "'kernel'", problems)
        if version and not _RELEASE.fullmatch(version):
            problems.add(
                node.line,
                f"{quoted(version)} is not a kernel's version. Write it as `uname -r` prints it, "
                "or {file: PATH} for a package or an image.",
            )
        return Kernel(version=version) if version else None
    fields = _given(node, "'kernel'", ("file", "initramfs"), problems)
    listed = values.as_items(fields.get("file", NOTHING), "'file'", problems)
    if fields and not listed:
        problems.add(node.line, "'kernel' names no package or image. Add `file: PATH`.")
    files = [file for item in listed if (file := read_supplied(item, problems, require_kernel_file))]
    initramfs = read_supplied(fields["initramfs"], problems) if "initramfs" in fields else None
    return Kernel(files=files, initramfs=initramfs) if files else None


def _before_colon(entry: Entry) -> list[str]:
    """With no space after its colon, YAML takes `Name:Value` for a key with no value."""
    name, colon, _ = entry.key.text.partition(":")
    return [name] if colon and is_empty(entry.value) else []


def _given(node: Node, what: str, keys: tuple[str, ...], problems: Problems) -> dict[str, Node]:
    fields = values.as_fields(node, what, keys, problems)
    return {key: value for key, value in fields.items() if not is_empty(value)}


def _line(node: Node, what: str, problems: Problems) -> str:
    text = (values.as_text(node, what, problems) or "").strip()
    if not is_printable(text):
        problems.add(node.line, f"{what} holds a line break or an invisible character. Delete it.")
    return text


def _microcode_package(name: Node, version_node: Node, problems: Problems) -> Microcode | None:
    package = _line(name, "'package'", problems)
    version = _line(version_node, "'version'", problems)
    if package not in VENDORS:
        problems.add(name.line, f"{quoted(package)} is not a microcode package. {suggest(package, VENDORS)}")
        return None
    if fault := version_fault(package, version):
        problems.add(version_node.line, fault)
    return Microcode(package=package, version=version, vendors=[VENDORS[package]])


def _microcode_file(node: Node, problems: Problems) -> Microcode | None:
    if (path := _existing(node, problems)) is None:
        return None
    try:
        source = read_source(path)
    except InputError as error:
        problems.add(node.line, str(error))
        return None
    file = SuppliedFile(given=_line(node, "'file'", problems), path=path, sha256=source.sha256)
    return Microcode(file=file, vendors=sorted({update.vendor for update in source.updates}))


def read_supplied(
    node: Node, problems: Problems, check: Callable[[Path], None] = lambda _: None
) -> SuppliedFile | None:
    if (path := _existing(node, problems)) is None:
        return None
    try:
        check(path)
        return SuppliedFile(given=_line(node, "'file'", problems), path=path, sha256=sha256_of(path))
    except InputError as error:
        problems.add(node.line, str(error))
    except OSError as error:
        problems.add(node.line, f"{path} cannot be read: {error.strerror}. Name a file that you may read.")
    return None


def _existing(node: Node, problems: Problems) -> Path | None:
    earlier = problems.count
    text = _line(node, "a file's path", problems)
    if problems.count > earlier:
        return None
    is_supplied = isinstance(node, Text) and node.variable
    folder = Path.cwd() if is_supplied else Path(problems.source).absolute().parent
    # Unlike Path's methods, os.path's do not raise for an unknown user or an overlong name.
    path = folder / os.path.expanduser(text)  # noqa: PTH111
    if not text or not os.path.exists(path):  # noqa: PTH110
        problems.add(node.line, f"there is no file {quoted(text)}. A relative path starts from {folder}.")
        return None
    return path.resolve()
