"""The self-check of a Windows host, for people."""

from bootmatrix.sweep.self_check import SelfCheck

_NOTHING = "(not reported)"


def self_check_text(check: SelfCheck) -> str:
    lines = [f"restarted with {check.setting}, and restored"]
    for name in dict.fromkeys([*check.ours, *check.microsofts]):
        lines.append(f"  {name}{'  DISAGREES' * (name in check.disagreements)}")
        if check.before.get(name) != check.ours.get(name):
            lines.append(f"    before      {check.before.get(name, _NOTHING)}")
        lines.append(f"    bootmatrix  {check.ours.get(name, _NOTHING)}")
        lines.append(f"    Microsoft   {check.microsofts.get(name, _NOTHING)}")
    if check.rejection:
        lines.append(f"  The setting did not take effect: {check.rejection}")
    if check.disagreements:
        lines.append(
            "  The two readings disagree. Do not trust a sweep of this host until that is explained."
        )
    elif not check.rejection:
        lines.append("  The setting took effect, and the two readings agree.")
    return "\n".join(lines)
