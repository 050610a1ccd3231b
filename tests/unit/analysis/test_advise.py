from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import states, windows_states
from support.attributed import observed, write_attributed
from support.cli import bootmatrix
from support.pages import write_table
from support.simulation import Simulation
from support.states import SKYLAKE, SMT_OFF, spectre_v2
from support.sweeps import WORKLOADS, Config, Metric, write_sweep

from bootmatrix.analysis.advice import ranking
from bootmatrix.analysis.advice.choice import widened
from bootmatrix.analysis.compare import compare
from bootmatrix.experiment.file.loader import load_experiment
from bootmatrix.mitigations.windows import recipes
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.sources import load_sources
from bootmatrix.workloads.catalog import default_catalog

ROUNDS = range(1, 6)
OVERRIDE = recipes.OVERRIDE.holding(0).path


def advice(source, *arguments):
    found = bootmatrix("advise", source, *arguments, "--format", "json").json["advice"]
    return {one["host"]: one for one in found}


def only(source, *arguments):
    [one] = advice(source, *arguments).values()
    return one


def text(source, *arguments):
    finished = bootmatrix("advise", source, *arguments)
    assert finished.status == 0, finished.stderr
    return " ".join(finished.stdout.split())


def linux(cmdline="", speed=1.0, home=SKYLAKE, **changes):
    return Config(cmdline, speed, observed(home, **changes))


def windows(speed=1.0, **settings):
    state = windows_states.booted(settings)
    fields = {name: getattr(state, name) for name in state.model_fields_set - {"boot_id", "cmdline"}}
    return Config("", speed, fields | {"flags": []}, windows=WindowsSettings(**settings).described())


STUFF = {"retbleed": "Mitigation: Stuffing", "spectre_v2": states.RETPOLINES}


def sweep_of(results, default=None, settings=(), **configs):
    return write_sweep(results, configs={"default": default or linux(), **configs}, **dict(settings)).path


def rewrite(sweep, config, number, **fields):
    """Changes the record of one boot."""
    folder = SweepFolder(sweep)
    [boot] = (b for b in folder.read_journal("skylake").boots if (b.config, b.round) == (config, number))
    folder.append_boot(boot.model_copy(update=fields))


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    return write_attributed(tmp_path_factory.mktemp("results")).path


def test_by_default_nothing_is_given_up(fleet):
    found = advice(fleet)
    assert [(one["config"], one["cmdline"], one["gives_up"]) for one in found.values()] == [
        ("default", "", {}),
        ("stuff", "retbleed=stuff", {}),
        ("default", "", {}),
    ]
    means = bootmatrix("compare", fleet, "--format", "json").json["geomeans"]
    [mean] = (one for one in means if (one["config"], one["index"]) == ("stuff", "all"))
    assert all(found["skylake"][key] == mean[key] for key in ("ratio", "low", "high"))
    assert "Kernel arguments: retbleed=stuff Gives up: nothing" in text(fleet)


def test_meltdown_keeps_isolation_where_there_is_any(fleet):
    found = advice(fleet, "--require", "meltdown")
    assert [one["config"] for one in found.values()] == ["no-buffers", "no-spectre_v2", "off"]
    assert list(found["skylake"]["gives_up"]) == ["retbleed", "spectre_v2"]
    assert found["skylake"]["passed_over"]["no-pti"] == 'does not keep meltdown: "Vulnerable"'


def test_meltdown_keeps_isolation_that_was_forced_on_an_immune_cpu(tmp_path):
    forced = linux("pti=on", home=states.ZEN, add_flags="pti")
    found = only(sweep_of(tmp_path, forced, plain=linux("", 1.5, states.ZEN)), "--require", "meltdown")
    assert found["config"] == "default"
    assert "page-table isolation is off" in found["passed_over"]["plain"]


