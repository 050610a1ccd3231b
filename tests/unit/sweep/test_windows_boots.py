import json
from dataclasses import replace

import pytest
from support.model_windows import ModelWindows

from bootmatrix.analysis.compare import compare
from bootmatrix.axes.config import Config
from bootmatrix.mitigations.windows import recipes
from bootmatrix.mitigations.windows.settings import WindowsSettings
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources
from bootmatrix.sweep import measuring
from bootmatrix.sweep.holding import hold, restore
from bootmatrix.workloads.measure import Measured
from bootmatrix.workloads.record import WorkloadRecord

OFF = "off: {windows: {mitigations: off}}"
PATCHED = "patched: {windows: {updates: {present: {KB4090007: update.msu}}}}"
OVERRIDE = recipes.OVERRIDE.key, recipes.OVERRIDE.name


@pytest.fixture
def windows(lab, monkeypatch):
    """Its owner has an override of their own. It must be left as it was found."""
    windows = ModelWindows()
    windows.registry = {OVERRIDE: ("dword", 8), (recipes.MASK.key, recipes.MASK.name): ("dword", 3)}
    windows.reset()
    windows.restarts, lab.trees["one"], plain_host = 0, windows, lab.host
    lab.list("one", system="windows", reboot_timeout=5, power={"command": ["one"]})
    lab.host = lambda name="one": replace(plain_host(name), module=windows.module)
    (lab.folder / "update.msu").write_text("KB4090007")
    measured = Measured(WorkloadRecord(outcome="ok", samples={"speed": [1.0]}), "")
    monkeypatch.setattr(measuring, "measure", lambda *_: measured)
    description = lab.folder / "roles/workload_spin/meta/workload.yml"
    description.write_text(description.read_text().replace("[linux]", "[linux, windows]"))
    before = windows.lasting()
    yield windows
    assert windows.lasting() == before


def sweep(lab, *configs, rounds=1):
    lab.experiment(f"{{{', '.join(['default: {}', *configs])}}}", rounds=rounds)
    lab.sweep()
    return lab.by_config()


def test_the_default_is_no_override_and_updates_are_held_off(lab, windows):
    seen = []
    windows.on_boot = lambda: seen.append({name: data for (_, name), (_, data) in windows.registry.items()})
    boots = sweep(lab, OFF, "fast: {windows: {power_plan: high-performance}}")
    assert (sweep_gaps(lab.results), windows.restarts) == ([], 4)
    assert {name: boot.observed.windows.override for name, boot in boots.items()} == {
        "default": None,
        "off": 3,
        "fast": None,
    }
    assert [(each.get("NoAutoUpdate"), each.get("HiberbootEnabled")) for each in seen] == [(1, 0)] * 3 + [
        (None, None)
    ]
    assert [
        each
        for each in compare(load_sources([lab.results.path])).warnings
        if "neither" in each or "no effect" in each
    ] == []


def test_sleep_is_held_off_unless_a_config_sets_it_and_the_owners_policy_returns(lab, windows):
    timers = r"HKLM\SOFTWARE\Policies\Microsoft\Power\PowerSettings"
    sleep = rf"{timers}\29F6C1DB-86DA-48C5-9FDB-F2B67B1F44DA", "ACSettingIndex"
    hibernation = rf"{timers}\9D7815A6-7EE4-497E-8888-515A05F02364", "ACSettingIndex"
    windows.registry[sleep], seen = ("dword", 900), []
    windows.on_boot = lambda: seen.append([windows.registry.get(each) for each in (sleep, hibernation)])
    sweep(lab, f"own: {{windows: {{registry: {{'{sleep[0]}': {{ACSettingIndex: 7200}}}}}}}}")
    assert sorted(seen[:2]) == [[("dword", 0), ("dword", 0)], [("dword", 7200), ("dword", 0)]]
    assert (seen[2:], sweep_gaps(lab.results)) == ([[("dword", 900), None]], [])
    del windows.registry[sleep]


@pytest.mark.parametrize("failing", [set(), {"win_hotfix"}], ids=["win_hotfix", "DISM"])
def test_an_update_goes_in_once_and_comes_out(lab, windows, failing):
    windows.failing = failing
    windows.on_boot = lambda: windows.failing.clear() if windows.updates else None
    sweep(lab, PATCHED, rounds=2)
    assert [boot.observed.windows.build for boot in lab.journal()] == ["17763.379"] * 2 + ["17763.380"] * 2
    assert (sweep_gaps(lab.results), windows.calls.count("win_hotfix")) == ([], 2)
    assert not compare(load_sources([lab.results.path])).comparisons[0].paired


def test_an_update_that_cannot_be_installed_fails_its_boot(lab, windows):
    windows.failing = {"win_hotfix", "update_add"}
    assert sweep(lab, PATCHED)["patched"].cause == "win_hotfix failed. DISM failed too: Access is denied."


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("updates: {present: KB4090007}", "its .msu is needed to install it"),
        ("build: 16299", "needs Windows build 16299"),
    ],
)
def test_preflight_finds_what_the_host_cannot_have(lab, windows, settings, words):
    boot = sweep(lab, f"other: {{windows: {{{settings}}}}}")["other"]
    assert (boot.outcome, windows.restarts) == ("skipped", 2)
    assert words in boot.cause


def test_an_update_is_not_removed_without_the_file_to_put_it_back(lab, windows):
    windows.updates.add("KB4090007")
    windows.reset()
    assert (
        "to put it back afterwards"
        in sweep(lab, "old: {windows: {updates: {absent: KB4090007}}}")["old"].cause
    )
    assert sweep(lab, "old: {windows: {updates: {absent: {KB4090007: update.msu}}}}")["old"].outcome == "ok"
    windows.updates.remove("KB4090007")


def test_a_build_that_changes_unasked_rejects_the_later_boots(lab, windows):
    windows.on_boot = lambda: setattr(windows, "revision", 379 if windows.restarts < 2 else 404)
    sweep(lab, rounds=2)
    assert lab.outcomes() == [("default", "ok"), ("default", "rejected")]
    assert "from the build 17763.379 to 17763.404" in lab.journal()[1].cause
    assert "its build was 17763.379, and stays 17763.404" in lab.said


def test_a_value_that_a_policy_sets_back_rejects_the_boot(lab, windows):
    windows.on_boot = lambda: windows.registry.pop((r"HKLM\SOFTWARE\Lab", "Fast"), None)
    boot = sweep(lab, r"other: {windows: {registry: {HKLM\SOFTWARE\Lab: {Fast: 1}}}}")["other"]
    assert (boot.outcome, boot.cause) == (
        "rejected",
        r"HKLM\SOFTWARE\Lab\Fast is absent, and dword 1 was wanted.",
    )


def test_a_restart_that_hangs_is_ended_by_the_power_control(lab, windows):
    windows.on_boot = lambda: setattr(windows, "is_down", windows.restarts == 1)
    boot = sweep(lab)["default"]
    assert (boot.outcome, boot.recovery) == ("ok", "command")


def test_a_boot_that_the_deadline_task_ended_has_failed(lab, windows):
    def fire():
        if windows.restarts == 1:
            windows.notes["dead-man-fired"] = (
                f"bootmatrix.boot={json.loads(windows.notes['windows.json'])['token']}"
            )

    windows.on_boot = fire
    boot = sweep(lab)["default"]
    assert (boot.outcome, boot.recovery) == ("failed", "dead_man")


def test_a_lost_host_is_on_record_with_its_originals_and_restored_later(lab, windows):
    windows.on_boot = lambda: setattr(windows, "is_down", True)
    assert sweep(lab)["default"].recovery == "given_up"
    record = lab.results.read_host("one")
    assert (record.away, {each.name: each.data for each in record.windows.registry}[OVERRIDE[1]]) == (True, 8)
    windows.on_boot = lambda: None
    assert restore(lab.host(), lab.owner) == "rebooted into its own settings"


def test_a_later_sweep_takes_the_true_originals_and_not_a_holds(lab, windows):
    hold(lab.host(), lab.owner, "off", Config(windows=WindowsSettings(mitigations="off")))
    assert windows.registry[OVERRIDE] == ("dword", 3)
    sweep(lab)
    assert lab.results.read_host("one").home.windows.override == 8


def test_attribution_and_presets(lab, windows):
    lab.experiment("{shared: {preset: shared-host}}", more="attribute: true")
    lab.sweep()
    assert sweep_gaps(lab.results) == []
    assert {name: boot.requested.text for name, boot in lab.by_config().items()} == {
        "default": "",
        "off": "mitigations: off",
        "shared": "mitigations: full; bhi: on; smt: off",
        "meltdown-off": "meltdown: off",
        "spectre_v2-off": "spectre_v2: off",
        "spectre_v2-retpoline": "retpoline: on",
    }


def test_a_sweep_is_extended(lab, windows):
    sweep(lab, OFF)
    lab.experiment(f"{{default: {{}}, {OFF}, {PATCHED}}}", rounds=2)
    lab.sweep(resume=True)
    assert (len(lab.journal()), sweep_gaps(lab.results)) == (7, [])
    assert not any("changed during" in each for each in compare(load_sources([lab.results.path])).warnings)
