"""What a boot method is: one way to make a boot loader start an entry exactly once."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from bootmatrix.host.findings import Finding
from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.shell import script

STILL_ARMED = "still-armed"
COULD_NOT_START = "could-not-start"
_LEAST_FREE_KIB = 1024


def space_findings(facts: Sections, folder: str) -> list[Finding]:
    if not facts[f"writable {folder}"]:
        return [Finding("boot_space", f"{folder} is read-only", "Mount it read-write.")]
    free = facts[f"free_kib {folder}"]
    if free.isdecimal() and int(free) < _LEAST_FREE_KIB:
        problem = f"{folder} is full, with {free} KiB free"
        return [Finding("boot_space", problem, "Remove an old kernel.")]
    return []


def checks_signatures(facts: Sections) -> bool:
    return facts["efi SecureBoot"] == "1" and facts["efi MokSBStateRT"] != "1"


def no_entry(problem: str) -> Finding:
    return Finding("entry", problem, "Reboot the host into its default entry first.")


def pending_boot(entry: str, undo: str) -> Finding:
    problem = f"someone has asked for the entry '{entry}' at the next boot"
    return Finding("pending_boot", problem, f"Reboot the host, or run: {undo}")


_FILE_NAME = re.compile(r"""[^/'"]+(?=['"]?$)""")
# The second form is that of kernel-install: /TOKEN/RELEASE/linux.
_RELEASE = re.compile(r"""(?:/vmlinu[xz]-([^/'"]+)|/([^/]+)/linux)['"]?$""")
_MICROCODE = re.compile("ucode|microcode")


class BootFiles(BaseModel):
    """Holds the kernel and the images that an entry loads, in the boot loader's own words."""

    kernel: str
    initrds: list[str] = []
    is_unified: bool = False
    """A unified kernel image holds its own initramfs, and takes no other."""

    @property
    def release(self) -> str:
        """Returns the release as far as the kernel's path tells it."""
        found = _RELEASE.search(self.kernel)
        return (found[1] or found[2]) if found else ""

    def beside_kernel(self, name: str) -> str:
        """Keeps the device, the variables and the quotes of the kernel's path."""
        return _FILE_NAME.sub(name, self.kernel)

    def with_early_image(self, image: str) -> Self:
        """The kernel reads only the first microcode that it meets, so this hides the host's own."""
        return self.model_copy(update={"initrds": [image, *self.initrds]})

    def with_initramfs(self, image: str) -> Self:
        stock_microcode = [each for each in self.initrds if _MICROCODE.search(each.rpartition("/")[2])]
        return self.model_copy(update={"initrds": [*stock_microcode, image]})


class Kernels(BaseModel):
    """Holds what a loader's menu offers."""

    running: BootFiles
    installed: dict[str, BootFiles]
    """They are keyed by release."""
    folder: str | None
    """Linux sees the running kernel's file in this folder, unless its partition stays unmounted."""

    def path_of(self, files: BootFiles) -> str:
        """Returns where Linux sees an installed kernel."""
        here, there = (
            posixpath.dirname(without_device(each.kernel)) or "/" for each in (self.running, files)
        )
        relative = posixpath.relpath(there, here), posixpath.basename(without_device(files.kernel))
        return posixpath.normpath(posixpath.join(self.folder or "/", *relative))


def without_device(path: str) -> str:
    return re.sub(r"^\(.*?\)", "", path.strip("'\""))


def read_entry(text: str) -> defaultdict[str, list[str]]:
    """Reads an entry file of the Boot Loader Specification, in which a key can be repeated."""
    entry = defaultdict(list)
    for line in text.splitlines():
        key, *value = line.split(maxsplit=1) or ["#"]
        if value and not key.startswith("#"):
            entry[key].append(value[0].strip())
    return entry


class BootMethod(BaseModel, ABC):
    """A subclass knows one loader's files. Its fields are what it has found on one host."""

    kernels: Kernels | None = None

    @classmethod
    @abstractmethod
    def survey_script(cls) -> str:
        """Returns a script that prints what `inspect` needs, and changes nothing."""

    @classmethod
    @abstractmethod
    def inspect(cls, facts: Sections, state: ObservedState) -> "Inspection | None":
        """Returns None unless this loader started the host."""

    @abstractmethod
    def arm_script(self, cmdline: str, files: BootFiles | None = None) -> str:
        """Makes the next boot, and only that one, load these files, or else the running kernel's."""

    @abstractmethod
    def disarm_script(self) -> str:
        """Removes the one-shot entry. Its section `loader` may hold STILL_ARMED or COULD_NOT_START."""


@dataclass(frozen=True)
class Inspection:
    title: str
    method: BootMethod | None
    findings: list[Finding]


def cannot_drive(title: str, problem: str, remedy: str) -> Inspection:
    return Inspection(title, None, [Finding("loader", problem, remedy)])


def method_script(name: str, /, **arguments: str | int) -> str:
    return script(Path(__file__).with_name(name), **arguments)
