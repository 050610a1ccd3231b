"""Show what a rehearsal will do to each host, and go on only with the user's consent."""

import uuid

from ansible.errors import AnsiblePromptInterrupt, AnsiblePromptNoninteractive

from bootmatrix.outputs.rehearsal_text import plan_text
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.quoting import printable

from ..plugin_utils.actions import Result, WholeRunAction
from ..plugin_utils.values import plain


class ActionModule(WholeRunAction):
    def act(self) -> Result:
        hostvars = self.variables["hostvars"]
        plans = {host: plain(hostvars[host].get("__lab_errand", {})) for host in self.inventory.within_limit}
        ready = {host: plan["rungs"] for host, plan in plans.items() if "rungs" in plan}
        for host, rungs in ready.items():
            self._display.display(plan_text(printable(host), rungs))
        if self._task.check_mode or not ready:
            return {"hosts": []}
        if not self.argument("given"):
            self._ask()
        # The guard callback sends these hosts home after an interruption.
        return {"hosts": list(ready), "rehearsal": f"rehearsal-{uuid.uuid4().hex[:8]}"}

    def _ask(self) -> None:
        try:
            answer = self._display.prompt_until("Type yes to go on:")
        except AnsiblePromptNoninteractive:
            raise InputError(
                "there is no terminal on which to ask for consent, so nothing was changed. "
                "Give --yes, or to the playbook, -e consent=true."
            ) from None
        except AnsiblePromptInterrupt:
            answer = b""
        if answer.strip().lower() not in (b"y", b"yes"):
            raise BootmatrixError("you did not consent, so nothing was changed.")
