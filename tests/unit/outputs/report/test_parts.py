import pytest
from support.sweeps import write_sweep

from bootmatrix.outputs.report import palette
from bootmatrix.outputs.report.charts.labels import distinct_labels
from bootmatrix.outputs.report.page import merged
from bootmatrix.outputs.report.states import state_tables


def test_long_names_are_shortened_but_stay_apart():
    assert distinct_labels(["abcdefghijklmnop", "x"], 9, 1) == [("abcd…mnop",), ("x",)]
    first, second = distinct_labels([f"random write, block size {size}, direct io" for size in (4, 8)], 9, 1)
    assert first != second


def test_a_warning_that_many_hosts_share_is_said_once():
    warnings = ["a: noisy", "a: odd", "b: noisy", "b: odd", "c: noisy", "file: noisy", "no host"]
    found = merged(warnings, ["a", "b", "c"])
    assert found.shared == ["file: noisy", "no host", "a, b, c: noisy"]
    assert found.by_host == {"a": ["a: odd"], "b": ["b: odd"]}


def test_a_state_that_moved_between_rounds_is_shown_by_round(tmp_path):
    boots = write_sweep(tmp_path, rounds=3).read_journal("skylake").boots
    for boot in boots:
        if (boot.config, boot.round) == ("off", 3):
            boot.observed.microcode = ["0xf4"]
        if (boot.config, boot.round) == ("stuff", 1):
            boot.outcome, boot.observed.microcode = "rejected", ["0x1"]
    [table] = state_tables(boots, ["default", "stuff", "off"], "default")
    microcode = next(fact for fact in table.facts if fact.name == "Microcode")
    assert [cell.differs for cell in microcode.cells] == [False, False, True]
    assert microcode.cells[2].readings == ["0xf0 (rounds 1, 2)", "0xf4 (round 3)"]


def luminance(colour):
    channels = [channel / 255 for channel in bytes.fromhex(colour[1:])]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_meets_wcag_contrast(scheme):
    pairs = [(ink, palette.PAPER) for ink in (palette.INK, palette.MUTED, palette.FASTER, palette.SLOWER)]
    pairs.append((palette.MUTED, palette.SHADE))
    pairs += [(palette.INK, fill) for fill in (*palette.FACTORS, palette.REMAINDER)]
    for *pale, strongest in (palette.FASTER_STEPS, palette.SLOWER_STEPS):
        pairs += [(palette.INVERSE, strongest), *((palette.INK, step) for step in pale)]
    for pair in pairs:
        darker, lighter = sorted(luminance(getattr(colour, scheme)) for colour in pair)
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair
