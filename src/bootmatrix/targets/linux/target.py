"""Linux as a target. Its test boot is one extra boot entry, so any reset leads home."""

import re
import secrets
import shlex
from typing import Any, Literal

from bootmatrix.host.findings import Finding, logged_in
from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.people import busy, guard_script
from bootmatrix.host.recovery import read_boot_identity, reboot, run_with_retries
from bootmatrix.host.shell import HOST_FOLDER, Sections, Shell, last_words
from bootmatrix.mitigations.linux.cmdline import (
    TIMER_MASKS,
    TOKEN_PARAMETER,
    parameter_name,
    split_arguments,
    split_words,
    token_of,
)
from bootmatrix.mitigations.linux.secrets import lasting_key
from bootmatrix.mitigations.live_changes import linux_changes
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.interface import (
    Arrival,
    Delivery,
    Installed,
    NextBoot,
    Survey,
    Target,
    Toolchain,
    script_delivery,
)
from bootmatrix.targets.linux.boot_methods.detect import KnownBootMethod, inspect_loader, loader_survey_script
from bootmatrix.targets.linux.boot_methods.interface import Kernels, checks_signatures
from bootmatrix.targets.linux.drills import LinuxDrills
from bootmatrix.targets.linux.one_shot import FELL_BACK, boot_once, build_cmdline, safety_arguments
from bootmatrix.targets.linux.packages import install_packages
from bootmatrix.targets.linux.probe import probe_script, read_partial_state, read_state
from bootmatrix.targets.linux.shell import SCRIPTS, script, workload_script
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.quoting import printable

_MOST_REBOOTS = 2
_WATCHDOG_SYSTEMD = 250
"""An older systemd does not know the argument that arms the watchdog."""
PROGRAMS = f"{HOST_FOLDER}/bin"
_GRACE_SECONDS = 5
"""A run that is late has this long to end before it is killed."""
_SAMPLE_SECONDS = 10
"""The energy counters are read this often. The fastest take minutes to wrap."""
# With no default dependencies it starts early, runs in emergency mode, and outlasts a shutdown that hangs.
_DEAD_MAN_UNIT = """\
[Unit]
Description=Dead-man timer of a bootmatrix test boot
ConditionKernelCommandLine={token_parameter}
DefaultDependencies=no
IgnoreOnIsolate=yes

[Service]
ExecStart=/bin/sh /etc/bootmatrix-dead-man.sh {seconds}
OOMScoreAdjust=-1000
"""


