"""Build a workload's C program on the controller, and put it on the host."""

from bootmatrix.host.claims import under_claim
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.targets.survey import target_of
from bootmatrix.workloads.program import install_program
from bootmatrix.workloads.tool import ToolFile, find_source

from ..plugin_utils.actions import Result, SweepStep


class ActionModule(SweepStep):
    _VALID_ARGS = frozenset({"source", "windows", "flags", *ToolFile.model_fields})

    def step(self, assignment: Assignment) -> Result:
        arguments = {name: self.argument(name) for name in self._task.args}
        given = [key for key in target_of(self.host).source_arguments if key in arguments]
        if pinned := {name: arguments[name] for name in ToolFile.model_fields if name in arguments}:
            source = find_source(pinned, self.settings.tools)
            role = assignment.roles[self.workload_name].path.name
        elif "windows" in arguments and not given:
            return {}
        else:
            source, role = self.role_file(given[0] if given else "source"), ""
        flags = arguments.get("flags") or []
        flags = [str(each) for each in flags] if isinstance(flags, list) else str(flags).split()
        shell = under_claim(self.host, assignment.claim).shell
        installed = install_program(shell, source, self.settings.system, flags, role)
        assignment.note_tool(self.workload_name, installed.version)
        return {"changed": installed.changed, "version": installed.version}
