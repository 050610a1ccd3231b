import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from bootmatrix.results.dataset import number_rows, stretch_starts

SCHEMA = {"name": pl.String, "category": pl.Categorical, "round": pl.Int64, "flag": pl.Boolean}
NAMES = st.sampled_from(["", "a", "b", None])
NUMBERS = st.sampled_from([0, 1, -1, 999_999, 10**18, None])
ROWS = st.lists(st.tuples(NAMES, NAMES, NUMBERS, st.none() | st.booleans()), max_size=8).flatmap(
    lambda few: st.lists(st.sampled_from(few), max_size=20) if few else st.just([])
)


@settings(deadline=None, derandomize=True)
@given(ROWS)
def test_rows_are_numbered_in_the_order_in_which_they_first_occur(rows):
    distinct = list(dict.fromkeys(rows))
    first_rows, of_row = number_rows(pl.DataFrame(rows, SCHEMA, orient="row"))
    assert first_rows.tolist() == [rows.index(row) for row in distinct]
    assert of_row.tolist() == [distinct.index(row) for row in rows]


@settings(deadline=None, derandomize=True)
@given(ROWS)
def test_a_stretch_starts_wherever_a_label_changes(rows):
    starts = stretch_starts(pl.DataFrame(rows, SCHEMA, orient="row"))
    assert starts.tolist() == [at for at, row in enumerate(rows) if at == 0 or row != rows[at - 1]]
