"""Someone else's program or file for a host: from the lab's folder of tools, or else from its makers."""

import re
import shutil
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from bootmatrix.host.shell import last_words
from bootmatrix.targets.interface import Delivery, tool_cache
from bootmatrix.util import web
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.problems import in_plain_words
from bootmatrix.util.processes import run_captured
from bootmatrix.util.quoting import printable
from bootmatrix.util.record_files import replacing

_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.+-]*"
_Model = TypeVar("_Model", bound=BaseModel)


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
    """Holds the arguments of the action `bootmatrix.lab.tool` for a Windows program."""

    program: Annotated[str, Field(pattern=rf"^{_NAME}\.exe$")]
    beside: list[Annotated[str, Field(pattern=rf"^{_NAME}$")]] = []
    """The program needs these other files."""
    member: str | None = None
    """This is the end of the program's path in a .zip or .msi, where its name alone would not find it."""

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
    """Holds the arguments of the action `tool` for one file that any host gets whole, such as a jar."""

    file: Annotated[str, Field(pattern=rf"^{_NAME}$")]

    @property
    def files(self) -> list[str]:
        return [self.file]


class OwnFile(BaseModel):
    """Holds the arguments of the action `tool` for a file in the role's `files/`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    source: Annotated[str, Field(pattern=rf"^{_NAME}$")]


def read_arguments(arguments: dict[str, Any]) -> Tool | ToolFile | OwnFile:
    model: type[Tool | ToolFile | OwnFile] = (
        OwnFile if "source" in arguments else ToolFile if "file" in arguments else Tool
    )
    return _read(model, arguments, "tool")


def _read(model: type[_Model], arguments: dict[str, Any], action: str) -> _Model:
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = ": ".join([*map(str, fault["loc"]), in_plain_words(fault["msg"])])
        problem = f"the arguments of bootmatrix.lab.{action} are wrong ({cause}). Correct the role."
        raise BootmatrixError(printable(problem)) from error


def find_tool(tool: Tool | ToolFile, tools_folder: str | None) -> Delivery:
    """The lab's own copy wins, whatever its version."""
    own, first = _read_tools_folder(tools_folder), tool.files[0]
    remedy = f"Put {' and '.join(tool.files)} in {own.place}."
    if first.lower() in own.files:
        if missing := [name for name in tool.files if name.lower() not in own.files]:
            raise BootmatrixError(f"{first} needs {missing[0]}. {remedy}")
        return Delivery.of({name: own.files[name.lower()] for name in tool.files})
    if tool.sha256 is None:
        raise BootmatrixError(f"the role names no download of {first}. {remedy}")
    if isinstance(tool, ToolFile):
        return Delivery(tool.files, tool.sha256.lower(), lambda: {first: _pinned_file(tool, own, remedy)})
    origin = f"{tool.sha256.lower()} {tool.member or tool.program}"
    return Delivery(tool.files, origin, partial(_fetch, tool, own, remedy))


def find_source(arguments: dict[str, Any], tools_folder: str | None) -> Path:
    """Returns the C file that the action `program` names as `file`. Its download may be a tar archive."""
    wanted = _read(ToolFile, arguments, "program")
    found = find_tool(wanted, tools_folder).fetch()[wanted.file]
    contents = [found.read_bytes()]
    if tarfile.is_tarfile(found):
        with tarfile.open(found) as archive:
            named = (each for each in archive if PurePosixPath(each.name).name == wanted.file)
            contents = [
                file.read() for each in named if each.isfile() and (file := archive.extractfile(each))
            ]
    if len(contents) != 1:
        raise BootmatrixError(
            f"{found.name} has {len(contents)} files named {wanted.file}. Correct the role."
        )
    source = tool_cache(sha256_of(found)) / "source" / wanted.file
    with replacing(source) as draft:
        draft.write_bytes(contents[0])
    return source


