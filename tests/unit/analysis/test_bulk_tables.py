from hypothesis import given, settings
from hypothesis import strategies as st

from bootmatrix.outputs.bulk_tables import as_frame, plain_tables
from bootmatrix.outputs.screen import Column, Row, Screen

COLUMNS = (Column(right=True, gap=1), Column(), Column(gap=1), Column(right=True))


def tables(alphabet):
    text = st.text(alphabet, max_size=6)
    prose = st.just("") | st.text(alphabet, min_size=1, max_size=60)
    cells = st.tuples(text, text.map("x{}".format), st.just("") | text, st.just("") | text)
    extras = {"indent": st.sampled_from([0, 2]), "note": prose, "heading": prose}
    full = st.builds(Row, text, cells, **extras)
    bare = st.builds(Row, prose.map("x{}".format), **extras)
    table = st.builds(lambda first, rest: [*rest, first], full, st.lists(full | bare, max_size=3))
    return st.lists(table, min_size=1, max_size=4)


def one_by_one(rows, width):
    screen = Screen(width, colour=False)
    screen.table(COLUMNS, rows)
    return str(screen)


def in_bulk(many, width):
    return plain_tables(Screen(width, colour=False), COLUMNS, as_frame(COLUMNS, many))


@settings(deadline=None, derandomize=True, max_examples=60)
@given(tables("ab ×µ%"))
def test_plain_tables_that_fit_are_all_laid_out_as_the_screen_does(many):
    assert in_bulk(many, 45) == {number: one_by_one(rows, 45) for number, rows in enumerate(many)}


@settings(deadline=None, derandomize=True, max_examples=60)
@given(tables("abcdefgh ") | tables("abcdefghijkl 日\x1b\n\xad\xa0\u0301"), st.integers(20, 30))
def test_other_tables_are_left_to_the_screen_rather_than_laid_out_differently(many, width):
    for number, text in in_bulk(many, width).items():
        assert text == one_by_one(many[number], width)
