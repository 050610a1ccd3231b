"""A file on the controller that an experiment names."""

import os
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.yamltext.nodes import Node, Text
from bootmatrix.util.yamltext.values import as_line


class SuppliedFile(BaseModel):
    given: str
    path: Path
    sha256: str

    def require_unchanged(self) -> None:
        if sha256_of(self.path) != self.sha256:
            raise BootmatrixError(f"{self.path} has changed since the sweep began. Put it back as it was")

    def __str__(self) -> str:
        return f"{self.path.name} ({self.sha256[:12]})"


def read_supplied(
    node: Node, problems: Problems, check: Callable[[Path], None] = lambda _: None
) -> SuppliedFile | None:
    if (path := existing_file(node, problems)) is None:
        return None
    try:
        check(path)
        return SuppliedFile(given=as_line(node, "'file'", problems), path=path, sha256=sha256_of(path))
    except InputError as error:
        problems.add(node.line, str(error))
    except OSError as error:
        problems.add(node.line, f"{path} cannot be read: {error.strerror}. Name a file that you may read.")
    return None


def existing_file(node: Node, problems: Problems) -> Path | None:
    earlier = problems.count
    text = as_line(node, "a file's path", problems)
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
