"""A config that crashes is never faster, equivalent, advised or let through the gate."""

import csv
import io
import json

import pytest
from support import states
from support.attributed import observed
from support.cli import bootmatrix
from support.pages import report_of, section, words
from support.simulation import boots, dataset
from support.sweeps import STARTED, Config, write_sweep

from bootmatrix.analysis.compare import compare

ROUNDS = range(1, 6)
BASE = [100.02, 100.11, 99.93, 100.05, 99.87]
STUFF = observed(states.SKYLAKE, retbleed="Mitigation: Stuffing", spectre_v2=states.RETPOLINES)
CONFIGS = {"default": Config("", 1, observed(states.SKYLAKE)), "stuff": Config("retbleed=stuff", 1.3, STUFF)}

LOSSES = {
    "stuff lost 5 of 5 boots: did not come back": [("stuff", number) for number in ROUNDS],
    "stuff lost 1 of 5 boots: did not come back": [("stuff", 2)],
    "stuff lost postmark in 5 of 5 boots: exit status 1": [("stuff", n, "postmark") for n in ROUNDS],
    "stuff lost postmark in 2 of 5 boots: exit status 1": [("stuff", n, "postmark") for n in (1, 4)],
}


def sweep_with(results, lost=(), outcome="failed", **settings):
    faults = {("skylake", *key): outcome for key in lost}
    return write_sweep(results, **{"configs": CONFIGS, "faults": faults} | settings).path


def gate(source, *arguments):
    return bootmatrix("compare", source, "--fail-on-regression", "5", *arguments)


def advised(sweep):
    [one] = bootmatrix("advise", sweep, "--format", "json").json["advice"]
    return one


def verdicts(sweep):
    found = bootmatrix("compare", sweep, "--format", "json").json
    return {
        one.get("workload") or one["index"]: one["verdict"]
        for one in found["comparisons"] + found["geomeans"]
    }


def table(folder, **values):
    """Each keyword is a config, with a list of values for each of its workloads."""
    rows = [
        f"h,{config},{number},{workload},rate,{value},1/s,higher\n"
        for config, workloads in values.items()
        for workload, of_rounds in workloads.items()
        for number, value in enumerate(of_rounds, start=1)
    ]
    path = folder / "samples.csv"
    path.write_text("host,config,round,workload,metric,value,unit,better\n" + "".join(rows))
    return path


def test_a_sound_config_is_advised_and_passes(tmp_path):
    sweep = sweep_with(tmp_path)
    assert (advised(sweep)["config"], gate(sweep).status) == ("stuff", 0)
    assert set(verdicts(sweep).values()) == {"faster"}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_loss_shows_in_every_output(tmp_path, loss):
    sweep = sweep_with(tmp_path, LOSSES[loss])
    assert advised(sweep)["config"] == "default"
    done = gate(sweep)
    assert done.status == 1
    assert f"skylake: {loss}" in done.stderr
    assert f"{loss}." in " ".join(done.stdout.split())
    assert loss in bootmatrix("compare", sweep, "--format", "markdown").stdout
    assert loss in words(section(report_of(sweep), "answer")).replace(" :", ":")
    [failure] = bootmatrix("compare", sweep, "--format", "json").json["failures"]
    assert (failure["config"], failure["lost"], failure["boots"]) == ("stuff", len(LOSSES[loss]), 5)
    found = verdicts(sweep)
    assert {found.get(name, "inconclusive") for name in ("all", "affected", "postmark")} == {"inconclusive"}


def test_the_other_workloads_keep_their_verdicts_and_their_means(tmp_path):
    lost = [("stuff", 2, "postmark")]
    sweep = sweep_with(tmp_path, lost, indices={"net": ["sockperf"], "disk": ["postmark", "syscall"]})
    found = verdicts(sweep)
    assert [found[name] for name in ("syscall", "net", "disk")] == ["faster", "faster", "inconclusive"]
    assert gate(sweep, "--workload", "syscall").status == 0
    rows = csv.DictReader(io.StringIO(bootmatrix("compare", sweep, "--format", "csv").stdout))
    assert {row["reason"] for row in rows} == {"", "stuff lost postmark in 1 of 5 boots"}


def test_a_rejected_boot_leaves_the_verdicts_but_is_a_failure(tmp_path):
    sweep = sweep_with(tmp_path, [("stuff", 2)], "rejected")
    assert set(verdicts(sweep).values()) == {"faster"}
    assert (advised(sweep)["config"], gate(sweep).status) == ("default", 1)


