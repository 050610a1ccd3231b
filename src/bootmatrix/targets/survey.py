"""Looking a host over without changing it."""

from dataclasses import dataclass, field, replace

from bootmatrix.host.claims import Holder, read_holder
from bootmatrix.host.findings import Finding
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.recovery import read_whereabouts
from bootmatrix.host.remote.scripts import Sections, powershell, run_script
from bootmatrix.host.shell import ConnectionLostError, NoPrivilegeError
from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.mitigations.linux.digest_key import lasting_key
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.boot_methods.detect import KnownLoader, inspect_loader
from bootmatrix.targets.linux.preflight import host_findings
from bootmatrix.targets.linux.probe import probe_script, read_state
from bootmatrix.targets.windows.preflight import windows_findings
from bootmatrix.targets.windows.probe import read_windows_state
from bootmatrix.util.controller import controller_boot_id
from bootmatrix.util.errors import InputError

IS_THE_CONTROLLER = Finding(
    check="controller",
    problem="this host is the controller itself, or shares its kernel, and is never rebooted",
    remedy="Take it out of the group lab, or run bootmatrix on another machine.",
)
_GIVE_PRIVILEGE = {
    "linux": "Connect as root, or as a user with sudo (give its password with --ask-become-pass).",
    "windows": "Connect as a member of Administrators.",
}


@dataclass(frozen=True)
class Survey:
    findings: list[Finding]
    state: ObservedState | None = None
    """None if the host could not be, or must not be, looked at."""
    loader_title: str = ""
    loader: KnownLoader | None = None
    has_systemd: bool = False
    watchdog: str = ""
    holder: Holder | None = None
    ignored: list[Finding] = field(default_factory=list)
    is_changed: bool = False
    """A Windows host has a sweep's or a hold's settings."""

    @property
    def is_unreachable(self) -> bool:
        return any(finding.check == "connection" for finding in self.findings)

    @property
    def in_test_boot(self) -> bool:
        return self.is_changed or (self.state is not None and token_of(self.state.cmdline) is not None)


def glance(host: Host) -> Survey:
    """Only whether the host can be worked on at all. Light enough for one that another sweep is timing."""
    text = host.script("whereabouts") + host.script("user")
    time_limit = min(SCRIPT_SECONDS, host.settings.reboot_timeout)
    try:
        facts = run_script(host.shell, text, time_limit, "read the host's boot id")
        if read_whereabouts(facts).boot_id == controller_boot_id():
            return Survey([IS_THE_CONTROLLER])
    except ConnectionLostError as error:
        return Survey([out_of_reach(host, error)])
    if facts["user"] != "0":
        user = "an administrator" if host.is_windows else "root"
        return Survey([out_of_reach(host, NoPrivilegeError(f"scripts do not run as {user}"))])
    return Survey([])


def survey(host: Host) -> Survey:
    if (refused := glance(host)).findings:
        return refused
    probe = powershell("windows_note_read") + powershell("probe") if host.is_windows else probe_script()
    try:
        text = host.script("claim_read") + host.script("survey") + probe
        facts = run_script(host.shell, text, SCRIPT_SECONDS, "survey the host")
    except ConnectionLostError as error:
        return Survey([out_of_reach(host, error)])
    found = _of_windows(facts) if host.is_windows else _of_linux(facts)
    return replace(
        found,
        findings=[finding for finding in found.findings if finding.check not in host.settings.ignore],
        ignored=[finding for finding in found.findings if finding.check in host.settings.ignore],
        holder=read_holder(facts),
    )


def _of_windows(facts: Sections) -> Survey:
    state = read_windows_state(facts)
    return Survey(windows_findings(facts), state, "Windows", is_changed=bool(facts["windows_note"]))


def _of_linux(facts: Sections) -> Survey:
    state = read_state(facts)
    inspection = inspect_loader(facts, state)
    findings = [*inspection.findings, *host_findings(facts, state), *_key_findings(state)]
    if token_of(state.cmdline) is not None:
        # The entry to clone is looked for again once the host is home.
        findings = [finding for finding in findings if finding.check != "entry"]
    return Survey(
        findings=findings,
        state=state,
        loader_title=inspection.title,
        loader=inspection.loader,
        has_systemd=bool(facts["systemd"]),
        watchdog=facts["watchdog"],
    )


def _key_findings(state: ObservedState) -> list[Finding]:
    """Each step of a sweep is a process of its own, so their digests agree only with a key on disk."""
    try:
        if state.secrets().exist:
            lasting_key()
    except InputError as error:
        problem = f"the controller has no key with which to hide the host's kernel arguments: {error}"
        remedy = "Name a lasting file outside the results in BOOTMATRIX_KEY_FILE."
        return [Finding(check="key", problem=problem, remedy=remedy)]
    return []


def out_of_reach(host: Host, error: ConnectionLostError) -> Finding:
    if isinstance(error, NoPrivilegeError):
        return Finding(check="privilege", problem=str(error), remedy=_GIVE_PRIVILEGE[host.settings.system])
    remedy = f"Try: ansible {host.name} -m {'win_ping' if host.is_windows else 'raw -a true'}"
    return Finding(check="connection", problem=f"cannot reach it: {error}", remedy=remedy)
