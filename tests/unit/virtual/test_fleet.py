import os
import subprocess
from pathlib import Path
from unittest import mock

import pytest
from support.cli import bootmatrix

from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.processes import ProcessId
from bootmatrix.virtual import guests, qemu
from bootmatrix.virtual.guests import GUESTS


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BOOTMATRIX_CACHE", str(tmp_path))
    monkeypatch.delenv("BOOTMATRIX_NO_KVM", raising=False)


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})


def test_no_more_guests_at_once_than_cores(two_cores):
    sweep = ProcessId.of(os.getpid())
    assert [guests.take_turn(guest, sweep) for guest in guests.QUICK_GUESTS] == [True, True, False, False]
    guests.end_turn(GUESTS["haswell"], sweep)
    assert guests.take_turn(GUESTS["zen"], sweep)


def test_a_guest_is_one_sweeps_until_that_sweep_dies(two_cores):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        assert guests.take_turn(GUESTS["zen"], ProcessId.of(other.pid))
        assert not guests.take_turn(GUESTS["zen"], ProcessId.of(os.getpid()))
    assert guests.take_turn(GUESTS["zen"], ProcessId.of(os.getpid()))


@pytest.mark.parametrize(("boots", "chosen"), [(True, qemu.KVM), (False, qemu.EMULATION)])
def test_kvm_on_offer_is_used_only_if_it_boots_a_kernel(boots, chosen):
    with (
        mock.patch.object(os, "access", return_value=True),
        mock.patch.object(Path, "read_text", return_value="flags : fpu vmx"),
        mock.patch.object(qemu, "boots_kernel", return_value=boots),
    ):
        assert qemu.choose_accelerator(Path("vmlinuz"), "EPYC") == chosen


def test_a_missing_package_is_named_with_the_command_that_installs_it():
    with pytest.raises(BootmatrixError, match=r"apt-get install --no-install-recommends alpha beta$"):
        qemu.require({"sh": "dash", "no-such-program": "beta", "/no/such/file": "alpha"})


@pytest.mark.parametrize("guest", GUESTS.values(), ids=GUESTS)
def test_a_guest_listens_on_loopback_and_has_no_route_out(guest):
    command = qemu.guest_command(guest, qemu.EMULATION, 2222)
    assert "restrict=on,hostfwd=tcp:127.0.0.1:2222-" in command[command.index("-netdev") + 1]


def test_a_misspelt_guest_is_bad_input():
    finished = bootmatrix("fleet", "up", "skylak")
    assert finished.status == 2
    assert "Did you mean 'skylake'?" in finished.stderr


def test_status_and_reset_of_a_guest_that_is_down():
    assert bootmatrix("fleet", "status", "zen").stdout.split() == ["zen", "down"]
    finished = bootmatrix("fleet", "reset", "zen")
    assert finished.status == 1
    assert "bootmatrix fleet up zen" in finished.stderr
