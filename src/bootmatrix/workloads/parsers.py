"""Readers for what a pattern or a JSON path cannot express. A metric names one with `parser:`."""

from collections.abc import Callable

from bootmatrix.util.tool_output import by_pattern
from bootmatrix.workloads.readers import diskspd, fio, phoronix, presentmon


def postmark_transactions(output: str) -> float:
    """PostMark prints no count, but each transaction that it completes creates or deletes one file."""
    mixed = r"^\s*{} alone: .*\n\s*Mixed with transactions: (\S+) files"
    return sum(by_pattern(mixed.format(phase), output) for phase in ("Creation", "Deletion"))


PARSERS: dict[str, Callable[[str], float]] = {
    "postmark_transactions": postmark_transactions,
    **fio.PARSERS,
    **diskspd.PARSERS,
    **presentmon.PARSERS,
    **phoronix.PARSERS,
}