@pytest.mark.parametrize(
    "arguments",
    [
        "SWEEP --require meltdown spectre_v2",
        "SWEEP --require Meltdown --require spectre-v2",
        "SWEEP --require meltdown,spectre_v2",
        "--require meltdown spectre_v2 SWEEP",
    ],
)
def test_names_can_be_given_in_any_usual_way(fleet, arguments):
    words = [fleet if word == "SWEEP" else word for word in arguments.split()]
    assert bootmatrix("advise", *words, "--format", "json").json["required"] == ["meltdown", "spectre_v2"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--require", "meltdwon"], "Did you mean 'meltdown'?"),
        (["--require", "mds", "Downfall"], "Did you mean 'gather_data_sampling'?"),
        (["--require", "zzz"], "Choose from: gather_data_sampling"),
        (["--require", ""], "names nothing"),
        (["meltdown"], "put --require before them"),
        (["--workload", "sycall"], "Did you mean 'syscall'?"),
        (["--baseline", "of"], "Did you mean 'off'?"),
    ],
)
def test_mistakes_are_named(fleet, arguments, words):
    finished = bootmatrix("advise", fleet, *arguments)
    assert (finished.status, finished.stdout) == (2, "")
    assert words in finished.stderr


def test_a_source_without_state_says_so(tmp_path):
    finished = bootmatrix("advise", write_table(tmp_path / "t.csv", [("h", c, 1, "w", 1) for c in "ab"]))
    assert (finished.status, "no observed state" in finished.stderr) == (2, True)
    blank = Config(observed={"vulnerabilities": {}})
    found = only(sweep_of(tmp_path, blank, off=Config("mitigations=off", 2, blank.observed)))
    assert (found["config"], "no observed state" in found["reason"]) == (None, True)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("meltdown", {}, {"meltdown": "Unknown (XEN PV detected, hypervisor mitigation required)"}),
        ("meltdown", {}, {"meltdown": None}),
        ("spectre_v2", {}, {"spectre_v2": spectre_v2("Mitigation: IBRS", ibpb="disabled")}),
        ("spectre_v2", {}, {"spectre_v2": spectre_v2("Mitigation: IBRS", stibp="disabled")}),
        ("spec_store_bypass", {"spec_store_bypass": states.SSB}, {}),
        ("tsa", {"tsa": "Mitigation: Clear CPU buffers"}, {"tsa": "Mitigation: Clear CPU buffers: VM"}),
        (
            "spec_rstack_overflow",
            {"spec_rstack_overflow": "Mitigation: Safe RET"},
            {"spec_rstack_overflow": "Mitigation: IBPB on VMEXIT only"},
        ),
        ("mds", SMT_OFF | {"mds": "Mitigation: Clear CPU buffers; SMT disabled"}, {}),
        ("l1tf", SMT_OFF | {"l1tf": "Mitigation: PTE Inversion"}, {"l1tf": "Mitigation: PTE Inversion"}),
        ("nosmt", SMT_OFF, {}),
    ],
)
def test_what_counts_as_given_up(tmp_path, name, before, after):
    default = linux("nosmt" if "smt_active" in before else "", **before)
    sweep = sweep_of(tmp_path, default, fast=linux("retbleed=stuff", 1.3, **STUFF | after))
    assert only(sweep)["config"] == only(sweep, "--require", name)["config"] == "default"
    unconcerned = only(sweep, "--require", "spectre_v1")
    assert (unconcerned["config"], name in unconcerned["gives_up"]) == ("fast", True)


def test_an_incomplete_mitigation_is_kept_by_default_but_cannot_be_required(tmp_path):
    off = linux("mds=off", 1.3, mds="Vulnerable; SMT Host state unknown")
    sweep = sweep_of(tmp_path, linux(mds=states.ATTEMPTED), off=off)
    assert only(sweep)["config"] == "default"
    found = only(sweep, "--require", "mds")
    assert [found[key] for key in ("config", "cmdline", "ratio", "low", "high")] == [None] * 5
    assert "No advice: nothing measured qualifies." in text(sweep, "--require", "mds")


