"""Putting together a status that lscpu or a mail program wrapped. lscpu wraps in the middle of a word."""

from bootmatrix.mitigations.decode import plain

_WORDS = frozenset(
    plain(
        "+ - / (locked) __user affected aligned always-on AMD and ASM attempted automatic AVX barriers "
        "before BHI BHI_DIS_S boundary branch/return buffers bypass cache clear conditional CPU dependent "
        "disabled eBPF eIBRS enabled enhanced EPT exit fences file filling flush flushes forced full "
        "generic host huge hypervisor IBPB IBRS IBRS_FW inversion KVM L1D LFENCE load loaded loop "
        "microcode minimal mitigated mitigation mitigations module necessary no not of on only pages plus "
        "PBRSB-eIBRS pointer prctl protection PTE PTI reduced register RET retpoline retpolines return "
        "RSB safe sanitization seccomp sequence SMT speculation speculative split SSB state status STIBP "
        "store stuffing SW swapgs thunk thunks to TSX unknown unprivileged unsupported untrained "
        "user/kernel usercopy usercopy/swapgs userspace via VM VMEXIT VMX vulnerable with without"
    ).split()
)


def rejoin(status: str, rest: str) -> str:
    """White space at the break is often lost in pasting, so the words decide whether there was any."""
    head, rest = status.strip(), rest.strip()
    last, first = plain(head).split()[-1:], plain(rest).split()[:1]
    if not head or rest[0] in ":;," or (head[-1] not in ":;," and _one_word("".join(last), "".join(first))):
        return head + rest
    between_words = status[-1] in " :;," or _WORDS.issuperset(last + first)
    return f"{head} {rest}" if between_words else head + rest


def continues(status: str, line: str) -> bool:
    """Whether a line that is not indented under a status reads as the rest of it."""
    words = plain(rejoin(status, line)).split()
    return _WORDS.issuperset(words[-max(len(plain(line).split()), 1) :])


def _one_word(start: str, rest: str) -> bool:
    if start in _WORDS:
        return start + rest in _WORDS
    return any(word.startswith(start + rest) for word in _WORDS)
