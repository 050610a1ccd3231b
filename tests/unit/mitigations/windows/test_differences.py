from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from support.sweeps import write_sweep
from support.windows_states import booted, windows_state

from bootmatrix.analysis.history.conditions import Conditions
from bootmatrix.axes.interface import Request
from bootmatrix.host.settings import HostSettings
from bootmatrix.mitigations.decode import decode_vulnerability
from bootmatrix.mitigations.differences import same_effect, unasked_differences
from bootmatrix.mitigations.windows.settings import POWER_PLANS, WindowsSettings
from bootmatrix.outputs.influx.dashboard_points import mitigation_cell
from bootmatrix.outputs.report.states import state_tables
from bootmatrix.outputs.survey_text import survey_data, survey_text
from bootmatrix.results.records import BootRecord
from bootmatrix.results.sources import load_sources
from bootmatrix.targets.interface import Survey

OWN_VALUE = {"registry": [{"key": r"HKLM\SOFTWARE\Lab", "name": "Mode", "data": 1}]}
SAVER = {"sections": {"windows_power_plan": POWER_PLANS["power-saver"]}}
UPDATE = {"updates": [{"kb": "KB4100347", "present": True}]}
UPDATED = {"sections": {"windows_hotfixes": "KB4100347"}}
NEW_MICROCODE = {"registry": {"Update Revision": "0000000029000000"}}


def unasked(settings, host, others=()):
    varied = [*WindowsSettings(**settings).described(), *others]
    return unasked_differences(booted(settings, **host), booted({}), varied=varied)


@pytest.mark.parametrize(
    ("settings", "host", "is_same"),
    [
        ({"mitigations": "on"}, {}, True),
        ({"meltdown": False}, {"cpu": "zen"}, True),
        ({"antivirus_key": True, "vbs": False}, {}, True),
        ({"meltdown": False}, {}, False),
        ({"user_to_kernel": True}, {"cpu": "zen"}, False),
        ({"override": 0x100, "mask": 3}, {}, False),
        (OWN_VALUE, {}, False),
    ],
)
def test_no_effect_is_said_only_where_all_is_seen_and_equal(settings, host, is_same):
    assert same_effect(booted(settings, **host), booted({}, **host)) is is_same


@pytest.mark.parametrize("host", [SAVER, UPDATED, {"hvci": True}, {"registry": {"DisableTsx": 1}}], ids=str)
def test_what_lies_outside_the_statuses_is_an_effect(host):
    assert not same_effect(windows_state(**host), windows_state())


@pytest.mark.parametrize(
    ("settings", "host"),
    [
        ({"mitigations": "off"}, {}),
        ({"meltdown": False}, {}),
        ({"retpoline": True}, {}),
        ({"smt": False}, {}),
        ({"override": 8264, "mask": 3}, {}),
        ({"hvci": True}, {"hvci": True}),
        ({"power_plan": POWER_PLANS["power-saver"]}, SAVER),
        (UPDATE, UPDATED | NEW_MICROCODE),
        (UPDATE, UPDATED | {"build": "17763.503"}),
        (OWN_VALUE, {}),
    ],
)
def test_what_a_config_asked_for_is_no_confound(settings, host):
    assert unasked(settings, host) == []


def test_a_bios_that_was_asked_for_brings_its_microcode():
    assert unasked({}, {"bios": "1.80", "has_microcode": False}, ["BIOS"]) == []


@pytest.mark.parametrize(
    ("settings", "host", "found"),
    [
        ({"meltdown": False}, SAVER, "power plan (power-saver against balanced)"),
        ({}, {"hvci": True}, "VBS (on against off)"),
        ({}, {"sections": {"windows_defender": "real time: False"}}, "Defender (off against on)"),
        ({}, UPDATED, "updates (KB4100347 against none)"),
        ({}, {"build": "17763.503"}, "kernel (Windows 17763.503 against Windows 17763.379)"),
        ({}, {"kernel": {196: "00000000 00000004 00003b73"}}, "PCID (off against on)"),
        (UPDATE, NEW_MICROCODE | {"build": "17763.503"}, "microcode (0x29 against 0x28)"),
        ({"ssbd": True}, {"override": 10, "mask": 3}, "meltdown (Vulnerable: not enabled against Mitigation"),
    ],
)
def test_what_no_config_asked_for_is_named(settings, host, found):
    assert any(each.startswith(found) for each in unasked(settings, host)), unasked(settings, host)


def test_the_reports_table_has_windows_rows():
    states = {"default": booted({}), "other": booted({"mitigations": "off", **OWN_VALUE}, **UPDATED)}
    common = {"host": "win", "number": 1, "round": 1, "started": datetime.now(UTC), "outcome": "ok"}
    boots = [
        BootRecord(**common, config=name, requested=Request(cmdline=""), observed=state)
        for name, state in states.items()
    ]
    rows = {
        fact.name: [cell.readings[0] for cell in fact.cells]
        for fact in state_tables(boots, list(states), "default")[0].facts
    }
    assert rows["Override, mask"] == ["absent, absent", "0x3, 0x3"]
    assert rows["PCID"] == ["on", "not in use"]
    assert rows["Update KB4100347"] == ["absent", "present"]
    assert rows[r"Registry HKLM\SOFTWARE\Lab\Mode"] == ["not reported", "dword 1"]
    assert (rows["Power plan"][0], rows["VBS"][0], rows["Defender"][0]) == ("balanced", "off", "on")
    assert "Governor" not in rows


def test_a_dashboard_shows_a_mitigation_that_runs_on_an_immune_cpu():
    found = decode_vulnerability("meltdown", "Not affected; running anyway: KVA shadow")
    assert mitigation_cell(found) == "protected: the CPU is immune; running anyway: KVA shadow"


def test_a_history_splits_at_other_settings_and_names_what_else_changed(tmp_path):
    dataset = load_sources([write_sweep(tmp_path).path])
    boots = dataset.sweeps[0].boots
    host, config = boots[0].host, boots[0].config

    def night(asked, **machine):
        sweep = replace(dataset.sweeps[0], boots=[boot.model_copy(deep=True) for boot in boots])
        for boot in sweep.boots:
            boot.observed, boot.requested.windows = windows_state(**machine), asked
        return Conditions(replace(dataset, sweeps=[sweep]))

    first, saving, other = night({}), night({}, **SAVER), night({"ssbd": "on"})
    assert saving.differences(first, host, config) == ["power plan (power-saver against balanced)"]
    assert saving.versions(host, config) != first.versions(host, config)
    then, now = (each.setup(host, config, "postmark") for each in (first, other))
    assert [name for name in now if now[name] != then[name]] == [f"the Windows settings of {config}"]


def test_a_survey_has_windows_rows():
    host = SimpleNamespace(name="win", settings=HostSettings())
    text = " ".join(
        survey_text(survey_data(host, Survey([], windows_state(), recovery=["deadline_task"]))).split()
    )
    assert "settings VBS off, HVCI off, Defender on, power plan balanced, PCID on" in text
    assert "recovery deadline task, no power control" in text
