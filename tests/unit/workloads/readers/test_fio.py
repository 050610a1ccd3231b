import json

import pytest
from support.jobs import read, role_job
from support.samples import captured, needs_samples

from bootmatrix.targets.interface import WorkloadError
from bootmatrix.workloads.catalog import Catalog


def fio_job(direction, iops, error=0, **changes):
    latency = {"mean": 250_500.0, "max": 9_000_000, "percentile": {"99.900000": 700_000}}
    usual = {"iops": iops, "bw_bytes": iops * 4096, "lat_ns": latency}
    counts = {"total_ios": iops, "short_ios": 0, "drop_ios": 0}
    return {"jobname": direction, "error": error, direction: usual | counts | changes}


def report(*jobs):
    return json.dumps({"fio version": "fio-3.39", "jobs": jobs}, indent=2)


def test_each_figure_is_from_its_own_job_and_in_its_unit():
    samples = read(
        role_job("fio"), "note: a message\n" + report(fio_job("read", 1000), fio_job("write", 500))
    )
    assert {name: value for name, (value,) in samples.items()} == {
        "read_iops": 1000,
        "read_throughput": 4.096,
        "write_iops": 500,
        "write_throughput": 2.048,
        "read_latency": 250.5,
        "read_latency_p999": 700,
        "read_latency_max": 9000,
        "write_latency": 250.5,
        "write_latency_p999": 700,
        "write_latency_max": 9000,
    }


def test_only_the_web_server_has_no_writes():
    role = Catalog().find("fio")
    profiles = role.options["profile"].choices
    lacking = [
        each for each in profiles if "write_iops" not in role.description.metrics_for({"profile": each})
    ]
    assert lacking == ["web-server"]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (report(fio_job("read", 1000, error=5)), "ended with error 5"),
        (report(fio_job("read", 0)), "did no I/O"),
        (report(fio_job("read", 1000, short_ios=1)), "cut short"),
        (report(fio_job("read", 1000, lat_ns={"mean": 1})), "lacks lat_ns.percentile"),
        (report(fio_job("read", 10), fio_job("read", 10)), "2 jobs named read"),
        (report(fio_job("read", 1000))[:-20], "0 jobs named read"),
        ("fixed rate: 1000 IOPS\n" + report(fio_job("read", 940)), "reached 940 of the 1000 IOPS"),
    ],
    ids=lambda text: text if len(text) < 40 else "",
)
def test_work_that_was_not_done_gives_no_number(output, cause):
    with pytest.raises(WorkloadError, match=cause):
        read(role_job("fio", profile="web-server"), output)


@needs_samples
@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("fio-2.1.4.json", r"fio-2\.1\.4.*Install fio 3"),
        ("fio-3.36-errors-before-json.txt", "Input/output error.*Check the disk"),
    ],
)
def test_captured_output_is_refused_with_its_cause(file, cause):
    with pytest.raises(WorkloadError, match=cause):
        read(role_job("fio"), captured(file))
