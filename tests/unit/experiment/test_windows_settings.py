import json
import re

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML
from support.windows_states import windows_state

from bootmatrix.axes.windows_settings import keys
from bootmatrix.experiment.file.summary import as_json
from bootmatrix.experiment.model import Experiment
from bootmatrix.mitigations.windows.recipes import build_fault, registry_for
from bootmatrix.util import shipped

SCHEMA = json.loads((shipped.EXPERIMENTS / "experiment.schema.json").read_text())
MANUAL = (shipped.COLLECTION / "docs/reference/experiment.md").read_text()
LAB = r"HKLM\SOFTWARE\Lab"
CONTROL = r"HKLM\SYSTEM\CurrentControlSet\Control"


def config(text):
    return f"configs: {{a: {{windows: {{{text}}}}}}}"


def read(lab, text):
    return lab.load(config(text)).configs["a"].windows


@pytest.mark.parametrize("text", ["", "ssbd: , registry: {}, updates: {present: []}"])
def test_nothing_named_is_no_settings(lab, text):
    assert read(lab, text) is None


@pytest.mark.parametrize(
    ("text", "host", "override", "mask"),
    [
        ("", {"override": 3, "mask": 3}, None, None),
        ("mitigations: default, ssbd: off", {}, None, None),
        ("mitigations: off", {}, 3, 3),
        ("mitigations: false", {"server": True}, 3, 3),
        ("mitigations: on", {"server": True}, 0, 3),
        ("mitigations: full", {}, 72, 3),
        ("mitigations: full", {"cpu": "zen"}, 72, 3),
        ("mitigations: full, smt: off", {}, 8264, 3),
        ("mitigations: full, bhi: on", {}, 0x800048, 3),
        ("spectre_v2: off", {}, 1, 3),
        ("meltdown: off", {}, 2, 3),
        ("ssbd: on", {}, 8, 3),
        ("ssbd: on", {"server": True}, 9, 3),
        ("spectre_v2: on", {"server": True, "build": "14393.2007"}, 2, 3),
        ("retpoline: on, spectre_v2: on", {}, 0x400, 0x400),
        ("retpoline: on", {"server": True}, 0x400, 0x401),
        ("retpoline: on, meltdown: off", {}, 0x402, 0x403),
        ("user_to_kernel: on", {"cpu": "zen"}, 64, 3),
        ("retbleed: on", {"cpu": "zen"}, 16777280, 3),
        ("srso: on", {"cpu": "zen", "server": True}, 67108928, 3),
        ("srso: on", {"server": True}, None, None),
        ("gds: off", {}, 33554432, 3),
        ("gds: off", {"cpu": "zen"}, None, None),
        ("override: 0, mask: 0x2000003", {}, 0, 0x2000003),
    ],
)
def test_the_override_and_its_mask(lab, text, host, override, mask):
    values = registry_for(read(lab, text), windows_state(**host))
    assert [(value.name, value.data) for value in values] == [
        ("FeatureSettingsOverride", override),
        ("FeatureSettingsOverrideMask", mask),
    ]


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("tsx: off", [("DisableTsx", 1)]),
        ("antivirus_key: on", [("cadca5fe-87d3-4b96-b7fb-a231484277cc", 0)]),
        ("antivirus_key: off", [("cadca5fe-87d3-4b96-b7fb-a231484277cc", None)]),
        ("vbs: off", [("EnableVirtualizationBasedSecurity", 0), ("Enabled", 0)]),
        (
            "hvci: on",
            [("EnableVirtualizationBasedSecurity", 1), ("Locked", 0), ("Enabled", 1), ("Locked", 0)],
        ),
    ],
)
def test_the_other_values(lab, text, written):
    assert [
        (value.name, value.data) for value in registry_for(read(lab, text), windows_state())[2:]
    ] == written


def test_a_build_is_met_whole_or_by_its_number():
    faults = [
        build_fault(wanted, windows_state()) for wanted in ("", "17763", "17763.379", "17763.37", "1776")
    ]
    assert list(map(bool, faults)) == [False, False, False, True, True]


