"""Run a workload's script: the warm-up and all timed runs in one round trip."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.measuring import measure_workload
from bootmatrix.util.textfile import read_text
from bootmatrix.workloads.role_tasks import SCRIPT_ARGUMENTS

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _VALID_ARGS = frozenset(SCRIPT_ARGUMENTS.values())

    def step(self, assignment: Assignment) -> Result:
        script = self.role_file(SCRIPT_ARGUMENTS[self.settings.system])
        measure_workload(assignment, self.host, self.workload_name, read_text(script))
        return {}
