"""Set `ansible_facts.mitigations`. Its documentation is in plugins/modules."""

from bootmatrix.mitigations.decode import decode_statuses
from bootmatrix.targets.survey import target_of

from ..plugin_utils.actions import HostAction, Result


class ActionModule(HostAction):
    def act(self) -> Result:
        self.validate_argument_spec({})  # type: ignore[no-untyped-call]
        host = self.any_host()
        state = target_of(host).observe(host)
        decoded = decode_statuses(state.vulnerabilities, state.simulated)
        return {"ansible_facts": {"mitigations": {"vulnerabilities": decoded}}}
