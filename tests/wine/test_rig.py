"""The Wine host itself: its kernel against the published table, and its stand-ins against real modules."""

import json
import socket
import subprocess
import sys
import time

import psutil
import pytest
from support.guests import BIN, users_environment
from support.wine import make_msu, windows_fio, wine_host
from wine.rig.kernel import Kernel
from wine.rig.model import Model

from bootmatrix.host.shell import ConnectionLostError, Reply

MEMORY = r"HKLM:\SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management"
VERSION = r"HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion"
PROCESSOR = r"HKLM\HARDWARE\DESCRIPTION\System\CentralProcessor\0"
PENDING = r"HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Component Based Servicing\RebootPending"
HIGH_PERFORMANCE = "8c5e7fda-e8bf-4a96-9a85-a6e23a8c635c"
FIRST, SECOND, SHADOW = range(3)

ASK_KERNEL = """
$nt = Add-Type -PassThru -Namespace Test -Name Nt -MemberDefinition '[DllImport("ntdll.dll")]
    public static extern int NtQuerySystemInformation(int kind, [Out] uint[] words, int size, out int got);'
foreach ($kind in 201, 196) {
    $words = [uint32[]](0, 0); $got = 0
    '{0:X} {1} {2}' -f $nt::NtQuerySystemInformation($kind, $words, 8, [ref]$got), $got, ($words[0] -band 7)
}
"""

