"""Hides the values of a command line that could be secrets, in the line itself and in any other text."""

import contextlib
import hmac
import os
import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

from bootmatrix.mitigations.linux.cmdline import parameter_name, split_arguments, split_words
from bootmatrix.mitigations.linux.parameters import PARAMETERS
from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.record_files import draft_of, sync_folder

HIDDEN = "[hidden]"
_DIGEST = re.compile(r"\[hidden:([0-9a-f]{6}):[0-9a-f]{12}\]")
# A token in base64 can end in `=`, and a URL can hold one. Neither makes a name of what comes before it.
_NAME = re.compile(r"[\w.-]+=(?!=*$)")
_TOKEN = re.compile(r"bootmatrix\.boot=[\w.-]+")
ANY_TOKEN = "bootmatrix.boot=*"


def token_in(text: str) -> str:
    """Boots differ only in this argument. With ANY_TOKEN in its place, a history's boots share the work."""
    return found[0] if (found := _TOKEN.search(text)) else ANY_TOKEN


def hide_values(cmdline: str, asked: str = "") -> str:
    """`asked` has the arguments that the experiment set. Hiding a line again changes nothing."""
    token = token_in(cmdline)
    words = mark_secrets(cmdline.replace(token, ANY_TOKEN), asked)
    if not any(is_secret for _, is_secret in words):
        return cmdline
    key = digest_key()
    shown = (_hidden(word.replace('"', ""), key) if is_secret else word for word, is_secret in words)
    return " ".join(shown).replace(ANY_TOKEN, token)


@lru_cache(maxsize=4096)
def mark_secrets(cmdline: str, asked: str = "") -> tuple[tuple[str, bool], ...]:
    """Returns each word, and whether it must be hidden."""
    # The experiment's come last. An equal one of the host's own stays hidden, as it is in other configs.
    left = Counter(split_arguments(asked))
    marked = []
    for word in reversed(split_words(cmdline)):
        argument = word.replace('"', "")
        left[argument] -= 1
        marked.append((word, left[argument] < 0 and may_be_secret(argument)))
    return tuple(reversed(marked))


def may_be_secret(argument: str) -> bool:
    value = argument.removeprefix(shown_name(argument))
    return bool(argument) and not is_harmless(argument) and not _DIGEST.fullmatch(value)


def shown_name(argument: str) -> str:
    """Returns the name with its `=`. It is empty for a bare word, all of which may be the secret."""
    return found[0] if (found := _NAME.match(argument)) else ""


def have_other_keys(*cmdlines: str) -> bool:
    """Says whether their digests were made with more than one key, and so cannot be compared."""
    return len({key_id for cmdline in cmdlines for key_id in _DIGEST.findall(cmdline)}) > 1


def without_digest(argument: str) -> str:
    return _DIGEST.sub(HIDDEN, argument)


@lru_cache(maxsize=4096)
def _hidden(argument: str, key: bytes) -> str:
    key_id, digest = (hmac.digest(key, text.encode(), "sha256").hex() for text in ("", argument))
    return f"{shown_name(argument)}[hidden:{key_id[:6]}:{digest[:12]}]"


# These arguments of a host's own command line are known to hold no secret.
_SWITCHES = """
    ro rw quiet splash debug single emergency rescue recovery rhgb text rootwait showopts ignore_loglevel
    dis_ucode_ldr nosmp noapic nolapic nox2apic noefi nokaslr kaslr norandmaps nomodeset noresume nosplash
    nosmap nosmep nofsgsbase noxsave noxsaves noxsaveopt nopku nordrand nomce nohlt notsc nowatchdog
    nosoftlockup no_timer_check no_console_suspend no_stf_barrier no5lvl nogbpages nohugeiomap nopat nopv
    nopvspin no_kvmclock no_steal_acc threadirqs irqpoll slab_nomerge slub_nomerge cryptomgr.notests
"""
_SETTINGS = """
    panic rd.shell rd.emergency systemd.watchdog_sec oops panic_on_warn softlockup_panic nmi_watchdog
    console earlyprintk earlycon consoleblank loglevel log_buf_len printk.time vga video vt.handoff splash
    rootfstype rootdelay resume_offset fsck.mode fsck.repair crashkernel net.ifnames biosdevname ipv6.disable
    maxcpus nr_cpus possible_cpus isolcpus nohz nohz_full rcu_nocbs irqaffinity skew_tick preempt psi
    clearcpuid setcpuid idle processor.max_cstate intel_idle.max_cstate intel_pstate amd_pstate cpuidle.off
    cpuidle.governor cpufreq.off cpufreq.default_governor clocksource tsc hpet mce split_lock_detect
    mem numa numa_balancing hugepages hugepagesz default_hugepagesz transparent_hugepage zswap.enabled
    iommu intel_iommu amd_iommu iommu.passthrough iommu.strict swiotlb pci pcie_aspm acpi apic efi reboot
    elevator scsi_mod.use_blk_mq nvme_core.default_ps_max_latency_us nvme_core.io_timeout mem_encrypt
    audit selinux enforcing apparmor security lsm lockdown fips ibt cfi vsyscall debugfs module.sig_enforce
    init_on_alloc init_on_free randomize_kstack_offset page_poison page_alloc.shuffle hardened_usercopy
    slub_debug slab_debug random.trust_cpu kvm_intel.nested kvm_amd.nested kvm_intel.ept kvm_amd.npt
    cgroup_enable cgroup_disable cgroup_no_v1 swapaccount systemd.unified_cgroup_hierarchy systemd.unit
    systemd.show_status systemd.log_level modprobe.blacklist module_blacklist rd.driver.blacklist
    rd.luks.uuid rd.md.uuid plymouth.enable nouveau.modeset i915.modeset nvidia_drm.modeset
"""
_WORD = r"[\w,.:+-]*"
# These also take URLs and iSCSI targets, with a password after a colon. A local path has no colon.
_PATH = r"[\w,.+@/\\()-]*"
_DEVICE = rf"((PART)?(UUID|LABEL)=|ZFS=|/dev/){_PATH}"