@pytest.mark.parametrize(
    ("outcome", "why"),
    [("ok", 'does not keep retbleed: "Vulnerable"'), ("rejected", "stuff lost 1 of 5 boots: rejected")],
)
def test_one_open_boot_rules_a_config_out(tmp_path, outcome, why):
    sweep = sweep_of(tmp_path, stuff=linux("retbleed=stuff", 1.3, **STUFF))
    assert only(sweep)["config"] == "stuff"
    rewrite(sweep, "stuff", 3, outcome=outcome, observed=states.booted(SKYLAKE, retbleed="Vulnerable"))
    assert only(sweep)["passed_over"] == {"stuff": why}


def test_one_odd_boot_of_the_baseline_does_not_lower_the_bar(tmp_path):
    sweep = sweep_of(tmp_path, nopti=linux("pti=off", 1.3, meltdown="Vulnerable"))
    rewrite(sweep, "default", 5, observed=states.booted(SKYLAKE, meltdown="Vulnerable"))
    assert only(sweep)["passed_over"] == {"nopti": 'does not keep meltdown: "Vulnerable"'}


def test_protection_that_the_baseline_lacks_is_advised_at_its_cost(tmp_path):
    found = only(sweep_of(tmp_path, safe=linux("nosmt", 0.7, **SMT_OFF)), "--require", "nosmt")
    assert (found["config"], found["high"] < 1) == ("safe", True)


def test_configs_that_cannot_be_told_apart_are_named(tmp_path):
    other = linux("retbleed=ibpb", 1.3, retbleed="Mitigation: IBPB")
    sweep = sweep_of(tmp_path, stuff=linux("retbleed=stuff", 1.3, **STUFF), other=other)
    found = only(sweep)
    assert {found["config"], *found["tied"]} == {"stuff", "other"}
    assert f"Cannot be told apart from {found['config']}" in text(sweep)
    means = bootmatrix("compare", sweep, "--format", "json").json["geomeans"]
    [mean] = (one for one in means if (one["config"], one["index"]) == (found["config"], "all"))
    assert found["low"] < mean["low"] < found["ratio"] == mean["ratio"] < mean["high"] < found["high"]


@pytest.mark.parametrize(("speed", "rounds"), [(1.002, 5), (1.3, 1)])
def test_no_change_is_advised_for_an_unproven_gain(tmp_path, speed, rounds):
    sweep = sweep_of(tmp_path, settings={"rounds": rounds}, stuff=linux("retbleed=stuff", speed, **STUFF))
    found = only(sweep)
    assert (found["config"], found["ratio"], found["tied"]) == ("default", 1, ["stuff"])


def test_the_winners_interval_allows_for_its_luck():
    means = compare(Simulation(configs=9, workloads=1, runs=1).dataset()).geomeans
    winners = {
        one.host: one for one in sorted(means, key=lambda one: one.ratio) if one.index == "all"
    }.values()
    assert np.mean([one.low > 1 for one in winners]) > 0.05
    assert np.mean([widened(one, 8)[0] > 1 for one in winners]) < 0.025


def test_a_confounded_gain_is_not_advised(tmp_path):
    fast = Config("retbleed=stuff", 1.3, observed(SKYLAKE, **STUFF) | {"governor": "powersave"})
    found = only(sweep_of(tmp_path, fast=fast, same=linux("retbleed=auto", 1.2)))
    assert found["config"] == "default"
    assert "governor (powersave against performance)" in found["passed_over"]["fast"]
    assert "has no effect" in found["passed_over"]["same"]


