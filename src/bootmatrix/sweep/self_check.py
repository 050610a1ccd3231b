"""For a lab's first real Windows host: one switch, with our reading of it beside Microsoft's."""

import uuid
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.experiment.model import Config
from bootmatrix.host.claims import Claim, take_claim, under_claim
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.remote.scripts import powershell, read_sections
from bootmatrix.host.shell import WINDOWS_FOLDER
from bootmatrix.mitigations.decode import decode_vulnerability
from bootmatrix.mitigations.windows.pasted import read_facts
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.mitigations.windows.statuses import status_lines
from bootmatrix.sweep.departure import Departure, NotReadyError, depart_from_home, departure_of
from bootmatrix.sweep.homecoming import come_home
from bootmatrix.sweep.outfitting import outfit
from bootmatrix.sweep.trial import Trial, boot_and_prove, request_for
from bootmatrix.targets.home import leave
from bootmatrix.targets.linux.one_shot import GIVEN_UP
from bootmatrix.targets.survey import survey
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError

_MODULE = "SpeculationControl.psm1"
_NAME = "self-check"


@dataclass(frozen=True)
class SelfCheck:
    setting: str
    before: dict[str, str]
    ours: dict[str, str]
    microsofts: dict[str, str]
    """Each by vulnerability."""
    rejection: str

    @property
    def disagreements(self) -> list[str]:
        """Either may know more than the other, as with an older module. That is none."""
        return [name for name in self.ours if name in self.microsofts and self._contradict(name)]

    def _contradict(self, name: str) -> bool:
        ours, theirs = (decode_vulnerability(name, side[name]) for side in (self.ours, self.microsofts))
        return any(
            {getattr(ours, fact), getattr(theirs, fact)} == {True, False}
            for fact in ("affected", "active", "protected")
        )


def self_check(host: Host, owner: Owner) -> SelfCheck:
    found = survey(host)
    departure = departure_of(host, found)
    if found.findings or departure is None:
        raise NotReadyError(found.findings)
    claim = Claim(kind="sweep", subject=_NAME, host=host.name, owner=owner)
    take_claim(host, claim, lambda _: False)
    claimed, is_lost = under_claim(host, claim), False
    try:
        departure = depart_from_home(claimed, departure)
        # Before anything is changed, so that a missing module costs no restart.
        _ask_microsoft(claimed)
        settings = _switch_for(departure)
        trial = _boot(claimed, departure, Config(windows=settings))
        is_lost = trial.arrival.recovery == GIVEN_UP
        if trial.arrival.state is None:
            raise BootmatrixError(f"{trial.outcome}: {trial.cause}")
        before, ours = departure.home.vulnerabilities, trial.arrival.state.vulnerabilities
        return SelfCheck(str(settings), before, ours, _ask_microsoft(claimed), trial.cause)
    finally:
        if not is_lost:
            come_home(claimed, None)
            leave(claimed)


def _switch_for(departure: Departure) -> WindowsSettings:
    """The opposite of what the host has."""
    raw = departure.home.vulnerabilities.get("spectre_v2", "")
    return WindowsSettings(spectre_v2=not decode_vulnerability("spectre_v2", raw).active)


def _boot(host: Host, departure: Departure, config: Config) -> Trial:
    outfit(host, departure, {_NAME: config}, _NAME)
    request = request_for(host, departure, config, f"check.{uuid.uuid4().hex[:8]}")
    return boot_and_prove(host, departure, _NAME, config, request)


def _ask_microsoft(host: Host) -> dict[str, str]:
    supplied = Path(host.settings.tools).expanduser() / _MODULE if host.settings.tools else None
    copy = rf"{WINDOWS_FOLDER}\{_MODULE}" if supplied and supplied.is_file() else ""
    if supplied and copy:
        host.shell.put(supplied, copy)
    reply = host.shell.run(powershell("speculation_control", file=copy), SCRIPT_SECONDS)
    facts = None if reply.status else read_facts(read_sections(reply.output)["settings"], host.name)
    if facts is None:
        cause = " ".join(reply.output.split())[-300:].rstrip(".")
        raise BootmatrixError(
            f"Get-SpeculationControlSettings gave no reading: {cause}. On the host, run `Install-Module "
            f"SpeculationControl`, or put {_MODULE} in the folder that bootmatrix_tools names"
        )
    return status_lines(facts)
