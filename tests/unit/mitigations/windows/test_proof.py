import re

import pytest
from support.windows_states import answer, booted, windows_state

from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.windows.proof import verify_windows
from bootmatrix.mitigations.windows.settings import POWER_PLANS, WindowsSettings

KB = "KB4056892"
LOCKED_GDS = {201: answer(0x19, 0x2000 | 4 << 14)}


def prove(settings, expect=None, **host):
    home = windows_state(**{name: value for name, value in host.items() if name not in ("override", "mask")})
    return verify_windows(WindowsSettings(**settings), expect or {}, booted(settings, **host), home)


@pytest.mark.parametrize("server", [False, True])
@pytest.mark.parametrize("cpu", ["haswell", "zen"])
@pytest.mark.parametrize(
    "settings",
    [
        *({"mitigations": preset} for preset in ("default", "off", "on", "full")),
        *(
            {name: is_on}
            for name in (
                "spectre_v2",
                "meltdown",
                "retpoline",
                "ssbd",
                "bhi",
                "retbleed",
                "srso",
                "gds",
                "smt",
            )
            for is_on in (True, False)
        ),
        {"retpoline": True, "meltdown": False, "ssbd": True},
        {"override": 8264, "mask": 3},
    ],
    ids=str,
)
def test_each_recipe_is_proven_where_the_kernel_follows_it(settings, cpu, server):
    assert prove(settings, cpu=cpu, server=server).problems == []


UNABLE = [
    ({"spectre_v2": True}, {"has_microcode": False}, "microcode (0x22) lacks it"),
    ({"mitigations": "on"}, {"has_microcode": False}, "microcode (0x22) lacks it"),
    ({"override": 0, "mask": 3}, {"has_microcode": False}, "microcode (0x22) lacks it"),
    ({"retpoline": True}, {"has_microcode": False}, "microcode (0x22) lacks it"),
    ({"ssbd": True}, {"has_microcode": False}, "microcode (0x22) lacks it"),
    ({"meltdown": True}, {"patched": False}, "this build of Windows lacks it"),
    ({"retpoline": True}, {"cpu": "kabylake"}, "this CPU is Kaby Lake"),
    ({"override": 0x400, "mask": 0x400}, {"cpu": "kabylake"}, "this CPU is Kaby Lake"),
    ({"retpoline": True}, {"build": "17763.316"}, "the build 17763.316 lacks it"),
    ({"retpoline": True}, {"hvci": True}, "Add `hvci: off`"),
    ({"retpoline": False}, {"build": "17763.503"}, "Windows has no switch for that"),
    ({"bhi": True}, {"kernel": {201: answer(0x19)}}, "Windows does not report it"),
    ({"gds": False}, {"kernel": LOCKED_GDS}, "the firmware has locked it"),
    ({"gds": False}, {"kernel": {201: answer(0x19)}}, "does not report it"),
]


@pytest.mark.parametrize(("settings", "host", "reason"), UNABLE)
def test_what_the_host_cannot_do_is_rejected_until_the_suggested_expect_is_added(settings, host, reason):
    [problem] = prove(settings, **host).problems
    assert reason in problem
    name, status = re.search(r'expect: \{(\w+): "(.+)"\}', problem).groups()
    accepted = prove(settings, {name: status}, **host)
    assert accepted.problems == []
    assert any("as it expects" in note for note in accepted.notes)


def test_part_of_a_status_accepts_it_only_if_it_tells_it_from_what_was_asked():
    assert prove({"spectre_v2": True}, {"spectre_v2": "no microcode"}, has_microcode=False).problems == []
    assert prove({"retpoline": True}, {"spectre_v2": "Mitigation"}, cpu="kabylake").problems


def test_an_expectation_that_does_not_hold_is_rejected():
    assert "expects 'no microcode'" in prove({"spectre_v2": True}, {"spectre_v2": "no microcode"}).problems[0]
    assert "does not report" in prove({}, {"srbds": "Vulnerable"}).problems[0]


