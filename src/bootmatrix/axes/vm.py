"""The VM's kernel command line as an axis. It is proved in each VM that a workload starts."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import BaseModel

from bootmatrix.axes.cmdline import read_cmdline
from bootmatrix.axes.interface import Axis, Trial
from bootmatrix.axes.runtime import argument_problems, argument_readings
from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.linux.cmdline import parameter_name, split_arguments
from bootmatrix.mitigations.linux.parameters import lint_arguments
from bootmatrix.mitigations.linux.proof import verify
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.remarks import Proof
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Node, descend

LABEL = "VM"


class VmConfig(BaseModel):
    cmdline: str = ""

    @property
    def arguments(self) -> list[str]:
        return split_arguments(self.cmdline)

    @property
    def readings(self) -> str:
        """Returns the script that the proof needs beside the VM's state."""
        return argument_readings(self.cmdline)

    def prove(self, state: ObservedState, sections: Sections) -> Proof:
        """There is no default to go by, since the host's config changes the CPU that the VM sees."""
        proof, arrived = verify(self.arguments, {}, state, None), split_arguments(state.cmdline)
        lost = [f"{each} did not reach the kernel." for each in self.arguments if each not in arrived]
        unmet = argument_problems(self.cmdline, sections)
        return Proof(problems=[*lost, *proof.problems, *unmet], notes=proof.notes)


class VmAxis(Axis):
    vm: VmConfig = VmConfig()

    @classmethod
    def read(cls, node: Node, problems: Problems) -> Self:
        given = descend(node, "vm")
        values.as_fields(given, "a config's 'vm'", VmConfig.model_fields, problems)
        before = problems.count
        cmdline = read_cmdline(descend(given, "cmdline"), problems)
        # A mistake that was just reported would be reported again as a contradiction.
        return cls(vm=VmConfig(cmdline=cmdline)) if problems.count == before else cls()

    def contradiction(self, preset: str | None, arguments: list[str]) -> str:
        return next((f"in the VM, {fault}" for fault in lint_arguments(self.vm.arguments)), "")

    def things_set(self) -> list[str]:
        return [f"the VM's parameter {quoted(parameter_name(each))}" for each in self.vm.arguments]

    @classmethod
    def combine(cls, parts: Sequence[Self]) -> Self:
        return cls(vm=VmConfig(cmdline=" ".join(part.vm.cmdline for part in parts if part.vm.cmdline)))

    def as_given(self) -> dict[str, Any]:
        return {"vm": self.vm.model_dump()} if self.vm.cmdline else {}

    def in_words(self) -> list[str]:
        return [f"{LABEL}: {self.vm.cmdline}"] if self.vm.cmdline else []

    def ask(self, trial: Trial) -> None:
        trial.request.settings |= {LABEL: self.vm.cmdline} if self.vm.cmdline else {}
