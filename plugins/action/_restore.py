"""Bring a host home from what is written on it."""

from bootmatrix.sweep.errands import restore

from ..plugin_utils.actions import Errand, Result


class ActionModule(Errand):
    _supports_check_mode = False

    def act(self) -> Result:
        text = restore(
            self.host, self.owner, force=self.argument("force"), end_hold=self.argument("end_hold")
        )
        return {"changed": True, "outcome": {"ok": True, "text": text}}