TASK = r"""<?xml version="1.0" encoding="UTF-16"?>
<Task xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><BootTrigger/></Triggers>
  <Actions><Exec>
    <Command>powershell.exe</Command>
    <Arguments>-Command "Add-Content C:\starts.txt x; Start-Sleep 600"</Arguments>
  </Exec></Actions>
</Task>"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with wine_host(tmp_path_factory.mktemp("host")) as host:
        yield host


def output_of(host, script):
    reply = host.shell.run(f"$ErrorActionPreference = 'Stop'\n{script}", 120)
    assert reply.status == 0, reply.output
    return reply.output.splitlines()


def play(host, *tasks):
    inventory, playbook = host.folder / "inventory.json", host.folder / "playbook.json"
    inventory.write_text(json.dumps({"all": {"hosts": {"wine": host.inventory_variables}}}))
    playbook.write_text(json.dumps([{"hosts": "wine", "gather_facts": False, "tasks": tasks}]))
    finished = subprocess.run(
        [BIN / "ansible-playbook", "-i", inventory, playbook],
        cwd=host.folder,
        env=users_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert "Failure cleaning temp path" not in finished.stderr


def programs_in(folder):
    prefix = str(folder / "prefix")
    return [
        process.info["name"]
        for process in psutil.process_iter(["name", "environ"])
        if (process.info["environ"] or {}).get("WINEPREFIX") == prefix
    ]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("model", "override", "mask", "word", "bits", "expected"),
    [
        ({}, 0, 0, FIRST, 0x4407, 0x1),
        ({}, 3, 0, FIRST, 0x7, 0x1),
        ({}, 1, 3, FIRST, 0x7, 0x2),
        ({}, 1, 3, SHADOW, 0xD, 0xD),
        ({}, 2, 3, SHADOW, 0xD, 0),
        ({}, 8, 3, FIRST, 0x400, 0x400),
        ({"server": True}, 0, 0, FIRST, 0x7, 0x2),
        ({"has_microcode": False}, 8, 3, FIRST, 0x41F, 0x4),
        ({"cpu": "sandybridge"}, 0, 3, SHADOW, 0x9, 0x1),
        ({}, 0x400, 0x400, FIRST, 0xC000, 0xC000),
        ({}, 0x401, 0x401, FIRST, 0xC000, 0),
        ({"has_microcode": False}, 0x400, 0x400, FIRST, 0xC000, 0),
        ({"cpu": "kabylake"}, 0x400, 0x400, FIRST, 0xC000, 0x8000),
        ({"build": "17763.316"}, 0x400, 0x400, FIRST, 0xC000, 0),
        ({"build": "17763.503"}, 0, 0, FIRST, 0x4000, 0x4000),
        ({"build": "17763.503"}, 0, 0x400, FIRST, 0x4000, 0),
        ({}, 0, 3, SECOND, 0xE0, 0x40),
        ({}, 0x800000, 3, SECOND, 0xE0, 0x20),
        ({"cpu": "kabylake"}, 0, 3, SECOND, 0x1C000, 3 << 14),
        ({"cpu": "kabylake"}, 0x2000000, 3, SECOND, 0x1C000, 1 << 14),
        ({"cpu": "zen"}, 0, 3, SHADOW, 0x31, 0x20),
        ({"cpu": "zen"}, 0, 3, FIRST, 0x2000, 0x2000),
        ({"cpu": "zen"}, 0x40, 3, FIRST, 0x2000, 0),
        ({"cpu": "zen"}, 0x1000040, 3, SECOND, 0xC0300, 3 << 8 | 1 << 18),
        ({"cpu": "zen"}, 0x4000040, 3, SECOND, 0xC0300, 1 << 8 | 3 << 18),
        ({"cpu": "zen"}, 0x5000041, 3, SECOND, 0xC0300, 1 << 8 | 1 << 18),
    ],
)
def test_the_kernel_follows_the_table(model, override, mask, word, bits, expected):
    answers = Kernel(Model(**model), override, mask, runs_hvci=False).answers
    assert (*answers[201], *answers[196])[word] & bits == expected


def test_a_setting_takes_effect_at_the_restart_and_no_sooner(tmp_path):
    cpus = "(Get-CimInstance Win32_ComputerSystem).NumberOfLogicalProcessors"
    values = {"FeatureSettingsOverride": 0x2003, "FeatureSettingsOverrideMask": 3}
    edits = [
        {"ansible.windows.win_regedit": {"path": MEMORY, "name": name, "data": data, "type": "dword"}}
        for name, data in values.items()
    ]
    with wine_host(tmp_path) as host:
        play(host, *edits)
        assert output_of(host, ASK_KERNEL + cpus) == ["0 8 1", "0 4 5", "8"]
        play(host, {"ansible.windows.win_reboot": {}})
        assert output_of(host, ASK_KERNEL + cpus) == ["0 8 2", "0 4 0", "4"]
        assert host.restarts == 1
        assert host.registry(MEMORY)["FeatureSettingsOverride"] == ("dword", 0x2003)
        assert host.registry(rf"{MEMORY}\PrefetchParameters")["BootId"] == ("dword", 2)
    wait_until(lambda: not programs_in(host.folder))


def test_updates_bring_the_patches_and_microcode(tmp_path):
    patches = make_msu(tmp_path / "patches.msu", "KB4056892")
    microcode = make_msu(tmp_path / "microcode.msu", "KB4090007", needs_dism=True)
    with wine_host(tmp_path / "host", patched=False, has_microcode=False, build="16299.125") as host:
        host.shell.put(microcode, r"C:\ProgramData\microcode.msu")
        play(
            host,
            {"ansible.windows.win_copy": {"src": str(patches), "dest": r"C:\ProgramData\patches.msu"}},
            {"ansible.windows.win_hotfix": {"source": r"C:\ProgramData\patches.msu"}},
        )
        add = r"dism /Online /Add-Package /PackagePath:C:\ProgramData\microcode.msu /NoRestart; $LASTEXITCODE"
        assert output_of(host, ASK_KERNEL + add) == ["C0000003 0 0", "C0000003 0 0", "3010"]
        assert host.registry(PENDING) is not None

        subprocess.run(host.power_command, check=True)
        assert host.registry(PENDING) is None
        assert host.registry(VERSION)["UBR"] == ("dword", 192)
        assert output_of(host, ASK_KERNEL + "(Get-HotFix).Count") == ["0 8 1", "0 4 5", "2"]
        assert host.registry(PROCESSOR)["Update Revision"] == ("binary", bytes.fromhex("0000000028000000"))
        assert host.registry(PROCESSOR)["Previous Update Revision"][1][4] == 0x22

        play(host, {"ansible.windows.win_hotfix": {"hotfix_kb": "KB4056892", "state": "absent"}})
        host.power_cycle()
        assert host.registry(VERSION)["UBR"] == ("dword", 125)


def test_cim_tells_the_state_at_the_last_boot(tmp_path):
    ask = r"""
        [bool](Get-CimInstance Win32_ComputerSystem).UserName
        $volumes = 'root\CIMV2\Security\MicrosoftVolumeEncryption'
        (Get-CimInstance -Namespace $volumes Win32_EncryptableVolume).ProtectionStatus
        $guards = 'root\Microsoft\Windows\DeviceGuard'
        (Get-CimInstance -Namespace $guards Win32_DeviceGuard).SecurityServicesRunning
        @(Get-Process | Where-Object Name -eq explorer).Count
    """
    turn_on_hvci = r"""
        $guard = 'HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\DeviceGuard'
        [Microsoft.Win32.Registry]::SetValue($guard, 'EnableVirtualizationBasedSecurity', 1)
        [Microsoft.Win32.Registry]::SetValue("$guard\Scenarios\HypervisorEnforcedCodeIntegrity", 'Enabled', 1)
    """
    with wine_host(tmp_path) as host:
        host.set(logged_in=True, bitlocker=True)
        assert output_of(host, turn_on_hvci + ask) == ["False", "0", "0", "0"]
        host.power_cycle()
        assert output_of(host, ask) == ["True", "1", "2", "0"]


def test_the_module_and_powercfg_share_the_power_plan(host):
    assert "(Balanced)" in output_of(host, "powercfg /getactivescheme")[0]
    play(host, {"community.windows.win_power_plan": {"guid": HIGH_PERFORMANCE}})
    assert f"Power Scheme GUID: {HIGH_PERFORMANCE}  (High performance) *" in output_of(host, "powercfg /list")


def test_a_task_outlives_its_session_and_starts_at_boot(host):
    def starts():
        return host.path(r"C:\starts.txt").read_text().count("x")

    host.path(r"C:\starts.txt").touch()
    host.path(r"C:\task.xml").write_text(TASK, encoding="utf-16")
    output_of(host, r"schtasks /Create /TN probe /XML C:\task.xml /F; schtasks /Run /TN probe")
    wait_until(lambda: starts() == 1)
    host.power_cycle()
    wait_until(lambda: starts() == 2)
    assert "Running" in output_of(host, "schtasks /Query /TN probe")[0]
    remove = (
        "schtasks /End /TN probe; schtasks /Delete /TN probe /F; schtasks /Query /TN probe; $LASTEXITCODE"
    )
    assert host.shell.run(remove, 120).output.endswith("\n1\n")
    wait_until(lambda: "powershell.exe" not in programs_in(host.folder))


def test_the_shell_keeps_what_was_printed_before_a_throw(host):
    assert host.shell.run("'é'; Write-Host two; throw 'no'", 120) == Reply(1, "é\ntwo\nno\n")


def test_the_shell_ends_a_script_at_the_time_limit(host):
    with pytest.raises(ConnectionLostError):
        host.shell.run("Start-Sleep 600", 3)
    wait_until(lambda: "powershell.exe" not in programs_in(host.folder))


def test_only_so_many_connections_hang(host):
    def greeting():
        with socket.create_connection(("127.0.0.1", host.port), timeout=3) as connection:
            return connection.recv(4)

    host.hang_next_connections(1)
    with pytest.raises(TimeoutError):
        greeting()
    assert greeting() == b"SSH-"


def test_a_connection_can_hang_after_the_login_that_follows_a_restart(host):
    ssh = ["ssh", *host.inventory_variables["ansible_ssh_common_args"].split(), "-p", str(host.port)]
    ssh += ["-n", "-v", "-i", host.folder / "user_key", "lab@127.0.0.1", "echo hello"]
    host.hang_next_connections(1, after_login=True, after_restart=True)
    assert subprocess.run(ssh, capture_output=True, timeout=60).stdout.strip() == b"hello"
    host.power_cycle()
    with pytest.raises(subprocess.TimeoutExpired) as hung:
        subprocess.run(ssh, capture_output=True, timeout=5)
    assert b"Authenticated" in hung.value.stderr
    assert subprocess.run(ssh, capture_output=True, timeout=60).stdout.strip() == b"hello"


def test_a_host_ends_with_a_test_that_is_killed(tmp_path):
    program = (
        "import os, sys; from support.wine import wine_host\n"
        "with wine_host(sys.argv[1]): os.kill(os.getpid(), 9)"
    )
    environment = users_environment(PYTHONPATH=":".join(sys.path))
    assert subprocess.run([sys.executable, "-c", program, tmp_path], env=environment).returncode == -9
    wait_until(lambda: not programs_in(tmp_path))


def test_fio_runs(host):
    host.shell.put(windows_fio(), r"C:\fio.exe")
    job = r"--name=probe --filename=C\:\probe.dat --size=1m --rw=randread --ioengine=windowsaio --thread"
    host.shell.run(rf"C:\fio.exe {job} --output-format=json --output=C:\report.json", 120)
    assert json.loads(host.path(r"C:\report.json").read_text())["jobs"][0]["read"]["io_bytes"] == 1 << 20
