"""Describe a host, and say whether it is ready for a sweep. Changes nothing."""

from pathlib import Path

from bootmatrix.axes.microcode.axis import offer_data
from bootmatrix.axes.microcode.sources import read_source
from bootmatrix.host.findings import NotReadyError
from bootmatrix.host.shell import ConnectionLostError
from bootmatrix.outputs.microcode_text import offer_text
from bootmatrix.outputs.survey_text import survey_data, survey_text
from bootmatrix.targets.survey import out_of_reach, survey

from ..plugin_utils.actions import HostJob, Result


class ActionModule(HostJob):
    """With the path of a source as `microcode`, it tells only what the host would get from that."""

    # That a host is not ready is a survey's answer.
    _must_succeed = False

    def act(self) -> Result:
        found = survey(self.host)
        if source := self.argument("microcode", ""):
            if found.state is None:
                raise NotReadyError(found.findings)
            try:
                offer = offer_data(self.host, found.state, read_source(Path(source)))
            except ConnectionLostError as error:
                raise NotReadyError([out_of_reach(self.host, error)]) from error
            return {"outcome": {"ok": True, "text": offer_text(offer), "data": offer}}
        data = survey_data(self.host, found)
        return {"outcome": {"ok": data["ready"], "text": survey_text(data), "data": data}}