def test_a_crashing_config_can_still_be_slower(tmp_path):
    configs = CONFIGS | {"stuff": Config("retbleed=stuff", 0.7, STUFF)}
    assert set(verdicts(sweep_with(tmp_path, [("stuff", 2)], configs=configs)).values()) == {"slower"}


def test_what_the_baseline_lost_as_often_is_put_down_to_the_host(tmp_path):
    sweep = sweep_with(tmp_path, [("stuff", 2, "postmark"), ("default", 4, "postmark")])
    assert (advised(sweep)["config"], gate(sweep).status, verdicts(sweep)["all"]) == ("stuff", 0, "faster")


def test_a_workload_that_never_ran_under_any_config_cannot_be_judged(tmp_path):
    done = gate(sweep_with(tmp_path, [(config, n, "postmark") for config in CONFIGS for n in ROUNDS]))
    assert done.status == 1
    assert "stuff has no ratio to default in postmark" in done.stderr


def test_a_config_that_was_never_reached_cannot_be_judged(tmp_path):
    configs = CONFIGS | {"off": Config("mitigations=off", 2)}
    done = gate(sweep_with(tmp_path, [("stuff", n) for n in ROUNDS], "missing", configs=configs))
    assert done.status == 1
    assert "stuff has no ratio to default" in done.stderr


def test_a_config_that_does_not_apply_is_no_failure(tmp_path):
    configs = CONFIGS | {"stuff": Config("retbleed=stuff", 1.3, on={"zen": None})}
    assert gate(sweep_with(tmp_path, configs=configs, hosts=("skylake", "zen"))).status == 0


def test_the_gate_does_not_pass_on_an_older_sweep_when_the_newest_is_damaged(tmp_path):
    sweep_with(tmp_path)
    newest = sweep_with(tmp_path, started=STARTED.replace(day=2))
    (newest / "manifest.json").write_text("{")
    assert bootmatrix("compare", newest.parent).status == 0
    done = gate(newest.parent)
    assert done.status == 1
    assert newest.name in done.stderr.split("cannot judge")[1]


@pytest.mark.parametrize("zeros", [2, 5])
def test_boots_that_did_no_work_get_no_good_verdict(tmp_path, zeros):
    idle = [0] * zeros + [value + 0.013 for value in BASE[zeros:]]
    path = table(tmp_path, a={"w": BASE, "v": BASE}, b={"w": idle, "v": [2 * value + 0.1 for value in BASE]})
    found = verdicts(path)
    assert (found.get("w", "inconclusive"), found["all"], found["v"]) == ("inconclusive",) * 2 + ("faster",)
    done = gate(path)
    assert done.status == 1
    assert f"b lost w in {zeros} of 5 boots: its result was zero or negative" in done.stderr


def test_a_recorded_throughput_of_zero_is_a_failure(tmp_path):
    sweep = sweep_with(tmp_path)
    journal = sweep / "hosts/skylake/journal.jsonl"
    records = [json.loads(line) for line in journal.read_text().splitlines()]
    for record in (one for one in records if one["config"] == "stuff"):
        record["workloads"]["postmark"]["samples"]["transactions"] = [0, 0, 0]
    journal.write_text("".join(json.dumps(one) + "\n" for one in records))
    assert (advised(sweep)["config"], gate(sweep).status) == ("default", 1)


def test_a_table_with_a_workload_that_only_the_baseline_has_fails(tmp_path):
    path = table(tmp_path, a={"w": BASE, "v": BASE}, b={"v": [2 * value + 0.1 for value in BASE]})
    assert (verdicts(path)["all"], gate(path).status) == ("inconclusive", 1)


def test_a_count_of_errors_that_is_mostly_zero_is_no_failure():
    errors = {"metric": "errors", "better": "lower", "primary": False}
    rates = [*boots("a", BASE), *boots("b", [value * 1.2 + 0.1 for value in BASE])]
    found = compare(
        dataset(rates, boots("a", [0, 3, 0, 2, 4], **errors), boots("b", [1, 0, 1, 0, 1], **errors))
    )
    assert not found.failures
    assert [(one.metric, one.verdict) for one in found.comparisons] == [
        ("m", "faster"),
        ("errors", "inconclusive"),
    ]


def test_the_table_says_why_a_clear_interval_is_inconclusive(tmp_path):
    same = {f"w{number}": [100.3 + number, 99.1 + number, 100.9 + number] for number in range(12)}
    other = {name: values[::-1] for name, values in same.items()} | {"w0": [170.2, 186.3, 205.7]}
    lines = bootmatrix("compare", table(tmp_path, a=same, b=other)).stdout.splitlines()
    [at] = (number for number, line in enumerate(lines) if "+87% inconclusive" in line)
    assert "may be chance among this host's 12 results" in lines[at + 1]
