"""Check the experiment against the inventory, and print the plan in check mode."""

from bootmatrix.outputs.plan_text import plan_json, plan_text
from bootmatrix.sweep.proposal import Order, propose

from ..plugin_utils.actions import Result, WholeRunAction


class ActionModule(WholeRunAction):
    def act(self) -> Result:
        proposal = propose(Order(**self.argument("order")), self.inventory)
        if self._task.check_mode:
            self.output(plan_json(proposal) if self.argument("format") == "json" else plan_text(proposal))
        roles = {proposal.catalog.find(use.role).reference for use in proposal.experiment.workloads}
        return {"roles": sorted(roles)}
