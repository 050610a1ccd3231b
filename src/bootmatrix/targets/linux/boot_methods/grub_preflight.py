"""What in GRUB's menu or its grubenv would keep a test boot from starting, or its host from coming home."""

import re

from bootmatrix.host.findings import Finding
from bootmatrix.host.remote.scripts import Sections

_UNWRITABLE_FILE_SYSTEMS = {"btrfs", "zfs", "f2fs"}
_LAYERS = {"lvm": "LVM", "diskfilter": "RAID", "cryptodisk": "an encrypted disk"}
_NO_TIMEOUT = re.compile(r"""^\s*(set\s+)?timeout=["']?-1\b""", re.MULTILINE)
_SUPERUSERS = re.compile(r"""^\s*(set\s+)?superusers=["']?\w""", re.MULTILINE)


def grubenv(facts: Sections) -> dict[str, str]:
    return dict(re.findall(r"^(\w+)=(.*)$", facts["grubenv"], re.MULTILINE))


def grub_findings(facts: Sections) -> list[Finding]:
    return [*_one_shot_findings(facts), *_waiting_findings(facts), *_grubenv_findings(facts)]


def _one_shot_findings(facts: Sections) -> list[Finding]:
    folder, menu = facts["grub_folder"], without_comments(facts["grub_cfg"])
    remedy = f"Generate it with: {facts['grub_tools']}-mkconfig -o {folder}/grub.cfg"
    needed = (r"\bload_env\b", r"\bdefault=\"?\$\{?next_entry", r"\bsave_env\b.*\bnext_entry")
    problems = []
    if not all(re.search(pattern, menu) for pattern in needed):
        problems.append((f"{folder}/grub.cfg ignores next_entry, so it cannot boot an entry once", remedy))
    if "custom.cfg" not in menu:
        problems.append(
            (f"{folder}/grub.cfg does not read custom.cfg", f"Enable /etc/grub.d/41_custom. {remedy}")
        )
    if re.search(r"^\s*(set\s+)?default=", without_comments(facts["custom_cfg"]), re.MULTILINE):
        problem = f"{folder}/custom.cfg sets the default entry, which overrides next_entry"
        problems.append((problem, "Use GRUB_DEFAULT in /etc/default/grub instead."))
    return [Finding(check="one_shot", problem=problem, remedy=remedy) for problem, remedy in problems]


def _waiting_findings(facts: Sections) -> list[Finding]:
    menu = without_comments(f"{facts['grub_cfg']}\n{facts['custom_cfg']}")
    generate = f"and run: {facts['grub_tools']}-mkconfig -o {facts['grub_folder']}/grub.cfg"
    findings = []
    if _NO_TIMEOUT.search(menu):
        problem = "GRUB's menu has a timeout of -1, so a boot can wait for a key for ever"
        remedy = f"Give GRUB_TIMEOUT and GRUB_RECORDFAIL_TIMEOUT seconds in /etc/default/grub, {generate}"
        findings.append(Finding(check="menu", problem=problem, remedy=remedy))
    # The menu of a host with entry files always names a superuser, and those files lift the restriction.
    if _SUPERUSERS.search(menu) and not re.search(r"unrestricted|\bblscfg\b", menu):
        problem = (
            "GRUB asks for a password before it boots the default entry, so the host would not come home"
        )
        remedy = f"Add --unrestricted to CLASS in /etc/grub.d/10_linux, {generate}"
        findings.append(Finding(check="menu", problem=problem, remedy=remedy))
    return findings


def _grubenv_findings(facts: Sections) -> list[Finding]:
    places = [_LAYERS[layer] for layer in _LAYERS if layer in facts["grubenv_abstraction"].split()]
    # With env_block, GRUB keeps next_entry in a block that the file system reserves for it.
    uses_env_block = "env_block" in grubenv(facts) and "env_block" in without_comments(facts["grub_cfg"])
    if facts["grubenv_fs"] in _UNWRITABLE_FILE_SYSTEMS and not uses_env_block:
        places.append(facts["grubenv_fs"])
    if places:
        problem = f"grubenv is on {places[0]}, where GRUB cannot write, so a test boot would repeat for ever"
        return [
            Finding(check="grubenv", problem=problem, remedy="Put /boot on a plain ext4 or XFS partition.")
        ]
    if not facts["grubenv_fs"]:
        problem = "grub-probe cannot tell what grubenv is stored on, so GRUB may be unable to write it"
        return [Finding(check="grubenv", problem=problem, remedy="Run grub-probe on it to see why.")]
    return []


def without_comments(text: str) -> str:
    return re.sub(r"^\s*#.*$", "", text, flags=re.MULTILINE)
