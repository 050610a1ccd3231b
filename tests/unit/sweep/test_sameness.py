"""Boots that ran other files, or on another machine, never join a sweep."""

import json
import struct
from datetime import UTC, datetime, timedelta

import pytest
from support.sweeps import STARTED, Config, write_sweep

from bootmatrix.analysis.history.changes import search
from bootmatrix.results.folder import find_sweeps
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources, load_sweeps
from bootmatrix.sweep import preparation, start
from bootmatrix.util.errors import BootmatrixError, InputError

SCRIPT = "roles/workload_spin/files/run.sh"
MACHINE = {
    "sys/class/dmi/id/board_name": "X11SSH-F\n",
    "sys/class/dmi/id/board_serial": "ZM16AS012345\n",
    "sys/class/dmi/id/product_serial": "To be filled by O.E.M.\n",
    "proc/meminfo": "MemTotal:       16303428 kB\n",
    "sys/block/sda/size": "976773168\n",
    "sys/block/sda/removable": "0\n",
    "sys/block/sda/device/model": "Samsung SSD 860 \n",
}


def write(lab, name, text):
    (lab.folder / name).parent.mkdir(parents=True, exist_ok=True)
    (lab.folder / name).write_text(text)


@pytest.fixture
def tree(lab):
    tree = lab.add()
    tree.write(MACHINE)
    write(lab, SCRIPT, "echo speed 1\n")
    return tree


def half_done(lab):
    lab.experiment(rounds=2)
    lab.sweep()
    journal = lab.results.journal_file("one")
    journal.write_bytes(journal.read_bytes().splitlines(keepends=True)[0])


@pytest.mark.parametrize(
    ("file", "difference"),
    [
        (SCRIPT, "spin: files/run.sh was edited"),
        ("roles/workload_spin/files/lib.sh", "files/lib.sh was added"),
    ],
)
def test_a_resume_is_refused_after_a_role_changed(lab, tree, file, difference):
    half_done(lab)
    write(lab, file, "echo speed 2\n")
    with pytest.raises(InputError, match=difference):
        lab.propose(resume=True)


def test_a_resume_is_refused_after_an_included_role_changed(lab, tree):
    write(lab, "roles/workload_spin/tasks/main.yml", "- ansible.builtin.include_role: {name: helper}\n")
    write(lab, "roles/helper/tasks/main.yml", "[]\n")
    half_done(lab)
    write(lab, "roles/helper/tasks/main.yml", "- ansible.builtin.ping:\n")
    with pytest.raises(InputError, match=r"helper/tasks/main\.yml was edited"):
        lab.propose(resume=True)


@pytest.mark.parametrize("file", ["README.md", "files/run.sh~", "files/.run.sh.swp", "files/run.sh"])
def test_what_changes_nothing_that_runs_does_not_stop_a_resume(lab, tree, file):
    half_done(lab)
    write(lab, f"roles/workload_spin/{file}", "echo speed 1\n")
    lab.sweep(resume=True)
    assert sweep_gaps(lab.results) == []


def test_an_edit_during_a_sweep_ends_it_without_that_boot(lab, tree):
    lab.experiment(rounds=2)
    [assignment] = lab.start()
    lab.prepare(assignment)
    lab.boot(assignment)
    write(lab, SCRIPT, "echo speed 2\n")
    with pytest.raises(BootmatrixError, match=r"run\.sh changed while the sweep ran"):
        lab.boot(assignment)
    assert len(lab.journal()) == 1


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        ({"sys/class/dmi/id/board_serial": "ZM16AS999999\n"}, "was ZM16AS012345, is ZM16AS999999"),
        ({"proc/meminfo": "MemTotal: 8035000 kB\n"}, "usable memory: was up to 16 GiB, is up to 8 GiB"),
        ({"sys/block/sda/device/model": "WDC WD5000\n"}, "disks: was Samsung SSD 860 of 500.1 GB, is WDC"),
    ],
)
def test_a_resume_on_another_machine_is_refused_before_any_reboot(lab, tree, change, difference):
    half_done(lab)
    record, boots = lab.results.read_host("one"), len(tree.test_boots)
    tree.write(change)
    [assignment] = lab.start(resume=True)
    lab.take_through(assignment)
    assert difference in assignment.record.problem
    assert (lab.results.read_host("one"), len(tree.test_boots), tree.is_claimed) == (record, boots, False)


