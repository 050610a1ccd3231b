"""Get-SpeculationControlSettings. All text here is synthetic; the tests at the end read real captures."""

import json
import re
import textwrap
from dataclasses import fields

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import bootmatrix
from support.samples import SAMPLES, needs_samples

from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES, decode_vulnerability
from bootmatrix.mitigations.pasted import windows
from bootmatrix.mitigations.pasted.reader import read_statuses
from bootmatrix.mitigations.pasted.windows import read_facts
from bootmatrix.mitigations.windows.statuses import SpeculationFacts, Verdict, status_lines

# affected, active, protected
IMMUNE, MITIGATED, OPEN = (False, False, True), (True, True, True), (True, False, False)
UNKNOWN, UNKNOWN_OFF, UNKNOWN_ON = (None, None, None), (None, False, None), (None, True, True)

PROSE = """\
Speculation control settings for CVE-2017-5715 [branch target injection]

Hardware support for branch target injection mitigation is present: True
Windows OS support for branch target injection mitigation is present: True
Windows OS support for branch target injection mitigation is enabled: False
Windows OS support for branch target injection mitigation is disabled by system policy: True
Windows OS support for branch target injection mitigation is disabled by absence of hardware support: False

Hardware is vulnerable to rogue data cache load: True
Hardware requires kernel VA shadowing: True
Windows OS support for kernel VA shadow is present: True
Windows OS support for kernel VA shadow is enabled: True
Windows OS support for PCID performance optimization is enabled: False [not required for security]

Windows OS support for speculative store bypass disable is present: False
Windows OS support for MDS mitigation is present: True
Hardware is vulnerable to MDS: False
"""
PROPERTIES = {
    "BTIHardwarePresent": True,
    "BTIWindowsSupportPresent": True,
    "BTIWindowsSupportEnabled": False,
    "BTIDisabledBySystemPolicy": True,
    "BTIDisabledByNoHardwareSupport": False,
    "RdclHardwareProtectedReported": True,
    "RdclHardwareProtected": False,
    "KVAShadowRequired": True,
    "KVAShadowWindowsSupportPresent": True,
    "KVAShadowWindowsSupportEnabled": True,
    "KVAShadowPcidEnabled": False,
    "SSBDWindowsSupportPresent": False,
    "SSBDHardwareVulnerable": None,
    "SSBDHardwarePresent": False,
    "L1TFInvalidPteBit": 45,
    "MDSWindowsSupportPresent": True,
    "MDSHardwareVulnerable": False,
}
STATUSES = {
    "mds": "Not affected",
    "meltdown": "Mitigation: KVA shadow; PCID: off",
    "spec_store_bypass": "Unknown: No mitigations; no Windows support",
    "spectre_v2": "Vulnerable: disabled by policy",
}


def listed(properties, template="{:35} : {}"):
    rows = (template.format(name, "" if value is None else value) for name, value in properties.items())
    return "\n".join(rows) + "\n"


def answers(text):
    data = text if isinstance(text, bytes) else text.encode()
    found = bootmatrix("state", "-", "--format", "json", stdin=data).json["vulnerabilities"]
    return {name: (item["affected"], item["active"], item["protected"]) for name, item in found.items()}


