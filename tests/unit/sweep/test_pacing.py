"""Budgets and precisions, on simulated hosts whose time the tests set."""

import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
from support.boards import bios_images
from support.sweeps import write_sweep

from bootmatrix.outputs.faults import attendance
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources
from bootmatrix.sweep import boots, measuring
from bootmatrix.sweep.plan_text import plan_json, plan_text
from bootmatrix.util.errors import InputError

TWO = "{default: {}, off: {cmdline: mitigations=off}}"


def experiment(lab, keys, configs=TWO, workloads="[spin]"):
    text = f"runs: 1\nseed: 1\ncontrol: false\nconfigs: {configs}\nworkloads: {workloads}\n{keys}\n"
    (lab.folder / "trial.yml").write_text(text)


def rounds_planned(lab):
    return {host: plan.boots[-1].round for host, plan in lab.propose().plan.hosts.items()}


def test_each_host_gets_the_most_whole_rounds_that_fit(lab):
    lab.list("quick", boot_seconds=50, settle_seconds=0)
    lab.list("slow", boot_seconds=290, settle_seconds=0)
    experiment(lab, "budget: 8h")
    for plan in lab.propose().plan.hosts.values():
        assert 0.9 * 8 * 3600 < plan.estimated_seconds < 8 * 3600
        assert len(plan.boots) == 2 * plan.boots[-1].round
    assert "at most 43 rounds, and home within 8 h 00 min" in plan_text(lab.propose())


@pytest.mark.parametrize("cap", ["rounds: 4", "max_rounds: 4"])
def test_rounds_cap_a_budget(lab, cap):
    lab.list("one")
    experiment(lab, f"budget: 8h\n{cap}")
    assert rounds_planned(lab) == {"one": 4}


def test_a_budget_without_room_for_a_round_is_refused(lab):
    lab.list("one")
    experiment(lab, "budget: 5min")
    with pytest.raises(InputError, match="too short for one, where one round takes 8 min"):
        lab.propose()


def test_a_hosts_own_earlier_timings_replace_the_guesses(lab):
    lab.list("skylake")
    lab.list("new")
    # Each boot there took 90 s, of which three workloads took 10 s each.
    write_sweep(lab.folder / "results", name="another", sweep="earlier")
    (lab.folder / "results/another/damaged").mkdir()
    (lab.folder / "results/another/damaged/manifest.json").write_text("{")
    experiment(lab, "budget: 1h")
    plans = lab.propose().plan.hosts
    assert [plans[host].pace.reboot_seconds for host in ("skylake", "new")] == [60, 130]
    assert "timings from the sweep earlier; spin not yet timed" in plan_text(lab.propose())


def test_a_repeated_sweep_is_estimated_from_the_first(lab):
    lab.add()
    experiment(lab, "rounds: 2")
    lab.sweep()
    taken = lab.journal()
    lab.results.journal_file("one").unlink()
    for number, boot in enumerate(taken):
        boot.started = lab.results.read_manifest().started + timedelta(seconds=40 + 102 * number)
        boot.seconds, boot.workloads["spin"].seconds = 100, 30
        lab.results.append_boot(boot)
    assert json.loads(plan_json(lab.propose()))["estimated_seconds"] == {"one": 40 + 4 * 102 + 72}


@pytest.fixture
def night(lab, monkeypatch):
    """Every boot seems to take `boot_seconds`, and the clock moves on by as much."""
    night = SimpleNamespace(spent=0, boot_seconds=100)
    record_boot, start = boots.record_boot, lab.owner.process.started

    def slowly(assignment):
        night.spent += night.boot_seconds
        return record_boot(assignment)

    monkeypatch.setattr(boots, "record_boot", slowly)
    for module in ("start", "assignment", "pacing"):
        monkeypatch.setattr(f"bootmatrix.sweep.{module}.uptime", lambda: start + night.spent)
    return night


def test_a_host_that_is_slower_than_planned_stops_after_a_whole_round_and_is_home_in_time(lab, night):
    tree = lab.add(boot_seconds=20)
    experiment(lab, "budget: 14min")
    assert rounds_planned(lab)["one"] == 9
    lab.sweep()
    assert [boot.round for boot in lab.journal()] == [1, 1, 2, 2, 3, 3]
    assert (night.spent + night.boot_seconds <= 14 * 60, tree.is_home) == (True, True)
    dataset = load_sources([lab.results.path])
    assert (sweep_gaps(lab.results), attendance(dataset.sweeps)["one"].faults) == ([], [])
    assert dataset.warnings[0].startswith("one: stopped before round 4 of ")
    assert lab.propose(resume=True).pending("one") == []


