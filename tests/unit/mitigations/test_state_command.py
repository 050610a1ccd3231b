import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import bootmatrix
from support.samples import SAMPLES, needs_samples
from support.states import SKYLAKE

from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES, plain
from bootmatrix.mitigations.pasted.reader import read_statuses
from bootmatrix.util.errors import InputError

FOLDER = "/sys/devices/system/cpu/vulnerabilities"
STATUSES = SKYLAKE.vulnerabilities | {"future_bug": "Mitigation: Microcode"}


def lines(template, statuses=STATUSES):
    return "".join(
        template.format(name=name, label=name.replace("_", " ").capitalize(), status=status) + "\n"
        for name, status in statuses.items()
    )


def state(text, *options):
    return bootmatrix("state", "-", *options, stdin=text if isinstance(text, bytes) else text.encode())


def wrapped_tree(width):
    rows = ["Vulnerabilities:"]
    for name, status in STATUSES.items():
        first, *rest = (status[start : start + width] for start in range(0, len(status), width))
        rows += [
            f"  {name.replace('_', ' ').capitalize() + ':':28}{first}",
            *(" " * 30 + part for part in rest),
        ]
    return rows


@pytest.mark.parametrize(
    "template",
    [
        f"{FOLDER}/{{name}}:{{status}}",
        f"{FOLDER}/{{name}}:1:{{status}}",
        f"{FOLDER}/{{name}} -> {{status}}",
        f"\x1b[35m\x1b[K{FOLDER}/{{name}}\x1b[m\x1b[K:{{status}}",
        f"==> {FOLDER}/{{name}} <==\n{{status}}\n",
        f"::::::::::::::\n{FOLDER}/{{name}}\n::::::::::::::\n{{status}}",
        "==> {name} <==\n{status}\n",
        "{name}:{status}",
        "./{name}:{status}",
        "{name}: {status}",
        "{name:28}{status}",
        "{name}\t{status}",
        "{name}={status}",
        "> {name}:{status}",
        "- {name}: {status}",
        "| `{name}` | {status} |",
        "Vulnerability {label}:   {status}",
        "Vulnérabilité {label}\u00a0:   {status}",
        "{label} 漏洞\uff1a {status}",
    ],
)
def test_each_way_of_listing_the_files_gives_the_same_statuses(template):
    text = f"Results from the lab\nuser@lab:~$ some command\n{lines(template)}user@lab:~$ \n"
    assert read_statuses(text, "paste") == STATUSES


@pytest.mark.parametrize("pad", [str, str.rstrip, lambda row: row.ljust(120)])
def test_lscpu_may_wrap_at_any_column(pad):
    for width in range(12, 70):
        text = "\n".join(map(pad, wrapped_tree(width)))
        assert read_statuses(text, "paste") == STATUSES, width


def test_a_mail_program_may_wrap_the_lines():
    rows = lines("{name}:{status}").splitlines()
    text = "\n".join(textwrap.fill(row, 50, break_on_hyphens=False) for row in rows)
    assert read_statuses(text, "paste") == STATUSES


def test_the_rest_of_lscpu_is_passed_over_and_new_wording_is_kept():
    text = (
        "Model name:  Unknown\nCaches:\n  L1d:  32 KiB\n"
        "Vulnerabilities:\n  Mds:  Not affected\n  New bug:  Partly fixed\nNUMA:\n  NUMA node(s):  1\n"
    )
    assert read_statuses(text, "paste") == {"mds": "Not affected", "new_bug": "Partly fixed"}


@pytest.mark.parametrize("nested", [False, True])
def test_lscpu_json(nested):
    prefix = "" if nested else "Vulnerability "
    items = [{"field": f"{prefix}Spectre v2:", "data": "Mitigation; Retpolines"}]
    items = [{"field": "Vulnerabilities:", "data": None, "children": items}] if nested else items
    text = "$ lscpu -J\n" + json.dumps({"lscpu": [{"field": "CPU max MHz:", "data": "4600,0000"}, *items]})
    assert read_statuses(text, "paste") == {"spectre_v2": "Mitigation; Retpolines"}


def test_sysfs_text_is_preferred_to_lscpus_rewriting_of_it():
    text = f"Vulnerability Meltdown: Mitigation; PTI\n{FOLDER}/meltdown:Mitigation: PTI\n"
    assert read_statuses(text, "paste") == {"meltdown": "Mitigation: PTI"}


