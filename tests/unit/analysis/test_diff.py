import json
from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest
from support.cli import bootmatrix
from support.simulation import Simulation, boots, dataset
from support.sweeps import CONFIGS, STARTED, Config, write_sweep
from support.tables import write_table

from bootmatrix.analysis.diff import diff
from bootmatrix.results.sources import load_sources
from bootmatrix.util.errors import InputError

NEXT_WEEK = {"started": STARTED + timedelta(days=7), "seed": 2}


def weeks(folder, old=None, **new):
    return write_sweep(folder, **(old or {})).path, write_sweep(folder, **NEXT_WEEK, **new).path


def diff_of(old, new, **options):
    return diff(load_sources([old]), load_sources([new]), **options)


def primaries(found, kind):
    return {(one.config, one.workload): one for one in found.differences if one.kind == kind and one.primary}


def scaled(config, factor):
    speeds = config.speed if isinstance(config.speed, dict) else {}
    return replace(config, speed={name: speeds.get(name, 1) * factor for name in CONFIGS["off"].speed})


def test_drift_moves_every_value_and_no_cost(tmp_path):
    found = diff_of(*weeks(tmp_path, configs={name: scaled(one, 0.9) for name, one in CONFIGS.items()}))
    values, costs = primaries(found, "value"), primaries(found, "cost")
    assert (len(values), len(costs)) == (9, 6)
    assert all(one.verdict == "slower" and one.ratio == pytest.approx(0.9, 0.03) for one in values.values())
    assert all(one.low < 1 < one.high for one in costs.values())
    assert values["default", "syscall"].baseline_value == pytest.approx(420, 0.02)
    assert values["default", "syscall"].value == pytest.approx(420 / 0.9, 0.02)


def test_a_config_that_became_dearer_shows_in_its_value_and_its_cost(tmp_path):
    dearer = CONFIGS | {"stuff": Config("retbleed=stuff", {"syscall": 1.12, "postmark": 1.2})}
    found = diff_of(*weeks(tmp_path, configs=dearer))
    for kind in ("value", "cost"):
        moved = {
            key: one for key, one in primaries(found, kind).items() if one.verdict in ("faster", "slower")
        }
        assert list(moved) == [("stuff", "syscall")]
        assert moved["stuff", "syscall"].low < 0.8 < moved["stuff", "syscall"].high
    cost = primaries(found, "cost")["stuff", "syscall"]
    assert (cost.baseline_value, cost.value) == pytest.approx((1.4, 1.12), 0.03)


@pytest.mark.parametrize("noise", [{}, {"noisiness": (3, 1, 1)}, {"missing_boots": 0.1}, {"rounds": 3}])
def test_few_hosts_get_a_false_change_in_cost_and_the_intervals_cover(noise):
    old, new = (Simulation(trials=300, ratios={(1, 0): 1.2}, seed=seed, **noise).dataset() for seed in (1, 2))
    slower = pl.col("value") * pl.when(pl.col("better") == "lower").then(1.3).otherwise(1 / 1.3)
    found = diff(old, replace(new, samples=new.samples.with_columns(slower)))
    costs = [one for one in found.differences if one.kind == "cost" and one.low is not None]
    assert len({one.host for one in costs if one.verdict in ("faster", "slower")}) <= 0.06 * 300
    assert sum(one.low < 1 < one.high for one in costs) >= 0.93 * len(costs) > 2000


def test_drift_across_the_ticks_of_a_coarse_clock_is_no_change_in_cost():
    old = dataset(boots("default", [10] * 5, better="lower"), boots("on", [12] * 5, better="lower"))
    new = dataset(boots("default", [11] * 5, better="lower"), boots("on", [14] * 5, better="lower"))
    [cost] = [one for one in diff(old, new).differences if one.kind == "cost"]
    assert cost.verdict == "inconclusive"