_VALUES = {
    **dict.fromkeys([*PARAMETERS, *_SETTINGS.split()], _WORD),
    **dict.fromkeys(["BOOT_IMAGE", "initrd", "init", "rd.lvm.lv"], _PATH),
    **dict.fromkeys(["root", "resume"], _DEVICE),
    "rootflags": r"subvol=[\w@/.-]*",
    "systemd.mask": r"[\w@.-]*",
    "bootmatrix.boot": r"\S*",
}
_BARE = {parameter_name("--"), *_SWITCHES.split(), *_VALUES}


def is_harmless(argument: str) -> bool:
    """The value must have the usual shape too, since a stray quote can pull other arguments into it."""
    name, (_, equals, value) = parameter_name(argument), argument.partition("=")
    if not equals:
        return name in _BARE
    return name in _VALUES and re.fullmatch(_VALUES[name], value) is not None


_SHORTEST = 16
_OF_THIS_PROCESS = secrets.token_bytes(32)


def lasting_key() -> bytes:
    """Returns the key for digests, without which a guess at a value cannot be checked. It may make it."""
    state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    try:
        file = Path(os.environ.get("BOOTMATRIX_KEY_FILE") or f"{state}/bootmatrix/digest.key").expanduser()
    except RuntimeError as error:
        raise InputError("this user has no home folder") from error
    return _read(file)


def digest_key() -> bytes:
    """Results must open in a read-only home too, where values then compare only within one command."""
    try:
        return lasting_key()
    except InputError:
        return _OF_THIS_PROCESS


@cache
def _read(file: Path) -> bytes:
    try:
        if not file.exists():
            _create(file)
        key = file.read_bytes().strip()
    except OSError as error:
        raise InputError(f"{file} cannot be read or made ({error.strerror})") from error
    if len(key) < _SHORTEST:
        raise InputError(f"{file} has fewer than {_SHORTEST} characters")
    return key


def _create(file: Path) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = draft_of(file)
    try:
        draft.touch(mode=0o600, exist_ok=False)
        with draft.open("wb") as output:
            output.write(f"{secrets.token_hex(32)}\n".encode())
            output.flush()
            os.fsync(output.fileno())
        # A link appears whole and replaces nothing, so all who make a key at once end up with the first.
        with contextlib.suppress(FileExistsError):
            file.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(file.parent)


