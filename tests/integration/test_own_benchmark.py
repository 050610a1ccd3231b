"""A user's script through the real commands on simulated hosts: `try`, and then a sweep."""

import json
import os
import shutil
import signal

import pytest
from support.jobs import has_ended
from support.tree_host import WORKLOAD
from support.tree_project import MEASURE, project, wait_for

from bootmatrix.results.sweep_reader import read_host_samples

__all__ = ["project"]

RATE = {"json_path": "result.rate", "unit": "1/s", "better": "higher"}
P99 = {"pattern": r"p99 (\S+)", "unit": "ms", "better": "lower"}
# It is no shell script, so it works only if its first line is honoured.
PARSE = f"""#!{shutil.which("awk")} -f
BEGIN {{
    print "{{\\"result\\": {{\\"rate\\": " ARGV[1] "}}}}"; print "p99 1.5"; print "é" >"run.log"
}}
"""
PARSER = {"name": "parser", "script": "bench/parse.awk", "arguments": "250", "artifacts": ["*.log"]}
PARSER["metrics"] = {"rate": RATE, "p99": P99}
GO = """\
if grep -q mitigations=off "$BOOTMATRIX_ROOT/proc/cmdline"; then set 2 100; else set 8 400; fi
printf 'BenchmarkRead-%s \\t10\\t %s ns/op\\nBenchmarkSum-%s \\t10\\t 25 ns/op\\n' $1 $2 $1
"""


def save_script(project, text=PARSE):
    (project.folder / "bench").mkdir(exist_ok=True)
    (project.folder / "bench/parse.awk").write_text(text, "utf-8-sig", newline="\r\n")


def commands(*options):
    return [{"command": each} for each in options]


def is_as_found(project, host, before):
    left = [file for top in ("var/lib/bootmatrix", "run") for file in (host.root / top).rglob("*")]
    ours = [file for file in left if "bootmatrix" in str(file.relative_to(host.root)) and file.name != "work"]
    stored = [*project.folder.glob("results"), *project.base.glob("cache/work/*")]
    return (ours, stored, host["boots"], host["resets"], host.lasting_files()) == ([], [], [], 0, before)


def test_a_script_and_a_format_in_a_sweep(project):
    host = project.add("one")
    save_script(project)
    host.set(arguments=f"{host['arguments']} password=hunter2hunter2")
    host.power_cycle()
    leaving = 'cat "$BOOTMATRIX_ROOT/proc/cmdline" >seen; ln -s /proc/version link'
    std = {"name": "std", "run": GO, "format": "go", "prepare": leaving, "artifacts": ["seen", "link"]}
    project.experiment(runs=2, workloads=commands(PARSER, std))

    project.run("run", "trial.yml")

    for boot in project.journal("one"):
        record = boot.workloads["parser"]
        assert (record.samples["rate"], record.samples["p99"]) == ([250, 250], [1.5, 1.5])
        assert record.artifacts == [f"hosts/one/output/{boot.number:03}-{boot.config}/parser/run.log"]
        assert (project.sweep.path / record.artifacts[0]).read_text() == "é\n"
        [seen] = ((project.sweep.path / path).read_text() for path in boot.workloads["std"].artifacts)
        assert ("bootmatrix.boot=" in seen, "hunter2" in seen) == (True, False)
    assert not (host.root / "var/lib/bootmatrix/scripts").exists()
    compared = project.run("compare", "results/trial", "--format", "json").json
    assert any("the artifact 'link' was not fetched" in warning for warning in compared["warnings"])
    rows = compared["comparisons"]
    ratios = {row["metric"]: row["ratio"] for row in rows if row["workload"] == "std"}
    assert ratios == pytest.approx({"geomean": 2, "Read": 4, "Sum": 1})
    assert [row["metric"] for row in rows if row["primary"]] == ["rate", "geomean"]
    assert read_host_samples(project.sweep, "one").filter("primary", workload="std").height == 4

    save_script(project, PARSE.replace("1.5", "2.5"))
    refusal = project.run("run", "trial.yml", "--resume", status=2).stderr
    assert "files have changed" in refusal
    assert "bench/parse.awk" in refusal


