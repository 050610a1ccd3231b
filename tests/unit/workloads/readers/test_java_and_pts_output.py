"""What DaCapo and the Phoronix Test Suite print gives the right value or the right failure."""

import pytest
from support.jobs import read, role_job
from support.samples import captured, needs_samples

from bootmatrix.targets.interface import WorkloadError
from bootmatrix.util.errors import InputError

PASSED = "===== DaCapo 23.9-RC3-chopin graphchi PASSED in 401 msec =====\n"


def failed_warm_up():
    return captured("dacapo-23.9-failed-warmup.txt")


@needs_samples
@pytest.mark.parametrize("ending", ["", PASSED])
def test_a_failed_warm_up_fails_the_workload_even_if_the_last_iteration_passes(ending):
    with pytest.raises(WorkloadError, match=r"graphchi FAILED warmup.*gave a wrong answer"):
        read(role_job("java", benchmarks=["graphchi"]), failed_warm_up() + ending)


@needs_samples
def test_the_time_of_a_warm_up_is_never_the_result():
    job, sound = role_job("java", benchmarks=["graphchi"]), failed_warm_up().partition("FAILED")[2]
    assert read(job, sound + PASSED) == {"graphchi": [401]}
    with pytest.raises(WorkloadError, match="cannot read 'graphchi'"):
        read(job, sound)


def test_a_benchmark_is_not_taken_for_one_with_a_longer_name():
    times = {"lusearch-fix": 1, "lusearch": 2, "h2o": 3, "h2": 4}
    output = "".join(f"===== DaCapo 9.12 {name} PASSED in {ms} msec =====\n" for name, ms in times.items())
    assert read(role_job("java", benchmarks=list(times)), output) == {
        name: [ms] for name, ms in times.items()
    }


def result(description, scale, proportion, value):
    return (
        f"<Result><Title>Disk</Title><Description>{description}</Description><Scale>{scale}</Scale>"
        f"<Proportion>{proportion}</Proportion><DisplayFormat>BAR_GRAPH</DisplayFormat>"
        f"<Data><Entry><Identifier>host</Identifier><Value>{value}</Value></Entry></Data></Result>"
    )


RESULTS = (
    result("Threads: 1", "MB/s", "HIB", 10.5)
    + result("Threads: 16", "MB/s", "HIB", 160)
    + result("Threads: 16", "ms", "LIB", 0.25)
)


def pts(unit, better, wanted="", results=RESULTS):
    output = (
        f"Average: 9 {unit}\nwanted unit: {unit}\nwanted better: {better}\nwanted result: {wanted}\n"
        f'<?xml version="1.0"?>\n<PhoronixTestSuite>{results}</PhoronixTestSuite>\n'
    )
    return read(role_job("pts", profile="pts/disk-1.0.0", unit=unit, better=better), output)["result"]


def test_a_result_is_chosen_by_unit_and_description():
    assert pts("ms", "lower") == [0.25]
    assert pts("MB/s", "higher", "Threads: 1") == [10.5]
    assert pts("MB/s", "higher", "16") == [160]


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        (("ms", "higher"), r"The profile gave: .*'ms', lower is better \(Disk: Threads: 16\)"),
        (("Mb/s", "higher"), "The profile gave: 'MB/s', higher is better"),
        (("ms", "lower", "Threads: 2"), "no result fits"),
        (("MB/s", "higher"), "2 results fit: .*Choose one with `result`"),
        (("ms", "lower", "", result("", "ms", "ABSTRACT", 1)), "do not say whether more is better"),
        (("ms", "lower", "", result("", "ms", "LIB", "")), "passed over failed results"),
        (("ms", "lower", "", result("", "ms", "LIB", "1,5")), "'1,5' in Value is not a number"),
        (("ms", "lower", "", "<Result>"), "damaged XML"),
    ],
)
def test_any_other_result_gives_no_number(wanted, cause):
    with pytest.raises(WorkloadError, match=cause):
        pts(*wanted)


def test_the_experiment_must_give_the_unit_and_direction():
    with pytest.raises(InputError, match=r"(?s)'unit' is required.*'better' is required"):
        role_job("pts", profile="pts/disk-1.0.0")
    job = role_job("pts", profile="pts/disk-1.0.0", unit="ms", better="lower")
    metric = job.description.metrics_for(job.options)["result"]
    assert (metric.unit, metric.better) == ("ms", "lower")
