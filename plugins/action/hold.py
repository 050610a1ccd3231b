"""Leave a host in a verified config, for work by hand."""

from bootmatrix.axes.config import Config
from bootmatrix.sweep.errands import hold

from ..plugin_utils.actions import Errand, Result


class ActionModule(Errand):
    _supports_check_mode = False

    def act(self) -> Result:
        text = hold(self.host, self.owner, str(self.argument("name")), Config(**self.argument("config")))
        return {"changed": True, "outcome": {"ok": True, "text": text}}
