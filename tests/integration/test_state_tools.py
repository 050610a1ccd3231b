"""The decoder and the probe's patterns against the real grep, tail and lscpu of this machine."""

import subprocess
from pathlib import Path

import pytest
from support.cli import bootmatrix

from bootmatrix.mitigations.decode import plain
from bootmatrix.mitigations.linux.proof import KERNEL_CONFIG_PATTERN, KERNEL_LOG_PATTERN

FOLDER = Path("/sys/devices/system/cpu/vulnerabilities")


@pytest.mark.skipif(not FOLDER.is_dir(), reason="this kernel reports no vulnerabilities")
@pytest.mark.parametrize(
    "command",
    ["grep -r .", f"grep --color=always -n . {FOLDER}/*", "tail -n +1 *", "lscpu", "lscpu --json"],
)
def test_this_machines_state_is_read_from_each_tool(command):
    output = subprocess.run(command, shell=True, cwd=FOLDER, capture_output=True, check=True).stdout
    found = bootmatrix("state", "-", "--format", "json", stdin=output).json["vulnerabilities"]
    expected = {file.name: plain(file.read_text()) for file in FOLDER.iterdir()}
    assert {name: plain(item["raw"]) for name, item in found.items()} == expected


@pytest.mark.parametrize(
    ("pattern", "wanted", "others"),
    [
        (
            KERNEL_LOG_PATTERN,
            [
                "RETBleed: Ignoring unknown retbleed option (stuff).",
                "Spectre V2 : ibrs selected but CPU doesn't have IBRS. Switching to AUTO select",
                "Unsupported mitigations=auto,no_guest_host, system may still be vulnerable",
                "ITS: RSB stuff mitigation not supported, using default",
                "microcode: Current revision: 0x000000f0",
                'Unknown kernel command line parameters "x=1", will be passed to user space.',
            ],
            ["EXT4-fs (sda2): mounted filesystem", "pci 0000:00:01.0: enabling device"],
        ),
        (
            KERNEL_CONFIG_PATTERN,
            [
                "CONFIG_MITIGATION_CALL_DEPTH_TRACKING=y",
                "# CONFIG_CALL_DEPTH_TRACKING is not set",
                "CONFIG_CPU_IBRS_ENTRY=y",
                "# CONFIG_CPU_MITIGATIONS is not set",
                'CONFIG_CMDLINE="pti=on"',
            ],
            ["CONFIG_CMDLINE_PARTITION=y", "CONFIG_HAVE_CALL_THUNKS=y", "CONFIG_EXT4_FS=y"],
        ),
    ],
    ids=["log", "config"],
)
def test_grep_selects_what_the_proof_reads(pattern, wanted, others):
    text = "\n".join(wanted + others)
    selected = subprocess.run(["grep", "-E", pattern], input=text, capture_output=True, text=True, check=True)
    assert selected.stdout.splitlines() == wanted
