"""A kernel that is built from a git repository, as an experiment names it."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from bootmatrix.util.errors import InputError
from bootmatrix.util.git import Repository, is_url, require_no_login
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.supplied_file import SuppliedFile, existing_file, read_supplied
from bootmatrix.util.textfile import read_text
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import NOTHING, Node

SOURCE_KEYS = ("git", "ref", "patches", "config", "options", "build")
_NUMBER = re.compile(r"-?\d+|0x[0-9a-f]+", re.IGNORECASE)
# A tool that writes YAML 1.1 saves an unquoted `y` or `n` as `true` or `false`.
_STATES = {
    "y": "y",
    "true": "y",
    "yes": "y",
    "on": "y",
    "m": "m",
    "n": "n",
    "false": "n",
    "no": "n",
    "off": "n",
}


class KernelSource(BaseModel):
    git: str
    address: str
    """It is a URL or a full path."""
    ref: str = "HEAD"
    patches: list[SuppliedFile] = []
    config: SuppliedFile | None = None
    options: dict[str, str] = {}
    """The names have no CONFIG_, and the values are as a .config has them."""
    build: str = ""

    def __str__(self) -> str:
        options = (f"{name}={value}" for name, value in self.options.items())
        command = self.build and f"build {hashlib.sha256(self.build.encode()).hexdigest()[:8]}"
        parts = [f"{self.git} {self.ref}", *self.patches, self.config, *options, command]
        return " + ".join(map(str, filter(None, parts)))

    def as_given(self) -> dict[str, Any]:
        files = {
            "patches": [patch.given for patch in self.patches],
            "config": self.config and self.config.given,
        }
        given = self.model_dump(include={"git", "ref", "options", "build"}) | files
        return {key: given[key] for key in SOURCE_KEYS if given[key]}

    @property
    def pin(self) -> str:
        """A sweep keeps the ref's commit under this name."""
        return f"git {self.address} {self.ref}"

    def commit(self, pins: Mapping[str, str]) -> str:
        """Raises InputError if the ref is unknown."""
        return Repository.at(self.address).commit_of(pins.get(self.pin, self.ref))

    def tree(self, scratch: Repository, commit: str) -> str:
        for patch in self.patches:
            patch.require_unchanged()
        return scratch.patched_tree(commit, [patch.path for patch in self.patches])

    def checked_commit(self, pins: Mapping[str, str]) -> str:
        """Also raises InputError if a patch does not apply."""
        commit = self.commit(pins)
        with Repository.at(self.address).scratch() as scratch:
            self.tree(scratch, commit)
        return commit

    def version(self) -> str:
        makefile = Repository.at(self.address).git("show", f"{self.commit({})}:Makefile")
        return ".".join(re.findall(r"^(?:VERSION|PATCHLEVEL|SUBLEVEL) = (\d+)", makefile, re.MULTILINE))


def read_source(fields: Mapping[str, Node], problems: Problems) -> KernelSource | None:
    earlier, node = problems.count, fields["git"]
    given = values.as_line(node, "'git'", problems)
    patches = values.as_items(fields.get("patches", NOTHING), "'patches'", problems)
    source = KernelSource(
        git=given,
        address=given if is_url(given) else str(existing_file(node, problems)),
        ref=values.as_line(fields.get("ref", NOTHING), "'ref'", problems) or "HEAD",
        patches=[patch for item in patches if (patch := read_supplied(item, problems))],
        config=read_supplied(fields["config"], problems, _require_config) if "config" in fields else None,
        options=_read_options(fields.get("options", NOTHING), problems),
        build=(values.as_text(fields.get("build", NOTHING), "'build'", problems) or "").strip(),
    )
    try:
        require_no_login(given)
    except InputError as error:
        problems.add(node.line, str(error))
    return source if problems.count == earlier else None


def _require_config(file: Path) -> None:
    if not re.search(r"^CONFIG_\w+=", read_text(file), re.MULTILINE):
        raise InputError(f"{file} sets no CONFIG_ option. Name a kernel's .config.")


def _read_options(node: Node, problems: Problems) -> dict[str, str]:
    options = {}
    for key, entry in values.as_entries(node, "'options'", problems).items():
        name, text = key.removeprefix("CONFIG_"), values.as_line(entry.value, quoted(key), problems)
        if not re.fullmatch(r"\w+", name, re.ASCII) or name in options:
            problems.add(
                entry.key.line,
                f"{quoted(key)} is repeated, or no option's name. Write one such as HZ_1000: y.",
            )
        is_ready = _NUMBER.fullmatch(text) or re.fullmatch(r'"([^"\\]|\\.)*"', text)
        string = '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'
        options[name] = _STATES.get(text.lower()) or (text if is_ready else string)
    return options
