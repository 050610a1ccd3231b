"""Check the experiment against the inventory, and print the plan in check mode."""

from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.sweep.plan_text import plan_json, plan_text
from bootmatrix.sweep.proposal import EmptySliceError, Order, Proposal, propose, with_surveys

from ..plugin_utils import callbacks
from ..plugin_utils.actions import Result, WholeRunAction
from ..plugin_utils.values import plain


class ActionModule(WholeRunAction):
    """A plan that needs surveys names their hosts, and a second call with those as `surveyed` prints it."""

    def act(self) -> Result:
        order, surveyed = self.argument("order"), self.argument("surveyed", [])
        try:
            proposal = propose(Order(**order), self.inventory)
        except EmptySliceError as reason:
            if not callbacks.is_under_runner():
                raise
            self._display.warning(f"This slice of the sweep {order['sweep_id']} has nothing to do: {reason}")
            return {"roles": [], "hooks": [], "order": order, "to_survey": []}
        to_survey = proposal.awaiting_survey if self._task.check_mode and not surveyed else []
        if self._task.check_mode and not to_survey:
            proposal = self._with_surveys(proposal, surveyed)
            self.output(plan_json(proposal) if self.argument("format") == "json" else plan_text(proposal))
        roles = [proposal.catalog.find(use.role) for use in proposal.experiment.workloads]
        for role in roles:
            role.require_tasks()
        hooks = {
            str(file) for of_host in proposal.hooks.values() for files in of_host.values() for file in files
        }
        references = sorted({role.reference for role in roles})
        return {"roles": references, "hooks": sorted(hooks), "order": order, "to_survey": to_survey}

    def _with_surveys(self, proposal: Proposal, hosts: list[str]) -> Proposal:
        states, problems = {}, {}
        for host in hosts:
            result = plain(self.variables["hostvars"][host].get("__sweep_survey", {}))
            if "state" in result:
                states[host] = ObservedState.model_validate_json(result["state"])
            else:
                problems[host] = result.get("outcome", {}).get("text") or result.get(
                    "msg", "it was not reached"
                )
        return with_surveys(proposal, self.inventory, states, problems)
