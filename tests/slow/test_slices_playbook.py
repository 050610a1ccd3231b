"""Slices of an inventory as jobs of the real ansible-runner, on simulated hosts and a real InfluxDB."""

import json
import shutil

import pytest
from support.influxdb import local_influxdb
from support.runner import RUNNER, Job, awx_slice
from support.tree_host import WORKLOAD
from support.tree_project import project, wait_for

from bootmatrix.results.folder import SweepFolder

__all__ = ["project"]


@pytest.fixture
def server(project):
    with local_influxdb(project.base / "influxdb", login="admin:secret") as server:
        project.environment |= server.environment
        yield server


def start_slice(project, number, count, results):
    """Each has a cache of its own, as on a controller of its own."""
    folder = project.base / f"slice{number}"
    variables = {
        "experiment": "trial.yml",
        "results": results,
        "sweep_id": "awx-{{ awx_workflow_job_id }}",
        "awx_workflow_job_id": 7,
    }
    job = Job.create(folder, project.folder, variables, {"BOOTMATRIX_CACHE": str(folder / "cache")})
    (folder / "hosts.json").write_text(json.dumps(awx_slice(project.groups, number, count)))
    return job, project.start(*job.arguments("--inventory", folder / "hosts.json"), program=RUNNER)


def succeed(project, job, process):
    assert project.finish(process).status == 0, job.output


def ratios(project, *sources):
    compared = project.run("compare", *sources, "--format", "json").json
    assert not [text for text in compared["warnings"] if "missing" in text or "newest" in text]
    return {
        each["host"]: round(each["ratio"], 6) for each in compared["comparisons"] if each["metric"] == "speed"
    }


def assert_one_sweep(server, hosts, boots):
    [sweep] = server.query("SELECT * FROM sweep")
    assert (sweep["id"], sweep["ok"], sweep["missing"]) == ("awx-7", boots, 0)
    assert len(server.query("SELECT * FROM boot")) == boots
    for measurement in ("comparison", "mitigation", "cell", "host"):
        points = server.query(f'SELECT * FROM "{measurement}"')
        assert {(each["host"], each["time"]) for each in points} == {(host, sweep["time"]) for host in hosts}


def test_slices_with_folders_of_their_own_are_one_sweep(project, server):
    for host in "abc":
        project.add(host)
    project.list("b", group="intel")
    configs = {
        "default": {},
        "off": {"cmdline": "mitigations=off"},
        "extra": {"cmdline": "x=1", "only": "intel"},
    }
    project.experiment(configs=configs)
    for job in [start_slice(project, number, 2, f"results{number}") for number in (1, 2)]:
        succeed(project, *job)
    assert_one_sweep(server, "abc", boots=7)
    assert set(ratios(project, "results1", "results2")) == set("abc")

    for number in (1, 2):
        shutil.copytree(project.folder / f"results{number}", project.folder / "results", dirs_exist_ok=True)
    assert ratios(project, "results") == ratios(project, "results1", "results2")
    [status] = project.run("status", "--format", "json").json["sweeps"]
    assert (status["state"], status["boots_done"]) == ("finished", 7)
    assert "Pushed 1 sweep, 7 boots" in project.run("push", "results").stdout
    assert_one_sweep(server, "abc", boots=7)


def test_slices_share_a_folder_and_an_empty_one_is_no_failure(project, server):
    # In a shared folder they need not read the database.
    server.query("CREATE USER writer WITH PASSWORD 'pass'")
    server.query("GRANT WRITE ON bootmatrix TO writer")
    project.environment["INFLUX_TOKEN"] = "writer:pass"
    project.add("quick")
    slow = project.add("slow")
    slow.when(WORKLOAD, "pause")
    project.list("web", group="servers")
    first, second, empty = (start_slice(project, number, 3, "results") for number in (1, 2, 3))
    succeed(project, *empty)
    assert "This slice of the sweep awx-7 has nothing to do" in empty[0].output
    wait_for(lambda: slow.is_paused or second[1].poll() is not None)
    succeed(project, *first)
    assert {each["host"] for each in server.query('SELECT * FROM "host"')} == {"quick"}
    [status] = project.run("status", "--format", "json").json["sweeps"]
    assert (status["state"], status["boots_done"], status["boots_due"]) == ("running", 2, 4)
    slow.unpause()
    succeed(project, *second)

    assert ratios(project, "results") == {"quick": 2, "slow": 2}
    assert_one_sweep(server, ["quick", "slow"], boots=4)
    sweep = SweepFolder(project.folder / "results/trial/awx-7")
    assert all(host in sweep.report_file.read_text() for host in ("quick", "slow"))
    assert [path.name for path in sweep.path.glob(".*")] == [".pushed"]
    again = project.run("run", "trial.yml", "--sweep-id", "awx-7", "--limit", "slow", status=2)
    assert "already records slow" in again.stderr
