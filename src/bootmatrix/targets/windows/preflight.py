"""What can be wrong with a Windows host before a sweep."""

from bootmatrix.host.findings import Finding
from bootmatrix.host.remote.scripts import Sections


def windows_findings(facts: Sections) -> list[Finding]:
    findings = []
    # Beside a note, the pending restart is a dead sweep's own.
    if facts["pending_restart"] and not facts["windows_note"]:
        problem = "Windows waits for a restart to finish an update"
        findings.append(Finding(check="pending_boot", problem=problem, remedy="Restart it."))
    if facts["bitlocker"].startswith("unknown"):
        problem = f"whether BitLocker protects the system drive is {facts['bitlocker']}".rstrip(".")
        findings.append(Finding(check="encryption", problem=problem, remedy="Run: manage-bde -status"))
    elif drive := facts["bitlocker"]:
        problem = f"BitLocker protects {drive}, so a restart may stop for its PIN or its recovery key"
        remedy = f"Suspend it with: manage-bde -protectors -disable {drive} -RebootCount 0"
        findings.append(Finding(check="encryption", problem=problem, remedy=f"{remedy}."))
    if people := _people(facts):
        remedy = "A sweep would end their work, and their work would disturb it. Ask them to log out."
        findings.append(Finding(check="logged_in", problem=f"someone is logged in: {people}", remedy=remedy))
    return findings


def _people(facts: Sections) -> str:
    """The account that logs on by itself is there for games, and is nobody."""
    automatic = _account(facts["auto_logon"])
    names = (name.strip() for name in facts["logins"].splitlines())
    return ", ".join(dict.fromkeys(name for name in names if name and _account(name) != automatic))


def _account(name: str) -> str:
    return name.rpartition("\\")[2].casefold()
