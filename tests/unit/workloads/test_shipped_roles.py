import re

import pytest
from ruamel.yaml import YAML
from support.jobs import read, role_job
from support.samples import captured, needs_samples

from bootmatrix.targets.interface import WorkloadError
from bootmatrix.targets.windows.powershell import SCRIPTS
from bootmatrix.util import shipped
from bootmatrix.workloads.catalog import Catalog
from bootmatrix.workloads.tool import OwnFile, read_arguments

NAMES = sorted(path.name.removeprefix("workload_") for path in shipped.ROLES.glob("workload_*"))


@pytest.mark.parametrize("name", NAMES)
def test_each_role_has_the_one_shape(name):
    role = Catalog().find(name)
    installs, (main,) = (YAML().load(role.path / "tasks" / file) for file in ("install.yml", "main.yml"))
    scripts = main["bootmatrix.lab.measure"]
    assert list(scripts) == [{"linux": "script"}.get(system, system) for system in role.description.systems]
    assert all((role.path / "files" / script).is_file() for script in scripts.values())
    assert installs
    for install in installs:
        if "url" in install.get("bootmatrix.lab.program", {}):
            assert install["bootmatrix.lab.program"]["url"].startswith("https://")
        elif "bootmatrix.lab.program" in install:
            assert all(
                (role.path / "files" / file).is_file() for file in install["bootmatrix.lab.program"].values()
            )
        elif "bootmatrix.lab.tool" in install:
            tool = read_arguments(install["bootmatrix.lab.tool"])
            if isinstance(tool, OwnFile):
                assert (role.path / "files" / tool.source).is_file()
            else:
                assert tool.url.startswith("https://")
        else:
            assert install["bootmatrix.lab.packages"]["names"]


@pytest.mark.parametrize("name", NAMES)
def test_each_role_is_described(name):
    role = Catalog().find(name)
    assert role.summary
    assert "time_limit" in role.options
    assert all(option.description for option in role.options.values())
    assert (role.path / "README.md").read_text().startswith(f"# workload_{name}\n\n")


def test_powershell_is_that_of_windows():
    """The test host has version 7, which would take these. 5.1 reads a file in the system's code page."""
    newer = re.compile(
        r"\?\?|\?\.\w| \? .* : |&&|\|\||\.ArgumentList|Kill\(\$true|-Parallel|`e|`u\{|utf8NoBOM"
    )
    harness = SCRIPTS.glob("workloads/*.ps1")
    texts = {
        file: file.read_text("ascii") for file in (*harness, *shipped.ROLES.glob("workload_*/files/*.ps1"))
    }
    assert len(texts) > 10
    assert {file: found for file, text in texts.items() if (found := newer.findall(text))} == {}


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
