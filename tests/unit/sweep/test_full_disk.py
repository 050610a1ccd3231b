"""The disk is a stand-in: once it is full, writes fail until the sweep's reserve has been given up."""

import errno
import os
from pathlib import Path

import pytest

from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.sweep import boots, measuring, preparation
from bootmatrix.sweep.disk_space import DiskFullError


def fill_disk(patch, has_room):
    def failing(write):
        def wrapper(*arguments, **keywords):
            if not has_room():
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return write(*arguments, **keywords)

        return wrapper

    patch.setattr(os, "fsync", failing(os.fsync))
    patch.setattr(Path, "write_text", failing(Path.write_text))


@pytest.fixture
def assignment(lab):
    """In the first of two boots."""
    lab.add()
    lab.experiment(rounds=2)
    [assignment] = lab.start()
    lab.prepare(assignment)
    boots.begin_boot(assignment, lab.host(), 1)
    return assignment


@pytest.mark.parametrize("shares_the_cache", [False, True])
def test_the_boot_under_way_is_kept_and_no_other_begins(lab, assignment, monkeypatch, shares_the_cache):
    fill_disk(monkeypatch, lambda: not (lab.results.path / ".reserve").exists())
    measuring.measure_workload(assignment, lab.host(), "spin", "echo speed 7")
    if shares_the_cache:
        assignment.save()
    boots.record_boot(assignment)
    with pytest.raises(DiskFullError, match="Free some space, then resume"):
        boots.begin_boot(assignment, lab.host(), 2)
    [boot] = lab.journal()
    assert boot.workloads["spin"].samples == {"speed": [7, 7]}
    assert "the raw output of spin is not kept" in boot.notes[-1]


def test_with_no_room_at_all_the_host_still_goes_home_and_the_journal_stays_whole(lab, assignment):
    with pytest.MonkeyPatch.context() as patch:
        fill_disk(patch, lambda: False)
        with pytest.raises(DiskFullError):
            boots.record_boot(assignment)
        preparation.give_up(assignment, "full")
        preparation.send_home(assignment, lab.host())
    assert (lab.trees["one"].is_home, lab.trees["one"].is_claimed) == (True, False)
    assert lab.results.journal_file("one").read_bytes() == b""
    assert "2 of 2 boots are missing" in sweep_gaps(lab.results)[0]
