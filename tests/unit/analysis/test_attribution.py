import json
from datetime import timedelta

import pytest
from support import states
from support.attributed import observed, write_attributed
from support.cli import bootmatrix
from support.sweeps import STARTED, Config, write_sweep

from bootmatrix.analysis.model import Cost
from bootmatrix.outputs.cost_phrases import label

ROUNDS = range(1, 6)
QUIET = {"boot_noise": 0.001, "run_noise": 0.001}


def costs(*arguments, **wanted):
    rows = bootmatrix("compare", *arguments, "--format", "json").json["attribution"]
    return [row for row in rows if row.items() >= wanted.items()]


def by_label(rows):
    return {row["config"] or row["kind"]: row for row in rows}


def flowing(finished):
    return " ".join(finished.stdout.split())


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    indices = {"io": ["postmark", "sockperf"]}
    return write_attributed(tmp_path_factory.mktemp("results"), indices=indices, **QUIET).path


@pytest.mark.parametrize(
    ("subject", "scale"), [({"workload": "syscall"}, 1), ({"index": "all"}, 0.5), ({"index": "io"}, 0.25)]
)
def test_the_split_finds_the_costs_and_the_overlap(sweep, subject, scale):
    found = by_label(costs(sweep, host="skylake", **subject))
    truth = {"off": 0.8, "no-pti": 0.35, "no-buffers": 0.15, "no-retbleed": 0.2, "stuff": 0.05}
    truth |= {"no-spectre_v2": 0.3, "remainder": -0.2}
    assert list(found) == list(truth)
    assert {name: row["cost"] / scale for name, row in found.items()} == pytest.approx(truth, abs=0.015)
    assert all(row["low"] < row["cost"] < row["high"] for row in found.values())
    stacked = sum(row["cost"] for row in found.values() if row["kind"] in ("part", "remainder"))
    assert stacked == pytest.approx(found["off"]["cost"])


def test_a_workloads_part_restates_its_comparison(sweep):
    [part] = costs(sweep, host="haswell", workload="postmark", factor="pti")
    compared = bootmatrix("compare", sweep, "--format", "json").json["comparisons"]
    [one] = (
        c for c in compared if (c["host"], c["workload"], c["config"]) == ("haswell", "postmark", "no-pti")
    )
    assert [part[key] for key in ("cost", "low", "high")] == [
        1 - 1 / one[key] for key in ("ratio", "low", "high")
    ]


def test_a_host_has_only_the_factors_that_it_booted(sweep):
    rows = costs(sweep, host="zen", index="all")
    assert [row["factor"] for row in rows] == [None, "retbleed", "spectre_v2", None]
    assert not any(row["missing"] for row in rows)


def test_a_switch_that_moved_two_things_says_so_where_it_did(sweep):
    notes = {row["host"]: row["notes"] for row in costs(sweep, index="all", config="no-retbleed")}
    moved = 'also changes spectre_v2 from "Mitigation: IBRS" to "Mitigation: Retpolines"'
    assert notes == {"skylake": [moved], "zen": []}
    assert f"retbleed: its switch {moved}" in flowing(bootmatrix("compare", sweep))


def test_factors_that_share_one_status_are_seen_to_overlap(tmp_path):
    def part(factor, cmdline, status):
        share = {"kind": "part", "factor": factor, "vulnerabilities": ["spectre_v2"]}
        return Config(cmdline, 1.1, observed(states.HASWELL, spectre_v2=status), share)

    configs = {
        "default": Config(observed=observed(states.HASWELL)),
        "v2": part("spectre_v2", "spectre_v2=off", states.V2_OFF),
        "user": part(
            "ibpb", "spectre_v2_user=off", states.spectre_v2("Mitigation: Retpolines", *["disabled"] * 2)
        ),
    }
    found = by_label(costs(write_sweep(tmp_path, configs=configs).path, index="all"))
    assert (found["v2"]["notes"], found["user"]["notes"]) == (["also moves ibpb, so the two overlap"], [])
    assert found["total"]["missing"] == "no config turns everything off on this host"


@pytest.mark.parametrize(
    ("fault", "words"),
    [("rejected", "has 5 boots rejected"), ("failed", "has 5 boots failed"), ("missing", "was not booted")],
)
def test_a_part_without_boots_is_missing_and_so_is_what_needs_it(tmp_path, fault, words):
    faults = {("skylake", "no-retbleed", number): fault for number in ROUNDS}
    sweep = write_attributed(tmp_path, hosts=["skylake"], faults=faults).path
    found = by_label(costs(sweep, index="all"))
    assert {name: row["missing"] for name, row in found.items() if row["cost"] is None} == {
        "no-retbleed": f"no-retbleed {words}",
        "stuff": "there is no figure with retbleed off",
        "remainder": "it cannot be told without retbleed",
    }
    for output_format in ("text", "markdown"):
        assert f"retbleed is missing: no-retbleed {words}" in flowing(
            bootmatrix("compare", sweep, "--format", output_format)
        )


