"""Builds kernels from source, each only once, and keeps them in a cache of bounded size."""

import hashlib
import os
import re
import shlex
import shutil
import socket
import tarfile
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from bootmatrix.axes.kernel.images import SuppliedKernel, kernel_files_in, take_apart, taken_apart
from bootmatrix.axes.kernel.source import KernelSource
from bootmatrix.host.host import Host
from bootmatrix.host.shell import Sections, script_text
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.durations import duration
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.git import GitError, Repository
from bootmatrix.util.quoting import printable

_SCRIPTS = Path(__file__).with_name("builder")
_CACHE_VARIABLE, _CACHE_GIB = "BOOTMATRIX_KERNEL_CACHE_GIB", "10"
_ALWAYS_NEEDED = "git tar flock setsid"
_NEEDED_BY_US = "make gcc ccache flex bison bc"
_LOG_LINES, _KEPT_LOGS = 15, 50
_LONGEST_POLL, _REPORT_SECONDS = 5, 60
# A distribution's config names keys that only its own builders have, and a compression that we cannot read.
_NOT_PORTABLE = re.compile(
    r"^CONFIG_(SYSTEM_(TRUSTED|REVOCATION)_KEYS|MODULE_SIG_KEY|KERNEL_LZ[4O])=.*\n", re.MULTILINE
)


class BuildError(BootmatrixError):
    """This source gives no kernel, and would not if it were tried again."""


@dataclass
class Build:
    """One kernel for one host. `config` is the text of the .config to start from."""

    host: Host
    source: KernelSource
    commit: str
    config: str

    @cached_property
    def compiler(self) -> str:
        return self._builder_has["compiler"]

    def start(self) -> None:
        """Returns at once, so that the host can work meanwhile."""
        self._advance(collect=False)

    def kernel(self) -> SuppliedKernel:
        """Waits for the build, and meanwhile keeps the host's claim and its dead-man timer fresh."""
        began, reported, pause = time.monotonic(), time.monotonic(), 0.05
        while progress := self._advance(collect=True):
            if time.monotonic() - reported > _REPORT_SECONDS:
                self.host.say(f"building {self}: {duration(time.monotonic() - began)} so far, {progress}")
                self.host.run("", "renew the claim")
                reported = time.monotonic()
            time.sleep(pause := min(1.5 * pause, _LONGEST_POLL))
        self._folder.touch()
        _trim_cache(self._folder)
        return taken_apart(self._folder, str(self))

    def __str__(self) -> str:
        return f"the kernel {self.source.git} {self.commit[:12]}"

    @cached_property
    def _builder_has(self) -> Sections:
        programs = f"{_ALWAYS_NEEDED} {_NEEDED_BY_US * (not self.source.build or bool(self.source.options))}"
        found, name = self._run("look", "look for a compiler", programs=programs), self.host.builder.name
        if lacking := found["lacking"].split():
            raise BootmatrixError(
                f"{name} has no {', '.join(lacking)} to build kernels with. Install them there"
            )
        if found["claimed"]:
            raise BootmatrixError(
                f"{name} is claimed, and a build would disturb it. Set bootmatrix_builder to another"
            )
        return found

    @cached_property
    def _whole_config(self) -> str:
        options = self.source.options
        lines = [line for line in self.config.splitlines() if _option_in(line) not in options]
        lines += (
            f"# CONFIG_{name} is not set" if value == "n" else f"CONFIG_{name}={value}"
            for name, value in options.items()
        )
        return "".join(f"{line}\n" for line in lines)

    @cached_property
    def _tree(self) -> str:
        with Repository.at(self.source.address).scratch() as scratch:
            try:
                return self.source.tree(scratch, self.commit)
            except GitError as error:
                raise BuildError(str(error)) from None

    @cached_property
    def _folder(self) -> Path:
        parts = (
            self._tree,
            self._whole_config,
            sorted(self.source.options),
            self.source.build,
            self.compiler,
        )
        _kernels().mkdir(parents=True, exist_ok=True)
        return _kernels() / hashlib.sha256(repr(parts).encode()).hexdigest()[:24]

    def _advance(self, *, collect: bool) -> str:
        """Returns how far the build is, or nothing once it has ended. `collect` then puts it in the cache."""
        with suppress(Timeout), FileLock(f"{self._folder}.lock", timeout=0):
            if self._folder.exists():
                return ""
            job = self._run("poll", "watch the build", key=self._folder.name)
            if job["status"]:
                if collect:
                    self._collect(has_failed=job["status"] != "0")
                return ""
            if job["running"]:
                return f"{job['lines']} lines of log, the last: {' '.join(job['last'].split())[:60]}"
            self._start()
        return "on its way"

    def _start(self) -> None:
        self.host.say(f"building {self} on {self.host.builder.name}")
        trees = self._run("look", "list the sources", programs="")["trees"].split()
        with Repository.at(self.source.address).scratch() as scratch, tempfile.TemporaryFile() as file:
            if self.source.tree(scratch, self.commit) not in trees:
                known = scratch.git("cat-file", "--batch-check", text="".join(f"{tree}\n" for tree in trees))
                shared = (f"^{line.split()[0]}\n" for line in known.splitlines() if "missing" not in line)
                packing = ("pack-objects", "--quiet", "--revs", "--stdout", "--window=0")
                scratch.git(*packing, text=f"{self._tree}\n{''.join(shared)}", output=file)
                file.seek(0)
                self.host.builder.run(_script("receive", tree=self._tree), "store the sources", file)
        options = "\n".join(f"CONFIG_{name}={value}" for name, value in self.source.options.items())
        key, command = self._folder.name, self.source.build
        building = _script("build", key=key, tree=self._tree, options=options, command=command)
        with tempfile.TemporaryFile() as file:
            file.write(self._whole_config.encode())
            file.seek(0)
            starting = _script("start", key=key, owner=_owner(self.host), building=building)
            self.host.builder.run(starting, "start the build", file)

    def _collect(self, has_failed: bool) -> None:
        with (
            tempfile.TemporaryDirectory(dir=_kernels().parent) as name,
            tempfile.TemporaryFile(dir=name) as file,
        ):
            scratch, log = Path(name), self._folder.with_suffix(".log")
            self.host.builder.run(_script("collect", key=self._folder.name), "fetch the kernel", sink=file)
            file.seek(0)
            with tarfile.open(fileobj=file) as archive:
                archive.extractall(
                    scratch, [each for each in archive if each.isfile() or each.isdir()], filter="data"
                )
            (scratch / "log").replace(log)
            if has_failed:
                raise BuildError(f"{self} did not build. {_end_of(log)}\nThe whole log is {log}")
            output = (scratch / "output").replace(scratch / "tree")
            try:
                take_apart(kernel_files_in(output), scratch, "$BOOTMATRIX_OUTPUT").replace(self._folder)
            except InputError as error:
                raise BuildError(f"the build of {self} left no kernel. {error} Its log is {log}") from None

    def _run(self, name: str, purpose: str, **arguments: str) -> Sections:
        return self.host.builder.run(_script(name, **arguments), purpose)