@pytest.mark.parametrize(("control", "config"), [(1.2, "default"), (1.04, "stuff")])
def test_a_gain_that_the_control_shares_is_not_advised(tmp_path, control, config):
    workloads = WORKLOADS | {"control": {"rate": Metric(100, "1/s", "higher")}}
    stuff = linux("retbleed=stuff", dict.fromkeys(WORKLOADS, 1.2) | {"control": control}, **STUFF)
    found = only(sweep_of(tmp_path, settings={"workloads": workloads}, stuff=stuff))
    assert found["config"] == config
    assert "the control is" in " ".join([*found["passed_over"].values(), *found["warnings"]])


def test_a_config_cannot_win_by_lacking_a_workload(tmp_path):
    faults = {("skylake", "stuff", number, "sockperf"): "failed" for number in ROUNDS}
    configs = {"stuff": linux("retbleed=stuff", 1.3, **STUFF), "safe": linux("nosmt", 0.7, **SMT_OFF)}
    sweep = sweep_of(tmp_path, settings={"faults": faults}, **configs)
    assert only(sweep)["passed_over"]["stuff"] == "stuff lost sockperf in 5 of 5 boots: exit status 1"
    assert only(sweep, "--workload", "syscall")["config"] == "default"


def test_what_the_state_cannot_show_is_warned_of(tmp_path):
    speed = {"syscall": 2, "postmark": 0.9}
    fast = linux("l1tf=off nokaslr", speed, l1tf="Mitigation: PTE Inversion")
    warnings = " | ".join(only(sweep_of(tmp_path, fast=fast))["warnings"])
    for words in ("SMT may expose", "KVM was not in use", "nokaslr may give up", "makes postmark slower"):
        assert words in warnings


def test_the_hosts_own_arguments_are_to_be_removed(tmp_path):
    folder = write_attributed(tmp_path, hosts=["skylake"])
    record = folder.read_host("skylake")
    record.home.cmdline += " quiet spectre_v2=ibrs"
    folder.write_host(record)
    assert "retbleed=stuff In place of the host's own: spectre_v2=ibrs" in text(folder.path)


def test_a_windows_host_gets_its_registry_values(tmp_path):
    configs = {"off": windows(1.5, mitigations="off"), "v2": windows(1.2, spectre_v2=False)}
    sweep = sweep_of(tmp_path, windows(), **configs, kva=windows(1.3, meltdown=False))
    assert only(sweep)["registry"][OVERRIDE] == "absent"
    found = only(sweep, "--require", "meltdown")
    assert (found["config"], found["cmdline"], found["settings"]) == ("v2", "", {"spectre_v2": "off"})
    assert list(found["registry"].values()) == ["dword 0x1", "dword 0x3"]
    assert "spectre_v2" in found["gives_up"]
    assert f"  {OVERRIDE} = dword 0x1\n" in bootmatrix("advise", sweep, "--require", "meltdown").stdout


def test_the_stored_sweep_of_guests_keeps_isolation():
    found = advice(Path(__file__).parents[2] / "fixtures" / "format-1", "--require", "meltdown")["skylake"]
    assert (found["config"], list(found["passed_over"])) == ("default", ["off", "nopti"])


def test_a_combination_is_never_advised_but_its_experiment_passes_check(fleet, tmp_path):
    file = tmp_path / "next.yml"
    found = advice(fleet, "--require", "meltdown", "--write-experiment", file)
    assert [one["untested"] for one in found.values()] == [
        ["no-buffers", "no-spectre_v2"],
        ["no-spectre_v2", "no-buffers"],
        [],
    ]
    checked = bootmatrix("check", file, "--format", "json").json
    buffers = "mds=off tsx_async_abort=off mmio_stale_data=off"
    assert {name: (config["cmdline"], config.get("only")) for name, config in checked["configs"].items()} == {
        "default": ("", None),
        "no-buffers": (buffers, "haswell"),
        "no-spectre_v2": ("spectre_v2=off", "skylake"),
        "combined": (f"{buffers} spectre_v2=off", None),
    }
    again = bootmatrix("advise", fleet, "--require", "meltdown", "--write-experiment", file)
    assert (again.status, "File exists" in again.stderr) == (2, True)


