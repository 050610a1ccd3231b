"""The configs that `attribute` generates, held against the proof on a model kernel."""

import json
import re

import pytest
from support import states
from support.model_kernel import started_with
from support.samples import SAMPLES, needs_samples
from support.states import CASCADE_LAKE, HASWELL, SKYLAKE, SKYLAKE_GUEST, ZEN, ZEN_2, ZEN_GUEST, booted

from bootmatrix.axes.config import Config
from bootmatrix.experiment.attribution import SHARES
from bootmatrix.experiment.presets.configs import generate_shares, resolve_presets
from bootmatrix.experiment.presets.linux import LinuxDefaults, linux_shares
from bootmatrix.mitigations.decode import decode_vulnerability
from bootmatrix.mitigations.linux.parameters import find_parameter
from bootmatrix.mitigations.linux.proof import verify
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.pasted.reader import read_statuses

WITH_ALL = {"CONFIG_MITIGATION_CALL_DEPTH_TRACKING": "y", "CONFIG_MITIGATION_IBPB_ENTRY": "y"}
HOSTS = {
    "haswell": HASWELL,
    "skylake": booted(SKYLAKE, kernel_config=WITH_ALL),
    "cascade lake": booted(CASCADE_LAKE, kernel_config=WITH_ALL, bugs=["its_native_only"]),
    "zen": booted(ZEN, kernel_config=WITH_ALL),
    "zen 2": ZEN_2,
    "skylake guest": booted(SKYLAKE_GUEST, kernel_config=WITH_ALL),
    "zen guest": booted(ZEN_GUEST, kernel_config=WITH_ALL),
}
CAPTURES = sorted((SAMPLES / "linux-state").glob("[0-9]*.txt"))


def cmdlines(state):
    return {name: config.cmdline for name, config in generate_shares(state).configs.items()}


def assert_each_boots_and_changes_something(state):
    generated = cmdlines(state)
    total = resolve_presets({"off": Config(preset="off")}, state).configs["off"].cmdline
    for name, cmdline in (generated | {"off": total} if generated else {}).items():
        after = started_with(state, cmdline)
        proof = verify(cmdline.split(), {}, after, state)
        assert proof.problems == [], name
        assert not any("no effect" in note for note in proof.notes), name
        assert after.vulnerabilities != state.vulnerabilities, name


def captured(file):
    """As the default state of a host, with the flags and the release where the capture gives them."""
    text = file.read_text()
    flags, kernel = (re.search(rf"^# {name}.*?: (.*)", text, re.M) for name in ("flags", "kernel"))
    return ObservedState(
        vulnerabilities=read_statuses(text, file.name),
        flags=flags[1].split() if flags else [],
        kernel=kernel[1].split()[0],
    )


@pytest.mark.parametrize("host", HOSTS)
def test_each_generated_config_is_proven_and_has_an_effect(host):
    assert_each_boots_and_changes_something(HOSTS[host])


def test_skylake():
    assert cmdlines(HOSTS["skylake"]) == {
        "meltdown-off": "pti=off",
        "spectre_v1-off": "nospectre_v1",
        "spectre_v2-off": "spectre_v2=off",
        "spectre_v2-retpoline": "spectre_v2=retpoline",
        "spectre_v2_user-off": "spectre_v2_user=off",
        "retbleed-off": "retbleed=off",
        "retbleed-stuff": "retbleed=stuff",
        "buffer_clearing-off": "mds=off mmio_stale_data=off",
        "ssbd-off": "spec_store_bypass_disable=off",
        "srbds-off": "srbds=off",
        "gds-off": "gather_data_sampling=off",
        "l1tf-off": "l1tf=off",
        "vmscape-off": "vmscape=off",
    }