def test_a_usb_stick_and_a_kernel_that_keeps_more_memory_back_are_the_same_machine(lab, tree):
    half_done(lab)
    stick = {"size": "30031872\n", "removable": "1\n", "device/model": "Cruzer\n"}
    tree.write({f"sys/block/sdb/{name}": text for name, text in stick.items()})
    tree.write({"proc/meminfo": "MemTotal: 16011000 kB\n"})
    lab.sweep(resume=True)
    assert sweep_gaps(lab.results) == []


def test_memory_is_told_by_its_modules_where_the_firmware_lists_them(lab, tree):
    def module(mebibytes):
        return struct.pack("<BB10xH14x", 17, 28, mebibytes) + b"DIMM\0\0"

    tree.write({"sys/firmware/dmi/tables/DMI": ""})
    (tree.root / "sys/firmware/dmi/tables/DMI").write_bytes(module(8192) + module(0) + module(8192))
    half_done(lab)
    machine = lab.results.read_host("one").machine
    assert (machine["memory"], machine.keys() & {"usable memory", "serial number"}) == ("2 x 8 GiB", set())


def test_a_sweep_of_the_first_format_is_resumed(lab, tree):
    half_done(lab)
    for name, key in (("manifest.json", "digests"), ("hosts/one/host.json", "machine")):
        record = json.loads((lab.results.path / name).read_text())
        del record[key]
        (lab.results.path / name).write_text(json.dumps(record))
    lab.sweep(resume=True)
    assert sweep_gaps(lab.results) == []


def night(results, day, disk, speed):
    configs = {"default": Config(speed=speed)}
    folder = write_sweep(results, configs=configs, rounds=3, seed=day, started=STARTED + timedelta(day))
    folder.write_host(folder.read_host("skylake").model_copy(update={"machine": {"disks": disk}}))
    return folder.path


def test_a_history_starts_anew_with_other_hardware(tmp_path):
    sweeps = [night(tmp_path, day, *(("HDD", 1) if day < 8 else ("SSD", 2))) for day in range(16)]
    found = search(load_sweeps([tmp_path]))
    assert (found.changes, len(found.warnings)) == ([], 1)
    assert "starts anew at 20260309T020000Z, with a change in the machine's disks" in found.warnings[0]
    assert any("(disks: was HDD, is SSD)" in each for each in load_sources(sweeps[7:9]).warnings)


def set_clock(monkeypatch, time):
    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return time

    monkeypatch.setattr(start, "datetime", Clock)


def test_the_sweep_that_ran_last_is_the_newest_whatever_the_clock_said(lab, tree, monkeypatch):
    lab.experiment()
    ran = []
    for year in (2026, 2031, 2001, 2026):
        set_clock(monkeypatch, datetime(year, 3, 1, tzinfo=UTC))
        lab.sweep()
        ran.append(lab.results.path)
    assert [each.path for each in find_sweeps(lab.folder / "results")] == ran
    assert load_sources([ran[0].parent]).sweep_id == ran[-1].name == "20260301-000000-2"


def test_a_refused_run_does_not_hide_the_sweep_before_it(lab, tree):
    half_done(lab)
    begun = lab.results.path
    [refused] = lab.start()
    preparation.give_up(refused, "another sweep has the host")
    start.finish(lab.results, lab.started.work)
    assert load_sources([begun.parent]).sweep_id == begun.name
    assert lab.propose(resume=True).resumed.path == begun
