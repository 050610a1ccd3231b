"""A config's `kernel`, as it is typed and stored."""

import re

from pydantic import BaseModel

from bootmatrix.axes.kernel.supplied import require_kernel_file
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.supplied_file import SuppliedFile, read_supplied
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import NOTHING, Mapping, Node
from bootmatrix.util.yamltext.values import as_line, given_fields


class Kernel(BaseModel):
    version: str = ""
    """Of one that is installed."""
    files: list[SuppliedFile] = []
    initramfs: SuppliedFile | None = None

    def __str__(self) -> str:
        return self.version or " + ".join(map(str, filter(None, [*self.files, self.initramfs])))


_RELEASE = re.compile(r"[0-9][\w.+~-]*", re.ASCII)


def read_kernel(node: Node, problems: Problems) -> Kernel | None:
    if not isinstance(node, Mapping):
        version = as_line(node, "'kernel'", problems)
        if version and not _RELEASE.fullmatch(version):
            problems.add(
                node.line,
                f"{quoted(version)} is not a kernel's version. Write it as `uname -r` prints it, "
                "or {file: PATH} for a package or an image.",
            )
        return Kernel(version=version) if version else None
    fields = given_fields(node, "'kernel'", ("file", "initramfs"), problems)
    listed = values.as_items(fields.get("file", NOTHING), "'file'", problems)
    if fields and not listed:
        problems.add(node.line, "'kernel' names no package or image. Add `file: PATH`.")
    files = [file for item in listed if (file := read_supplied(item, problems, require_kernel_file))]
    initramfs = read_supplied(fields["initramfs"], problems) if "initramfs" in fields else None
    return Kernel(files=files, initramfs=initramfs) if files else None


def kernel_as_given(kernel: Kernel) -> str | dict[str, str | list[str]]:
    if kernel.version:
        return kernel.version
    files = [file.given for file in kernel.files]
    initramfs = {"initramfs": kernel.initramfs.given} if kernel.initramfs else {}
    return {"file": files[0] if len(files) == 1 else files, **initramfs}
