"""Put someone else's program on a Windows host, or a file such as a jar on a host of either system."""

from pathlib import Path

from bootmatrix.host.claims import under_claim
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.workloads.linux_files import FileToSend
from bootmatrix.workloads.tool import OwnFile, Tool, ToolFile, install_file, install_tool, read_arguments
from bootmatrix.workloads.tool_files import send_file

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _VALID_ARGS = frozenset({*Tool.model_fields, *ToolFile.model_fields, *OwnFile.model_fields})

    def step(self, assignment: Assignment) -> Result:
        # On Linux a program is a package.
        if "program" in self._task.args and not self.host.is_windows:
            return {}
        wanted = read_arguments({name: self.argument(name) for name in self._task.args})
        shell, system = under_claim(self.host, assignment.claim).shell, self.settings.system
        # The reference is a path or a name in a collection.
        role = Path(assignment.roles[self.workload_name].reference).name.rpartition(".")[2]
        match wanted:
            case Tool():
                installed = install_tool(shell, wanted, self.settings.tools, role)
            case ToolFile():
                installed = install_file(shell, wanted, self.settings.tools, role, system)
            case OwnFile():
                own = FileToSend.at(self.role_file("source"), wanted.source)
                installed = send_file(shell, own, role, system)
        assignment.note_tool(self.workload_name, installed.version)
        return {"changed": installed.changed, "version": installed.version}
