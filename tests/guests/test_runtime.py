"""Run-time settings on a real kernel."""

import contextlib

from support.guests import Sweeps, assert_home, boot_files, guest_up, on

THP = "/sys/kernel/mm/transparent_hugepage/enabled"
READ = f"cat /proc/sys/vm/swappiness {THP} /sys/devices/system/cpu/smt/control"


def test_two_settings_give_two_states_and_the_host_comes_home_with_its_own(tmp_path):
    with guest_up("zen") as guest, contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        files_before, own = boot_files(guest), on(guest, READ)
        configs = {
            "low": {"sysctl": {"vm.swappiness": 1}, "sysfs": {THP: "never"}},
            "high": {
                "cmdline": "sysctl.vm.swappiness=99",
                "sysfs": {THP: "always", "/sys/devices/system/cpu/smt/control": "off"},
            },
            "wrong": {
                "cmdline": "sysctl.vm.swapiness=1 transparent_hugepage=nevr loglevel=x",
                "sysctl": {"vm.swappiness": 999},
            },
        }
        sweeps.write(configs, [{"command": {"name": "idle", "run": "true"}}])
        assert sweeps.run().returncode == 1
        boots = {boot.config: boot for boot in sweeps.boots()}
        assert [boots[name].outcome for name in configs] == ["ok", "ok", "rejected"]
        assert [list(boots[name].observed.settings.values()) for name in ("low", "high")] == [
            ["1", "never", "on"],
            ["99", "always", "off"],
        ]
        for words in ("swapiness=1 did not", "=nevr did not", "loglevel=x did not", "(Invalid argument)"):
            assert words in boots["wrong"].cause
        assert on(guest, READ) == own
        assert_home(guest, files_before)