def test_it_lists_what_differs_in_state(tmp_path):
    newer = {"kernel": "6.18.2", "microcode": ["0xf4"], "bios": "1.50"}
    configs = CONFIGS | {"stuff": Config("retbleed=off")}
    found = diff_of(*weeks(tmp_path, hosts={"skylake": newer}, configs=configs))
    everywhere, stuff = ("default", "stuff", "off"), ("stuff",)
    assert {one.what: (one.configs, one.old, one.new) for one in found.states} == {
        "kernel": (everywhere, "6.12.48+deb13-amd64", "6.18.2"),
        "BIOS": (everywhere, "1.40", "1.50"),
        "microcode": (everywhere, "0xf0", "0xf4"),
        "what the config asks for": (stuff, "retbleed=stuff", "retbleed=off"),
        "kernel arguments": (stuff, "retbleed=stuff", "retbleed=off"),
        "retbleed": (stuff, "Mitigation: Stuffing", "Vulnerable"),
    }


def test_a_config_that_now_crashes_is_not_faster(tmp_path):
    faster = {name: scaled(one, 1.2) for name, one in CONFIGS.items()}
    found = diff_of(*weeks(tmp_path, configs=faster, faults={("skylake", "off", 2): "failed"}))
    verdicts = {config: (one.verdict, one.reason) for (config, _), one in primaries(found, "value").items()}
    assert verdicts["stuff"] == ("faster", None)
    assert verdicts["off"] == ("inconclusive", "off lost 1 of 5 boots")
    assert [one.config for one in found.failures] == ["off"]


def test_what_only_one_source_has_is_named(tmp_path):
    configs = {"default": Config(), "nosmt": Config("nosmt")}
    found = diff_of(*weeks(tmp_path, {"hosts": ("skylake", "zen")}, configs=configs))
    assert found.warnings == ["only OLD has results of zen, off and stuff", "only NEW has results of nosmt"]
    assert {(one.host, one.config, one.kind) for one in found.differences} == {
        ("skylake", "default", "value")
    }


def test_two_files_of_one_boot_each_give_a_ratio_and_no_verdict():
    found = diff(dataset(boots("monday", [[10, 11]])), dataset(boots("friday", [[20, 22]])))
    [one] = found.differences
    assert (one.config, one.ratio, one.low, one.verdict) == ("monday", pytest.approx(2), None, "inconclusive")


def test_bad_input_is_refused(tmp_path):
    old, new = weeks(tmp_path, hosts=("zen",))
    with pytest.raises(InputError, match="share no host: OLD has skylake, and NEW has zen"):
        diff_of(old, new)
    with pytest.raises(InputError, match="the same sweep"):
        diff_of(new, new.parent)
    with pytest.raises(InputError, match="defualt"):
        diff_of(old, new, baseline="defualt")


def test_the_command_takes_a_sweep_and_a_table(tmp_path):
    old, new = weeks(tmp_path, hosts={"skylake": {"kernel": "6.18.2"}})
    text = bootmatrix("diff", old, new).stdout
    assert "- kernel: was 6.12.48+deb13-amd64, is 6.18.2" in text
    assert "Each config's ratio to default" in text
    rows = (
        f"skylake,off,{number},postmark,transactions,{3000 + number * 7},1/s,higher" for number in (1, 2, 3)
    )
    [one] = json.loads(bootmatrix("diff", old, write_table(tmp_path, *rows), "--format", "json").stdout)[
        "differences"
    ]
    assert (one["config"], one["kind"], one["verdict"]) == ("off", "value", "slower")
    assert one["low"] < one["ratio"] == pytest.approx(3014 / 6300, 0.02)


def test_it_follows_exclusions_and_says_so(tmp_path):
    old, new = weeks(tmp_path, faults={("skylake", "off", 2): "failed"})
    assert bootmatrix("exclude", new, "--host", "skylake", "--round", "2", "--why", "a power cut").status == 0
    assert "Excluded 3 boots: a power cut" in bootmatrix("diff", old, new).stdout
    found = bootmatrix("diff", old, new, "--format", "json").json
    assert (found["failures"], [one["why"] for one in found["exclusions"]]) == ([], ["a power cut"])
    assert {(one["old_boots"], one["new_boots"]) for one in found["differences"]} == {(5, 4)}