@dataclass(frozen=True)
class _ToolsFolder:
    place: str
    files: dict[str, Path]
    """They are keyed by name in lower case, since Windows programs come spelt both ways."""


def _read_tools_folder(tools_folder: str | None) -> _ToolsFolder:
    if tools_folder is None:
        return _ToolsFolder(
            "a folder on the controller, and name that in the host variable bootmatrix_tools", {}
        )
    folder = Path(tools_folder).expanduser().absolute()
    try:
        files = {file.name.lower(): file for file in sorted(folder.iterdir()) if file.is_file()}
    except OSError as error:
        raise BootmatrixError(
            printable(f"cannot read {folder}: {error.strerror}. Correct bootmatrix_tools.")
        ) from error
    return _ToolsFolder(printable(str(folder)), files)


def _pinned_file(tool: _Download, own: _ToolsFolder, remedy: str) -> Path:
    checksum = str(tool.sha256).lower()
    package = own.files.get(tool.package.lower())
    if package is None:
        package = tool_cache(checksum) / tool.package
        if not package.is_file() or sha256_of(package) != checksum:
            _download(str(tool.url), checksum, package, remedy)
    elif sha256_of(package) != checksum:
        raise BootmatrixError(
            f"{printable(str(package))} is not the file that the role pins. Remove it, or fetch it again "
            f"from {web.shown(str(tool.url))}."
        )
    return package


def _fetch(tool: Tool, own: _ToolsFolder, remedy: str) -> dict[str, Path]:
    package, folder = _pinned_file(tool, own, remedy), tool_cache(str(tool.sha256))
    if package.suffix.lower() == ".exe":
        return {tool.program: package}
    program = PurePosixPath(tool.member or tool.program)
    members = {tool.program: program, **{name: program.with_name(name) for name in tool.beside}}
    try:
        return _unpack(package, members, folder / re.sub(r"\W", "_", str(program)))
    except BootmatrixError as error:
        raise BootmatrixError(f"cannot unpack {tool.package}: {error}. Or: {remedy}") from error


def _download(url: str, checksum: str, package: Path, remedy: str) -> None:
    with replacing(package) as draft:
        try:
            web.save(url, draft)
        except web.RepositoryError as error:
            raise BootmatrixError(f"cannot download {error}. {remedy}") from error
        if (found := sha256_of(draft)) != checksum:
            raise BootmatrixError(f"{web.shown(url)} has the sha256 {found} and not {checksum}. {remedy}")


def _unpack(package: Path, members: dict[str, PurePosixPath], folder: Path) -> dict[str, Path]:
    """The controller unpacks, so that a host needs no installer. Each member is the end of one path."""
    folder.mkdir(parents=True, exist_ok=True)
    # Several hosts may unpack at once. The renames let none of them see half a file.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        (_extract_msi if package.suffix.lower() == ".msi" else _extract_zip)(package, Path(scratch))
        # On Windows, case and the kind of slash do not count.
        paths = {
            "/" + str(file.relative_to(scratch)).replace("\\", "/").lower(): file
            for file in Path(scratch).rglob("*")
            if file.is_file()
        }
        for name, member in members.items():
            found = [file for path, file in paths.items() if path.endswith(f"/{member}".lower())]
            if len(found) != 1:
                raise BootmatrixError(
                    f"it has {len(found)} files named {member}. Correct the role's `member`"
                )
            found[0].replace(folder / name)
    return {name: folder / name for name in members}


def _extract_zip(package: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(package) as archive:
            archive.extractall(folder)
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise BootmatrixError(f"{error}. Correct the role's `url`") from error


def _extract_msi(package: Path, folder: Path) -> None:
    if shutil.which("msiextract") is None:
        raise BootmatrixError(
            "the controller has no msiextract. On Debian and Ubuntu: sudo apt-get install msitools"
        )
    if (finished := run_captured(["msiextract", "--directory", folder, package])).returncode:
        raise BootmatrixError(last_words(finished.stdout).rstrip("."))