def test_an_index_leaves_out_a_workload_that_one_part_lacks(tmp_path):
    faults = {("zen", "no-retbleed", number, "postmark"): "failed" for number in ROUNDS}
    sweep = write_attributed(tmp_path, hosts=["zen"], faults=faults).path
    assert by_label(costs(sweep, workload="postmark"))["remainder"]["cost"] is None
    remainder = by_label(costs(sweep, index="all"))["remainder"]
    assert remainder["workloads"] == ["syscall", "sockperf"]
    assert remainder["low"] < 0.12 * 0.55 < remainder["high"]


def test_one_round_gives_costs_without_intervals(tmp_path):
    sweep = write_attributed(tmp_path, hosts=["zen"], rounds=1).path
    assert {(row["cost"] is None, row["low"], row["high"]) for row in costs(sweep)} == {(False, None, None)}
    assert "of total" not in bootmatrix("compare", sweep).stdout


def test_configs_that_share_no_round_still_give_a_cautious_interval(tmp_path):
    faults = {("zen", "default" if number < 4 else "no-retbleed", number): "failed" for number in range(1, 7)}
    sweep = write_attributed(tmp_path, hosts=["zen"], rounds=6, faults=faults).path
    *others, remainder = costs(sweep, workload="syscall")
    assert remainder["high"] - remainder["low"] == pytest.approx(
        sum(one["high"] - one["low"] for one in others)
    )
    assert any("unpaired" in warning for warning in remainder["warnings"])


def test_a_host_without_its_baseline_has_no_split(tmp_path):
    faults = {("zen", "default", number): "failed" for number in ROUNDS}
    assert {row["host"] for row in costs(write_attributed(tmp_path, faults=faults).path)} == {
        "haswell",
        "skylake",
    }


def test_filters_and_another_baseline_change_no_figure(sweep):
    everything = costs(sweep)
    assert costs(sweep, "--baseline", "off") == everything
    assert costs(sweep, "--host", "zen") == [row for row in everything if row["host"] == "zen"]
    assert costs(sweep, "--workload", "syscall") == [
        row for row in everything if row["workload"] == "syscall"
    ]
    assert costs(sweep, "--config", "off") == []


def test_two_sweeps_of_one_host_are_split_apart(tmp_path):
    first, second = (
        write_attributed(tmp_path, hosts=["zen"], sweep=name, seed=day, started=STARTED + timedelta(day)).path
        for day, name in enumerate("ab")
    )
    both = costs(first, second, index="all")
    assert [row["baseline"] for row in both] == ["default"] * 4 + ["default@b"] * 4
    alone = [row["cost"] for sweep in (first, second) for row in costs(sweep, index="all")]
    assert [row["cost"] for row in both] == pytest.approx(alone)


def test_the_tables_put_an_alternative_under_its_factor(sweep):
    text = bootmatrix("compare", sweep, "--host", "skylake", "--workload", "syscall").stdout
    assert max(map(len, text.splitlines())) <= 80
    table = text.partition("syscall null_call: total")[2].splitlines()[1:7]
    labels = ["pti", "buffers", "retbleed", "  retbleed as stuff", "spectre_v2", "remainder"]
    assert [line[2:24].rstrip() for line in table] == labels
    [pti] = costs(sweep, host="skylake", workload="syscall", factor="pti")
    cells = [f"{pti['cost']:.1%}", f"{pti['low']:.1%} to {pti['high']:.1%}", "44%"]
    assert table[0].split() == f"pti {' '.join(cells)}".split()
    assert f"| pti | {' | '.join(cells)} |" in bootmatrix("compare", sweep, "--format", "markdown").stdout


def test_an_alternative_does_not_repeat_its_factor():
    assert label(Cost("alternative", "retbleed", "retbleed-stuff")) == "retbleed as stuff"


def test_an_ordinary_sweep_has_no_split(tmp_path):
    sweep = write_sweep(tmp_path).path
    assert costs(sweep) == []
    assert "each mitigation" not in bootmatrix("compare", sweep).stdout


def test_a_damaged_share_is_an_error(tmp_path):
    file = write_attributed(tmp_path, hosts=["zen"], rounds=1).path / "manifest.json"
    manifest = json.loads(file.read_text())
    manifest["experiment"]["configs"]["off"]["share"] = {"kind": 3}
    file.write_text(json.dumps(manifest))
    finished = bootmatrix("compare", file.parent)
    assert (finished.status, "configs are damaged" in finished.stderr) == (2, True)
