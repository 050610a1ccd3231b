"""Leave a host in a verified config, for work by hand."""

from bootmatrix.axes.config import Config
from bootmatrix.sweep.errands import hold

from ..plugin_utils.actions import Errand, Result


class ActionModule(Errand):
    _supports_check_mode = False

    def act(self) -> Result:
        name = str(self.argument("name"))
        trial = hold(self.host, self.owner, name, Config(**self.argument("config")))
        text = "; ".join([f"held in the config '{name}', verified", *trial.arrival.notes])
        return {"changed": True, "outcome": {"ok": True, "text": text}}
