"""Ansible's connection and `become`, as the Shell that the product works with."""

import contextlib
import re
import secrets
import shlex
import signal
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase

from bootmatrix.host.shell import ConnectionLostError, NoPrivilegeError, Reply
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.waiting import waiting

COPY_SECONDS = 3600
_DISCONNECT_SECONDS = 30
_ANSWER_SECONDS = 5
_ABOUT_BECOME = re.compile(r"\b(sudo|su|doas)\b|privilege escalation", re.IGNORECASE)
_SCRIPT_NAME = re.compile(r"^# bootmatrix (\w+)$", re.MULTILINE)
_SSH_CHATTER = re.compile(r"^(debug\d|Shared connection to|Connection to \S+ closed\.|@@@)")
_UNKNOWN_PROMPT = (
    "cannot become root: the host answers, but Ansible saw no password prompt that it knows. "
    "For sudo-rs, use ansible-core 2.21.6 or later, or on Ubuntu set ansible_become_exe: sudo.ws"
)


class _TimeIsUp(BaseException):
    """It is no Exception, because Ansible's SSH plugin would catch that and retry."""


class AnsibleShell:
    def __init__(self, action: ActionBase) -> None:
        self._action = action

    def run(self, script: str, time_limit: float) -> Reply:
        # The marks set the reply apart from banners and prompts, and tell a whole reply from one cut short.
        mark = f"bootmatrix-reply-{secrets.token_hex(8)}"
        framed = (
            f"echo {mark}; export LC_ALL=C TERM=dumb; (:\n{script}\n) </dev/null 2>&1; "
            f"printf '\\n{mark} %s\\n' $?"
        )
        with self._bounded(time_limit), self._unlogged(script):
            result = self._action._low_level_execute_command(
                f"/bin/sh -c {shlex.quote(framed)}", encoding_errors="replace"
            )
        output = result["stdout"].replace("\r\n", "\n")
        body, end, rest = f"\n{output}".partition(f"\n{mark}\n")[2].rpartition(f"\n{mark} ")
        if end and (status := rest.partition("\n")[0]).isdecimal():
            return Reply(int(status), body)
        if mark in output:
            raise ConnectionLostError("the connection ended before the script did")
        raise _explain(f"{output}\n{result['stderr']}")

    def put(self, source: Path, destination: str) -> None:
        with waiting(f"to upload {source.name} ({source.stat().st_size / 2**20:.1f} MiB)", COPY_SECONDS):
            self._put(source, destination)

    def _put(self, source: Path, destination: str) -> None:
        with self._bounded(COPY_SECONDS):
            folder = self._action._make_tmp_path()
            self._action._transfer_file(str(source), f"{folder}/upload")
        upload, target = shlex.quote(f"{folder}/upload"), shlex.quote(destination)
        reply = self.run(f"cat {upload} >{target} && rm {upload}", COPY_SECONDS)
        with self._bounded(COPY_SECONDS):
            self._action._remove_tmp_path(folder)
        if reply.status:
            raise BootmatrixError(f"cannot write {destination}: {reply.output.strip()}")

    def disconnect(self) -> None:
        self._try(self._action._connection.reset)

    @staticmethod
    def _try(step: Callable[[], object]) -> None:
        with contextlib.suppress(Exception, _TimeIsUp), _alarm(_DISCONNECT_SECONDS):
            step()

    @contextlib.contextmanager
    def _unlogged(self, script: str) -> Iterator[None]:
        """At -vvv Ansible shows each command, and before 2.22 its reply. Both can hold a host's secrets."""
        display = self._action._display
        names = ", ".join(_SCRIPT_NAME.findall(script)) or "a script"
        display.vvv(f"bootmatrix runs {names}", host=self._action._play_context.remote_addr)
        levels = display.verbosity, display.log_verbosity
        display.verbosity = display.log_verbosity = 0
        try:
            yield
        finally:
            display.verbosity, display.log_verbosity = levels

    @contextlib.contextmanager
    def _bounded(self, seconds: float) -> Iterator[None]:
        """A host that hangs keeps its connection open, and SSH would wait for ever."""
        try:
            with _alarm(seconds):
                yield
        except _TimeIsUp:
            for client in psutil.Process().children():
                with contextlib.suppress(psutil.Error):
                    client.kill()
            self.disconnect()
            raise ConnectionLostError(f"no answer in {seconds:.0f} s") from None
        except AnsibleConnectionFailure as error:
            # Ansible says the same of a host that hangs.
            if "privilege escalation prompt" in str(error) and self._answers_without_become():
                raise NoPrivilegeError(_UNKNOWN_PROMPT) from error
            raise ConnectionLostError(_last_words(str(error))) from error
        except AnsibleError as error:
            raise _explain(str(error)) from error

    def _answers_without_become(self) -> bool:
        with self._bounded(_ANSWER_SECONDS):
            return bool(self._action._low_level_execute_command("true", sudoable=False)["rc"] == 0)


@contextlib.contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    def ring(*_: object) -> None:
        raise _TimeIsUp

    earlier = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)


def _explain(text: str) -> ConnectionLostError:
    if _ABOUT_BECOME.search(text):
        return NoPrivilegeError(f"cannot become root: {_last_words(text)}")
    return ConnectionLostError(_last_words(text))


def _last_words(text: str) -> str:
    text = text.replace("Failed to connect to the host via ssh:", "")
    lines = [
        line.strip() for line in text.splitlines() if line.strip() and not _SSH_CHATTER.match(line.strip())
    ]
    return lines[-1].rstrip(".") if lines else "the connection was closed"
