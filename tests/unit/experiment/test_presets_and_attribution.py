import pytest

from bootmatrix.experiment.file.config_search import find_config
from bootmatrix.util.errors import InputError


def test_attribute_needs_no_configs_and_keeps_those_that_are_given(lab):
    lab.file.write_text("attribute: yes\nworkloads: [spin]")
    assert list(lab.load().configs) == ["default", "off"]
    experiment = lab.load("attribute: true\nconfigs: {nosmt: {cmdline: nosmt}, default: {}}")
    assert (list(experiment.configs), experiment.baseline) == (["default", "off", "nosmt"], "default")
    assert experiment.configs["off"].share.kind == "total"


def test_a_preset_is_for_both_systems_and_goes_on_an_axis(lab):
    axes = "axes: {threat: {all: {preset: Full}, none: {preset: false}}, pcid: {a: , b: {cmdline: nopcid}}}"
    assert {name: (each.preset, each.not_for) for name, each in lab.load(axes).configs.items()} == {
        "all+a": ("full", []),
        "all+b": ("full", ["windows"]),
        "none+a": ("off", []),
        "none+b": ("off", ["windows"]),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("attribute: maybe\nconfigs:", "1: 'attribute' must be true or false, not 'maybe'"),
        ("attribute: false\nconfigs:", "there are no configs"),
        ("attribute: true\nbaseline: off", "2: with `attribute`, each share is measured against 'default'"),
        ("attribute: true\nconfigs: {off: {}}", "2: `attribute` generates a config named 'off'"),
        ("attribute: true\nconfigs: {default: {cmdline: nosmt}}", "generates a config named 'default'"),
        ("attribute: true\nconfigs: {meltdown-off: {}}", "generates a config named 'meltdown-off'"),
        ("configs: {a: {preset: single_user}}", "no preset 'single_user'. Did you mean 'single-user'?"),
        ("configs: {a: hypervisor}", "For a preset, write `preset:` before it"),
        ("configs: {a: {windows: {preset: off}}}", "It belongs to the config"),
        ("configs: {a: {preset: full, cmdline: mitigations=off}}", "both set all mitigations"),
        ("configs: {a: {preset: full, windows: {override: 3, mask: 3}}}", "and `override` both set all"),
        ("axes: {a: {x: {preset: off}}, b: {y: {preset: full}}}", "both set the preset"),
        ("axes: {a: {x: {preset: off}}, b: {y: {windows: {mitigations: on}}}}", "in the combination 'x+y'"),
    ],
)
def test_mistakes(lab, text, message):
    assert message in lab.problem(text)


def test_a_generated_config_is_found_by_name_and_is_no_rival_of_a_written_one(tmp_path):
    assert find_config("off", "", tmp_path).cmdline == "mitigations=off"
    assert find_config("off", "attribution", tmp_path).preset == "off"
    assert find_config("meltdown-off", "", tmp_path).share.factor == "meltdown"
    with pytest.raises(InputError, match="no config 'meltdown-off'"):
        find_config("meltdown-off", "demo", tmp_path)
