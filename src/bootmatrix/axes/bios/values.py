"""When two BIOS versions, or two values of an attribute, are the same."""

import re


def is_version(wanted: str, reported: str) -> bool:
    """Makers put a letter before the number that their download page gives: 1.80 reports as P1.80."""
    prefix = "[a-z]?" if wanted[:1].isdigit() else ""
    return re.fullmatch(prefix + re.escape(wanted), reported, re.IGNORECASE) is not None


def is_value(wanted: str, reported: str) -> bool:
    return wanted.casefold() == reported.strip().casefold()
