"""Explanations of synthetic boots, whose truth is known."""

from collections import Counter
from statistics import fmean

import pytest
from support.cli import bootmatrix
from support.profiles import THUNK, Machine
from support.sweeps import Metric, write_sweep

from bootmatrix.analysis.explanation.crossings import crossings
from bootmatrix.analysis.explanation.symbols import symbol_changes
from bootmatrix.mitigations.linux.symbols import mitigation_of, unseen

TRIALS = 200


def findings(machine, is_paired=True):
    return {one.symbol: one for one in symbol_changes(machine.sides(is_paired), 0.05) if one.is_finding}


@pytest.mark.parametrize(
    ("settings", "is_paired"),
    [
        ({"rounds": 2}, True),
        ({"rounds": 3}, True),
        ({"rounds": 3}, False),
        ({"rounds": 5, "noise": 0.2, "symbol_noise": 0.01, "samples": 100_000}, True),
        ({"rounds": 5, "noise": 0.001, "samples": 100_000}, True),
        ({"rounds": 5, "symbols": 4}, True),
        ({"rounds": 10, "samples": 500}, True),
    ],
)
def test_identical_configs_rarely_yield_a_finding(settings, is_paired):
    misled = sum(bool(findings(Machine(seed=seed, **settings), is_paired)) for seed in range(TRIALS))
    print(f"{misled / TRIALS:.1%} of pairs had a finding")
    assert misled <= 0.05 * TRIALS


def test_changed_symbols_are_found_and_those_that_only_lost_share_are_not():
    added = {THUNK: -0.05, "f1_[k]": 0.4}
    found = [findings(Machine(added, seed=seed)) for seed in range(TRIALS)]
    counts = Counter(name for each in found for name in each)
    print(counts)
    assert min(counts["srso_return_thunk"], counts["f1"]) > 0.8 * TRIALS
    assert fmean(len(each.keys() - {"srso_return_thunk", "f1"}) / max(len(each), 1) for each in found) < 0.05
    assert fmean(each["f1"].low < 0.4 < each["f1"].high for each in found if "f1" in each) > 0.95


@pytest.mark.parametrize("is_paired", [True, False])
def test_the_explained_share_covers_the_truth_and_counts_no_call_twice(is_paired):
    machines = (Machine(call_ns=400, other_seconds=0.04, symbols=1, seed=seed) for seed in range(2 * TRIALS))
    found = [crossings(machine.sides(is_paired), 0.05, True) for machine in machines]
    covered = fmean(one.share.low < 0.8 < one.share.high for one in found)
    print(f"{covered:.1%} of intervals cover the share")
    assert covered > 0.92
    means = [fmean(one.parts[place].time.value for one in found) for place in range(3)]
    assert means == pytest.approx([0.16, 0, 0], abs=0.002)


def test_the_answer_names_the_calls_their_price_and_the_thunk(tmp_path):
    Machine({THUNK: -0.05}, call_ns=400, other_seconds=0.04, noise=0.0001).sweep(tmp_path)
    text = " ".join(bootmatrix("explain", tmp_path).stdout.split())
    assert "postmark is 17% slower. It makes 400,000 system calls a second. At the 400 ns that" in text
    assert "explain 13 of those 17 points (80%" in text
    assert "The remainder is 20%." in text
    assert "% in spec_rstack_overflow." in text
    assert "The configs differ in meltdown" in text
    [found] = bootmatrix("explain", tmp_path, "--format", "json").json["explanations"]
    assert found["events"]["syscalls"] == {"value": 800_000, "baseline_value": 800_000, "ratio": 1}
    deltas = [abs(one["delta"]) for one in found["symbols"]]
    assert deltas == sorted(deltas, reverse=True)
    assert [one["mitigation"] for one in found["symbols"] if one["finding"]] == ["spec_rstack_overflow"]


def test_parts_are_never_scaled_to_fit(tmp_path):
    Machine(call_ns=400, other_seconds=-0.08, noise=0.0001).sweep(tmp_path)
    [found] = bootmatrix("explain", tmp_path, "--format", "json").json["explanations"]
    assert found["crossings"]["share"]["value"] == pytest.approx(2, abs=0.02)
    assert found["crossings"]["remainder"]["value"] == pytest.approx(-0.08, abs=0.002)


def test_folded_stacks_are_weighed_by_the_time_for_equal_work(tmp_path):
    Machine({"f0_[k]": 1}, noise=0.001, symbol_noise=0.001).sweep(tmp_path, hosts=("skylake", "zen"))
    weights = Counter()
    for line in bootmatrix("explain", tmp_path, "--format", "folded").stdout.splitlines():
        weights[*line.split(";")[:3]] += int(line.rpartition(" ")[2])
    assert weights["zen", "default", "postmark"] == pytest.approx(1e6, rel=0.001)
    assert weights["zen", "off", "postmark"] == pytest.approx(2e6, rel=0.01)


def test_what_is_lacking_is_said_and_the_rest_is_given(tmp_path):
    workloads = {"postmark": {"transactions": Metric(1, "1/s", "higher")}}
    sweep = Machine(other_seconds=0.2).sweep(tmp_path, workloads=workloads)
    next(sweep.path.rglob("*-off/*.folded")).unlink()
    bootmatrix("exclude", sweep.path, "--host", "skylake", "--round", "5", "--why", "a backup")
    [found] = bootmatrix("explain", tmp_path, "--format", "json").json["explanations"]
    assert (found["boots"], found["crossings"], bool(found["symbols"])) == (4, None, True)
    assert "Add the workload `syscall`" in found["missing"][-1]


def test_a_sweep_without_perf_gets_its_remedy(tmp_path):
    write_sweep(tmp_path)
    refused = bootmatrix("explain", tmp_path)
    assert (refused.status, "Add `explain: true`" in refused.stderr) == (2, True)


def test_symbols_and_statuses_lead_to_their_mitigations():
    symbols = ["__x86_indirect_thunk_rax", "srso_alias_safe_ret", "__x86_indirect_its_thunk_r8", "ksys_read"]
    expected = ["spectre_v2", "spec_rstack_overflow", "indirect_target_selection", None]
    assert list(map(mitigation_of, symbols)) == expected
    statuses = {"meltdown": "Vulnerable", "spectre_v2": "Mitigation: Retpolines; BHI: SW loop, KVM: SW loop"}
    assert (unseen(statuses, by_timer=False), len(unseen(statuses, by_timer=True))) == ([], 1)
