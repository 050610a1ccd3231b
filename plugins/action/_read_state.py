"""Read the state on which a host's plan depends. Changes nothing."""

from bootmatrix.targets.survey import survey

from ..plugin_utils.actions import HostJob, Result


class ActionModule(HostJob):
    # The plan says what becomes of a host that could not be read.
    _must_succeed = False

    def act(self) -> Result:
        found = survey(self.host)
        if found.state is None:
            return {"outcome": {"ok": False, "text": str(found.findings[0])}}
        return {"state": found.state.without_secrets().model_dump_json()}
