"""A survey's raw answers in a form that can be published. Only what is known to be harmless is shown."""

import re
from collections.abc import Callable

from bootmatrix.host.shell import Sections
from bootmatrix.mitigations.linux.cmdline import split_words
from bootmatrix.mitigations.linux.secrets import HIDDEN, is_harmless, secrets_of, shown_name

# A section goes by the first word of its name. Proxmox's partitions put `on UUID` before that.
_KIND = re.compile(r"(?:on \S+ )?(\S*)")
_PLAIN_SECTIONS = """
    boot_id systemd systemd_version os_release watchdog encrypted cpuinfo end efi lockdown suse_loader
    bootctl free_kib writable image proxmox proxmox_partition fat grub_tools own_grubenv grub_program
    menu_file fs_uuid grubenv_fs grubenv_abstraction kernel_files lease lease_age pending_restart bitlocker
    windows_boot windows_kernel windows_registry windows_computer windows_cores windows_device_guard
    windows_defender windows_power_plan windows_hotfixes
""".split()  # noqa: SIM905

# In GRUB's scripts, a quote or a backslash can carry a word over a semicolon or the end of a line.
_WORD = r"""(?!#)(?:'[^']*'|"(?:\\.|[^"\\])*"|\\\r?\n|\\.|\$\{\w+\}|[^\s;{}])++"""
_STATEMENT = re.compile(rf"#[^\n]*|{_WORD}(?:[ \t]+{_WORD})*+", re.DOTALL)
_MARKER = re.compile(r"### (BEGIN|END) /etc/grub\.d/[\w.-]+ ###")
_OPERAND = re.compile(r"""["']?(x?\$\{?\w.*|[/(].*|-?\w{0,3}|true|false|[!=\]]+)["']?""")

_PLAIN_COMMANDS = re.compile(
    r"fi|done|true|false|function|insmod|rmmod|search(\.\w+)?|probe|(load|save)_env|source|export"
    r"|unset|configfile|blscfg|initrd(efi|16)?|devicetree|terminal_(in|out)put|serial|loadfont|load_video|boot"
    r"|savedefault|recordfail|gfxmode|initrdfail|fwsetup|sleep|menuentry|submenu|btrfs-[\w-]+|title|version"
    r"|sort-key|architecture|id|grub_(arg|class)|default|timeout|editor|console-mode|auto-\w+"
)
_KERNEL_COMMANDS = re.compile(r"linux(efi|16)?|efi|uki|chainloader|multiboot2?|module2?")
_SECRET_COMMANDS = re.compile(r"password(_pbkdf2)?|grub_users|cryptomount|machine-id|echo")
_PLAIN_VARIABLES = re.compile(
    r"default|fallback|root|prefix|timeout(_style)?|(next|saved|prev|prev_saved)_entry|chosen|boot_once|lang"
    r"|boot_(success|counter|indeterminate)|menu_\w+|menuentry_id_option|have_grubenv|recordfail|initrdfail"
    r"|gfx(mode|payload)|linux_gfx_mode|font|theme|pager|locale_dir|env_block|btrfs_\w+|blsdir|bootmatrix_\w+"
)
_KNOWN_REFERENCE = re.compile(r"\$\{?((default_)?kernelopts|tuned_params|vt_handoff|extra_cmdline)\}?")
_KEYWORDS = re.compile(r"\s*((if|then|else|elif|while|do|set|!)(\s+|$))*")
_CRYPTTAB_OPTIONS = re.compile(
    r"luks|plain|swap|discard|noauto|nofail|initramfs|_netdev|x-initrd\.attach|tpm2-(device|pcrs)=[\w+]+"
)
_EVERYWHERE = (
    (r"\b([a-z][a-z0-9+]*://)\S+", rf"\1{HIDDEN}"),
    (r"(\((?:https?|tftp),)\S+", rf"\1{HIDDEN}"),
    (r"(/home/|\\Users\\)[^/\\\s]+", rf"\1{HIDDEN}"),
    # These names of disks hold their serial numbers.
    (r"(/by-id/)[^\s'\"]+", rf"\1{HIDDEN}"),
    (r"""(--users[ =]+)("[^"]*"|'[^']*'|\S+)""", rf"\1{HIDDEN}"),
)