def test_a_first_round_that_does_not_fit_fails_the_sweep(lab, night):
    tree = lab.add(boot_seconds=20)
    experiment(lab, "budget: 4min")
    lab.sweep()
    assert (len(lab.journal()), tree.is_home) == (1, True)
    assert "the rest of its first round does not fit" in sweep_gaps(lab.results)[0]


def test_groups_share_the_budget(lab, night):
    lab.add(boot_seconds=20)
    experiment(lab, "budget: 14min")
    [assignment] = lab.start()
    plan = assignment.plan
    plan.boots.sort(key=lambda boot: boot.config)
    plan.groups = {"off": "an update"}
    lab.take_through(assignment)
    assert [boot.config for boot in lab.journal()] == ["default"] * 3 + ["off"] * 4


def test_time_is_kept_for_each_switch_of_an_update_and_for_the_one_back(lab):
    lab.list("win", system="windows", boot_seconds=0, settle_seconds=0, update_seconds=1000)
    configs = "{a: {windows: {updates: {absent: KB4056892}}}, b: {windows: {updates: {present: KB4056892}}}}"
    experiment(lab, "budget: 1h", configs, "[command: {run: x}]")
    plan = lab.propose().plan.hosts["win"]
    assert plan.estimated_seconds == 3 * 1000 + len(plan.boots) * plan.pace.measuring_seconds < 3600


def test_a_sweep_with_flashes_that_is_on_schedule_runs_whole(lab, night, monkeypatch):
    tree = lab.add(boot_seconds=100)
    lab.variables["one"]["bootmatrix_bios"] = {
        "commands": tree.board.commands,
        "allow_flash": True,
        "images": bios_images(lab.folder, "1.40", "1.50", "1.80"),
    }
    begin_boot = boots.begin_boot

    def with_a_flash(assignment, host, number):
        night.boot_seconds = 120 + 800 * (assignment.plan.boots[number - 1].round == 1)
        return begin_boot(assignment, host, number)

    monkeypatch.setattr(boots, "begin_boot", with_a_flash)
    experiment(lab, "budget: 55min", "{a: {bios: {version: 1.40}}, b: {bios: {version: 1.50}}}")
    lab.sweep()
    assert lab.outcomes() == [("a", "ok")] * 2 + [("b", "ok")] * 2
    assert (sweep_gaps(lab.results), lab.results.read_host("one").dropped) == ([], [])


@pytest.fixture
def noise(monkeypatch):
    """By workload, how far `off` lies from 2000, up and down in turn."""
    noise, measure = {}, measuring.measure_workload

    def with_noise(assignment, host, name, _):
        boot = assignment.boot
        speed = 2000 + noise[name] * (-1) ** boot.round if boot.config == "off" else 1000
        # Readings that repeat exactly would be taken for those of a coarse clock.
        measure(assignment, host, name, f"echo speed {1000 * speed + boot.number**2}")

    monkeypatch.setattr(measuring, "measure_workload", with_noise)
    return noise


def test_rounds_are_added_only_for_the_workloads_that_need_them(lab, noise):
    lab.add()
    noise.update(spin=1, other=15)
    experiment(lab, "precision: 1%\nrounds: 3", workloads="[spin, other]")
    assert "3 to 30 rounds, until each workload is within ±1%" in plan_text(lab.propose())
    lab.sweep()
    assert [list(boot.workloads) for boot in lab.journal()] == [["spin", "other"]] * 6 + [["other"]] * 6
    assert lab.results.read_host("one").settled == {"spin": 3, "other": 6}
    dataset = load_sources([lab.results.path])
    assert (sweep_gaps(lab.results), attendance(dataset.sweeps)["one"].faults, dataset.warnings) == (
        [],
        [],
        [],
    )


def test_a_clear_difference_does_not_end_a_wide_interval_and_the_most_rounds_do(lab, noise):
    lab.add()
    noise.update(spin=100)
    experiment(lab, "precision: 1%\nrounds: 3\nmax_rounds: 4")
    lab.sweep()
    assert len(lab.journal()) == 8
    assert load_sources([lab.results.path]).warnings == [
        "one: spin did not reach ±1% in 4 rounds, the most allowed"
    ]


def test_precision_is_refused_where_configs_cannot_share_rounds(lab):
    lab.list("one")
    experiment(lab, "precision: 1%", "{default: {}, old: {bios: {version: 1.40}}}")
    with pytest.raises(InputError, match="cannot add rounds on one"):
        lab.propose()