def test_enhanced_ibrs_leaves_retbleed_nothing_to_switch():
    generated = cmdlines(HOSTS["cascade lake"])
    assert {"bhi-off", "bhi-vmexit", "its-off", "its-vmexit"} <= generated.keys()
    assert not {"meltdown-off", "retbleed-off", "retbleed-stuff", "spectre_v2-retpoline"} & generated.keys()
    assert "bhi-vmexit" not in cmdlines(booted(CASCADE_LAKE, kernel="6.1.0-30-amd64"))
    assert "its-vmexit" not in cmdlines(CASCADE_LAKE)


def test_the_two_return_thunks_of_zen_are_one_factor():
    assert {name: text for name, text in cmdlines(HOSTS["zen"]).items() if "ret" in name} == {
        "return_thunk-off": "retbleed=off spec_rstack_overflow=off",
        "return_thunk-unret": "spec_rstack_overflow=off",
        "return_thunk-vmexit": "spec_rstack_overflow=ibpb-vmexit",
    }
    assert "return_thunk-vmexit" not in cmdlines(HOSTS["zen guest"])


@pytest.mark.parametrize(
    ("changes", "absent", "note"),
    [
        ({}, "retbleed-stuff", "without /boot/config-6.12.48"),
        ({"kernel_config": {"CONFIG_RETPOLINE": "y"}}, "retbleed-stuff", "built without call depth tracking"),
        ({"gather_data_sampling": "Mitigation: Microcode (locked)"}, "gds-off", "firmware has locked"),
    ],
)
def test_what_cannot_be_had_is_left_out_with_the_reason(changes, absent, note):
    tailored = generate_shares(booted(SKYLAKE, **changes))
    assert absent not in tailored.configs
    assert any(note in each for each in tailored.notes)


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("own", ["mitigations=off", "spectre_v2=off", "pti=off retbleed=off", "nosmt"])
def test_a_hosts_own_arguments_hide_no_factor_and_add_none(host, own):
    default = HOSTS[host]
    at_home = started_with(default, own)
    tailored, expected = generate_shares(at_home), cmdlines(default)
    found = {name: config.cmdline for name, config in tailored.configs.items()}
    assert found.items() <= expected.items()
    assert {name for name in expected if SHARES[name].kind == "part"} <= found.keys()
    if at_home.vulnerabilities != default.vulnerabilities:
        assert f"it runs with {own}, so" in tailored.notes[-1]


def test_arguments_that_are_built_in_belong_to_the_default():
    state = booted(
        SKYLAKE, kernel_config={"CONFIG_CMDLINE": '"pti=off"'}, drop_flags="pti", meltdown="Vulnerable"
    )
    assert "meltdown-off" not in cmdlines(state)


def test_isolation_that_is_forced_on_is_no_factor():
    assert "meltdown-off" not in cmdlines(booted(states.ZEN, "pti=on", add_flags="pti"))


@needs_samples
@pytest.mark.parametrize("file", CAPTURES, ids=lambda file: file.stem)
def test_each_capture_gets_configs_that_pass_check_and_switch_just_what_is_active(lab, file):
    state = captured(file)
    generated = cmdlines(state)
    configs = {"default": {}} | {name: {"cmdline": cmdline} for name, cmdline in generated.items()}
    assert list(lab.load(f"configs: {json.dumps(configs)}").configs) == list(configs)

    active = {name for name, raw in state.vulnerabilities.items() if decode_vulnerability(name, raw).active}
    switched = {
        find_parameter(word).vulnerability for cmdline in generated.values() for word in cmdline.split()
    }
    assert switched <= active
    # PTE inversion, and the barriers from before swapgs, have no switch.
    assert active - switched <= {"l1tf", "spectre_v1"}
    assert_each_boots_and_changes_something(state)


@pytest.mark.parametrize(("flags", "expected"), [("", set()), ("hypervisor", {"tsa-off"})])
def test_tsa_without_microcode_has_a_share_only_in_a_guest(flags, expected):
    state = booted(ZEN_2, add_flags=flags, tsa="Vulnerable: Clear CPU buffers attempted, no microcode")
    assert {name for name in linux_shares(LinuxDefaults(state)).configs if "tsa" in name} == expected