class Linux(Target):
    system: Literal["linux"] = "linux"
    boot_method: KnownBootMethod | None = None
    safety: list[str] = []
    """These arguments make a test boot reset itself when it fails."""
    has_systemd: bool = False
    secure_boot: bool = False

    home_name = "its default entry"
    at_home = back_home = "on its default entry"
    administrator = "root"
    privilege_remedy = "Connect as root, or as a user with sudo (give its password with --ask-become-pass)."
    ping_module = "raw -a true"
    self_reset_cause = FELL_BACK
    script = staticmethod(script)
    script_options = ("script", "run")
    script_argument = "script"
    source_arguments = ("source",)
    takes_programs = False
    toolchain = Toolchain("a C compiler", ("cc", "gcc"), "gcc libc6-dev")
    drills = LinuxDrills()
    extra_run_seconds = _GRACE_SECONDS

    @property
    def kernels(self) -> Kernels:
        if self.boot_method is None or self.boot_method.kernels is None:
            raise BootmatrixError("the running kernel's file was not found, so nothing can be put beside it")
        return self.boot_method.kernels

    def observe(self, host: Host) -> ObservedState:
        return read_state(host.run(probe_script(), "read the state"))

    def survey_script(self) -> str:
        return loader_survey_script() + probe_script()

    def read_survey(self, host: Host, facts: Sections) -> Survey:
        state = read_state(facts)
        inspection = inspect_loader(facts, state)
        findings = [*inspection.findings, *host_findings(facts, state), *_key_findings(state)]
        if in_test_boot := token_of(state.cmdline) is not None:
            # The entry to clone is looked for again once the host is home.
            findings = [finding for finding in findings if finding.check != "entry"]
        method, has_systemd = inspection.method, bool(facts["systemd"])
        watchdog_seconds = host.settings.watchdog_seconds if has_systemd and _can_arm_watchdog(facts) else 0
        safety = safety_arguments(host.settings.panic_seconds, watchdog_seconds)
        secure_boot = checks_signatures(facts)
        return Survey(
            findings=findings,
            state=state,
            target=Linux(
                home=state,
                boot_method=method,
                safety=safety,
                has_systemd=has_systemd,
                secure_boot=secure_boot,
            ),
            in_test_boot=in_test_boot,
            loader_title=inspection.title,
            secure_boot=secure_boot,
            lockdown=facts["lockdown"].replace("none", ""),
            kernels=sorted(method.kernels.installed) if method and method.kernels else [],
            recovery=["self_reset", *["watchdog"] * bool(watchdog_seconds), *["dead_man"] * has_systemd],
        )

    def visitors(self, sections: Sections) -> list[str]:
        names = [*(user for user, _ in _logins(sections)), *sections["visitors"].split()]
        return list(map(printable, names))

    def prepare(self, host: Host) -> None:
        timer = _dead_man_script(host) if self.has_systemd else ""
        host.run(script("placed_remove") + timer, "install the dead-man timer")

    def cmdline(self, boot: NextBoot) -> str:
        """It is always built from the default entry's line, so that nothing piles up from boot to boot."""
        home = " ".join(word for word in split_words(self.home.cmdline) if word not in boot.dropped_arguments)
        masks = TIMER_MASKS if self.has_systemd else ()
        return build_cmdline(home, [*self.safety, *boot.arguments], boot.token, masks)

    def restart(self, host: Host, boot: NextBoot) -> Arrival:
        if self.boot_method is None:
            raise BootmatrixError("the host has no boot loader that bootmatrix drives")
        files = boot.kernel
        if boot.early_image:
            files = (files or self.kernels.running).with_early_image(boot.early_image)
        return boot_once(host, self.boot_method, self.cmdline(boot), files, boot)

    def live_script(self) -> str:
        return script("live_state", more_files="") + script("hotplug")

    def live_changes(
        self, proved: ObservedState, now: Sections, asked: str, expect: dict[str, str]
    ) -> list[str]:
        return linux_changes(proved, read_partial_state(now), split_arguments(asked), expect, self.home)

    def go_home(self, host: Host) -> bool:
        disarming = script("boot_identity") + (self.boot_method.disarm_script() if self.boot_method else "")
        for reboots in range(_MOST_REBOOTS + 1):
            where = read_boot_identity(run_with_retries(host, disarming, "remove the one-shot entry"))
            if where.token is None:
                return reboots > 0
            if reboots < _MOST_REBOOTS:
                reboot(host, where.boot_id)
        raise BootmatrixError(
            "the host keeps starting a test boot. Look for a copy of our entry in its boot menu"
        )

    def install_files(self, shell: Shell, delivery: Delivery, role: str, machine: str = "") -> Installed:
        [name], checksum = delivery.files, delivery.origin
        folder = delivery.folder or PROGRAMS
        settings = {"folder": folder, "name": name, "checksum": checksum, "role": role, "machine": machine}

        def is_in_place(upload: str) -> bool:
            reply = shell.run(workload_script("program", upload=upload, **settings), SCRIPT_SECONDS)
            if reply.status:
                raise BootmatrixError(f"cannot install {name}: {last_words(reply.output)}")
            return "program in place" in reply.output

        if changed := not is_in_place(upload=""):
            upload = f"{folder}/.upload-{secrets.token_hex(4)}"
            shell.put(delivery.fetch()[name], upload)
            if not is_in_place(upload):
                raise BootmatrixError(f"the host's copy of {name} is damaged. Check its disk space.")
        return Installed(changed, f"{name} {checksum[:12]}")

    def install_script(self, shell: Shell, name: str, content: bytes) -> tuple[Installed, str]:
        with script_delivery(name, content, f"{HOST_FOLDER}/scripts/{{}}".format) as delivery:
            installed = self.install_files(shell, delivery, "command")
        path = f"{delivery.folder}/{delivery.files[0]}"
        if not (first_line := re.match(rb"#![ \t]*(\S+)", content)):
            return installed, f"exec {path}" if content.startswith(b"\x7fELF") else f"exec sh -e {path}"
        # The shell would say that the script itself is not found.
        interpreter = shlex.quote(first_line[1].decode())
        lacks = (
            f"the host has no {interpreter}, which the script's #! line names. Add its package to `packages`"
        )
        return installed, f"[ -x {interpreter} ] || {{ echo {shlex.quote(lacks)}; exit 127; }}; exec {path}"

    def install_packages(self, shell: Shell, names: list[str], by_manager: dict[str, Any]) -> Installed:
        return install_packages(shell, names, by_manager)

    def install_perf(self, shell: Shell) -> None:
        if shell.run(workload_script("perf_find") + '[ -n "$perf" ]', SCRIPT_SECONDS).status:
            install_packages(shell, ["perf"], {"apt": [["linux-perf"], ["linux-tools-generic"]]})

    def runs_script(self, role_script: str, environment: dict[str, str], **variables: str | int) -> str:
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in environment.items())
        runs = workload_script(
            "runs",
            # The preamble shares the script's first line, so that the shell's line numbers stay true.
            script=f'PATH={PROGRAMS}:"$PATH"; eval "$bootmatrix_functions"; {role_script}',
            bootmatrix_functions=workload_script("functions"),
            meter_functions=workload_script("meters", sample_seconds=_SAMPLE_SECONDS),
            one_run=workload_script("one_run"),
            grace=_GRACE_SECONDS,
            **variables,
        )
        return exports + runs + (workload_script("artifacts") if variables.get("artifacts") else "")

    def firmware_attributes(self, host: Host) -> str:
        return run_with_retries(host, script("bios_attributes"), "read the BIOS")["attributes"]


