import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from support.simulation import boots, dataset

from bootmatrix.analysis.compare import compare
from bootmatrix.outputs import data, markdown, phrases, terminal

A, B = [100.3, 104.1, 97.2], [111.2, 113.4, 108.1]


@pytest.fixture(scope="module")
def awkward():
    names = {
        "workload": "a workload with a name that goes on " * 3,
        "metric": "遅延" * 20,
        "unit": "requests/second",
    }
    return compare(
        dataset(
            *(
                boots(config, [value * 1e7 for value in values], host=host, **names)
                for host in ("short", "h" * 90)
                for config, values in {"smt+pti+retbleed" * 6: A, "b": B, "c" * 50: B[::-1]}.items()
            )
        ),
        all_pairs=True,
    )


@pytest.mark.parametrize("width", [20, 40, 60, 80, 132])
def test_every_line_fits_and_no_figure_is_cut(awkward, width):
    text = terminal.render(awkward, width, colour=False)
    assert max(map(cell_len, text.splitlines())) <= width
    assert "1.11G" in text
    assert text.count("遅") >= 20


def test_colour_changes_no_character(awkward):
    coloured, plain = (terminal.render(awkward, 80, colour) for colour in (True, False))
    assert coloured != plain
    stripped = re.sub(r"\x1b\[[\d;]*m", "", coloured)
    assert [line.rstrip() for line in stripped.splitlines()] == plain.splitlines()


@pytest.mark.parametrize(
    ("ratio", "low", "high", "verdict", "words"),
    [
        (1.12, 1.1, 1.14, "faster", "12% faster +10% to +14%"),
        (0.92, 0.9, 0.94, "slower", "8% slower -10% to -6%"),
        (24, 22, 26, "faster", "24× faster 22× to 26×"),
        (0.25, 0.2, 0.3125, "slower", "4× slower 3.2× to 5×"),
        (0.25, 0.05, 1.25, "inconclusive", "0.25× inconclusive 0.05× to 1.25×"),
        (1.004, 0.999, 1.009, "equivalent", "+0.4% equivalent -0.1% to +0.9%"),
        (1, 0.9997, 1.00001, "equivalent", "0% equivalent -0.03% to 0%"),
    ],
)
def test_results_in_words(awkward, ratio, low, high, verdict, words):
    result = replace(awkward.geomeans[0], ratio=ratio, low=low, high=high, verdict=verdict)
    assert " ".join([*phrases.result(result), phrases.interval(result)]) == words


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (419.23, "419.2"),
        (4200, "4,200"),
        (9999.7, "10,000"),
        (310903.4, "310,903"),
        (0.00125, "0.00125"),
        (2e15, "2e+15"),
    ],
)
def test_numbers(value, text):
    assert phrases.number(value) == text


def test_an_inconclusive_result_gives_its_reason_before_the_next_step(awkward):
    result = replace(awkward.geomeans[0], verdict="inconclusive", detectable=0.04, rounds_needed=8)
    advice = "could have seen 4%; about 8 rounds would settle it"
    assert phrases.next_step(replace(result, low=0.99, high=1.04)) == advice
    assert phrases.next_step(replace(result, reason="may be chance")) == f"may be chance; {advice}"


VALUES = st.none() | st.sampled_from([0, -1, 1, 2, 1e-300, 1e300]) | st.floats(0.001, 1e6)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(VALUES, max_size=4), min_size=6, max_size=6))
def test_any_values_and_gaps_can_be_shown_in_every_format(columns):
    series = [boots("abc"[at % 3], values, workload="vw"[at // 3]) for at, values in enumerate(columns)]
    found = compare(dataset(boots("a", [1], workload="x"), *series), all_pairs=True)
    results = json.loads(data.as_json(found))
    for one in results["comparisons"] + results["geomeans"]:
        assert one["low"] is None or 0 < one["low"] <= one["ratio"] <= one["high"]
    assert len(data.as_csv(found).splitlines()) == 1 + len(results["comparisons"] + results["geomeans"])
    assert max(map(len, terminal.render(found, 80, colour=False).splitlines())) <= 80
    assert markdown.render(found).startswith("# typed")


@pytest.mark.parametrize(("rounds", "is_coarse"), [(1, False), (3, True)])
def test_one_boot_a_side_is_not_blamed_on_coarse_readings(rounds, is_coarse):
    [found] = compare(dataset(boots("a", [7] * rounds), boots("b", [7] * rounds))).comparisons
    assert (found.reason == "the readings are too coarse to tell") == is_coarse
