"""Someone else's program or file for a host: from the lab's folder of tools, or else from its makers."""

import re
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from bootmatrix.host.shell import Shell, System
from bootmatrix.util import web
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.problems import in_plain_words
from bootmatrix.util.quoting import printable
from bootmatrix.workloads.installed import Installed
from bootmatrix.workloads.linux_files import FileToSend
from bootmatrix.workloads.tool_files import send_file
from bootmatrix.workloads.tool_packages import cache_for, unpack
from bootmatrix.workloads.windows_files import Delivery, as_they_are, deliver

_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.+-]*"


class _Download(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    url: str | None = None
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None

    @model_validator(mode="after")
    def _is_pinned(self) -> Self:
        if (self.url is None) != (self.sha256 is None):
            raise ValueError("url and sha256 go together")
        if self.url is not None and not re.fullmatch(_NAME, self.package):
            raise ValueError("the url must end in the name of a file")
        return self

    @property
    def package(self) -> str:
        return PurePosixPath(urlsplit(self.url or "").path).name


class Tool(_Download):
    """The arguments of the action `bootmatrix.lab.tool` for a Windows program."""

    program: Annotated[str, Field(pattern=rf"^{_NAME}\.exe$")]
    beside: list[Annotated[str, Field(pattern=rf"^{_NAME}$")]] = []
    """Other files that it needs."""
    member: str | None = None
    """The end of the program's path in a .zip or .msi, where its name alone would not find it."""

    @model_validator(mode="after")
    def _can_be_unpacked(self) -> Self:
        if self.url is not None and not re.fullmatch(rf"{_NAME}\.(exe|zip|msi)", self.package, re.I):
            raise ValueError("the url must name an .exe, a .zip or an .msi")
        if self.url is not None and self.beside and self.package.lower().endswith(".exe"):
            raise ValueError("an .exe brings no files beside it")
        return self

    @property
    def files(self) -> list[str]:
        return [self.program, *self.beside]


class ToolFile(_Download):
    """Its arguments for one file that hosts of either system get whole, such as a jar or a tarball."""

    file: Annotated[str, Field(pattern=rf"^{_NAME}$")]


class OwnFile(BaseModel):
    """Its arguments for a file in the role's `files/`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    source: Annotated[str, Field(pattern=rf"^{_NAME}$")]


_Arguments = TypeVar("_Arguments", bound=BaseModel)


def read_arguments(arguments: dict[str, Any]) -> Tool | ToolFile | OwnFile:
    if "source" in arguments:
        return _read(OwnFile, arguments)
    return _read(ToolFile, arguments) if "file" in arguments else read_tool(arguments)


def read_tool(arguments: dict[str, Any]) -> Tool:
    return _read(Tool, arguments)


def _read(model: type[_Arguments], arguments: dict[str, Any]) -> _Arguments:
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join([*map(str, fault["loc"]), in_plain_words(fault["msg"])])
        raise BootmatrixError(
            printable(f"the arguments of bootmatrix.lab.tool are wrong ({cause}). Correct the role.")
        ) from error


def install_tool(shell: Shell, tool: Tool, tools_folder: str | None, role: str) -> Installed:
    return deliver(shell, find_tool(tool, tools_folder), role)


def find_tool(tool: Tool, tools_folder: str | None) -> Delivery:
    """The lab's own copy wins, whatever its version."""
    stock = _read_stock(tools_folder)
    remedy = f"Put {' and '.join(tool.files)} in {stock.place}."
    if tool.program.lower() in stock.files:
        if missing := [name for name in tool.files if name.lower() not in stock.files]:
            raise BootmatrixError(f"{tool.program} needs {missing[0]}. {remedy}")
        return as_they_are({name: stock.files[name.lower()] for name in tool.files})
    if tool.sha256 is None:
        raise BootmatrixError(f"the role names no download of {tool.program}. {remedy}")
    origin = f"{tool.sha256.lower()} {tool.member or tool.program}"
    return Delivery(tool.files, origin, partial(_fetch, tool, stock, remedy))


def install_file(
    shell: Shell, wanted: ToolFile, tools_folder: str | None, role: str, system: System
) -> Installed:
    return send_file(shell, find_file(wanted, tools_folder), role, system)


def find_file(wanted: ToolFile, tools_folder: str | None) -> FileToSend:
    """The lab's own copy wins, whatever its version."""
    stock = _read_stock(tools_folder)
    remedy = f"Put {wanted.file} in {stock.place}."
    if own := stock.files.get(wanted.file.lower()):
        return FileToSend.at(own, wanted.file)
    if wanted.sha256 is None:
        raise BootmatrixError(f"the role names no download of {wanted.file}. {remedy}")
    return FileToSend(wanted.file, wanted.sha256.lower(), partial(_pinned_file, wanted, stock, remedy))


@dataclass(frozen=True)
class _Stock:
    place: str
    files: dict[str, Path]
    """By name in lower case, since Windows programs come spelt both ways."""


def _read_stock(tools_folder: str | None) -> _Stock:
    if tools_folder is None:
        return _Stock("a folder on the controller, and name that in the host variable bootmatrix_tools", {})
    folder = Path(tools_folder).expanduser().absolute()
    try:
        files = {file.name.lower(): file for file in sorted(folder.iterdir()) if file.is_file()}
    except OSError as error:
        raise BootmatrixError(
            printable(f"cannot read {folder}: {error.strerror}. Correct bootmatrix_tools.")
        ) from error
    return _Stock(printable(str(folder)), files)


def _pinned_file(tool: _Download, stock: _Stock, remedy: str) -> Path:
    checksum = str(tool.sha256).lower()
    package = stock.files.get(tool.package.lower())
    if package is None:
        package = cache_for(checksum) / tool.package
        if not package.is_file() or sha256_of(package) != checksum:
            _download(str(tool.url), checksum, package, remedy)
    elif sha256_of(package) != checksum:
        raise BootmatrixError(
            f"{printable(str(package))} is not the file that the role pins. Remove it, or fetch it again "
            f"from {web.shown(str(tool.url))}."
        )
    return package


def _fetch(tool: Tool, stock: _Stock, remedy: str) -> dict[str, Path]:
    package, folder = _pinned_file(tool, stock, remedy), cache_for(str(tool.sha256))
    if package.suffix.lower() == ".exe":
        return {tool.program: package}
    program = PurePosixPath(tool.member or tool.program)
    members = {tool.program: program, **{name: program.with_name(name) for name in tool.beside}}
    try:
        return unpack(package, members, folder / re.sub(r"\W", "_", str(program)))
    except BootmatrixError as error:
        raise BootmatrixError(f"cannot unpack {tool.package}: {error}. Or: {remedy}") from error


def _download(url: str, checksum: str, package: Path, remedy: str) -> None:
    # Several hosts may download at once. The rename lets none of them see half a file.
    with tempfile.TemporaryDirectory(dir=package.parent) as scratch:
        draft = Path(scratch, "download")
        try:
            with draft.open("wb") as copy:
                if not web.download(url, copy):
                    raise web.RepositoryError(url, "there is no such file")
        except web.RepositoryError as error:
            raise BootmatrixError(f"cannot download {error}. {remedy}") from error
        if (found := sha256_of(draft)) != checksum:
            raise BootmatrixError(f"{web.shown(url)} has the sha256 {found} and not {checksum}. {remedy}")
        draft.replace(package)