def test_try_shows_every_kind_of_workload_and_each_way_to_fail(project):
    host = project.add("one")
    before = host.lasting_files()
    save_script(project)
    project.role("tasks", main=f"- ansible.builtin.raw: test -s /var/lib/bootmatrix/claim\n{MEASURE}")
    project.role("absent", install="- ansible.builtin.fail: {msg: no such tool}\n")
    project.role("stops", main="- ansible.builtin.raw: echo no licence; false\n")
    misread = PARSER | {"name": "misread", "metrics": {"rate": RATE | {"json_path": "rate"}, "p99": P99}}
    leaky = {"name": "leaky", "run": "ln -sf /proc/version a.log", "artifacts": "*.log"}
    project.experiment(workloads=["absent", "stops", "tasks", *commands(misread, PARSER, leaky)])

    tried = json.loads(project.run("try", "trial.yml", "--format", "json", status=1).stdout)["hosts"]["one"]

    workloads = tried["workloads"]
    assert [name for name, each in workloads.items() if each["ok"]] == ["tasks", "parser"]
    assert workloads["parser"]["artifacts"] == {"run.log": 3}
    assert workloads["misread"]["output"] == '{"result": {"rate": 250}}\np99 1.5\n'
    assert [workloads["misread"]["metrics"][name]["value"] for name in ("rate", "p99")] == [None, 1.5]
    causes = {"absent": "no such tool", "stops": "no licence", "misread": "'rate'", "leaky": "leads outside"}
    for name, cause in causes.items():
        assert cause in workloads[name]["problems"][0]
    assert is_as_found(project, host, before)


def test_try_prints_for_people_and_leaves_a_claimed_host_alone(project):
    project.add("one")
    held = project.add("held")
    held.write({"var/lib/bootmatrix/claim": "another\n{}\n"})
    save_script(project)
    project.experiment(workloads=commands(PARSER), configs={"new": {"kernel": "9.9.9-absent"}})

    shown = project.run("try", "trial.yml", "--limit", "one").stdout
    assert shown.startswith('one: parser: ok\n  | {"result": {"rate": 250}}\n  | p99 1.5\n')
    assert "  rate  250 1/s  (higher is better, primary)\n" in shown

    # It has lapsed, and its sweep may have things to undo.
    os.utime(held.root / "var/lib/bootmatrix/claim", (0, 0))
    assert "bootmatrix restore --limit held" in project.run("try", "trial.yml", "-l", "held", status=1).stdout
    assert [file.name for file in (held.root / "var/lib/bootmatrix").iterdir()] == ["claim"]


def test_try_resets_no_host_that_stops_answering(project):
    host = project.add("one")
    project.list(
        "one", **project.groups["lab"]["hosts"]["one"], bootmatrix_power={"command": host.power_command}
    )
    host.when(WORKLOAD, "hang")
    assert "it is still claimed" in project.run("try", "trial.yml", status=1).stdout
    assert (host["resets"], host["boots"]) == (0, [])


def test_ctrl_c_ends_the_workload_and_releases_the_host(project):
    host = project.add("one")
    before, noted = host.lasting_files(), project.base / "pid"
    save_script(project, f"echo $$ >{noted}.new; mv {noted}.new {noted}; exec sleep 500")
    project.experiment(workloads=commands({"script": "bench/parse.awk"}))
    process = project.start("try", "trial.yml")
    wait_for(noted.exists)
    assert host.is_claimed

    os.killpg(process.pid, signal.SIGINT)

    assert project.finish(process).status == 130
    wait_for(lambda: has_ended(int(noted.read_text())))
    assert is_as_found(project, host, before)
