"""Reading a git repository that a user names. Nothing is ever written to their checkout."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from filelock import FileLock

from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.textfile import read_text
from bootmatrix.util.waiting import waiting

_URL = re.compile(r"\w[\w+.-]*://|\w[\w.@-]+:")
_LOGIN = re.compile(r"(?<=://)[^/@\s]*:[^/@\s]*@|(?<=http://)[^/@\s]*@|(?<=https://)[^/@\s]*@")
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


class GitError(InputError):
    pass


def is_url(address: str) -> bool:
    return bool(_URL.match(address))


def require_no_login(address: str) -> None:
    if _LOGIN.search(address):
        raise InputError(
            "a repository's address is stored with the results, so it must hold no login. "
            "Use an SSH key or one of git's credential helpers."
        )


def without_repository() -> dict[str, str]:
    """Returns the environment less what a git hook would pass on about its own repository."""
    return {name: value for name, value in os.environ.items() if name not in _OF_ANOTHER_REPOSITORY}


@dataclass(frozen=True)
class Repository:
    address: str
    folder: Path

    @classmethod
    def at(cls, address: str) -> "Repository":
        """A URL gets a copy in the cache, which `commit_of` fills."""
        if not is_url(address):
            found = cls(address, Path(address))
            found.git("rev-parse", "--git-dir")
            return found
        folder = cache_folder() / "git" / hashlib.sha256(address.encode()).hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        found = cls(address, folder)
        with FileLock(f"{folder}.lock"):
            found.git("init", "--quiet", "--bare")
        return found

    def git(self, *arguments: str | Path, text: str = "", output: IO[bytes] | None = None) -> str:
        try:
            finished = subprocess.run(
                ["git", "-C", self.folder, *arguments],
                input=text.encode(),
                stdout=output or subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=without_repository() | {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"},
                check=False,
            )
        except FileNotFoundError:
            raise InputError("git is not installed on the controller. Install it.") from None
        if finished.returncode:
            said = " ".join(finished.stderr.decode(errors="replace").split()).removeprefix("fatal: ")
            raise GitError(printable(f"{self.address}: {said}"))
        return (finished.stdout or b"").decode(errors="replace").strip()

    def commit_of(self, ref: str) -> str:
        """A URL is asked each time, since a branch there may have moved, unless the ref is a known hash."""
        if is_url(self.address) and not (re.fullmatch("[0-9a-f]{40,}", ref) and self._find(ref)):
            with FileLock(f"{self.folder}.lock"), waiting(f"for git to fetch {self.address}"):
                everything = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+HEAD:refs/origin")
                self.git("fetch", "--quiet", "--prune", "--", self.address, *everything)
            ref = re.sub(r"^HEAD\b", "refs/origin", ref)
        if commit := self._find(ref):
            return commit
        raise GitError(
            f"{self.address} has no commit {quoted(ref)}. Name a tag, a branch or a hash that it has."
        )

    def _find(self, ref: str) -> str:
        try:
            return self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        except GitError:
            return ""

    @contextmanager
    def scratch(self) -> Iterator["Repository"]:
        """Yields a repository with no files that borrows this one's objects, and is then deleted."""
        paths = ("--path-format=absolute", "--git-path", "objects", "--git-path", "shallow")
        objects, shallow, kind = self.git("rev-parse", *paths, "--show-object-format").split("\n")
        with tempfile.TemporaryDirectory(dir=_scratches(), ignore_cleanup_errors=True) as folder:
            borrowing = Repository(self.address, Path(folder))
            borrowing.git("init", "--quiet", f"--object-format={kind}")
            Path(folder, ".git/objects/info/alternates").write_text(f"{objects}\n", encoding="utf-8")
            if Path(shallow).exists():
                shutil.copy(shallow, Path(folder, ".git"))
            yield borrowing

    def check_out(self, commit: str) -> None:
        """Nothing that was built for another commit stays. It is for a scratch repository."""
        self.git("checkout", "--quiet", "--force", "--detach", commit)
        self.git("clean", "-qffdx")

    def patched_tree(self, commit: str, patches: Sequence[Path]) -> str:
        """Returns the id of the commit's tree with the patches applied. It is for a scratch repository."""
        if not patches:
            return self.git("rev-parse", f"{commit}^{{tree}}")
        self.git("read-tree", commit)
        for patch in patches:
            try:
                self.git(
                    "apply", "--cached", "--whitespace=nowarn", text=read_text(patch, 64).rstrip("\n") + "\n"
                )
            except GitError as error:
                cause = str(error).removeprefix(f"{self.address}: ").replace("error: ", "")
                raise GitError(f"{patch} does not apply to {commit[:12]}: {cause}. Rebase it.") from None
        return self.git("write-tree")


def remove_scratch(folder: Path) -> None:
    """Deletes what a killed process left, which the cache must hold."""
    shutil.rmtree(_scratches() / folder.name, ignore_errors=True)


def _scratches() -> Path:
    folder = cache_folder() / "git" / "scratch"
    folder.mkdir(parents=True, exist_ok=True)
    return folder
