"""Plan a host's rehearsal, or with the `rungs` of that plan, carry it out."""

from bootmatrix.outputs.rehearsal_text import Rehearsal, rehearsal_data, rehearsal_text
from bootmatrix.sweep.rehearsal import plan_rehearsal, rehearse
from bootmatrix.util.errors import BootmatrixError

from ..plugin_utils.actions import HostJob, Result


class ActionModule(HostJob):
    # The playbook's last task fails the host, once its guest is stopped and the summary is printed.
    _must_succeed = False

    def act(self) -> Result:
        if "rungs" not in self._task.args:
            text = "nothing was done, since this is check mode"
            return {"rungs": plan_rehearsal(self.host), "outcome": _outcome(text, ok=True)}
        done = rehearse(self.host, self.owner, self.argument("subject"), self.argument("rungs"))
        outcome = {"ok": done.ok, "text": rehearsal_text(done), "data": rehearsal_data(done)}
        return {"changed": True, "outcome": outcome}

    def failure(self, error: BootmatrixError) -> Result:
        return {"outcome": _outcome(super().failure(error)["outcome"]["text"], ok=False)}


def _outcome(text: str, *, ok: bool) -> Result:
    return {"ok": ok, "text": text, "data": rehearsal_data(Rehearsal([], None, text))}
