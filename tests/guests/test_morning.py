"""The morning after a sweep, from a failed boot to its deletion from InfluxDB."""

import contextlib
import json
import shlex
import subprocess

from support.guests import BIN, Sweeps, assert_home, boot_files, finish, guest_up, users_environment, wait_for
from support.influxdb import local_influxdb

from bootmatrix.experiment.planner import shuffled_boots
from bootmatrix.results.folder import find_sweeps
from bootmatrix.virtual import power

SCRIPT = """\
#!/bin/sh
began=$(date +%s%N)
dd if=/dev/zero of=/dev/null bs=1 count=20000 2>dd.log
echo "{\\"result\\": {\\"ns\\": $(($(date +%s%N) - began))}}"
"""
METRICS = {"copy": {"json_path": "result.ns", "unit": "ns", "better": "lower"}}
WORKLOADS = [{"command": {"name": "own", "script": "own.sh", "metrics": METRICS, "artifacts": ["*.log"]}}]
CONFIGS = {"default": "", "nopti": "pti=off lab.cut ignore_loglevel"}


def test_the_whole_morning(tmp_path):
    (tmp_path / "own.sh").write_text(SCRIPT)
    with (
        guest_up("skylake", fresh=True) as guest,
        contextlib.closing(Sweeps(guest, tmp_path)) as sweeps,
        local_influxdb(tmp_path / "influxdb") as server,
    ):

        def bootmatrix(*arguments):
            environment = users_environment(**server.environment)
            command = [BIN / "bootmatrix", *map(str, arguments)]
            finished = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert finished.returncode == 0, finished.stdout + finished.stderr
            return finished.stdout

        def pushed_boots():
            return {
                (each["sweep"], each["config"], each["round"])
                for each in server.query("SELECT * FROM sample")
            }

        files_before = boot_files(guest)
        sweeps.write(CONFIGS, WORKLOADS, rounds=2, seed=1)
        tried = sweeps.command("try", sweeps.file, "--limit", "skylake")
        assert (tried.returncode, '{"result": {"ns":' in tried.stdout, sweeps.boots()) == (0, True, [])

        running = sweeps.start_run()
        wait_for(lambda: "lab.cut" in sweeps.console() or running.poll() is not None, "the boot to cut")
        power.reset(guest)
        assert finish(running).returncode == 1
        planned = [(boot.config, boot.round) for boot in shuffled_boots(list(CONFIGS), 2, "skylake", 1)]
        outcomes = [(*boot, "failed" if boot == ("nopti", 1) else "ok") for boot in planned]
        assert [(boot.config, boot.round, boot.outcome) for boot in sweeps.boots()] == outcomes

        [status] = json.loads(bootmatrix("status", "--format", "json"))["sweeps"]
        bootmatrix(*shlex.split(status["retry"])[1:])
        sweeps.write(CONFIGS, WORKLOADS, rounds=3, seed=1)
        assert sweeps.run("--resume").returncode == 0
        added = sorted((boot.round, boot.config, boot.outcome) for boot in sweeps.boots()[4:])
        assert added == [(number, config, "ok") for number in (3, 4) for config in CONFIGS]

        [old] = find_sweeps(sweeps.results)
        assert len(list(old.path.rglob("dd.log"))) == 7
        assert json.loads(bootmatrix("compare", old.path, "--format", "json"))["failures"]
        bootmatrix("exclude", old.path, "--host", "skylake", "--round", "1", "--why", "the power was cut")
        bootmatrix("note", old.path, "The rack has a new fuse.")
        compared = json.loads(bootmatrix("compare", old.path, "--format", "json"))
        [copy] = [one for one in compared["comparisons"] if one["primary"]]
        assert (compared["failures"], copy["boots"], copy["ratio"] > 1.5) == ([], 3, True)

        sweeps.write(CONFIGS | {"nopti": "pti=on"}, WORKLOADS)
        assert sweeps.run().returncode == 0
        new = find_sweeps(sweeps.results)[-1]
        found = json.loads(bootmatrix("diff", old.path, new.path, "--format", "json"))
        [cost] = [one for one in found["differences"] if one["primary"] and one["kind"] == "cost"]
        assert cost["ratio"] < 0.7
        assert ("Vulnerable", "Mitigation: PTI") in [(one["old"], one["new"]) for one in found["states"]]

        bootmatrix("push", "results")
        of_new = {(new.path.name, config, 1) for config in CONFIGS}
        of_old = {(old.path.name, config, number) for config in CONFIGS for number in (2, 3, 4)}
        assert pushed_boots() == of_old | of_new
        assert "The rack has a new fuse." in [each["text"] for each in server.query("SELECT * FROM note")]
        bootmatrix("push", "--delete", old.path)
        assert (pushed_boots(), server.query("SELECT * FROM note")) == (of_new, [])
        assert_home(guest, files_before)