def test_the_experiment_repeats_the_sweeps_conditions_and_workloads(tmp_path):
    folder = write_attributed(tmp_path, hosts=["skylake"])
    manifest = folder.read_manifest()
    manifest.experiment |= {"size": "quick", "governor": "performance", "turbo": False, "control": False}
    manifest.experiment["workloads"].append(
        {"name": "1.80", "role": "fio", "options": {"profile": "4k-q32t1"}}
    )
    folder.write_manifest(manifest)
    file = tmp_path / "next.yml"
    advice(folder.path, "--require", "meltdown", "--write-experiment", file)
    written = load_experiment(file, default_catalog(file)).model_dump(mode="json")
    for key in ("rounds", "runs", "size", "governor", "turbo", "control"):
        assert written[key] == manifest.experiment[key]
    for ours, theirs in zip(written["workloads"], manifest.experiment["workloads"], strict=True):
        assert ours.items() >= theirs.items()


def test_a_windows_combination_passes_check(tmp_path):
    configs = {"v2": windows(1.2, spectre_v2=False), "kva": windows(1.3, meltdown=False)}
    sweep = sweep_of(tmp_path, windows(), {"workloads": {"syscall": WORKLOADS["syscall"]}}, **configs)
    advice(sweep, "--require", "gather_data_sampling", "--write-experiment", tmp_path / "next.yml")
    checked = bootmatrix("check", tmp_path / "next.yml", "--format", "json").json
    assert checked["configs"]["combined"]["windows"] == {"spectre_v2": "off", "meltdown": "off"}


def test_no_experiment_is_written_for_what_was_booted_already(tmp_path):
    mds = {"mds": "Vulnerable; SMT vulnerable"}
    configs = {
        "stuff": linux("retbleed=stuff", 1.3, **STUFF),
        "mds": linux("mds=off", 1.2, **mds),
        "both": linux("mds=off retbleed=stuff", 1.1, **STUFF, **mds),
    }
    file = tmp_path / "next.yml"
    finished = bootmatrix(
        "advise", sweep_of(tmp_path, **configs), "--require", "meltdown", "--write-experiment", file
    )
    assert (finished.status, file.exists(), "was not written" in finished.stderr) == (0, False, True)


@pytest.mark.parametrize("chosen", [[], ["syscall", "postmark"]])
def test_the_ranking_agrees_with_comparing_all_pairs(tmp_path, monkeypatch, chosen):
    monkeypatch.setattr(ranking, "_PAIRS_AT_ONCE", 30)
    configs = {f"c{number}": linux(speed=1 + number / 100) for number in range(10)}
    faults = {
        ("skylake", "c9", 2): "failed",
        ("skylake", "c1", 4): "failed",
        ("skylake", "c8", 1, "sockperf"): "failed",
        ("haswell", "c7", 3): "rejected",
    }
    sweep = write_sweep(tmp_path, hosts=("skylake", "haswell"), configs=configs, faults=faults)
    dataset = replace(load_sources([sweep.path]), indices={"chosen": chosen} if chosen else {})
    index = "chosen" if chosen else "all"
    analysis = compare(dataset, all_pairs=True)
    means = [one for one in (*analysis.geomeans, *analysis.pair_geomeans) if one.index == index]
    expected = {(one.host, one.config, one.baseline) for one in means if one.verdict == "faster"}

    ranked = ranking.Ranking(dataset, "c0", index)

    sides = {(one.host, one.config) for one in means}
    assert {(*side, other) for side in sides for other in ranked.beaten_by(*side)} == expected
    assert ("skylake", "c9", "c1") in expected
    assert ("skylake", "c9", "c0") not in expected
    assert (("skylake", "c8", "c0") in expected) == bool(chosen)
    assert ranked.workloads("skylake") == set(chosen or WORKLOADS)
