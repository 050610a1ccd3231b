"""The Phoronix Test Suite's `security` text, which joins all statuses with ` + `."""

import re

_ITEM = r"[a-z][a-z0-9_]*:\s+(?:Not|Mitigation|Vulnerable|KVM|Unknown|Processor)\b"
# Older releases leave a ` + ` inside a status as it is.
_JOINT = re.compile(rf"(?<!\S)\+\s+(?={_ITEM})")
_BEFORE_FIRST = re.compile(rf"""^(?:[^\0]*?[\s"'>])??(?={_ITEM})""")
_AFTER_LAST = re.compile(r"""(?:["<].*|\+ (?:SELinux|AppArmor|KPTI)\b.*)$""")


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines of any text. Each item of such a list becomes a line, with the number of its own."""
    text, joints = _JOINT.subn(lambda joint: "\n" * joint[0].count("\n") + "\0", text)
    lines = list(enumerate(text.split("\n"), 1))
    if not joints:
        return lines
    return [
        (number, _AFTER_LAST.sub("", item).replace("\\/", "/").rstrip())
        for number, line in lines
        for item in _BEFORE_FIRST.sub("", line, count=1).split("\0")
    ]
