"""Report all that is wrong with a host, or clear it for its boots."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.pacing import review
from bootmatrix.sweep.preparation import get_ready
from bootmatrix.sweep.progress import next_step
from bootmatrix.sweep.scripted import find_scripts, stretches

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    def step(self, assignment: Assignment) -> Result:
        get_ready(assignment, self.host)
        review(assignment)
        find_scripts(assignment, self.settings.system)
        # Each names its host: Ansible merges includes that are equal, which reorders a host's loop.
        scripted = [{"host": self.host_name, "numbers": numbers} for numbers in stretches(assignment)]
        boots = [{"host": self.host_name, "number": number} for number in assignment.pending]
        return {
            "changed": True,
            "stretches": scripted,
            "boots": [] if scripted else boots,
            "progress": {"status": next_step(assignment)},
        }
