import pytest
from ruamel.yaml import YAML
from support.jobs import role_job
from support.samples import SAMPLES, needs_samples

from bootmatrix import shipped
from bootmatrix.workloads.catalog import Catalog
from bootmatrix.workloads.harness import Run, WorkloadError
from bootmatrix.workloads.measure import read_samples

NAMES = sorted(path.name.removeprefix("workload_") for path in shipped.ROLES.glob("workload_*"))


def read(job, output, seconds=1.0):
    return read_samples([Run(number, 0, seconds, output) for number in (0, 1)], job)


def captured(name):
    return (SAMPLES / "tool-output" / name).read_text()


@pytest.mark.parametrize("name", NAMES)
def test_each_role_has_the_one_shape(name):
    role = Catalog().find(name)
    (install,), (main,) = (YAML().load(role.path / "tasks" / file) for file in ("install.yml", "main.yml"))
    assert (role.path / "files" / main["bootmatrix.lab.measure"]["script"]).is_file()
    if "bootmatrix.lab.program" in install:
        assert (role.path / "files" / install["bootmatrix.lab.program"]["source"]).is_file()
    else:
        assert install["bootmatrix.lab.packages"]["names"]


@pytest.mark.parametrize("name", NAMES)
def test_the_manual_names_every_option_choice_and_metric(name):
    manual = (shipped.COLLECTION / "docs" / "workloads.md").read_text()
    section = manual.split(f"\n## {name}\n")[1].split("\n## ")[0]
    role = Catalog().find(name)
    words = {*role.options, *role.description.metrics_for(role.options_for("full", {}))} - {"time_limit"}
    words |= {choice for option in role.options.values() for choice in option.choices}
    assert {word for word in words if f"`{word}`" not in section} == set()


@needs_samples
def test_postmark_is_timed_from_outside():
    assert read(role_job("postmark"), captured("postmark-one-second.txt"), 0.04) == {"transactions": [12500]}


@needs_samples
def test_stress_ng_is_read_by_real_time_in_the_old_layout_too():
    job = role_job("stress_ng", stressors=["context"])
    assert read(job, captured("stress-ng-old-info-prefix.txt")) == {"context": [4485.82]}


@needs_samples
@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("sockperf-error.txt", "reported a failure: sockperf: ERROR"),
        ("sockperf-3.8-full-rtt.txt", "cannot read 'latency' from"),
        ("sockperf-3.7-ping-pong.txt", "cannot read 'latency_p99' from"),
    ],
)
def test_incomplete_sockperf_output_is_refused(file, cause):
    with pytest.raises(WorkloadError, match=cause):
        read(role_job("sockperf"), captured(file))


def test_a_stressor_is_not_taken_for_one_with_a_longer_name():
    output = "stress-ng: metrc: [7] sem-sysv 10 1.00 0.2 0.3 10.00 20.00\n"
    output += "stress-ng: metrc: [7] sem 30 1.00 0.2 0.3 30.00 60.00\n"
    job = role_job("stress_ng", stressors=["sem", "sem-sysv"])
    assert read(job, output) == {"sem": [30], "sem-sysv": [10]}


def test_a_stressor_that_did_nothing_is_no_zero():
    with pytest.raises(WorkloadError, match="reported a failure"):
        read(role_job("stress_ng"), "stress-ng: metrc: [7] switch 0 0.00 0.00 0.00 0.00 0.00\n")
