"""Generated configs and presets on real kernels."""

import contextlib
import json
import os
from pathlib import Path

from support.cli import bootmatrix
from support.guests import Sweeps, assert_home, boot_files, guest_up, on

from bootmatrix.targets.linux import packages
from bootmatrix.virtual.qemu import DEBIAN_KEYRING

PRESETS = {name: {"preset": name} for name in ("full", "single-user", "shared-host", "hypervisor")}
SMALL_INITRAMFS = r"printf 'MODULES=list\nCOMPRESSLEVEL=1\n' >/etc/initramfs-tools/conf.d/small"


def swept_as_planned(guest, folder, configs, **keys):
    """The boots by config. Each is `ok`, with the settings that the plan showed."""
    files_before = boot_files(guest)
    with contextlib.closing(Sweeps(guest, folder)) as sweeps:
        sweeps.write(configs, **keys)
        printed = sweeps.command("plan", sweeps.file, "--limit", guest.name, "--format", "json").stdout
        assert sweeps.run().returncode == 0
    assert_home(guest, files_before)
    planned = json.loads(printed[printed.index("{") :])["resolved"][guest.name]
    boots = {boot.config: boot for boot in sweeps.boots()}
    assert {boot.outcome for boot in boots.values()} == {"ok"}
    assert {name: boot.requested.cmdline for name, boot in boots.items() if name != "default"} == {
        name: config["cmdline"] for name, config in planned.items()
    }
    return boots


def changed_by(boots, name):
    default, state = (boots[each].observed.vulnerabilities for each in ("default", name))
    return {file for file in state if state[file] != default[file]}


def assert_each_part_changes_something(boots):
    assert all(changed_by(boots, name) for name in boots.keys() - {"default", *PRESETS})


def test_skylake(tmp_path):
    with guest_up("skylake", fresh=True) as guest:
        boots = swept_as_planned(guest, tmp_path, PRESETS, attribute=True)
    assert_each_part_changes_something(boots)
    assert changed_by(boots, "meltdown-off") == {"meltdown"}
    assert changed_by(boots, "buffer_clearing-off") == {"mds", "mmio_stale_data"}
    assert changed_by(boots, "hypervisor") == {"meltdown", "spectre_v1"}
    # An emulated CPU has no IBRS.
    assert "retbleed-off" not in boots
    rows = bootmatrix("compare", tmp_path / "results", "--format", "json").json["attribution"]
    costs = {
        row["factor"] or row["kind"]: row["cost"]
        for row in rows
        if row["metric"] and row["kind"] != "alternative"
    }
    print(costs)
    parts = {row["factor"] for row in rows if row["kind"] == "part"}
    assert costs["meltdown"] > costs["total"] / 2
    assert max(parts, key=costs.get) == "meltdown"
    advised = bootmatrix("advise", tmp_path / "results", "--require", "meltdown", "--format", "json").json
    [advice] = advised["advice"]
    assert boots[advice["config"]].observed.vulnerabilities["meltdown"] == "Mitigation: PTI"
    assert all("meltdown" in advice["passed_over"][name] for name in ("off", "meltdown-off"))


def test_zen(tmp_path):
    with guest_up("zen", fresh=True) as guest:
        boots = swept_as_planned(guest, tmp_path, PRESETS, attribute=True)
    assert_each_part_changes_something(boots)
    assert not any("meltdown" in name or "pti" in boot.requested.cmdline for name, boot in boots.items())
    assert changed_by(boots, "return_thunk-off") == {"retbleed", "spec_rstack_overflow"}
    assert {name for name, boot in boots.items() if not boot.observed.smt_active} == PRESETS.keys() - {
        "single-user"
    }


def test_presets_use_the_attack_vectors_of_a_newer_kernel(tmp_path, monkeypatch):
    with guest_up("skylake", fresh=True) as guest:
        installed = on(guest, "cat /var/lib/dpkg/status").encode()
        backports = packages.System(
            "debian", "trixie-backports", "amd64", Path(DEBIAN_KEYRING).read_bytes(), installed
        )
        with monkeypatch.context() as patch:
            # With a mirror named, no suites of updates are looked for. Backports have none.
            mirror = os.environ.get(backports.mirror_variable, "http://deb.debian.org/debian")
            patch.setenv(backports.mirror_variable, mirror)
            fetched = packages.download(backports, ["linux-image-cloud-amd64"])
        kernel = {"kernel": {"file": [str(file) for file in fetched if "+deb13-cloud" in file.name]}}
        on(guest, SMALL_INITRAMFS)
        configs = {name: config | kernel for name, config in ({"default": {}} | PRESETS).items()}
        boots = swept_as_planned(guest, tmp_path, configs)
    assert boots["hypervisor"].requested.cmdline == "mitigations=auto,nosmt,no_user_kernel,no_user_user"
    assert changed_by(boots, "hypervisor") >= {"meltdown", "spectre_v1"}
    assert "meltdown" not in changed_by(boots, "single-user")