def test_all_of_it_survives_json_and_is_shown_as_given(lab):
    (lab.folder / "kb4056892.msu").write_bytes(b"MSCF")
    experiment = lab.load(r"""
        configs:
          a:
            windows:
              override: 0x48
              mask: 3
              vbs: no
              power_plan: High performance
              build: 10.0.17763.380
              updates: {present: {kb4056892: kb4056892.msu}, absent: 4078130}
              registry:
                HKEY_LOCAL_MACHINE\Software\Lab\:
                  Count: 0x10
                  Gone: absent
                  Version: {string: 1.0}
                  Empty: {string: ""}
                  Lines: {multistring: [a, 1]}
                  Bytes: {binary: 00 FF}
    """)
    assert Experiment.model_validate_json(experiment.model_dump_json()) == experiment
    typed = {"Version": {"string": "1.0"}, "Empty": {"string": ""}, "Lines": {"multistring": ["a", "1"]}}
    assert json.loads(as_json(experiment))["configs"]["a"]["windows"] == {
        "override": 72,
        "mask": 3,
        "vbs": "off",
        "power_plan": "high-performance",
        "build": "17763.380",
        "updates": {"present": {"KB4056892": "kb4056892.msu"}, "absent": ["KB4078130"]},
        "registry": {LAB: {"Count": 16, "Gone": "absent", "Bytes": {"binary": "00ff"}, **typed}},
    }
    assert Draft7Validator(SCHEMA).is_valid(YAML(typ="safe").load(lab.file))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("spectre-v2: on", "Did you mean 'spectre_v2'?"),
        ("pti: off", "Did you mean 'meltdown'?"),
        ("mds: off", "no switch for it alone"),
        ("expect: {}", "belongs to the config"),
        ("mitigations: of", "Did you mean 'off'?"),
        ("ssbd: disabled", "must be on or off"),
        ("override: 3", "go together"),
        ("override: 00000400, mask: 3", "Write 0x400"),
        ("override: -1, mask: 3", "from 0 to 0xffffffff"),
        ("override: 3, mask: 3, ssbd: on", "sets the whole value that `ssbd`"),
        ("mitigations: off, spectre_v2: on", "`spectre_v2: on` contradicts `mitigations: off`"),
        ("mitigations: off, retpoline: on", "needs spectre_v2 on, which contradicts `mitigations: off`"),
        ("spectre_v2: off, srso: on", "contradicts `spectre_v2: off`"),
        ("vbs: off, hvci: on", "contradicts `vbs: off`"),
        ("power_plan: balansed", "Did you mean 'balanced'?"),
        ("build: 1809", "is not a build"),
        ("updates: {present: KB4056892, absent: KB4056892}", "both present and absent"),
        ("updates: {present: january}", "is not an update"),
        ("updates: {present: {KB4056892: none.msu}}", "there is no file"),
        ("updates: {present: {KB4056892: trial.yml}}", "not an .msu file"),
        ("updates: {present: {KB4056892: kb4100347.msu}}", "is KB4100347 by its name"),
        (r"registry: {HKCU\Software\Lab: {A: 1}}", "Give a key under"),
        (r"registry: {HKLM\SYSTME\Lab: {A: 1}}", "Did you mean 'SYSTEM'?"),
        (f"registry: {{{LAB}: 1}}", "names no value"),
        (f"registry: {{{LAB}: {{A: }}}}", "needs a type and data"),
        (f"registry: {{{LAB}: {{A: text}}}}", "needs a type and data"),
        (f"registry: {{{LAB}: {{A: 1.0}}}}", "needs a type and data"),
        (f"registry: {{{LAB}: {{A: {{strng: x}}}}}}", "Did you mean 'string'?"),
        (f"registry: {{{LAB}: {{A: {{binary: f}}}}}}", "bytes in hexadecimal"),
        (f"registry: {{{LAB}: {{A: 1, a: 2}}}}", "given twice"),
        (
            rf"registry: {{{CONTROL}\Session Manager\Power: {{hiberbootenabled: 1}}}}",
            "holds Fast Startup off",
        ),
        (r"registry: {HKLM\SYSTEM\ControlSet001\Control\DeviceGuard: {Locked: 1}}", "the setting `vbs`"),
        (rf"registry: {{{CONTROL}\Lsa: {{LsaCfgFlags: 1}}}}", "UEFI lock"),
    ],
)
def test_mistakes(lab, text, words):
    (lab.folder / "kb4100347.msu").write_bytes(b"MSCF")
    problem = lab.problem(config(text))
    assert problem.startswith("1: ")
    assert words in problem


def axes(first, second):
    return f"axes:\n  x: {{a: {{windows: {{{first}}}}}}}\n  y: {{b: {{windows: {{{second}}}}}, c: }}"


def test_axes_are_merged(lab):
    text = axes(f"meltdown: off, registry: {{{LAB}: {{A: 1}}}}", f"ssbd: on, registry: {{{LAB}: {{B: 2}}}}")
    described = lab.load(text).configs["a+b"].windows.described()
    assert list(described.values()) == ["off", "on", "dword 1", "dword 2"]


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("ssbd: on", "ssbd: off", "both set the Windows setting 'ssbd'"),
        ("updates: {absent: KB4056892}", "updates: {present: 4056892}", "both set the update KB4056892"),
        (f"registry: {{{LAB}: {{A: 1}}}}", f"registry: {{{LAB.lower()}: {{a: 1}}}}", "both set the registry"),
        ("spectre_v2: off", "retpoline: on", "in the combination 'a+b': `retpoline: on` needs spectre_v2"),
        ("override: 3, mask: 3", "meltdown: on", "in the combination 'a+b': `override`"),
    ],
)
def test_axes_may_not_clash(lab, first, second, words):
    assert words in lab.problem(axes(first, second))


def test_the_schema_and_the_manual_have_every_key():
    assert set(SCHEMA["definitions"]["windows"]["properties"]) == set(keys.KEYS)
    assert [key for key in keys.KEYS if not re.search(f"`{key}[`:]", MANUAL)] == []
