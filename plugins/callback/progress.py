"""Shows a sweep's progress in place of Ansible's account of every task."""

import sys
from collections.abc import Callable
from typing import Any

from ansible.executor.task_result import CallbackTaskResult
from ansible.plugins.callback.default import CallbackModule as DefaultCallback

from bootmatrix.util.quoting import printable

from ..plugin_utils import callbacks
from ..plugin_utils.board import Board

DOCUMENTATION = """
name: progress
type: stdout
short_description: Each host's boot, config and time left
author: The bootmatrix maintainers
description:
  - Redraws one line for each host on a terminal, and prints plain lines elsewhere.
  - With C(-v), and for playbooks that are not bootmatrix's, it is Ansible's default output.
extends_documentation_fragment:
  - default_callback
  - result_format_callback
"""


def _only_when_verbose(name: str) -> Callable[..., None]:
    def method(self: "CallbackModule", *arguments: object, **keywords: object) -> None:
        if self.is_verbose:
            getattr(DefaultCallback, name)(self, *arguments, **keywords)

    return method


class CallbackModule(DefaultCallback):
    CALLBACK_NAME = callbacks.PROGRESS

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        callbacks.loaded.add(callbacks.PROGRESS)
        self.is_verbose = True
        self._board: Board | None = None

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self.is_verbose = self._display.verbosity > 0 or not play.get_vars().get("__bootmatrix_play")
        if self._board:
            self._board.close()
        if self.is_verbose:
            super().v2_playbook_on_play_start(play)  # type: ignore[no-untyped-call]

    def v2_runner_on_ok(self, result: CallbackTaskResult) -> None:
        if self.is_verbose:
            super().v2_runner_on_ok(result)
        elif result.task.action.startswith("bootmatrix.lab."):
            # Ansible does not print an action's warnings, but hands them to this callback with its result.
            self._handle_warnings(result.result)
        self._show_progress(result)

    def v2_runner_item_on_ok(self, result: CallbackTaskResult) -> None:
        if self.is_verbose:
            super().v2_runner_item_on_ok(result)
        self._show_progress(result)

    def v2_runner_item_on_failed(self, result: CallbackTaskResult) -> None:
        self._show_progress(result)
        if self.is_verbose:
            super().v2_runner_item_on_failed(result)
        elif not result.task.ignore_errors:
            self._show_failure(result)

    def v2_runner_on_failed(self, result: CallbackTaskResult, ignore_errors: bool = False) -> None:
        self._show_progress(result)
        if self.is_verbose:
            super().v2_runner_on_failed(result, ignore_errors)
        # Of a loop, the items have told their causes.
        elif not ignore_errors and not (result.task.loop and result.result.get("results")):
            self._show_failure(result)

    def v2_runner_on_unreachable(self, result: CallbackTaskResult) -> None:
        if self.is_verbose:
            super().v2_runner_on_unreachable(result)
        else:
            self._show_failure(result)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        if self.is_verbose:
            super().v2_playbook_on_stats(stats)  # type: ignore[no-untyped-call]

    v2_playbook_on_task_start = _only_when_verbose("v2_playbook_on_task_start")
    v2_playbook_on_handler_task_start = _only_when_verbose("v2_playbook_on_handler_task_start")
    v2_playbook_on_include = _only_when_verbose("v2_playbook_on_include")
    v2_playbook_on_no_hosts_matched = _only_when_verbose("v2_playbook_on_no_hosts_matched")
    v2_playbook_on_no_hosts_remaining = _only_when_verbose("v2_playbook_on_no_hosts_remaining")
    v2_runner_on_skipped = _only_when_verbose("v2_runner_on_skipped")
    v2_runner_item_on_skipped = _only_when_verbose("v2_runner_item_on_skipped")

    def _show_failure(self, result: CallbackTaskResult) -> None:
        if result.task.vars.get("__bootmatrix_in_summary"):
            return
        subject = "error" if result.result.get("whole_run") else result.host.get_name()
        message = f"{subject}: {result.result.get('msg') or f'{result.task.get_name()} failed'}"
        self._display.display("\n".join(map(printable, message.split("\n"))), color="red", stderr=True)

    def _show_progress(self, result: CallbackTaskResult) -> None:
        progress, host = result.result.get("progress") or {}, result.host.get_name()
        # ansible-runner gives us a terminal, but keeps what we print as events.
        in_place = sys.stdout.isatty() and not self.is_verbose and not callbacks.is_under_runner()
        if event := progress.get("problem") or (not in_place and progress.get("event")):
            self._display.display(
                printable(f"{host}: {event}"), color="red" if "problem" in progress else None
            )
        if (status := progress.get("status")) and in_place:
            self._open_board().show(printable(host), printable(status))
        elif status:
            self._display.display(printable(f"{host}: {status}"))

    def _open_board(self) -> Board:
        if self._board is None:
            self._board = board = Board()
            display = self._display.display

            def display_above_board(*arguments: Any, **keywords: Any) -> None:
                with board.out_of_the_way():
                    display(*arguments, **keywords)

            # Warnings and the workers' messages all pass through this one method.
            self._display.display = display_above_board  # type: ignore[method-assign]
        return self._board
