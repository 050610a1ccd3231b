"""The molecule scenario `windows`: the real commands, roles and ansible.windows modules on a Wine host."""

import contextlib
import json
import shutil
import subprocess

import pytest
from support.boards import bios_images
from support.guests import BIN, CHECKOUT, finish, users_environment, wait_for
from support.wine import make_msu, windows_fio, wine_host
from support.wine_lab import OWN, SLEEP, WindowsLab, continued, windows_lab

from bootmatrix.mitigations.bios_build import BiosBuild
from bootmatrix.mitigations.windows.settings import POWER_PLANS
from bootmatrix.results.folder import find_sweeps

TEXT = "$(throw 'run') {{ x }} é"
EVERY_KIND = {
    OWN: {"Large": 1, "Path": 1, "Lines": 1, "No lines": 1, "Bytes": "absent"},
    rf"{OWN}\New": {"Text": {"string": TEXT}},
}
QUICK = [{"syscall": {"seconds": 0.05}}]


def kill_in_the_second_boot(lab, windows):
    lab.write({"changed": {"windows": windows}}, QUICK, rounds=3)
    process = lab.start_run()
    wait_for(lambda: lab.boots("win") or process.poll() is not None, "the first boot")
    lab.kill(process)
    [boot] = lab.boots("win")
    assert boot.outcome == "ok", boot.cause
    return boot


def test_one_sweep_covers_a_linux_guest_and_the_wine_host(tmp_path):
    with windows_lab(tmp_path) as lab:
        shutil.copy(windows_fio(), tmp_path / "tools")
        configs = {
            "default": {},
            "off": {"cmdline": "mitigations=off", "windows": {"mitigations": "off"}},
            "old-microcode": {"microcode": "bios", "only": "win"},
        }
        lab.write(configs, [*QUICK, {"fio": {"profile": "web-server"}}])
        assert finish(lab.start_run(limit="win,skylake")).returncode == 0
        assert lab.host.restarts == 3
    for host in ("win", "skylake"):
        boots = lab.by_config(host)
        meltdown = {
            name: boot.observed.vulnerabilities["meltdown"].split(":")[0] for name, boot in boots.items()
        }
        assert meltdown == {"default": "Mitigation", "off": "Vulnerable"}
        assert all(boot.observed.simulated for boot in boots.values())
        assert all(each.samples for boot in boots.values() for each in boot.workloads.values())
    assert lab.by_config()["default"].observed.windows.override is None
    [sweep] = find_sweeps(lab.results)
    assert {each.name: each.data for each in sweep.read_host("win").windows.registry}[
        "FeatureSettingsOverride"
    ] == 8
    assert (
        "comes from an update or from the BIOS" in sweep.read_manifest().plan.hosts["win"].skipped[0].reason
    )
    assert "Windows 17763" in sweep.report_file.read_text()


def test_spectre_v2_without_microcode_is_rejected_unless_it_is_the_case_under_test(tmp_path):
    with windows_lab(tmp_path, has_microcode=False) as lab:
        asked = {"windows": {"spectre_v2": "on"}}
        lab.write({"asked": asked, "expected": asked | {"expect": {"spectre_v2": "microcode"}}}, QUICK)
        # Known of win_reboot: after a restart, a connection is accepted and never answers.
        lab.host.hang_next_connections(1, after_login=True, after_restart=True)
        assert lab.run().returncode == 1
        assert ("connection-hung",) in lab.host.commands
        assert ("power-cycle",) not in lab.host.commands
    boots = lab.by_config()
    assert (boots["asked"].outcome, boots["asked"].workloads, boots["expected"].outcome) == (
        "rejected",
        {},
        "ok",
    )
    assert "microcode" in boots["asked"].cause


def test_a_workload_that_changes_the_power_plan_leaves_no_samples(tmp_path):
    with windows_lab(tmp_path) as lab:
        switch = f"powercfg.exe /setactive {POWER_PLANS['balanced']}"
        cheat = {"command": {"name": "cheat", "run": "true", "windows_run": switch}}
        later = {"command": {"name": "later", "run": "true", "windows_run": "'idle'"}}
        settings = {"power_plan": "high-performance", "registry": EVERY_KIND}
        lab.write({"fast": {"windows": settings}}, [*QUICK, cheat, later])
        assert lab.run().returncode == 1
    found = lab.by_config()["fast"].workloads
    assert [(each.outcome, bool(each.samples)) for each in found.values()] == [
        ("ok", True),
        ("failed", False),
        ("skipped", False),
    ]
    assert found["later"].cause.endswith("of cheat: power plan went from high-performance to balanced")


