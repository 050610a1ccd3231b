import pytest

from bootmatrix.util.tool_output import UnreadableError, by_json_path, by_pattern

LOOSE = r"([\d.]+)"


@pytest.mark.parametrize(
    ("pattern", "output", "number"),
    [
        (r"rate (\S+)", "rate 1.5e3", 1500),
        (r"rate (\S+)", "rate -2", -2),
        (r"^dropped (\d+)$", "sent 5\ndropped 0\n", 0),
        (r"mean=([\d.]+)", "mean=2.5, max=9", 2.5),
        (r"took (\d+)", "took 12.", 12),
        (r"done\.+(\d+)", "done...12", 12),
        (r"level-(\d+)", "level-3", 3),
        (r"^7( +\d+ )", "7   12 9", 12),
    ],
)
def test_a_whole_number_is_read(pattern, output, number):
    assert by_pattern(pattern, output) == number


@pytest.mark.parametrize(
    ("pattern", "output"),
    [
        (f"MHz: {LOOSE}", "MHz: 4600,0000"),
        (f"{LOOSE} MHz", "4600,0000 MHz"),
        (f"^{LOOSE},", "0,31,msec,task-clock"),
        (f"{LOOSE},msec", "0,31,msec,task-clock"),
        (f"rate {LOOSE}", "rate 1,234.5"),
        (f"rate {LOOSE}", "rate 1\u202f234"),
        (f"rate {LOOSE}", "rate 1.5e+06"),
        (f"{LOOSE} ops", "1.5e+06 ops"),
        (f"{LOOSE} ops", "rate -5 ops"),
        (r"rate (\d+)", "rate 12.9"),
        (r"(\d+) ops", "rate .5 ops"),
    ],
)
def test_a_part_of_a_number_is_refused(pattern, output):
    with pytest.raises(UnreadableError, match="only a part"):
        by_pattern(pattern, output)


@pytest.mark.parametrize("text", ["nan", "inf", "1e999", "1_000", "0x10", "1.2.3", "N/A", "\u0663", ""])
def test_what_is_no_number_is_refused(text):
    with pytest.raises(UnreadableError, match="not a number"):
        by_pattern(r"rate (\S*)", f"rate {text}")


def test_two_matches_are_refused():
    with pytest.raises(UnreadableError, match="2 times"):
        by_pattern(r"rate (\S+)", "rate 1\nrate 2\n")


def test_json_is_found_among_messages():
    output = '[warning] slow\n{\n "jobs": [\n  {"percentile": {"99.000000": 7}}\n ]\n}\nbye\n'
    assert by_json_path("jobs.0.percentile.99.000000", output) == 7


@pytest.mark.parametrize(
    "output",
    [
        '{"a": "4600,0000"}',
        '{"a": 4600,0000}',
        '{"a": true}',
        '{"a": null}',
        '{"a": NaN}',
        '{"a": [1]}',
        '{"b": 1}',
        '{"a": 1}\n{"a": 2}',
        '{"outer": [\n{"a": 1}',
        "[" * 100_000,
    ],
    ids=lambda output: output[:24],
)
def test_json_without_the_one_number_is_refused(output):
    with pytest.raises(UnreadableError):
        by_json_path("a", output)
