"""The self-check of a Windows host, for people."""

from dataclasses import dataclass

from bootmatrix.mitigations.decode import decode_vulnerability

_NOTHING = "(not reported)"


@dataclass(frozen=True)
class SelfCheck:
    setting: str
    before: dict[str, str]
    ours: dict[str, str]
    microsofts: dict[str, str]
    """Each by vulnerability."""
    rejection: str

    @property
    def disagreements(self) -> list[str]:
        """Either may know more than the other, as with an older module. That is none."""
        return [name for name in self.ours if name in self.microsofts and self._contradict(name)]

    def _contradict(self, name: str) -> bool:
        ours, theirs = (decode_vulnerability(name, side[name]) for side in (self.ours, self.microsofts))
        return any(
            {getattr(ours, fact), getattr(theirs, fact)} == {True, False}
            for fact in ("affected", "active", "protected")
        )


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
