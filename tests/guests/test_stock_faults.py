"""What other distributions do differently, planted on a Debian host. It takes three reboots."""

import contextlib
import functools
import json
import subprocess
import sys

import pytest
from support import guests
from support.guests import BIN, Sweeps, assert_home, boot_files, guest_up, on
from support.microcode import debian_package

from bootmatrix.axes.microcode.sources import read_source
from bootmatrix.axes.microcode.updates import chosen
from bootmatrix.mitigations.linux.cmdline import token_of

SKYLAKE = 0x506E3
ADD_SERVICE = """\
cat >/usr/lib/systemd/system/microcode.service <<END
[Service]
Type=oneshot
ExecStart=/bin/sh -c 'cat /proc/cmdline >>/var/tmp/loaded-late'
[Install]
WantedBy=basic.target
END
systemctl enable microcode.service
"""


@pytest.fixture(scope="module")
def guest():
    with guest_up("stock", fresh=True) as stock:
        yield stock


@pytest.fixture
def sweeps(guest, tmp_path):
    with contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        yield sweeps


def use_ansible(version, folder, monkeypatch):
    install = [BIN / "uv", "pip", "install", "--python", sys.executable, "--no-deps", "--target", folder]
    subprocess.run([*install, f"ansible-core=={version}"], check=True)
    environment = functools.partial(guests.users_environment, PYTHONPATH=str(folder))
    monkeypatch.setattr(guests, "users_environment", environment)


def test_an_ansible_that_misses_the_prompt_of_sudo_rs_is_a_privilege_fault(sweeps, tmp_path, monkeypatch):
    use_ansible("2.19.15", tmp_path / "ansible", monkeypatch)
    sweeps.variables["ansible_become_exe"] = "sudo-rs"
    told = " ".join(sweeps.command("survey", "--limit", "stock").stdout.split())
    assert "cannot become root: the host answers, but" in told
    assert "use ansible-core 2.21.6 or later, or on Ubuntu set ansible_become_exe: sudo.ws" in told


@pytest.mark.parametrize(("version", "sudo"), [("2.21.6", "sudo-rs"), ("2.19.15", "sudo")])
def test_each_remedy_for_sudo_rs_works(sweeps, tmp_path, monkeypatch, version, sudo):
    if version != "2.19.15" and sys.version_info < (3, 12):
        pytest.skip("that Ansible needs Python 3.12")
    use_ansible(version, tmp_path / "ansible", monkeypatch)
    sweeps.variables["ansible_become_exe"] = sudo
    surveyed = sweeps.command("survey", "--limit", "stock", "--format", "json")
    assert json.loads(surveyed.stdout)["hosts"]["stock"]["problems"] == []


def test_the_service_that_loads_microcode_late_is_masked_in_a_boot_with_our_image(guest, sweeps):
    microcode = debian_package("intel-microcode")
    [update] = chosen(read_source(microcode).updates, "GenuineIntel", SKYLAKE, None)
    # An emulated CPU loads nothing, so it is made to show the revision.
    guest.added_options.write_text(f"-cpu\n{guest.cpu},check=off,ucode-rev={update.revision << 32}")
    on(guest, ADD_SERVICE)
    files_before = boot_files(guest)
    sweeps.write({"ours": {"microcode": {"file": str(microcode)}}})
    assert sweeps.run().returncode == 0
    [boot] = sweeps.boots()
    assert boot.outcome == "ok"
    assert_home(guest, files_before)
    loaded_in = on(guest, "systemctl is-system-running --wait || :; cat /var/tmp/loaded-late")
    assert on(guest, "cat /proc/cmdline") in loaded_in
    assert token_of(boot.observed.cmdline) not in loaded_in
