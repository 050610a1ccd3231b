"""Run a workload's script: the warm-up and all timed runs in one round trip."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.steps import run_workload
from bootmatrix.sweep.trying import try_workload
from bootmatrix.targets.survey import target_of
from bootmatrix.util.textfile import read_text
from bootmatrix.workloads.role_tasks import ARGUMENTS

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _VALID_ARGS = frozenset(ARGUMENTS["measure"])

    def step(self, assignment: Assignment) -> Result:
        script = self.role_file(target_of(self.host).script_argument)
        run = try_workload if assignment.is_try else run_workload
        run(assignment, self.host, self.workload_name, read_text(script))
        return {}
