"""Two jobs of the real ansible-runner, each with one guest and a results folder of its own."""

import json
import subprocess

from support.guests import BIN, CHECKOUT, PATIENCE, finish, users_environment
from support.influxdb import local_influxdb
from support.runner import RUNNER, Job

HOSTS = ("sandybridge", "zen")
EXPERIMENT = """\
rounds: 2
runs: 1
control: false
configs:
  default: {}
  off: {cmdline: mitigations=off}
workloads: [syscall]
"""


def start_slice(host, folder, environment):
    """The slices share the cache, since it holds the guests."""
    project = folder / f"{host}-project"
    project.mkdir()
    (project / "sliced.yml").write_text(EXPERIMENT)
    job = Job.create(folder / f"{host}-job", project, {"experiment": "sliced.yml", "sweep_id": "both"})
    process = subprocess.Popen(
        [*RUNNER, *job.arguments("--inventory", CHECKOUT / "inventory/virtual", "--limit", host)],
        cwd=project,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return job, process


def test_two_slices_give_one_comparison(tmp_path):
    with local_influxdb(tmp_path / "influxdb") as server:
        environment = users_environment(**server.environment, no_proxy="127.0.0.1")
        slices = {host: start_slice(host, tmp_path, environment) for host in HOSTS}
        try:
            assert [finish(process).returncode for _, process in slices.values()] == [0, 0]
        finally:
            for _, process in slices.values():
                process.terminate()
                process.wait()
        [sweep] = server.query("SELECT * FROM sweep")
        pushed = server.query("SELECT * FROM comparison")
    assert (sweep["id"], sweep["ok"], sweep["missing"]) == ("both", 8, 0)
    assert {(each["host"], each["time"]) for each in pushed} == {(host, sweep["time"]) for host in HOSTS}
    for host, (job, _) in slices.items():
        assert job.progress(host)[-1]["status"] == "home, after 4 of 4 boots"
        assert f"{host}: boot 4/4, " in job.output

    sources = [tmp_path / f"{host}-project/results" for host in HOSTS]
    command = [BIN / "bootmatrix", "compare", *sources, "--format", "json"]
    compared = json.loads(subprocess.check_output(command, env=users_environment(), timeout=PATIENCE))
    calls = [each for each in compared["comparisons"] if each["metric"] == "null_call"]
    assert sorted((each["host"], each["config"], each["baseline"]) for each in calls) == [
        (host, "off", "default") for host in HOSTS
    ]
    assert all(each["low"] <= each["ratio"] <= each["high"] for each in calls)