class Redactor:
    """It remembers what it has hidden, since a message may quote any of that."""

    def __init__(self, sections: Sections) -> None:
        self.hidden: list[str] = []
        self._machine_ids: dict[str, int] = {}
        self._secrets = secrets_of(sections["cmdline"])
        self.answers = {self.plain(name): self._section(name, text) for name, text in sections.items()}

    def plain(self, text: str) -> str:
        """Hides what has a telling shape. A machine id gets a number, since files are matched by it."""
        for pattern, replacement in _EVERYWHERE:
            text = re.sub(pattern, replacement, text)
        ids = self._machine_ids
        return re.sub(r"\b[0-9a-f]{32}\b", lambda id_: f"[id {ids.setdefault(id_[0], len(ids) + 1)}]", text)

    def arguments(self, cmdline: str) -> str:
        return " ".join(map(self._argument, split_words(cmdline)))

    def _section(self, name: str, text: str) -> list[str]:
        kind = _KIND.findall(name)[0]
        by_line: dict[str, Callable[[str], str]] = {
            **dict.fromkeys(_PLAIN_SECTIONS, str),
            **dict.fromkeys(("entry", "loader_conf", "grubenv"), self._statement),
            "cmdline": self.arguments,
            "files": self._file_line,
            "kernel_config": self._config_line,
            "crypttab": self._crypttab_line,
            "user": lambda line: line if line.isdecimal() else HIDDEN,
            # The firmware's description of a disk or a network card can hold its serial number.
            "efi_entry": lambda line: " ".join(re.findall(r"\\EFI\\[\w\\.-]+?\.efi", line, re.I)) or HIDDEN,
        }
        if kind == "kernel_log":
            return self.plain(self._secrets.blank_log(text)).splitlines()
        if kind in ("grub_cfg", "custom_cfg"):
            return self.plain(_STATEMENT.sub(lambda found: self._statement(found[0]), text)).splitlines()
        return [self.plain(by_line.get(kind, lambda _: HIDDEN)(line)) for line in text.split("\n") if line]

    def _argument(self, word: str) -> str:
        bare = word.replace('"', "")
        if not bare or is_harmless(bare) or _KNOWN_REFERENCE.fullmatch(bare):
            return word
        self.hidden.append(word)
        return shown_name(bare) + HIDDEN

    def _statement(self, text: str) -> str:
        """Takes one command of a GRUB script, or one line of a loader's other files."""
        if text.lstrip().startswith("#"):
            return text if _MARKER.fullmatch(text) else "#"
        rest = _KEYWORDS.sub("", text, count=1)
        if not rest:
            return text
        lead, rest = text.removesuffix(rest), re.sub(r"\\\r?\n", " ", rest)
        if assigned := re.fullmatch(r"(\w+)=(?!=)(.*)", rest, re.DOTALL):
            return f"{lead}{self._assignment(assigned[1], assigned[2])}"
        words = split_words(rest) or [""]
        if _PLAIN_COMMANDS.fullmatch(words[0]):
            return text
        if _SECRET_COMMANDS.fullmatch(words[0]):
            self.hidden += words[1:] if words[0] != "echo" else []
            return f"{lead}{words[0]} {HIDDEN}"
        if words[0] in ("[", "test"):
            operands = (each if _OPERAND.fullmatch(each) else HIDDEN for each in words[1:])
            return lead + " ".join([words[0], *operands])
        shown = 2 if _KERNEL_COMMANDS.fullmatch(words[0]) else int(words[0] == "options")
        return lead + " ".join([*words[:shown], *map(self._argument, words[shown:])])

    def _assignment(self, name: str, value: str) -> str:
        if _PLAIN_VARIABLES.fullmatch(name):
            return f"{name}={value}"
        if re.search("opts|params|cmdline|handoff", name):
            return f"{name}=" + self.arguments(re.sub(r"""(?s)^(["'])(.*)\1$""", r"\2", value))
        self.hidden.append(value)
        return f"{name}={HIDDEN}"

    def _file_line(self, line: str) -> str:
        name, _, text = line.partition(":")
        return f"{name}:{self.arguments(text)}" if name == "proc/cmdline" else line

    def _config_line(self, line: str) -> str:
        name, _, text = line.partition("=")
        built_in = text[1:-1].replace('\\"', '"')
        return f'{name}="{self.arguments(built_in)}"' if name == "CONFIG_CMDLINE" else line

    def _crypttab_line(self, line: str) -> str:
        """The survey goes by whether there is a key, and by the names of the options."""
        if line.strip()[:1] in ("", "#"):
            return line.strip()[:1]
        name, device, key, options = [*line.split(), "none", "none", "none"][:4]
        self.hidden += [device] + [key] * (key not in ("none", "-"))
        shown = (
            each if each == "none" or _CRYPTTAB_OPTIONS.fullmatch(each) else self._argument(each)
            for each in options.split(",")
        )
        return f"{name} {HIDDEN} {key if key in ('none', '-') else HIDDEN} {','.join(shown)}"
