import re
import unicodedata

import pytest

from bootmatrix.cli.nightly.summary import Summary


def test_the_first_line_says_whether_to_read_on():
    assert Summary("nightly", "6 of 6 boots ok on 1 host").as_chat() == (
        "bootmatrix `nightly`: 6 of 6 boots ok on 1 host"
    )
    assert Summary("nightly", problems=["it\n  broke"], steps=["a", "b"]).as_chat().splitlines() == [
        "bootmatrix `nightly`: 1 problem, 2 new steps, no sweep",
        *("```", "Problems", "  it broke", "New steps", "  a", "  b", "```"),
    ]


@pytest.mark.parametrize(
    "name",
    ["@channel", "<!here>", "<@U123>", "<https://example.org|click>", "``` *bold*", "&lt;b&gt;", "a_b & c"],
)
def test_a_name_stays_text_and_pings_nobody(name):
    message = Summary(name, problems=[name], steps=[name], results=[name], notes=[name]).as_chat()
    assert not re.search(r"[<>@]|&\w+;", message)
    assert re.findall("`+", message) == ["`", "`", "```", "```"]
    assert unicodedata.normalize("NFKC", message).count(name) == 5


def test_control_characters_are_spelt_out():
    summary = Summary("a\nb", steps=["\x1b[2J\u202e"])
    for text in (summary.as_chat(), summary.as_text()):
        assert "a\\nb" in text
        assert "\\x1b[2J\\u202e" in text


@pytest.mark.parametrize("width", [1, 110, 5000])
def test_a_large_lab_still_gets_one_short_message_and_a_full_log(width):
    lines = [f"{number} {'x' * width}" for number in range(300)]
    summary = Summary("n" * 200, problems=lines, steps=lines, results=lines, notes=["Report: here"])
    message = summary.as_chat()
    assert len(message) < 4000
    assert "Report: here" in message
    left = [int(count) for count in re.findall(r"and (\d+) more", message)]
    assert message.count(" x") + sum(left) == 900
    assert summary.as_text().count(" x") == 900