def everything(folder):
    update = {"KB4090007": str(make_msu(folder / "update.msu", "KB4090007"))}
    return {
        "spectre_v2": "off",
        "power_plan": "high-performance",
        "registry": EVERY_KIND,
        "updates": {"present": update},
    }


def test_restore_undoes_all_that_a_killed_sweep_changed(tmp_path):
    with windows_lab(tmp_path) as lab:
        state = kill_in_the_second_boot(lab, everything(tmp_path)).observed.windows
        assert (state.power_plan, state.hotfixes) == (POWER_PLANS["high-performance"], ["KB4090007"])
        assert lab.host.registry(rf"{OWN}\New") == {"Text": ("string", TEXT)}
        assert lab.host.registry(SLEEP) == {"ACSettingIndex": ("dword", 0)}
        assert "rebooted into its own settings" in lab.command("restore", "--limit", "win").stdout


def test_the_deadline_task_undoes_it_when_no_controller_returns(tmp_path):
    with windows_lab(tmp_path, updates=["KB4091666"]) as lab:
        before = lab.lasting()
        changes = everything(tmp_path)
        changes["updates"]["absent"] = {"KB4091666": str(make_msu(tmp_path / "own.msu", "KB4091666"))}
        kill_in_the_second_boot(lab, changes)
        restarts = lab.host.restarts

        def has_restarted():
            # In place of waiting out the last step's time limit, which a script still under way may renew.
            (lab.host.drive_c / "ProgramData/bootmatrix/deadline").write_text("1 from the test")
            return lab.host.restarts > restarts

        wait_for(has_restarted, "the deadline task")
        assert lab.lasting() == before
        assert "has its own settings" in lab.command("restore", "--limit", "win").stdout


def test_a_bios_is_flashed_by_hand(tmp_path):
    with windows_lab(tmp_path, bios="1.80") as lab:
        lab.settings["bootmatrix_bios"] = {
            "allow_flash": True,
            "images": bios_images(tmp_path, "1.40", "1.80"),
        }
        lab.write({"old": {"bios": {"version": "1.40"}}}, QUICK)
        process = lab.start_run()
        for version in ("1.40", "1.80"):
            chore = f"Flash BIOS {version}"
            wait_for(lambda chore=chore: chore in continued() or process.poll() is not None, chore)
            lab.host.set(bios=version)
            continued("win")
        assert finish(process).returncode == 0
    assert lab.by_config()["old"].observed.bios_build == BiosBuild("1.40", "02/09/2023", "5.14")


def test_preflight_names_all_that_is_wrong(tmp_path):
    pending = r"HKLM:\SOFTWARE\Microsoft\Windows\CurrentVersion\Component Based Servicing\RebootPending"
    with wine_host(tmp_path / "wine", bitlocker=True, logged_in=r"LAB\tester") as host:
        assert host.shell.run(f"New-Item -Force '{pending}'", 300).status == 0
        with contextlib.closing(WindowsLab(host, tmp_path)) as lab:
            printed = lab.command("survey", "--limit", "win", "--format", "json").stdout
        assert not (host.drive_c / "ProgramData/bootmatrix").exists()
    problems = json.loads(printed[printed.index("{") :])["hosts"]["win"]["problems"]
    assert [problem["check"] for problem in problems] == ["pending_boot", "encryption", "logged_in"]


@pytest.mark.parametrize(
    ("says_enabled", "words"), [("$false", "the two readings agree"), ("$true", "spectre_v2  DISAGREES")]
)
def test_the_self_check(tmp_path, says_enabled, words):
    """Microsoft's module is not ours to ship, so a stand-in gives its answer."""
    with windows_lab(tmp_path) as lab:
        answer = "BTIHardwarePresent = $true; BTIWindowsSupportPresent = $true; "
        answer += f"BTIWindowsSupportEnabled = {says_enabled}"
        module = (
            f"function Get-SpeculationControlSettings([switch]$Quiet) {{ [pscustomobject]@{{ {answer} }} }}"
        )
        (tmp_path / "tools/SpeculationControl.psm1").write_text(module)
        lab.write_inventory()
        command = [BIN / "ansible-playbook", "playbooks/windows_check.yml", "-i", lab.inventory]
        finished = subprocess.run(
            command,
            cwd=CHECKOUT,
            env=users_environment(),
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        assert words in finished.stdout, finished.stdout + finished.stderr
        assert (finished.returncode == 0, lab.host.restarts) == (says_enabled == "$false", 2)
