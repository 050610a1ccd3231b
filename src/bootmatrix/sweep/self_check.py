"""For a lab's first real Windows host: one switch, with our reading of it beside Microsoft's."""

from pathlib import Path

from bootmatrix.axes.config import Config
from bootmatrix.axes.interface import Visit
from bootmatrix.host.claims import Claim, take_claim, under_claim
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.recovery import GIVEN_UP
from bootmatrix.host.shell import WINDOWS_FOLDER, read_sections
from bootmatrix.mitigations.decode import decode_vulnerability
from bootmatrix.mitigations.pasted.windows import read_facts
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.mitigations.windows.statuses import status_lines
from bootmatrix.outputs.survey_text import SelfCheck
from bootmatrix.sweep.holding import boot_outside_sweep
from bootmatrix.sweep.trial import come_home, depart, visit_of
from bootmatrix.targets.interface import release
from bootmatrix.targets.survey import survey
from bootmatrix.targets.windows.powershell import powershell
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError

_MODULE = "SpeculationControl.psm1"
_NAME = "self-check"


def self_check(host: Host, owner: Owner) -> SelfCheck:
    found = survey(host)
    visit = visit_of(found)
    claim = Claim(kind="sweep", subject=_NAME, host=host.name, owner=owner)
    take_claim(host, claim, lambda _: False)
    claimed, is_lost = under_claim(host, claim), False
    try:
        visit = depart(claimed, visit, was_in_test_boot=found.in_test_boot)
        # Before anything is changed, so that a missing module costs no restart.
        _ask_microsoft(claimed)
        settings = _switch_for(visit)
        trial = boot_outside_sweep(claimed, visit, _NAME, Config(windows=settings), "check")
        is_lost = trial.arrival.recovery == GIVEN_UP
        if trial.arrival.state is None:
            raise BootmatrixError(f"{trial.outcome}: {trial.cause}")
        before, ours = visit.home.vulnerabilities, trial.arrival.state.vulnerabilities
        return SelfCheck(str(settings), before, ours, _ask_microsoft(claimed), trial.cause)
    finally:
        if not is_lost:
            come_home(claimed, visit.target)
            release(claimed)


def _switch_for(visit: Visit) -> WindowsSettings:
    """Returns the opposite of what the host has, so that a change must show."""
    raw = visit.home.vulnerabilities.get("spectre_v2", "")
    return WindowsSettings(spectre_v2=not decode_vulnerability("spectre_v2", raw).active)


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
