"""Where a mitigation's time shows in a profile, if it shows at all."""

import re
from collections.abc import Mapping

from bootmatrix.mitigations.decode import plain

_OWN_SYMBOLS = {
    "spectre_v2": r"__x86_indirect_thunk_\w+",
    "retbleed": r"retbleed_(return_thunk|untrain_ret)|zen_(return_thunk|untrain_ret)|entry_untrain_ret"
    r"|call_depth_return_thunk|__x86_return_skl|__x86_indirect_(call|jump)_thunk_\w+",
    "spec_rstack_overflow": r"srso_\w*(return_thunk|safe_ret|untrain_ret)",
    "indirect_target_selection": r"its_return_thunk|__x86_indirect_its_thunk_\w+",
    "spectre_bhi": r"clear_bhb_loop\w*",
    "ibpb": r"(write|entry)_ibpb",
}
_MITIGATION = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _OWN_SYMBOLS.items()))

_ORDINARY = "spreads over ordinary code"
_VERW = "clears buffers on each return to user space, in the kernel's entry code"
_WITHOUT_SYMBOL = (
    ("meltdown", r"\bpti\b", "page-table isolation lands in the kernel's entry code and in later TLB misses"),
    *((name, "clear cpu buffers", _VERW) for name in ("mds", "tsx_async_abort", "mmio_stale_data", "tsa")),
    ("reg_file_data_sampling", "clear register file", _VERW),
    ("spectre_v1", "swapgs barriers and", "its fences are inlined in system calls and copies"),
    ("spectre_v2", r"^mitigation ibrs", "IBRS lands in the kernel's entry code and in all its branches"),
    ("spectre_v2", r"enhanced|automatic ibrs", f"enhanced or automatic IBRS {_ORDINARY}"),
    ("spectre_v2", "bhi_dis_s", f"BHI_DIS_S {_ORDINARY}"),
    ("spectre_v2", "rsb filling", "RSB filling lands in __switch_to_asm"),
    ("spectre_v2", "ibpb (conditional|always-on)", "IBPB between tasks can land in switch_mm_irqs_off"),
    ("spectre_v2", "stibp (always-on|forced)", f"STIBP {_ORDINARY}"),
    ("spec_store_bypass", r"bypass disabled($| via prctl and seccomp)", f"SSBD {_ORDINARY}"),
    *(
        (name, "^mitigation microcode", f"its microcode {_ORDINARY}")
        for name in ("gather_data_sampling", "srbds")
    ),
)
_WITH_INTERRUPTS_OFF = (
    ("spectre_v2", "bhi sw loop", "the BHI loop"),
    ("retbleed", "untrained return thunk|ibpb", "its work on each entry"),
    ("spec_rstack_overflow", r"safe ret|^mitigation ibpb$", "its work on each entry"),
)


def mitigation_of(kernel_symbol: str) -> str | None:
    found = _MITIGATION.fullmatch(kernel_symbol)
    return next(name for name, text in found.groupdict().items() if text) if found else None


def unseen(statuses: Mapping[str, str], by_timer: bool) -> list[tuple[str, str]]:
    """Returns the active mitigations that have no symbol in a profile, each with where its time goes."""
    rules = list(_WITHOUT_SYMBOL)
    if by_timer:
        why = "runs with interrupts off, where the timer takes no samples"
        rules += [(name, pattern, f"{what} {why}") for name, pattern, what in _WITH_INTERRUPTS_OFF]
    return [
        (name, where) for name, pattern, where in rules if re.search(pattern, plain(statuses.get(name, "")))
    ]