def test_json_output_from_a_file_saved_by_powershell(tmp_path):
    file = tmp_path / "state.txt"
    file.write_text(lines("{name}:{status}"), encoding="utf-16", newline="\r\n")
    assert bootmatrix("state", file, "--format", "json").json["vulnerabilities"]["mds"] == {
        "raw": "Mitigation: Clear CPU buffers; SMT vulnerable",
        "affected": True,
        "active": True,
        "protected": True,
        "smt": "vulnerable",
    }


def test_the_table_fits_a_terminal_and_sends_it_no_control_codes(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    output = state(lines("{name}:{status}", STATUSES | {"tsa": "Odd \x1b]0;x\x07 [red]text"})).stdout
    rows = output.splitlines()
    assert all(len(row) <= 80 and row.isprintable() for row in rows)
    assert ["mds", "yes", "yes", "yes", "vulnerable"] in [row.split() for row in rows]
    assert ["tsa", "?", "?", "?"] in [row.split() for row in rows]
    assert "[red]text" in output


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("Architecture: x86_64\n", "no mitigation state found"),
        (lines("{status}"), "have no names"),
        ("BTIHardwarePresent : True\n", "too little of the state of a Windows host"),
        (
            "mds:Not affected\npti:Not affected\nmds:Vulnerable\n",
            "mds has two different statuses, on lines 1 and 3",
        ),
        ('{"lscpu": [{"field": ', "not valid JSON"),
        ('{"lscpu": ' + "[" * 100_000, "lscpu --json"),
        (b"\x7fELF\0\0\0\1", "not text"),
        (b"x" * (2**20 + 1), "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_decoded_is_refused_with_the_cause(text, cause):
    finished = state(text)
    assert (finished.status, finished.stdout) == (2, "")
    assert cause in finished.stderr


def test_a_missing_file_is_bad_input(tmp_path):
    assert bootmatrix("state", tmp_path / "absent").status == 2


PIECES = ["mds", ":", " ", "\n", "Vulnerable", ";", "==> ", " <==", f"{FOLDER}/", "|", "{", '"lscpu"', "\x1c"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20))
def test_any_text_is_read_or_refused(pieces):
    try:
        statuses = read_statuses("".join(pieces), "paste")
    except InputError:
        return
    assert statuses
    assert all(statuses.values())


@needs_samples
def test_every_linux_capture_is_decoded_in_full():
    files = sorted((SAMPLES / "linux-state").glob("*.txt"))
    assert files
    for file in files:
        found = bootmatrix("state", file, "--format", "json").json["vulnerabilities"]
        rows = [row for row in file.read_text().splitlines() if row.partition(":")[2].strip()]
        assert len(found) == sum(not row.startswith("#") for row in rows), file.name
        assert set(found) <= set(KNOWN_VULNERABILITIES)
        assert None not in [item["active"] for item in found.values()], file.name


@needs_samples
def test_portuguese_lscpu_agrees_with_sysfs_of_the_same_boot():
    sysfs, lscpu = (
        {name: plain(status) for name, status in read_statuses(file.read_text(), file.name).items()}
        for file in sorted((SAMPLES / "linux-state").glob("*-zen3-7.0-*"))
    )
    assert sysfs == lscpu


def flags(text):
    found = state(text, "--format", "json").json["vulnerabilities"]
    return {name: (each["affected"], each["active"], each["protected"]) for name, each in found.items()}


SECURITY = (
    "itlb_multihit: KVM: Mitigation of VMX disabled + mds: Vulnerable: Clear buffers attempted no microcode; "
    "SMT vulnerable + meltdown: Vulnerable + new_bug: Not affected + spec_store_bypass: Mitigation of SSB "
    "disabled via prctl + spectre_v1: Mitigation of usercopy/swapgs barriers and __user pointer sanitization "
    "+ spectre_v2: Mitigation of Enhanced IBRS + Retpolines IBPB: conditional BHI: Vulnerable "
    "+ tsx_async_abort: Mitigation of TSX disabled"
)
SECURITY_FORMS = {
    "bare": SECURITY,
    "labelled": f"Security Notes: SELinux + KPTI + {SECURITY}",
    "other items last": f"- lab: {SECURITY} + SELinux",
    "in composite.xml": "<JSON>{}</JSON>".format(
        json.dumps({"cpu-microcode": "0xf0", "security": SECURITY, "python": "3"}).replace("/", "\\/")
    ),
    "system-info": "    Security:  " + SECURITY.replace(" + ", "\n               + "),
    **{f"mail {width}": textwrap.fill(SECURITY, width, break_on_hyphens=False) for width in range(50, 80, 3)},
    "quoted": textwrap.indent(textwrap.fill(SECURITY, 60), "> "),
}


@pytest.mark.parametrize("form", SECURITY_FORMS)
def test_the_security_text_of_the_phoronix_test_suite(form):
    assert flags(SECURITY_FORMS[form]) == {
        "itlb_multihit": (True, False, True),
        "mds": (True, True, False),
        "meltdown": (True, False, False),
        "new_bug": (False, False, True),
        "spec_store_bypass": (True, True, True),
        "spectre_v1": (True, True, True),
        "spectre_v2": (True, True, False),
        "tsx_async_abort": (True, False, True),
    }


CHECKER = """CVE-2018-3639 aka 'Variant 4, speculative store bypass'
* Mitigated according to the /sys interface:  NO  (Vulnerable)
  * SSB mitigation is enabled and active:  NO
> STATUS:  VULNERABLE  (your CPU supports SSBD, but it is off)
"""
LOG = """Spectre V2 : Mitigation: Retpolines
Spectre V2 : User space: Vulnerable
Speculative Store Bypass: Vulnerable
MDS: Vulnerable: Clear CPU buffers attempted, no microcode
TAA: Mitigation: TSX disabled
GDS: Mitigation: Microcode
"""
OTHER_TEXTS = {
    "checker": (CHECKER, "spectre-meltdown-checker"),
    **{
        f"log {prefix}": (textwrap.indent(LOG, prefix), "kernel log")
        for prefix in ("", "[    0.120] ", "<6>[    0.120] ", "[  +0.000002] ", "Mar 01 02:00:00 a kernel: ")
    },
    "one line of the log": ("TAA: Mitigation: TSX disabled\n", "no mitigation state"),
    "prose": ("Status: Vulnerable\nhost:Skylake\nstatus: Vulnerable\n", "no mitigation state"),
    "another file": ("==> notes.txt <==\nNothing new\n", "no mitigation state"),
    "link": ("https://example.com/security/vulnerabilities/stackghost has more\n", "no mitigation state"),
    "failed cat": (f"$ cat {FOLDER}/tsb\ncat: {FOLDER}/tsb: No such file or directory\n", "no mitigation"),
}


@pytest.mark.parametrize("name", OTHER_TEXTS)
def test_no_name_is_invented(name):
    text, cause = OTHER_TEXTS[name]
    alone = state(text)
    assert (alone.status, cause in alone.stderr, "Paste the output of" in alone.stderr) == (2, True, True)
    for template in ("{name}:{status}", "{name}: {status}", "Vulnerability {label}: {status}"):
        assert read_statuses(text + lines(template) + text, "paste") == STATUSES


def test_a_heading_of_the_users_own_makes_no_vulnerabilities():
    assert read_statuses("Lab:\n  Mds: Vulnerable\n  Kernel: 6.1\n", "paste") == {"mds": "Vulnerable"}


@pytest.mark.parametrize(
    "command", ["$ cat {}", "# cat '{}'", "me@lab:~$ sudo cat {}", "[root@lab ~]# cat {}", "> cat {}"]
)
def test_cat_of_one_file_names_its_status(command):
    assert read_statuses(lines(command.format(f"{FOLDER}/{{name}}") + "\n{status}"), "paste") == STATUSES
    for path in ("retbleed", ".../retbleed"):
        text = f"{command.format(path)}\nMitigation: IBRS\nme@lab:~$ "
        assert read_statuses(text, "paste") == {"retbleed": "Mitigation: IBRS"}


def test_cat_of_several_files_names_none():
    assert "have no names" in state(f"$ cat {FOLDER}/mds {FOLDER}/tsa\nVulnerable\nNot affected\n").stderr


def test_tsa_without_microcode_is_active_only_in_a_guest():
    tsa = "Vulnerability Tsa: Vulnerable: Clear CPU buffers attempted, no microcode\n"
    assert flags(tsa) == {"tsa": (True, False, False)}
    assert flags(f"Hypervisor vendor: KVM\n{tsa}") == {"tsa": (True, True, False)}