BOTH = f"{PROSE}\n{listed(PROPERTIES)}"
FORMS = {
    "prose": PROSE,
    "properties": listed(PROPERTIES),
    "both": BOTH,
    "prompts": f"PS C:\\Windows\\system32> Get-SpeculationControlSettings\n{BOTH}\nPS C:\\> ",
    "quoted mail": "Ann wrote:\n" + textwrap.indent(textwrap.fill(BOTH, 50), "> > "),
    "indented": textwrap.indent(BOTH, "\t"),
    "one line": " ".join(BOTH.split()),
    "web page": BOTH.replace(" ", "\xa0"),
    "colours": listed(PROPERTIES, "\x1b[32;1m{} : \x1b[0m{}"),
    "markdown table": listed(PROPERTIES, "| **{}** | `{}` |"),
    "json": json.dumps(PROPERTIES, indent=4),
    "object in a string": "@{" + listed(PROPERTIES, "{}={};").replace("\n", " ") + "}",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_paste_gives_the_same_statuses(form):
    assert read_statuses(FORMS[form], "paste") == STATUSES


def test_a_console_may_wrap_anywhere():
    for width in range(20, 110):
        wrapped = re.sub(f"(.{{{width}}})", "\\1\n", BOTH)
        assert read_statuses(wrapped, "paste") == STATUSES, width


def test_what_powershell_redirects_to_a_file_is_decoded():
    assert answers(BOTH.replace("\n", "\r\n").encode("utf-16")) == {
        "mds": IMMUNE,
        "meltdown": MITIGATED,
        "spec_store_bypass": UNKNOWN_OFF,
        "spectre_v2": OPEN,
    }


BTI_ON = "BTIHardwarePresent=True BTIWindowsSupportEnabled=True"
BTI_OFF = "BTIHardwarePresent=True BTIWindowsSupportEnabled=False"
CONFUSION = "BranchConfusionStatus=SYSTEM_SPECULATION_CONTROL_BRANCH_CONFUSION_"
GDS = "GdsReported=True GdsStatus=SYSTEM_SPECULATION_CONTROL_GDS_"
SHADOW = "KVAShadowWindowsSupport"
SSB = "SSBDHardwareVulnerable=True SSBDWindowsSupportEnabledSystemWide=True"
MMIO = "SBDRSSDPHardwareVulnerable=False FBSDPHardwareVulnerable=False"


MEANINGS = {
    "spectre_v2": {
        "BTIWindowsSupportPresent=False": OPEN,
        BTI_OFF: OPEN,
        f"{BTI_ON} BhbEnabled=True": MITIGATED,
        f"{BTI_ON} BhbEnabled=False BhbDisabledSystemPolicy=False": MITIGATED,
        f"{BTI_ON} BhbEnabled=False BhbDisabledSystemPolicy=True": (True, True, None),
        f"{BTI_ON} BhbDisabledNoHardwareSupport=True": (True, True, None),
    },
    "meltdown": {
        f"KVAShadowRequired=True {SHADOW}Enabled=False": OPEN,
        "KVAShadowRequired=False": IMMUNE,
        "KVAShadowRequired=True": (True, None, None),
        f"{SHADOW}Enabled=True": UNKNOWN_ON,
        f"KVAShadowRequired=True {SHADOW}Present=False": UNKNOWN_OFF,
        f"RdclHardwareProtected=True KVAShadowRequired=True {SHADOW}Enabled=True": (False, True, True),
        "RdclHardwareProtected=False KVAShadowRequired=False": UNKNOWN_OFF,
    },
    "l1tf": {
        "L1TFHardwareVulnerable=True L1TFWindowsSupportEnabled=False": OPEN,
        f"L1TFHardwareVulnerable=True L1TFWindowsSupportPresent=False {SHADOW}Present=False": UNKNOWN_OFF,
    },
    "spec_store_bypass": {
        f"{SSB} SSBDHardwarePresent=True": MITIGATED,
        f"{SSB} SSBDHardwarePresent=False": (True, None, False),
    },
    "mds": {
        "MDSWindowsSupportPresent=False": UNKNOWN_OFF,
        "MDSHardwareVulnerable=True MDSWindowsSupportEnabled=False": OPEN,
    },
    "mmio_stale_data": {
        f"{MMIO} PSDPHardwareVulnerable=True FBClearWindowsSupportEnabled=True": MITIGATED,
        f"{MMIO} FBClearWindowsSupportEnabled=False": UNKNOWN_OFF,
    },
    "gather_data_sampling": {
        f"{GDS}MITIGATED": MITIGATED,
        f"{GDS}MITIGATED_AND_LOCKED": MITIGATED,
        f"{GDS}MITIGATION_DISABLED": OPEN,
        f"{GDS}MITIGATION_UNSUPPORTED": OPEN,
        "GdsReported=False": UNKNOWN,
        "GdsStatus=UNKNOWN_VALUE": UNKNOWN,
    },
    "spec_rstack_overflow": {"SrsoStatus=SYSTEM_SPECULATION_CONTROL_SRSO_HARDWARE_IMMUNE": IMMUNE},
    "reg_file_data_sampling": {"RfdsStatus=SYSTEM_SPECULATION_CONTROL_RFDS_MITIGATED": MITIGATED},
    "retbleed": {
        f"{BTI_ON} {CONFUSION}HARDWARE_IMMUNE": IMMUNE,
        f"{BTI_ON} {CONFUSION}MITIGATION_DISABLED": OPEN,
        # These three are what the module prints on any Intel CPU.
        f"BTIHardwarePresent=False {CONFUSION}HARDWARE_IMMUNE": UNKNOWN,
        f"{BTI_ON} {CONFUSION}MITIGATED": UNKNOWN_ON,
        f"{BTI_OFF} {CONFUSION}MITIGATION_DISABLED": UNKNOWN_OFF,
    },
}


@pytest.mark.parametrize("name", MEANINGS)
def test_the_meaning_of_each_state(name):
    for properties, expected in MEANINGS[name].items():
        assert answers(properties.replace(" ", "\n").replace("=", " : "))[name] == expected, properties


def test_the_table_says_why_a_mitigation_runs_on_an_immune_cpu():
    paste = f"RdclHardwareProtected : True\n{SHADOW}Enabled : True\n"
    assert "Not affected; running anyway: KVA shadow" in bootmatrix("state", "-", stdin=paste.encode()).stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{PROSE}BTIWindowsSupportEnabled : True\n", ":18: 'BTIWindowsSupportEnabled' contradicts line 5"),
        (f"{PROSE}RdclHardwareProtected : True\n", "contradicts line 9"),
        ("KVAShadowRequired : True\nBTIHardwarePresent : Wahr\n", ":2: the value of 'BTIHardwarePresent'"),
        (f"{PROSE}meltdown:Mitigation: PTI\n", "both Linux and Windows"),
        ('"BTIHardwarePresent","KVAShadowRequired"\n"True","False"\n', "not as lines of name and value"),
        ("BTIHardwarePresent KVAShadowRequired\nTrue False\n", "not as lines of name and value"),
    ],
)
def test_what_is_not_one_windows_state_is_refused_with_the_cause(text, cause):
    finished = bootmatrix("state", "-", stdin=text.encode())
    assert (finished.status, finished.stdout) == (2, "")
    assert cause in finished.stderr


