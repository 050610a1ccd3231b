from dataclasses import replace

import pytest
from support.sweeps import STARTED, Config, write_sweep

from bootmatrix.analysis.compare import compare
from bootmatrix.results.sources import load_sources


def load(folder, **settings):
    return load_sources([write_sweep(folder, **{"rounds": 3} | settings).path])


def with_off(folder, **observed):
    return load(folder, configs={"default": Config(), "off": Config("mitigations=off", 1.2, observed)})


def test_a_clean_sweep_has_no_warning(tmp_path):
    configs = {
        "default": Config(),
        "off": Config("mitigations=off"),
        "nosmt": Config("mitigations=auto,nosmt"),
    }
    assert compare(load(tmp_path, configs=configs)).warnings == ()


@pytest.mark.parametrize(
    ("observed", "named"),
    [
        ({"kernel": "6.13"}, "kernel (6.13 against 6.12"),
        ({"microcode": ["0xf4"]}, "microcode (0xf4 against 0xf0)"),
        ({"bios": "1.80"}, "BIOS (1.80 against 1.40)"),
        ({"smt_active": False}, "SMT (off against on)"),
        ({"governor": "powersave"}, "governor (powersave against performance)"),
        ({"turbo": True}, "turbo (on against off)"),
    ],
)
def test_what_no_config_asked_for_is_named_on_every_result(tmp_path, observed, named):
    found = compare(with_off(tmp_path, **observed))
    assert named in found.warnings[0]
    assert {one.warnings for one in (*found.comparisons, *found.geomeans)} == {found.warnings}


def test_a_change_in_the_middle_of_a_sweep_is_named(tmp_path):
    samples = with_off(tmp_path)
    for boot in samples.sweeps[0].boots:
        if (boot.config, boot.round) == ("default", 3):
            boot.observed.kernel = "6.13"
    (warning,) = compare(samples).comparisons[0].warnings
    assert "default changed during the sweep, round 3 against round 1: kernel (6.13 against" in warning


@pytest.mark.parametrize(("rounds", "text"), [((1, 2, 3), "(2.0 against 1.0)"), ((3,), "several versions")])
def test_another_version_of_a_tool_marks_its_workload_alone(tmp_path, rounds, text):
    samples = with_off(tmp_path)
    for boot in samples.sweeps[0].boots:
        if boot.config == "off" and boot.round in rounds:
            boot.workloads["postmark"].tool_version = "2.0"
    found = compare(samples)
    assert [one.workload for one in found.comparisons if text in " ".join(one.warnings)] == ["postmark"]
    assert text in " ".join(found.geomeans[0].warnings)


def test_a_config_has_no_effect_only_where_the_state_is_the_baselines(tmp_path):
    configs = {"default": Config(), "open": Config("retbleed=off"), "huge": Config("hugepages=8")}
    found = compare(load(tmp_path, hosts=("haswell", "skylake"), configs=configs))
    assert {host.name: host.no_effect for host in found.hosts} == {"haswell": ("open",), "skylake": ()}
    assert [warning.split(": the")[0] for warning in found.warnings] == [
        "haswell: open has no effect on this host"
    ]


def test_samples_alone_cannot_show_that_a_config_has_no_effect(tmp_path):
    samples = load(tmp_path, configs={"default": Config(), "again": Config()})
    assert compare(samples).hosts[0].no_effect == ("again",)
    assert compare(replace(samples, sweeps=[])).hosts[0].no_effect == ()


def test_hosts_are_in_order_of_generation(tmp_path):
    found = compare(load(tmp_path, hosts=("zen", "skylake", "sandybridge", "haswell")))
    assert [host.generation for host in found.hosts] == ["Sandy Bridge", "Haswell", "Skylake", "Zen"]
    assert list(dict.fromkeys(one.host for one in found.geomeans)) == [host.name for host in found.hosts]


def test_results_from_guests_say_so_first(tmp_path):
    assert compare(load(tmp_path, simulated=True)).warnings[0].startswith("skylake is a guest")


def test_a_rejected_boot_reaches_no_comparison(tmp_path):
    found = compare(load(tmp_path, faults={("skylake", "off", 2): "rejected"}))
    (result,) = (one for one in found.comparisons if (one.config, one.workload) == ("off", "postmark"))
    assert (result.boots, result.ratio) == (2, pytest.approx(1.5, rel=0.05))
    assert "rejected" in found.warnings[0]


def test_a_sweep_without_a_good_boot_is_explained(tmp_path):
    faults = {("skylake", config, 1): "failed" for config in ("default", "stuff", "off")}
    found = compare(load(tmp_path, rounds=1, faults=faults))
    assert not found.comparisons
    assert "skylake: has no usable samples, so there is nothing to compare" in found.warnings


def test_two_builds_of_one_machine_are_unpaired_and_marked(tmp_path):
    old = write_sweep(tmp_path, configs={"default": Config()})
    new_build = {"default": Config(speed=0.9, observed={"kernel": "6.13"})}
    new = write_sweep(tmp_path, configs=new_build, seed=2, started=STARTED.replace(day=2))
    result = compare(load_sources([old.path, new.path])).geomeans[0]
    assert (result.paired, result.verdict) == (False, "slower")
    assert "kernel (6.13" in result.warnings[0]
    assert "unpaired" in result.warnings[1]