@pytest.mark.parametrize(
    ("settings", "stale", "name"),
    [
        ({"spectre_v2": True}, {"override": 1, "mask": 3}, "spectre_v2"),
        ({"spectre_v2": True}, {"override": 1, "mask": 3, "has_microcode": False}, "spectre_v2"),
        ({"spectre_v2": False}, {"override": 0, "mask": 3}, "spectre_v2"),
        ({"mitigations": "off"}, {"override": 1, "mask": 3}, "meltdown"),
        ({"override": 3, "mask": 3}, {"override": 1, "mask": 3}, "meltdown"),
        ({"ssbd": True}, {"override": 0, "mask": 3}, "spec_store_bypass"),
        ({"ssbd": True}, {"override": 8, "mask": 3, "server": True}, "spectre_v2"),
    ],
)
def test_no_expectation_excuses_a_kernel_that_did_not_follow_the_override(settings, stale, name):
    status = booted(settings, **stale).vulnerabilities[name]
    [problem] = prove(settings, {name: status}, **stale).problems
    assert "did not follow the override" in problem


@pytest.mark.parametrize(
    ("settings", "host", "words"),
    [
        ({}, {"override": 1, "mask": 3}, "leaves spectre_v2 at its default"),
        ({}, {"override": 2, "mask": 3}, "leaves meltdown at its default"),
        ({}, {"override": 8, "mask": 3}, "does not ask for ssbd"),
        ({}, {"override": 0x2000, "mask": 3}, "SMT is off"),
        ({}, {"kernel": {201: "c0000022 00000000 00000000"}}, "0xc0000022 for class 201"),
        ({"smt": False}, {"override": 0, "mask": 3}, "with 8 logical CPUs"),
        ({"smt": False}, {"sections": {"windows_cores": "unknown"}}, "SMT cannot be proven"),
        ({"hvci": True}, {}, "vbs on, but it is not running"),
        ({"vbs": False}, {"hvci": True}, "vbs off, but it is running"),
        ({"hvci": False}, {"hvci": True, "sections": {"windows_device_guard": "unknown"}}, "does not say"),
        ({"power_plan": POWER_PLANS["power-saver"]}, {}, "the active one is balanced"),
        ({"build": "17763.37"}, {}, "needs Windows build 17763.37, but the host has 17763.379"),
        ({"updates": [{"kb": KB, "present": True}]}, {}, "is not installed"),
        (
            {"updates": [{"kb": KB, "present": False}]},
            {"sections": {"windows_hotfixes": KB}},
            "still installed",
        ),
        (
            {"updates": [{"kb": KB, "present": False}]},
            {"sections": {"windows_hotfixes": "unknown"}},
            "Get-HotFix",
        ),
    ],
)
def test_problems(settings, host, words):
    [problem] = prove(settings, **host).problems
    assert words in problem


@pytest.mark.parametrize(
    ("settings", "host", "words"),
    [
        ({}, {"has_microcode": False}, "spectre_v2 is off, because the CPU's microcode"),
        ({}, {"patched": False}, "meltdown is off, because this build"),
        ({}, {"server": True}, "the default of this Windows Server"),
        ({"meltdown": False}, {"cpu": "zen"}, "meltdown: off has no effect here: the CPU does not need it"),
        ({"srso": True}, {}, "srso: on has no effect here: it is for AMD CPUs"),
        ({"spectre_v2": True}, {}, "spectre_v2: on has no effect here: the host is in the same state"),
        ({"mitigations": "off"}, {"cpu": "kabylake"}, "does not turn everything off: gather_data_sampling"),
        ({"tsx": False}, {}, "does not report on tsx"),
        ({"override": 0x100, "mask": 3}, {}, "the bits 0x100"),
        ({"antivirus_key": True}, {}, "only decides what Windows Update offers"),
        ({"updates": [{"kb": KB, "present": False}]}, {}, "a later cumulative update"),
    ],
)
def test_notes(settings, host, words):
    proof = prove(settings, **host)
    assert proof.problems == []
    assert any(words in note for note in proof.notes), proof.notes


@pytest.mark.parametrize(
    "settings", [{}, {"mitigations": "off"}, {"retpoline": True, "build": "17763"}, {"vbs": False}], ids=str
)
def test_a_boot_as_asked_has_nothing_to_say(settings):
    proof = prove(settings)
    assert (proof.problems, proof.notes) == ([], [])


def test_a_host_that_came_up_in_linux_is_rejected():
    assert "not come up in Windows" in verify_windows(None, {}, ObservedState(), windows_state()).problems[0]