_SHORTEST_PIECE = 8
_SHORTEST_WORD = 4
# Wrapping and quoting put these into a command line: white space, quotes, escapes and a line's time stamp.
_FILLER = re.compile(r"""^\[[\d .:TZ+-]+\]|[\s"'\\]""", re.MULTILINE)
_BETWEEN_FIELDS = re.compile(r"""[\s"'\\:;,@/=?&]+""")
_LOGGED_LINE = re.compile(
    r"""((?i:command line(?: parameters)?(?::| ")) *|(?=BOOT_IMAGE=))(.*?)(", will be passed.*)?$""",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Secrets:
    cmdlines: tuple[str, ...]
    """They are as the host has them. One whose values are already hidden has no secrets."""
    asked: str = ""
    """The experiment set these arguments."""

    @property
    def exist(self) -> bool:
        return bool(self._words)

    def blank(self, text: str) -> str:
        """Hides the values, even wrapped or cut, and any field of one, such as a URL's password."""
        if not text or not self.exist:
            return text
        found = self._places_of_pieces(text)
        for word in filter(text.__contains__, self._words):
            for match in re.finditer(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text):
                found.update(range(match.start() + self._words[word], match.end()))
        return _blanked(text, found)

    def blank_log(self, text: str) -> str:
        """Hides each command line in the kernel's messages, even that of an earlier boot."""
        token = token_in(text)
        return _blank_log(self, text.replace(token, ANY_TOKEN)).replace(ANY_TOKEN, token)

    def blank_console(self, text: str) -> str:
        return self.blank_log(self.blank(text))

    @contextmanager
    def blanking_errors(self) -> Iterator[None]:
        try:
            yield
        except BootmatrixError as error:
            error.args = (self.blank(str(error)),)
            raise

    def _logged_word(self, match: re.Match[str]) -> str:
        """The kernel wraps its line with a backslash, and pays no heed to quotes when it does."""
        word = match[0].replace('"', "")
        is_shown = word == "\\" or word in self.asked.replace('"', "").split() or not may_be_secret(word)
        return match[0] if is_shown else shown_name(word) + HIDDEN

    @cached_property
    def _marked(self) -> list[list[tuple[str, int]]]:
        """Returns the arguments of each line, and how many characters at the start of each may be shown."""
        lines = (mark_secrets(cmdline, self.asked) for cmdline in self.cmdlines)
        bare = ([(word.replace('"', ""), is_secret) for word, is_secret in line] for line in lines)
        return [[(each, len(shown_name(each) if hides else each)) for each, hides in line] for line in bare]

    @cached_property
    def _words(self) -> dict[str, int]:
        """A value as short as `1` is a secret only after its name."""
        whole = {each: shown for line in self._marked for each, shown in line if shown < len(each)}
        values = [argument[shown:] for argument, shown in whole.items()]
        fields = [*values, *(field for value in values for field in _BETWEEN_FIELDS.split(value))]
        # Blanking a word that the line shows anyway, such as `iscsi`, would only point it out.
        public = re.findall(r"\w+", " ".join(each[:shown] for line in self._marked for each, shown in line))
        return whole | {field: 0 for field in fields if len(field) >= _SHORTEST_WORD and field not in public}

    @cached_property
    def _pieces(self) -> dict[str, set[int]]:
        """Returns each stretch of a line that touches a secret, and which of its characters are secret.

        The characters around a value give it away where a cut has left only a few of its own.
        """
        pieces: dict[str, set[int]] = defaultdict(set)
        for line in self._marked:
            text, secret = "", set[int]()
            for argument, shown in line:
                text += _FILLER.sub("", argument[:shown])
                value = _FILLER.sub("", argument[shown:])
                secret.update(range(len(text), len(text) + len(value)))
                text += value
            for start in range(len(text) - _SHORTEST_PIECE + 1):
                if offsets := {offset for offset in range(_SHORTEST_PIECE) if start + offset in secret}:
                    pieces[text[start : start + _SHORTEST_PIECE]] |= offsets
        return dict(pieces)

    def _places_of_pieces(self, text: str) -> set[int]:
        squeezed = _FILLER.sub("", text)
        found = {
            match.start() + offset
            for piece in filter(squeezed.__contains__, self._pieces)
            for match in re.finditer(f"(?={re.escape(piece)})", squeezed)
            for offset in self._pieces[piece]
        }
        if not found:
            return found
        spaced = _FILLER.sub(lambda filler: " " * len(filler[0]), text)
        places = (place for place, character in enumerate(spaced) if character != " ")
        return {place for number, place in enumerate(places) if number in found}


def secrets_of(*cmdlines: str, asked: str = "") -> Secrets:
    return _shared(tuple(each.replace(token_in(each), ANY_TOKEN) for each in cmdlines), asked)


_shared = lru_cache(maxsize=1024)(Secrets)


@lru_cache(maxsize=1024)
def _blank_log(secrets: Secrets, text: str) -> str:
    return _LOGGED_LINE.sub(
        lambda line: line[1] + re.sub(r"\S+", secrets._logged_word, line[2]) + (line[3] or ""),
        _blanked(text, secrets._places_of_pieces(text)),
    )


def _blanked(text: str, places: set[int]) -> str:
    parts: list[str] = []
    end = 0
    for place in sorted(places):
        if place > end or not parts:
            parts += [text[end:place], HIDDEN]
        end = place + 1
    return "".join(parts) + text[end:]
