"""Bring a host home from what is written on it."""

from bootmatrix.sweep.holding import end_interrupted, restore

from ..plugin_utils.actions import HostJob, Result


class ActionModule(HostJob):
    _supports_check_mode = False

    def act(self) -> Result:
        if subject := self.argument("interrupted"):
            text = end_interrupted(self.host, self.owner, subject)
        else:
            force, end_hold = self.argument("force"), self.argument("end_hold")
            text = restore(
                self.host, self.owner, force=force, end_hold=end_hold, results=self.argument("results")
            )
        return {"changed": True, "outcome": {"ok": True, "text": text}}
