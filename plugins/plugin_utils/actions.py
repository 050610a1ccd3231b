"""What the action plugins share. Each is a thin adapter around a function of the package `bootmatrix`."""

import os
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from bootmatrix.host.findings import NotReadyError
from bootmatrix.host.host import Host
from bootmatrix.host.recovery import HostLostError
from bootmatrix.host.settings import HostSettings
from bootmatrix.host.shell import ConnectionLostError, NoPrivilegeError
from bootmatrix.mitigations.linux.secrets import secrets_of
from bootmatrix.sweep.assignment import Assignment, Step
from bootmatrix.sweep.steps import hook_steps
from bootmatrix.targets.survey import IS_THE_CONTROLLER, make_host, out_of_reach
from bootmatrix.util import handover, waiting
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.quoting import printable

from .connection import AnsibleShell
from .values import plain
from .variables import AnsibleInventory, builder_from, settings_from
from .windows_connection import AnsiblePowerShell

Result = dict[str, Any]


class Action(ActionBase):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        self.variables = task_vars or {}
        super().run(tmp, task_vars)
        waiting.listener.set(self.say)
        try:
            return {"changed": False} | self.act()
        except BootmatrixError as error:
            return self.failure(error)

    @abstractmethod
    def act(self) -> Result: ...

    def failure(self, error: BootmatrixError) -> Result:
        return {"failed": True, "msg": str(error)}

    def say(self, message: str) -> None:
        self._display.display(printable(message))

    def argument(self, name: str, default: object = None) -> Any:
        value = plain(self._task.args.get(name, default))
        if value is None:
            raise BootmatrixError(f"{self._task.action} needs the argument `{name}`")
        return value

    def variable(self, name: str) -> Any:
        return plain(self._templar.template(self.variables[name]))

    @property
    def owner(self) -> Owner:
        # Each task runs in a child of ansible-playbook.
        return Owner.of(os.getppid())


class WholeRunAction(Action):
    """Runs once for all hosts, and connects to none."""

    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        handover.note_start()
        return super().run(tmp, task_vars)

    @cached_property
    def inventory(self) -> AnsibleInventory:
        return AnsibleInventory(self._loader, self.variables)

    def failure(self, error: BootmatrixError) -> Result:
        if isinstance(error, InputError):
            handover.note_bad_input()
        return super().failure(error) | {"whole_run": True}

    def output(self, text: str) -> None:
        if not handover.give_output(text):
            self._display.display(text)


class HostAction(Action):
    @cached_property
    def host_name(self) -> str:
        return str(self.variables["inventory_hostname"])

    @cached_property
    def settings(self) -> HostSettings:
        return settings_from(self.host_name, self.variables, self.variable)

    @cached_property
    def host(self) -> Host:
        if self._connection.transport == "local":
            raise NotReadyError([IS_THE_CONTROLLER])
        return self.any_host()

    def any_host(self) -> Host:
        """Returns the host even if it is the controller, so only for an action that changes nothing."""
        if self.settings.system == "windows":
            shell = AnsiblePowerShell(self, self.variables)
            return make_host(self.host_name, shell, self.settings, self.say, shell.module)
        host = make_host(self.host_name, AnsibleShell(self), self.settings, self.say)
        name = self.settings.builder
        return replace(host, builder=builder_from(name, self.variables)) if name else host

    def say(self, message: str) -> None:
        super().say(f"{self.host_name}: {message}")


class HostJob(HostAction):
    """A job outside a sweep. Its `outcome` is for the summary, and the task fails unless that is ok."""

    _must_succeed = True

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        result = super().run(tmp, task_vars)
        if self._must_succeed and not result["outcome"]["ok"]:
            return result | {"failed": True, "msg": result["outcome"]["text"]}
        return result

    def failure(self, error: BootmatrixError) -> Result:
        check = error.findings[0].check if isinstance(error, NotReadyError) and error.findings else None
        text = str(error)
        restore = f"run `bootmatrix restore --limit {self.host_name}`, and try again"
        if isinstance(error, NoPrivilegeError):
            text = f"{out_of_reach(self.host, error)} Then {restore}"
        elif isinstance(error, ConnectionLostError):
            text = f"lost the connection: {text.rstrip('.')}. Once the host answers, {restore}"
        return {"outcome": {"ok": False, "text": text, "check": check}}


class BuildingBlock(HostAction):
    """A public action that reboots a host, for people's own playbooks."""

    def require_consent(self) -> None:
        if "__sweep_started" in self.variables and self.variables.get("__bootmatrix_play"):
            raise BootmatrixError(f"{self._task.action} cannot run inside a sweep, which has the host.")
        if self._task.delegate_to:
            raise BootmatrixError(f"{self._task.action} cannot be delegated. Put the host in the play.")
        if "lab" not in self.variables["group_names"]:
            raise BootmatrixError(
                f"{self.host_name} is not in the group lab. Add it there if bootmatrix may reboot it."
            )


class SweepStep(HostAction):
    """One step of one host in a sweep. What it does to the assignment is kept, also when it fails."""

    _supports_check_mode = False

    def act(self) -> Result:
        if "__sweep_started" not in self.variables:
            raise BootmatrixError(f"{self._task.action} works only inside a sweep")
        assignment = Assignment.load(Path(self.variables["__sweep_started"]["work"]), self.host_name)
        secrets = assignment.visit.home.secrets() if assignment.visit else secrets_of()
        try:
            with secrets.blanking_errors():
                return self.step(assignment)
        except HostLostError:
            assignment.is_lost = True
            raise
        finally:
            assignment.save()

    @abstractmethod
    def step(self, assignment: Assignment) -> Result: ...

    @property
    def workload_name(self) -> str:
        return str(self.variable("sweep_workload")["name"])

    def role_file(self, argument: str) -> Path:
        return Path(self._find_needle("files", self.argument(argument)))  # type: ignore[no-untyped-call]

    def workload_items(self, assignment: Assignment, names: list[str]) -> list[Result]:
        return [
            {
                "name": name,
                "role": assignment.roles[name].reference,
                "options": assignment.workload(name).options,
                "where": assignment.workload(name).where,
            }
            for name in names
        ]

    def hook_items(self, assignment: Assignment, moment: str) -> list[Result]:
        return [self.step_item(assignment, step) for step in hook_steps(assignment, moment)]

    def step_item(self, assignment: Assignment, step: Step) -> Result:
        """Each names its host, since Ansible merges includes that are equal and so reorders a host's loop."""
        if step.hook:
            return {"host": self.host_name, "name": step.name, "file": str(step.hook)}
        return {"host": self.host_name} | self.workload_items(assignment, [step.name])[0]
