"""Generated configs and presets on Windows, held against the proof on the model kernel."""

import json

import pytest
from support.samples import SAMPLES, needs_samples
from support.windows_states import booted, windows_state

from bootmatrix.axes.config import PRESETS, Config
from bootmatrix.axes.windows_settings.keys import windows_as_given
from bootmatrix.experiment.presets.configs import generate_shares, resolve_presets
from bootmatrix.experiment.presets.windows import WindowsDefaults, windows_shares
from bootmatrix.mitigations.decode import decode_vulnerability
from bootmatrix.mitigations.observed import ObservedState, WindowsState
from bootmatrix.mitigations.pasted.windows import read_facts
from bootmatrix.mitigations.windows.proof import verify_windows
from bootmatrix.mitigations.windows.settings import Update, WindowsSettings, contradiction
from bootmatrix.mitigations.windows.statuses import status_lines
from bootmatrix.util.textfile import read_text

BOTH = ["meltdown-off", "spectre_v2-off"]
HOSTS = [
    ({"cpu": "haswell"}, [*BOTH, "spectre_v2-retpoline"]),
    ({"cpu": "haswell", "build": "17763.503"}, BOTH),
    ({"cpu": "haswell", "hvci": True}, BOTH),
    ({"cpu": "kabylake"}, BOTH),
    ({"cpu": "zen"}, ["spectre_v2-off", "spectre_v2-retpoline"]),
    ({"has_microcode": False}, ["meltdown-off"]),
    ({"server": True}, ["meltdown-off"]),
    ({"server": True, "build": "14393.2000"}, []),
    ({"patched": False, "build": "16299.15"}, []),
]
CAPTURES = sorted((SAMPLES / "windows" / "speculationcontrol").glob("*.txt"))


def proof_of(settings, host):
    return verify_windows(
        settings, {}, booted(settings.model_dump() if settings else {}, **host), windows_state(**host)
    )


def resolved(preset, own=None, **host):
    config = Config(preset=preset, windows=own and WindowsSettings(**own))
    return resolve_presets({preset: config}, windows_state(**host)).configs[preset].windows


@pytest.mark.parametrize(("host", "names"), HOSTS, ids=str)
def test_each_generated_config_is_proven_and_has_an_effect(host, names):
    configs = generate_shares(windows_state(**host)).configs
    assert list(configs) == names
    for config in configs.values():
        proof = proof_of(config.windows, host)
        assert proof.problems == []
        assert not any("no effect" in note for note in proof.notes)


@pytest.mark.parametrize(("host", "names"), HOSTS, ids=str)
@pytest.mark.parametrize("override", [0x3, 0x448])
def test_a_hosts_own_override_hides_no_factor_and_adds_none(host, names, override):
    tailored = generate_shares(windows_state(override=override, mask=0x403, **host))
    assert list(tailored.configs) == names
    assert "a registry override" in tailored.notes[-1]


def test_downfall_is_said_to_be_left_out():
    [note] = generate_shares(windows_state(cpu="kabylake")).notes
    assert note.startswith("gather_data_sampling is not measured")


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("host", [host for host, _ in HOSTS], ids=str)
def test_each_preset_is_proven(preset, host):
    assert proof_of(resolved(preset, **host), host).problems == []


def test_what_the_presets_come_to():
    assert str(resolved("off")) == "mitigations: off"
    assert str(resolved("single-user")) == "mitigations: on"
    assert str(resolved("full")) == str(resolved("shared-host")) == "mitigations: full, bhi: on, smt: off"
    assert str(resolved("full", cpu="zen")) == "mitigations: full, retbleed: on, srso: on"
    assert "MinVmVersionForCpuBasedMitigations" in str(resolved("hypervisor"))


def test_what_the_host_lacks_is_left_out_and_said_unless_an_update_may_bring_it():
    tailored = resolve_presets({"full": Config(preset="full")}, windows_state(has_microcode=False))
    assert str(tailored.configs["full"].windows) == "meltdown: on, smt: off"
    assert "in full, ssbd stays off, because the CPU's microcode (0x22) lacks it" in tailored.notes
    updates = [Update(kb="KB4090007", present=True)]
    assert resolved("full", {"updates": updates}, has_microcode=False).mitigations == "full"


@pytest.mark.parametrize(
    ("preset", "own", "expected"),
    [
        ("off", {"meltdown": True}, "spectre_v2: off, meltdown: on, ssbd: off"),
        ("off", {"retpoline": True}, "meltdown: off, retpoline: on, ssbd: off"),
        ("full", {"spectre_v2": False}, "spectre_v2: off, meltdown: on, ssbd: on, smt: off"),
        ("full", {"smt": True, "tsx": False}, "mitigations: full, bhi: on, smt: on, tsx: off"),
    ],
)
def test_the_configs_own_settings_win(preset, own, expected):
    settings = resolved(preset, own)
    assert (str(settings), contradiction(settings)) == (expected, None)
    assert proof_of(settings, {}).problems == []


@needs_samples
@pytest.mark.parametrize("file", CAPTURES, ids=lambda file: file.stem)
def test_each_capture_gets_configs_that_pass_check_and_switch_just_what_is_active(lab, file):
    facts = read_facts(read_text(file), file.name)
    generated = windows_shares(WindowsDefaults(ObservedState(windows=WindowsState()), facts)).configs
    configs = {name: {"windows": windows_as_given(config.windows)} for name, config in generated.items()}
    loaded = lab.load(f"configs: {json.dumps({'default': {}} | configs)}").configs
    assert all(loaded[name].windows == config.windows for name, config in generated.items())

    active = {name for name, raw in status_lines(facts).items() if decode_vulnerability(name, raw).active}
    switched = {name for config in generated.values() for name in config.windows.switches}
    assert switched == active & {"meltdown", "spectre_v2"}
