"""Which Zen patches need a BIOS with AMD's 2025 fix to microcode signing (AMD-SB-7033, "EntrySign")."""

# For each CPU, the last revision that Linux counts as signed in the old way. All but a revision's
# last byte names the CPU.
# fmt: off
_LAST_BEFORE_THE_FIX = {revision >> 8: revision for revision in (
    0x8001277, 0x800820F, 0x830107C, 0x860010E, 0x8608108, 0x8701034, 0x8A0000A,
    0xA00107A, 0xA0011DA, 0xA001243, 0xA00820E, 0xA101153, 0xA10124E, 0xA108109, 0xA20102F, 0xA201212,
    0xA404109, 0xA500013, 0xA60120A, 0xA704109, 0xA705208, 0xA708009, 0xA70C009, 0xAA00116, 0xAA00218,
    0xB002146, 0xB008111, 0xB101046, 0xB204031, 0xB404031, 0xB404101, 0xB600031, 0xB608031, 0xB700031,
)}
# fmt: on


def lowest_bios_revision(revision: int, stated: int) -> int:
    """0 if any will do. `stated` is the header's fourth word: a minimum, or in old patches a checksum."""
    minimum = stated if stated >> 8 == revision >> 8 else 0
    last_old = _LAST_BEFORE_THE_FIX.get(revision >> 8, revision)
    return max(minimum, last_old + 1 if revision > last_old else 0)
