"""Describe a host, and say whether it is ready for a sweep. Changes nothing."""

import contextlib
import re
import traceback
from dataclasses import replace
from pathlib import Path

from ansible.errors import AnsibleError

from bootmatrix.axes.microcode.axis import offer_data
from bootmatrix.axes.microcode.sources import read_source
from bootmatrix.host.findings import NotReadyError
from bootmatrix.host.shell import ConnectionLostError
from bootmatrix.outputs.bundle import Recorder, host_bundle
from bootmatrix.outputs.microcode_text import offer_text
from bootmatrix.outputs.survey_text import survey_data, survey_text
from bootmatrix.targets.survey import out_of_reach, survey
from bootmatrix.util.errors import BootmatrixError

from ..plugin_utils.actions import HostJob, Result

_HOW_TO_CONNECT = re.compile(r"ansible_(\w+_)?(user|pass\w*|host|args|key\w*|proxy|token)")


class ActionModule(HostJob):
    """With the path of a source as `microcode`, it tells only what the host would get from that."""

    # That a host is not ready is a survey's answer.
    _must_succeed = False

    def act(self) -> Result:
        if self.argument("bundle", False):
            return self._with_bundle()
        found = survey(self.host)
        if source := self.argument("microcode", ""):
            if found.state is None:
                raise NotReadyError(found.findings)
            try:
                offer = offer_data(self.host, found.state, read_source(Path(source)))
            except ConnectionLostError as error:
                raise NotReadyError([out_of_reach(self.host, error)]) from error
            return {"outcome": {"ok": True, "text": offer_text(offer), "data": offer}}
        return _result(survey_data(self.host, found))

    def _with_bundle(self) -> Result:
        recorder = Recorder(self.any_host().shell)
        try:
            data = survey_data(self.host, survey(replace(self.host, shell=recorder)))
        except Exception as error:
            # A fault of ours is what a bug report is for.
            check = error.findings[0].check if isinstance(error, NotReadyError) else "error"
            text = str(error) if isinstance(error, BootmatrixError) else _unexpected(error)
            data = {"ready": False, "problems": [{"check": check, "text": text}], "ignored": []}
        connection = {
            "plugin": self._connection.transport,
            "become": self._connection.become.name if self._connection.become else None,
        }
        bundle = host_bundle(data, recorder.sections, self.settings, self._private_words())
        return _result(data) | {"bundle": {"connection": connection} | bundle}

    def _private_words(self) -> list[str]:
        """The connection's errors can quote how the host is reached."""
        context = self._play_context
        values = [context.remote_user, context.password, context.become_pass, self.owner.user]
        for name in filter(_HOW_TO_CONNECT.fullmatch, self.variables):
            with contextlib.suppress(AnsibleError):
                values.append(self.variable(name))
        texts = [str(value) for value in values if isinstance(value, str | int)]
        words = (word for text in texts for word in re.split(r"""[\s='"]+""", text) if len(word) > 3)
        return [each for each in (*texts, *words) if each not in ("root", self.host_name)]


def _result(data: Result) -> Result:
    return {"outcome": {"ok": data["ready"], "text": survey_text(data), "data": data}}


def _unexpected(error: Exception) -> str:
    """Its own text may quote anything, so only its place is told."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return f"bootmatrix failed with {type(error).__name__} at {places}"
