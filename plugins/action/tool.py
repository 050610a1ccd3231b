"""Put someone else's program on a Windows host, or a file such as a jar on a host of either system."""

from pathlib import Path

from bootmatrix.host.claims import under_claim
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.targets.interface import Delivery
from bootmatrix.targets.survey import target_of
from bootmatrix.workloads.tool import (
    OwnFile,
    Tool,
    ToolFile,
    find_tool,
    read_arguments,
)

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _VALID_ARGS = frozenset({*Tool.model_fields, *ToolFile.model_fields, *OwnFile.model_fields})

    def step(self, assignment: Assignment) -> Result:
        target = target_of(self.host)
        if "program" in self._task.args and not target.takes_programs:
            return {}
        wanted = read_arguments({name: self.argument(name) for name in self._task.args})
        if isinstance(wanted, OwnFile):
            delivery = Delivery.of({wanted.source: self.role_file("source")})
        else:
            delivery = find_tool(wanted, self.settings.tools)
        # The reference is a path or a name in a collection.
        role = Path(assignment.roles[self.workload_name].reference).name.rpartition(".")[2]
        installed = target.install_files(under_claim(self.host, assignment.claim).shell, delivery, role)
        assignment.note_tool(self.workload_name, installed.version)
        return {"changed": installed.changed, "version": installed.version}
