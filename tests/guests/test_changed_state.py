"""A real kernel whose state a workload changes, and a real systemd whose timers fire."""

import contextlib

from support.guests import Sweeps, assert_home, boot_files, guest_up, on

from bootmatrix.virtual import power

SMT = "/sys/devices/system/cpu/smt/control"
# The image masks every generator, and with it the one that reads systemd.mask=.
ADD_TIMERS = r"""
cd /etc/systemd/system
rm ../system-generators/systemd-debug-generator
for name in fstrim backup; do
    printf '[Service]\nType=oneshot\nExecStart=/bin/true\n' >$name.service
    printf '[Timer]\nOnActiveSec=2\nOnUnitActiveSec=5\nAccuracySec=1ms\n' >$name.timer
    ln -s ../$name.timer multi-user.target.wants/
done
sync
"""


def command(name, run="true", **options):
    return {"command": {"name": name, "run": run} | options}


def test_turning_smt_off_leaves_no_samples(tmp_path):
    with guest_up("zen") as guest, contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        files_before = boot_files(guest)
        workloads = [
            command("undone", f"echo off >{SMT}; echo on >{SMT}"),
            command("honest"),
            command("cheat", prepare=f"echo off >{SMT}"),
            command("later"),
        ]
        sweeps.write({"default": ""}, workloads)
        assert sweeps.run().returncode == 1
        [boot] = sweeps.boots()
        assert boot.observed.smt_active
        assert [name for name, each in boot.workloads.items() if each.samples] == ["honest"]
        assert "CPUs went offline and came back" in boot.workloads["undone"].cause
        assert "the warm-up of cheat: SMT went from on to off" in boot.workloads["later"].cause
        assert_home(guest, files_before)


def test_a_maintenance_timer_is_masked_and_another_is_recorded(tmp_path):
    with guest_up("skylake", fresh=True) as guest, contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        on(guest, ADD_TIMERS)
        power.reset(guest)
        power.wait_for_ssh(guest)
        sweeps.write({"default": ""}, [command("pause", "sleep 10")])
        finished = sweeps.run()
        assert finished.returncode == 0
        assert sweeps.boots()[0].workloads["pause"].timers == ["backup.timer"]
        assert "backup.timer started other work" in " ".join(finished.stdout.split())
        on(guest, "systemctl start fstrim.timer")
