"""The checks on a Linux host that do not depend on its boot loader."""

from bootmatrix.host.findings import Finding
from bootmatrix.host.remote.scripts import Sections
from bootmatrix.mitigations.linux.cmdline import parameter_name, split_arguments
from bootmatrix.mitigations.observed import ObservedState

_NO_KEY_FILE = ("none", "-")


def host_findings(facts: Sections, state: ObservedState) -> list[Finding]:
    return [*_encryption_findings(facts, state), *_login_findings(facts)]


def _login_findings(facts: Sections) -> list[Finding]:
    sessions = [line.split() for line in facts["logins"].splitlines()]
    people = ", ".join(dict.fromkeys(" on ".join(session[:2]) for session in sessions if session))
    if not people:
        return []
    remedy = "A sweep would end their work, and their work would disturb it. Ask them to log out."
    return [Finding(check="logged_in", problem=f"someone is logged in: {people}", remedy=remedy)]


def _encryption_findings(facts: Sections, state: ObservedState) -> list[Finding]:
    rows = [line.split() for line in facts["crypttab"].splitlines() if line.strip()[:1] not in ("", "#")]
    findings = [finding for row in rows if (finding := _crypttab_finding(*(row + ["none"] * 3)[:4]))]
    parameters = {parameter_name(argument) for argument in split_arguments(state.cmdline)}
    unlocked_by_initramfs = parameters & {"rd.luks.uuid", "rd.luks.name", "cryptdevice"}
    has_key = parameters & {"rd.luks.key", "cryptkey"}
    if not rows and facts["encrypted"] and unlocked_by_initramfs and not has_key:
        findings.append(_asks_for_passphrase(facts["encrypted"].split()[0]))
    return findings


def _crypttab_finding(name: str, _device: str, key: str, option_list: str) -> Finding | None:
    options = {option.partition("=")[0] for option in option_list.split(",")}
    if options & {"noauto", "nofail"}:
        return None
    if "tpm2-device" in options:
        problem = f"the disk {name} is sealed to the TPM, and another command line can break the seal"
        return Finding(
            check="encryption", problem=problem, remedy="Seal it to PCR 7 alone, or use a key file."
        )
    return _asks_for_passphrase(name) if key in _NO_KEY_FILE and "keyscript" not in options else None


def _asks_for_passphrase(name: str) -> Finding:
    problem = f"the disk {name} has no key file, so each boot may stop for a passphrase"
    return Finding(check="encryption", problem=problem, remedy="Have it unlocked with nobody present.")
