"""The list of targets, and looking a host over without changing it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

from bootmatrix.host.claims import attempts, read_holder
from bootmatrix.host.findings import Finding
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.recovery import read_boot_identity
from bootmatrix.host.settings import HostSettings
from bootmatrix.host.shell import ConnectionLostError, ModuleError, NoPrivilegeError, RunModule, Shell, System
from bootmatrix.targets.interface import Survey, Target
from bootmatrix.targets.linux.target import Linux
from bootmatrix.targets.windows.target import Windows
from bootmatrix.util.controller import controller_boot_id

KnownTarget = Linux | Windows

IS_THE_CONTROLLER = Finding(
    "controller",
    "this host is the controller itself, or shares its kernel, and is never rebooted",
    "Take it out of the group lab, or run bootmatrix on another machine.",
)


def target_for(system: System) -> Target:
    """Returns the system's target as it is before a survey."""
    return next(each for each in (Linux(), Windows()) if each.system == system)


def target_of(host: Host) -> Target:
    return target_for(host.settings.system)


def make_host(
    name: str,
    shell: Shell,
    settings: HostSettings,
    say: Callable[[str], None],
    module: RunModule | None = None,
) -> Host:
    """Only a target that is changed through Ansible's modules needs `module`."""
    return Host(name, shell, settings, say, target_for(settings.system).script, module or _no_modules)


def _no_modules(name: str, *_: object) -> NoReturn:
    raise ModuleError(f"{name} cannot be run on this host")


def check_access(host: Host) -> Survey:
    """Finds only whether the host can be worked on. That is light enough for one that is being timed."""
    text = host.script("boot_identity") + host.script("user")
    time_limit = min(SCRIPT_SECONDS, host.settings.reboot_timeout)
    try:
        facts = host.run(text, "read the host's boot id", time_limit)
        if read_boot_identity(facts).boot_id == controller_boot_id():
            return Survey([IS_THE_CONTROLLER])
    except ConnectionLostError as error:
        return Survey([out_of_reach(host, error)])
    if facts["user"] != "0":
        user = target_of(host).administrator
        return Survey([out_of_reach(host, NoPrivilegeError(f"scripts do not run as {user}"))])
    return Survey([])


def first_glance(host: Host) -> Survey:
    """Does `check_access` until the host answers, since a sweep that is waited for may be rebooting it."""
    for _ in attempts(min(host.settings.claim_wait_seconds, host.settings.reboot_timeout)):
        if not (found := check_access(host)).is_unreachable:
            break
    return found


def survey(host: Host) -> Survey:
    if (refused := check_access(host)).findings:
        return refused
    target = target_of(host)
    try:
        text = "".join(map(host.script, ("claim_read", "survey", "logins", "busy"))) + target.survey_script()
        facts = host.run(text, "survey the host")
    except ConnectionLostError as error:
        return Survey([out_of_reach(host, error)])
    found = target.read_survey(host, facts)
    return replace(
        found,
        findings=[finding for finding in found.findings if finding.check not in host.settings.ignore],
        ignored=[finding for finding in found.findings if finding.check in host.settings.ignore],
        holder=read_holder(facts),
    )


def out_of_reach(host: Host, error: ConnectionLostError) -> Finding:
    target = target_of(host)
    if isinstance(error, NoPrivilegeError):
        return Finding("privilege", str(error), target.privilege_remedy)
    remedy = f"Try: ansible {host.name} -m {target.ping_module}"
    return Finding("connection", f"cannot reach it: {error}", remedy)
