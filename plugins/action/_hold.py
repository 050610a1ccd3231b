"""Leave a host in a verified config, for work by hand."""

from bootmatrix.axes.config import Config
from bootmatrix.sweep.holding import hold

from ..plugin_utils.actions import HostJob, Result


class ActionModule(HostJob):
    _supports_check_mode = False

    def act(self) -> Result:
        name = str(self.argument("name"))
        trial = hold(self.host, self.owner, name, Config(**self.argument("config")))
        text = "; ".join([f"held in the config '{name}', verified", *trial.arrival.notes])
        return {"changed": True, "outcome": {"ok": True, "text": text}}