def portable(config: str) -> str:
    """Returns a host's own config without what only its distribution can build."""
    return _NOT_PORTABLE.sub("", f"{config}\n")


def cancel_builds(host: Host) -> None:
    """A builder that cannot be reached must not keep a host from going home."""
    if host.builder.ssh or any((cache_folder() / "builder/jobs").glob("*")):
        with suppress(BootmatrixError):
            host.builder.run(_script("cancel", owner=_owner(host)), "end the builds")


def _owner(host: Host) -> str:
    return f"{socket.gethostname()} {host.name}"


def _script(name: str, **arguments: str) -> str:
    assignments = "".join(f"{key}={shlex.quote(value)}\n" for key, value in arguments.items())
    return script_text(_SCRIPTS / "common.sh") + assignments + script_text(_SCRIPTS / f"{name}.sh")


def _option_in(line: str) -> str:
    found = re.match(r"(?:# )?CONFIG_(\w+)", line)
    return found[1] if found else ""


def _end_of(log: Path) -> str:
    """Jobs that run side by side go on after an error, so the lines that name one come first."""
    lines = [printable(line.expandtabs()) for line in log.read_text("utf-8", "replace").splitlines()]
    if refused := [line.removeprefix("bootmatrix: ") for line in lines if line.startswith("bootmatrix: ")]:
        return " ".join(refused)
    errors = [line for line in lines[:-_LOG_LINES] if re.search(r"\berror:", line)][:3]
    return "Its log ends:\n" + "\n".join(f"  {line[:200]}" for line in [*errors, *lines[-_LOG_LINES:]])


def _kernels() -> Path:
    return cache_folder() / "kernels" / "built"


def _trim_cache(in_use: Path) -> None:
    """Deletes the kernels that were used longest ago."""
    text = os.environ.get(_CACHE_VARIABLE) or _CACHE_GIB
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        raise InputError(f"{_CACHE_VARIABLE} must be a number of GiB, such as 20.")
    room = float(text) * 2**30
    with FileLock(_kernels().with_suffix(".lock")):
        newest_first = sorted(_kernels().glob("[!.]*"), key=lambda path: -path.lstat().st_mtime)
        for log in [path for path in newest_first if path.suffix == ".log"][_KEPT_LOGS:]:
            log.unlink()
        for folder in filter(Path.is_dir, newest_first):
            room -= sum(file.stat().st_size for file in folder.iterdir())
            if room < 0 and folder != in_use:
                shutil.rmtree(folder)
