from dataclasses import replace

import pytest
from support.disk_exports import diskspd_xml
from support.jobs import read, role_job
from support.local_shell import LocalShell
from support.samples import SAMPLES, needs_samples

from bootmatrix.targets.interface import WorkloadError
from bootmatrix.util.errors import InputError
from bootmatrix.workloads.catalog import Catalog
from bootmatrix.workloads.measure import measure
from bootmatrix.workloads.readers.disk_run import METRICS, PRIMARY, Access

ROLE = Catalog().find("diskspd")


def test_names_are_those_of_imported_results():
    metrics = ROLE.description.metrics
    assert {name: (metric.unit, metric.better) for name, metric in metrics.items()} == METRICS
    assert metrics[PRIMARY].primary
    tests = [(4, 1, 1), (4, 32, 1), (4, 8, 8), (4, 32, 16), (128, 32, 1), (1024, 1, 1), (1024, 8, 1)]
    assert list(ROLE.options["preset"].choices) == [
        Access(kib * 1024, 100 * (kib == 4), writes, depth, threads).preset
        for kib, depth, threads in tests
        for writes in (0, 100)
    ]


@needs_samples
def test_a_real_report_gives_every_metric():
    found = read(role_job("diskspd"), (SAMPLES / "windows/diskspd/2.0.21a-4k-rand-70r30w.xml").read_text())
    assert set(found) == set(METRICS)
    assert found["iops"] + found["cpu"] == pytest.approx([440.92, 0.99], abs=0.005)


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (f"preset: 4k-q8t8-read\n{diskspd_xml()}", "ran 4k-q8t2-read, and 4k-q8t8-read was asked for"),
        (diskspd_xml(ios=0), "did no I/O"),
        (diskspd_xml() * 2, "reported 2 tests"),
        (diskspd_xml(), "cannot read 'latency_p95'"),
        (
            f"Warning: thread 0 transferred 512 bytes instead of 4096 bytes\n{diskspd_xml()}",
            "Check the drive",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_report_gives_no_number(output, cause):
    with pytest.raises(WorkloadError, match=cause):
        read(role_job("diskspd"), output)


@pytest.mark.parametrize("folder", ["#1", "D:", r"\\.\PhysicalDrive0", r"\\?\D:", "//./D:"])
def test_raw_devices_are_refused(folder):
    with pytest.raises(InputError, match="names a raw device"):
        ROLE.options_for("quick", {"folder": folder})


@pytest.mark.parametrize("folder", ["tests", "D:tests", r"\\server\share", "D:\\a\tb", "/tmp"])
def test_a_folder_needs_its_drive(folder):
    with pytest.raises(InputError, match="is not a full path on a drive"):
        Catalog().find("fio").options_for("quick", {"windows_folder": folder})


def test_a_folder_that_powershell_would_misread_is_refused():
    with pytest.raises(InputError, match="takes for a pattern"):
        ROLE.options_for("quick", {"folder": r"D:\disk [1]"})


def test_nothing_is_sent_with_a_work_directory_that_is_no_folder(tmp_path):
    shell = LocalShell(tmp_path)
    measured = measure(shell, replace(role_job("diskspd"), system="windows", work_directory="D:"))
    assert ("names a raw device" in measured.record.cause, shell.scripts) == (True, [])
