"""The jobs of a sweep that only a callback can do, whichever callback prints."""

from __future__ import annotations

import atexit
import gc
import os
import resource
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ansible import context
from ansible.plugins.callback import CallbackBase

from bootmatrix.cli.streams import guard_streams
from bootmatrix.sweep.interruption import Underway, end_rehearsal, send_hosts_home, watch_for_cancellation
from bootmatrix.sweep.unreached import note_unreached
from bootmatrix.util.quoting import printable

from ..plugin_utils import callbacks
from ..plugin_utils.values import plain

if TYPE_CHECKING:
    from ansible.executor.task_result import CallbackTaskResult

DOCUMENTATION = """
name: guard
type: aggregate
short_description: Sends an interrupted sweep's hosts home
author: The bootmatrix maintainers
description:
  - Sends the hosts home when a sweep is interrupted, or ansible-runner cancels it.
  - Sends them home when a rehearsal is interrupted, and releases them when a try is.
  - Fails a workload if a task of its role did not reach the host.
  - Keeps a playbook going when its output is no longer read.
  - Fails one of the collection's playbooks if none of its plays matched a host.
  - Under ansible-runner, prints each host's progress unless C(bootmatrix.lab.progress) does.
  - The playbook C(bootmatrix.lab.matrix) loads it, so it need not be enabled.
"""

_PLAYBOOKS = (Path(__file__).parents[2] / "playbooks").resolve()
_FILES_FOR_EACH_HOST = 8
_OTHER_FILES = 1024


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = callbacks.GUARD

    def __init__(self) -> None:
        super().__init__()
        # It is loaded twice if it is also listed in callbacks_enabled.
        self.disabled = callbacks.GUARD in callbacks.loaded
        callbacks.loaded.add(callbacks.GUARD)
        self._sweep: Underway | None = None
        self._rehearsal: tuple[str, list[str]] | None = None
        self._is_our_playbook = False
        self._plays_with_hosts = 0
        # Ansible's thread that collects results also prints. It ends at an error, and the run then hangs.
        guard_streams()

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._is_our_playbook |= Path(play.get_path()).parent.resolve() == _PLAYBOOKS
        self._plays_with_hosts += 1

    def v2_playbook_on_no_hosts_matched(self) -> None:
        self._plays_with_hosts -= 1

    def v2_runner_on_ok(self, result: CallbackTaskResult) -> None:
        if "how_to_resume" in result.result:
            self._sweep = Underway.model_validate(plain(result.result) | {"options": _options()})
            _allow_workers(len(self._sweep.hosts))
            self._stand_guard()
            if callbacks.is_under_runner() and self._sweep.how_to_resume:
                watch_for_cancellation(self._sweep)
        elif result.task.action == "bootmatrix.lab._consent" and result.result["hosts"]:
            agreed = plain(result.result)
            self._rehearsal = agreed["rehearsal"], agreed["hosts"]
            self._stand_guard()
        self._show_progress(result)

    def v2_runner_on_failed(self, result: CallbackTaskResult, ignore_errors: bool = False) -> None:
        self._show_progress(result)

    def v2_runner_item_on_ok(self, result: CallbackTaskResult) -> None:
        self._show_progress(result)

    def v2_runner_item_on_failed(self, result: CallbackTaskResult) -> None:
        self._show_progress(result)

    def v2_runner_on_unreachable(self, result: CallbackTaskResult) -> None:
        if self._sweep and self._sweep.work.exists():
            cause = f"{result.task.get_name()}: {result.result.get('msg')}"
            note_unreached(self._sweep.work, result.host.get_name(), cause)

    def v2_playbook_on_stats(self, stats: object) -> None:
        self._sweep = self._rehearsal = None
        # Ansible would exit 0. That is right only for a job of AWX, whose slice may be empty.
        if self._is_our_playbook and not self._plays_with_hosts and not callbacks.is_under_runner():
            self._display.error("No host matched, so nothing was done. Check the inventory and the limit.")
            sys.exit(1)

    def _show_progress(self, result: CallbackTaskResult) -> None:
        """Each line becomes an event of the job."""
        if self._sweep and callbacks.is_under_runner() and callbacks.PROGRESS not in callbacks.loaded:
            progress = result.result.get("progress") or {}
            for text in filter(None, map(progress.get, ("problem", "event", "status"))):
                self._display.display(printable(f"{result.host.get_name()}: {text}"))

    def _stand_guard(self) -> None:
        guard_streams(stdout_is_data=False)
        signal.signal(signal.SIGTERM, lambda *_: os.kill(os.getpid(), signal.SIGINT))
        atexit.register(self._at_exit, _options())

    def _at_exit(self, options: list[str]) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if self._sweep and self._sweep.work.exists():
            send_hosts_home(self._sweep)
        elif self._rehearsal:
            end_rehearsal(options, *self._rehearsal)


def _options() -> list[str]:
    return [argument for argument in sys.argv[1:] if argument not in context.CLIARGS["args"]]


def _allow_workers(hosts: int) -> None:
    """Each host's worker is a fork of this process, which holds four pipes to it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (max(soft, min(hard, _OTHER_FILES + _FILES_FOR_EACH_HOST * hosts)), hard)
    )
    # A worker shares its parent's memory until it writes to a page, as a collection of garbage would.
    os.register_at_fork(after_in_child=gc.freeze)
