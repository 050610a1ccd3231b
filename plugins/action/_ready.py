"""Report all that is wrong with a host, or clear it for its boots."""

from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.pacing import review
from bootmatrix.sweep.preparation import get_ready
from bootmatrix.sweep.progress import next_step
from bootmatrix.sweep.steps import batches
from bootmatrix.workloads.role_tasks import only_script

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    def step(self, assignment: Assignment) -> Result:
        get_ready(assignment, self.host)
        review(assignment)
        found = {
            name: only_script(role.path, self.settings.system)
            for name, role in assignment.roles.items()
            # Only a task can reach the peer.
            if assignment.workload(name).where != "peer"
        }
        assignment.scripts = {name: script for name, script in found.items() if script}
        numbers = assignment.pending
        if assignment.is_bisection:
            # Only here, since it loads large libraries.
            from bootmatrix.sweep.bisection.on_host import begin_search

            numbers = begin_search(assignment)
        # Each names its host: Ansible merges includes that are equal, which reorders a host's loop.
        scripted = [{"host": self.host_name, "numbers": each} for each in batches(assignment, numbers)]
        boots = [{"host": self.host_name, "number": number} for number in numbers]
        return {
            "changed": True,
            "batches": scripted,
            "boots": [] if scripted else boots,
            "progress": {"status": next_step(assignment)},
        }
