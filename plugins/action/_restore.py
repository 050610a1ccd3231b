"""Bring a host home from what is written on it."""

from bootmatrix.sweep.holding import restore

from ..plugin_utils.actions import HostJob, Result


class ActionModule(HostJob):
    _supports_check_mode = False

    def act(self) -> Result:
        text = restore(
            self.host, self.owner, force=self.argument("force"), end_hold=self.argument("end_hold")
        )
        return {"changed": True, "outcome": {"ok": True, "text": text}}
