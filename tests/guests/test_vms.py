"""Workloads in VMs under the real QEMU and KVM, nested in the emulated guest `hypervisor`."""

import contextlib
import json

import pytest
from support.cli import bootmatrix
from support.guests import Sweeps, assert_home, boot_files, guest_up, on, wait_for

OUR_VMS = "pgrep -f 'qemu-system.*-name bootmatri[x]' || :"
LEFTOVERS = "ls /sys/class/net /sys/block; ls -A /var/lib/bootmatrix/work 2>/dev/null || :"
SCRIPT = """\
#!/bin/sh -eu
if [ ! -e again ]; then test ! -e /etc/written; fi
touch again /etc/written
card=$(readlink /sys/class/net/eth0/device/driver)
echo "disk $(df --output=source . | tail -n 1), card ${card##*/}"
echo "boot $(cat /proc/sys/kernel/random/boot_id)" | tee vm.log
dd if=/dev/zero of=file bs=4k count=200 oflag=direct
echo "score 7"
"""


def in_vm(name, run, **options):
    return {"command": {"name": name, "run": run, "where": "vm", **options}}


@pytest.fixture(scope="module")
def guest():
    with guest_up("hypervisor") as guest:
        on(guest, "systemctl is-system-running --wait")
        yield guest


@pytest.fixture
def sweeps(guest, tmp_path):
    with contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        yield sweeps


def tried(sweeps):
    finished = sweeps.command("try", sweeps.file, "--limit", sweeps.guest.name, "--format", "json")
    return json.loads(finished.stdout[finished.stdout.index("{") :])["hosts"][sweeps.guest.name]["workloads"]


def test_a_vm_that_hangs_or_crashes_costs_its_workload_and_never_touches_the_hosts_own(guest, sweeps):
    sweeps.write({"default": ""}, ["vmexit", in_vm("fine", "true")])
    assert all(each["ok"] for each in tried(sweeps).values())
    own = "qemu-system-x86_64 -accel kvm -m 16 -nodefaults -display none -S -daemonize -pidfile /run/own.pid"
    on(guest, own)
    try:
        before = on(guest, LEFTOVERS)
        crash = "echo c >/proc/sysrq-trigger"
        hang = in_vm("hangs", f"echo 0 >/proc/sys/kernel/panic; {crash}", time_limit=20)
        sweeps.write({"default": ""}, [hang, in_vm("crashes", crash), in_vm("fine", "true")])
        sweeps.variables = {"bootmatrix_ignore": ["busy"]}
        found = tried(sweeps)
        assert {name: each["ok"] for name, each in found.items()} == {
            "hangs": False,
            "crashes": False,
            "fine": True,
        }
        for name in ("hangs", "crashes"):
            assert "the VM stopped answering in the warm-up" in json.dumps(found[name])
            assert "Kernel panic" in json.dumps(found[name])
        assert (on(guest, OUR_VMS), on(guest, LEFTOVERS)) == ("", before)
    finally:
        on(guest, "kill $(cat /run/own.pid)")


def test_host_and_vm_make_a_matrix_whose_states_are_each_proved(guest, sweeps):
    (sweeps.folder / "own.sh").write_text(SCRIPT)
    metrics = {"score": {"pattern": r"score (\d+)", "unit": "points", "better": "higher"}}
    own = {"name": "own", "script": "own.sh", "metrics": metrics, "artifacts": ["vm.log"], "where": "vm"}
    configs = {
        "default": "",
        "host-off": "mitigations=off",
        "vm-off": {"vm": {"cmdline": "mitigations=off"}},
        "unmet": {"vm": {"cmdline": "spectre_v2=eibrs"}},
    }
    files_before = boot_files(guest)
    sweeps.write(configs, ["vmexit", {"command": own}], runs=2)
    assert "in the VM" in sweeps.run().stdout
    boots = {boot.config: boot for boot in sweeps.boots()}
    unmet = boots.pop("unmet")
    assert (unmet.outcome, [each.samples for each in unmet.workloads.values()]) == ("rejected", [{}, {}])
    assert unmet.cause.startswith("in the VM: spectre_v2=eibrs")

    def is_protected(state):
        return state.vulnerabilities["spectre_v2"].startswith("Mitigation")

    assert {
        name: (is_protected(each.observed), is_protected(each.observed.vm)) for name, each in boots.items()
    } == {
        "default": (True, True),
        "host-off": (False, True),
        "vm-off": (True, False),
    }
    for boot in boots.values():
        exits, record = boot.workloads["vmexit"].samples, boot.workloads["own"]
        assert 0 < min(exits["light"]) < max(exits["heavy"])
        assert record.samples["score"] == [7, 7]
        assert min(record.costs["cpu_time"]) > 0
        assert boot.observed.vm.settings["pinned to"] == "0"
    logs = {file.read_text() for file in sweeps.results.rglob("vm.log")}
    assert {f"boot {each.observed.vm.boot_id}\n" for each in boots.values()} <= logs
    assert len(logs) == 4
    assert all("disk /dev/vda, card virtio_net" in file.read_text() for file in sweeps.results.rglob("own.*"))
    assert on(guest, "ls /etc | grep -c written || :") == "0\n"
    assert_home(guest, files_before)


def test_explain_counts_the_exits_of_a_shipped_workload(sweeps):
    sweeps.write({"default": "", "off": "mitigations=off"}, [{"syscall": {"where": "vm"}}], explain=True)
    assert sweeps.run().returncode == 0
    [found] = bootmatrix("explain", sweeps.results, "--format", "json").json["explanations"]
    assert found["workload"] == "syscall-vm"
    assert found["events"]["vm_exits"]["value"] > 0


def test_a_killed_controller_leaves_no_vm_once_the_host_is_restored(guest, sweeps):
    files_before, before = boot_files(guest), on(guest, LEFTOVERS)
    sweeps.write({"default": ""}, [in_vm("long", "sleep 3000", time_limit=3600)])
    process = sweeps.start_run()

    def has_a_vm():
        with contextlib.suppress(AssertionError):
            return on(guest, f"sleep 5; {OUR_VMS}")

    wait_for(has_a_vm, "the VM")
    sweeps.kill(process)
    assert sweeps.command("restore", "--limit", guest.name).returncode == 0
    assert (on(guest, OUR_VMS), on(guest, LEFTOVERS)) == ("", before)
    assert_home(guest, files_before)
