"""Putting together a status that lscpu or a mail program wrapped. lscpu wraps in the middle of a word."""

from bootmatrix.state.decode import plain

_WORDS = frozenset(
    plain(
        "+ - / (locked) __user affected aligned always-on AMD and ASM attempted automatic AVX barriers "
        "before BHI BHI_DIS_S boundary branch/return buffers bypass cache clear conditional CPU dependent "
        "disabled eBPF eIBRS enabled enhanced EPT exit fences file filling flush flushes forced full "
        "generic host huge hypervisor IBPB IBRS IBRS_FW inversion KVM L1D LFENCE load loaded loop "
        "microcode minimal mitigated mitigation mitigations module necessary no not on only pages "
        "PBRSB-eIBRS pointer prctl protection PTE PTI reduced register RET retpoline retpolines return "
        "RSB safe sanitization seccomp sequence SMT speculation speculative split state status STIBP "
        "store stuffing SW swapgs thunk thunks to TSX unknown unprivileged unsupported untrained "
        "user/kernel usercopy usercopy/swapgs userspace via VM VMEXIT VMX vulnerable with without"
    ).split()
)


def rejoin(status: str, rest: str) -> str:
    """White space at the break is often lost in pasting, so the words decide whether there was any."""
    rest = rest.strip()
    if status[-1:] in " :;,":
        return f"{status.rstrip()} {rest}".lstrip()
    last, first = plain(status).split()[-1:], plain(rest).split()[:1]
    whole_words = _WORDS.issuperset(last + first) and "".join(last + first) not in _WORDS
    return f"{status} {rest}" if whole_words and rest[0] not in ":;," else status + rest


def continues(status: str, line: str) -> bool:
    """Whether a line that is not indented under a status reads as the rest of it."""
    words = plain(rejoin(status, line)).split()
    return _WORDS.issuperset(words[-max(len(plain(line).split()), 1) :])
