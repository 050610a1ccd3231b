"""Switch one setting of a Windows host, and show our reading of it beside Microsoft's."""

from bootmatrix.outputs.survey_text import self_check_text
from bootmatrix.sweep.self_check import self_check

from ..plugin_utils.actions import HostJob, Result


class ActionModule(HostJob):
    _supports_check_mode = False

    def act(self) -> Result:
        if self.settings.system != "windows":
            return {"outcome": {"ok": True, "text": "left alone, since it is not a Windows host"}}
        check = self_check(self.host, self.owner)
        is_sound = not (check.rejection or check.disagreements)
        return {"changed": True, "outcome": {"ok": is_sound, "text": self_check_text(check)}}