def _can_arm_watchdog(facts: Sections) -> bool:
    version = re.match(r"systemd (\d+)", facts["systemd_version"])
    return bool(facts["watchdog"] and version and int(version[1]) >= _WATCHDOG_SYSTEMD)


def _dead_man_script(host: Host) -> str:
    guard = f"guard_script={shlex.quote(guard_script(host))}\n"
    program = guard + (SCRIPTS / "dead_man.sh").read_text(encoding="utf-8")
    unit = _DEAD_MAN_UNIT.format(token_parameter=TOKEN_PARAMETER, seconds=host.settings.dead_man_seconds)
    return script("dead_man_install", program=program, unit=unit)


def _key_findings(state: ObservedState) -> list[Finding]:
    """Each step of a sweep is a process of its own, so their digests agree only with a key on disk."""
    try:
        if state.secrets().exist:
            lasting_key()
    except InputError as error:
        problem = f"the controller has no key with which to hide the host's kernel arguments: {error}"
        remedy = "Name a lasting file outside the results in BOOTMATRIX_KEY_FILE."
        return [Finding("key", problem, remedy)]
    return []


def host_findings(facts: Sections, state: ObservedState) -> list[Finding]:
    people = (f"{user} on {terminal}" for user, terminal in _logins(facts))
    return _encryption_findings(facts, state) + logged_in(people) + busy(facts)


def _logins(facts: Sections) -> list[tuple[str, str]]:
    """Returns users and their terminals. `who` takes a login screen for a user, but logind does not."""
    sessions = (Sections(re.findall(r"(\w+)=(\S*)", line)) for line in facts["sessions"].splitlines())
    screens, people = set[str](), set[str]()
    for session in sessions:
        (screens if session["Class"] in ("greeter", "lock-screen") else people).add(session["Name"])
    logins = re.findall(r"^(\S+) (\S+)", facts["logins"], re.MULTILINE)
    return [(user, tty) for user, tty in logins if user not in screens - people or tty.startswith("pts/")]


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
        return Finding("encryption", problem, "Seal it to PCR 7 alone, or use a key file.")
    return _asks_for_passphrase(name) if key in ("none", "-") and "keyscript" not in options else None


def _asks_for_passphrase(name: str) -> Finding:
    problem = f"the disk {name} has no key file, so each boot may stop for a passphrase"
    return Finding("encryption", problem, "Have it unlocked with nobody present.")
