"""Describe a host, and say whether it is ready for a sweep. Changes nothing."""

from bootmatrix.lab.survey import survey
from bootmatrix.outputs.survey_text import survey_data, survey_text

from ..plugin_utils.actions import Errand, Result


class ActionModule(Errand):
    def act(self) -> Result:
        data = survey_data(self.host, survey(self.host))
        return {"outcome": {"ok": data["ready"], "text": survey_text(data), "data": data}}
