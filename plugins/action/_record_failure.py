"""Put a failed task on record, against the `install`, the `workload`, the `try`, the `hook` or the `host`."""

from collections.abc import Mapping
from pathlib import Path

from bootmatrix.host.shell import last_words
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.measuring import end_boot, fail_workload
from bootmatrix.sweep.preparation import give_up
from bootmatrix.sweep.trying import fail_try
from bootmatrix.sweep.unreached import take_unreached

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _requires_connection = False

    def step(self, assignment: Assignment) -> Result:
        result = self.variables["ansible_failed_result"]
        cause = " ".join(_cause_of(result).split())
        if assignment.is_try and (printed := result.get("stderr") or result.get("stdout")):
            cause += f": {last_words(str(printed))}"
        if assignment.visit:
            cause = assignment.visit.home.secrets().blank(cause)
        # It belongs to the role that has failed anyway, and not to the next.
        take_unreached(assignment.work, self.host_name)
        against = self.argument("against")
        if against == "install":
            assignment.record.install_problems[self.workload_name] = cause
        elif against == "workload":
            fail_workload(assignment, self.workload_name, cause)
        elif against == "try":
            fail_try(assignment, self.workload_name, cause)
        elif against == "hook":
            hook = self.variable("sweep_hook")
            cause = f"the hook {hook['name']} ({Path(hook['file']).name}) failed: {cause}"
            if hook["name"] in ("after_boot", "after_workloads"):
                end_boot(assignment, "failed", cause)
            else:
                give_up(assignment, cause)
                return {"failed": hook["name"] == "before_sweep", "msg": cause}
        else:
            give_up(assignment, cause)
        return {}


def _cause_of(result: Result) -> str:
    """Of a task with a loop, Ansible says only that an item failed."""
    items = [item for item in result.get("results") or [] if isinstance(item, Mapping) and item.get("failed")]
    return str((items and items[0].get("msg")) or result.get("msg") or "a task failed")