def test_every_fact_has_a_label():
    assert {*windows.FLAGS, *windows.VERDICTS} == {field.name for field in fields(SpeculationFacts)}


ANY_FACTS = st.builds(
    SpeculationFacts,
    **dict.fromkeys(windows.FLAGS, st.sampled_from([None, False, True])),
    **dict.fromkeys(windows.VERDICTS, st.sampled_from([None, *Verdict])),
)


@given(ANY_FACTS)
def test_any_facts_give_lines_that_the_decoder_understands(facts):
    for name, line in status_lines(facts).items():
        decoded = decode_vulnerability(name, line)
        assert name in KNOWN_VULNERABILITIES
        assert (decoded.affected is None) == line.startswith("Unknown"), line
        assert bool(decoded.active) == (line.startswith("Mitigation") or "running" in line), line


CAPTURES = SAMPLES / "windows" / "speculationcontrol"
OF_2018 = {"spectre_v2": MITIGATED, "meltdown": MITIGATED, "spec_store_bypass": OPEN, "l1tf": MITIGATED}
NEWER_CPU = OF_2018 | dict.fromkeys(["meltdown", "l1tf", "mds"], IMMUNE)
READ_FROM_THE_CAPTURES = {
    "client-2023-mmio-vulnerable.txt": NEWER_CPU | {"mmio_stale_data": OPEN},
    "i7-12700-win11-24h2.txt": NEWER_CPU | {"mmio_stale_data": IMMUNE},
    "i7-6560u-1709-no-microcode.txt": {"spectre_v2": OPEN, "meltdown": MITIGATED},
    "ms-readme-2018-08.txt": OF_2018,
    "ms-readme-2019-05.txt": OF_2018 | {"mds": MITIGATED},
    "ms-readme-2023-04.txt": OF_2018 | {"mds": MITIGATED, "mmio_stale_data": MITIGATED},
}


@needs_samples
def test_every_capture_is_decoded():
    assert {file.name: answers(file.read_bytes()) for file in CAPTURES.iterdir()} == READ_FROM_THE_CAPTURES


@needs_samples
@pytest.mark.parametrize("name", [name for name in READ_FROM_THE_CAPTURES if name.startswith("ms-")])
def test_the_prose_and_the_properties_of_a_capture_each_tell_all(name):
    text = (CAPTURES / name).read_text()
    start = text.index("BTIHardwarePresent")
    assert answers(text[:start]) == answers(text[start:]) == READ_FROM_THE_CAPTURES[name]
    assert read_facts(text, name).retpoline is (None if "2018" in name else True)
