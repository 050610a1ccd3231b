from dataclasses import asdict, replace

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from support.simulation import boots, dataset

from bootmatrix.analysis.compare import compare
from bootmatrix.analysis.model import Comparisons
from bootmatrix.analysis.verdicts import VERDICTS
from bootmatrix.outputs import phrases
from bootmatrix.outputs.bulk_phrases import worded

USUAL = compare(dataset(boots("a", [100, 104, 97]), boots("b", [111, 113, 108]))).comparisons


def near(*edges):
    """Few places, so that rows meet, on both sides of each point where the wording changes."""
    nudges = st.sampled_from([0, 1e-15, 1e-9, 4e-5, 4e-4, 4e-3])
    return st.builds(
        lambda edge, nudge, sign: edge * (1 + sign * nudge),
        st.sampled_from(edges),
        nudges,
        st.sampled_from([1, -1]),
    )


RATIOS = near(0.01, 0.5, 0.9005, 0.99905, 1, 1.00005, 1.00095, 1.0125, 1.0995, 1.125, 2, 10, 1e9)
VALUES = near(1e-5, 0.5, 1, 1.2345, 9.9995, 12.345, 99.995, 999.95, 1000, 4200.5, 9999.5, 1e9, 1e12)
RESULTS = st.builds(
    lambda interval, **changes: replace(USUAL[0], low=interval[0], high=interval[1], **changes),
    st.just((None, None)) | st.tuples(RATIOS, RATIOS).map(sorted),
    ratio=RATIOS,
    verdict=st.sampled_from(VERDICTS),
    value=VALUES,
    baseline_value=VALUES,
    detectable=st.none() | near(0.00095, 0.0125, 0.0995, 1, 30),
    rounds_needed=st.sampled_from([None, 6, 7]),
    boots=st.integers(1, 2),
    baseline_boots=st.integers(1, 2),
)


@settings(deadline=None, derandomize=True, max_examples=30)
@given(st.lists(RESULTS, min_size=1, max_size=12), st.lists(RESULTS, min_size=1, max_size=12))
def test_many_results_read_as_each_does_alone(some, others):
    # Each row again with one field of another, so that a field that the wording overlooks shows.
    results = some + [
        replace(one, **{name: getattr(other, name) for name in names.split()})
        for one in some
        for other in others
        for names in (
            "ratio",
            "low high",
            "verdict",
            "detectable",
            "rounds_needed",
            "boots",
            "baseline_boots",
        )
    ]
    table = pl.DataFrame([asdict(one) for one in results], schema=USUAL.columns.schema)
    found = worded(Comparisons(table, [()] * len(results)))
    assert found.select("value", "baseline_value", "size", "interval", "next_step").rows() == [
        (
            phrases.number(one.value),
            phrases.number(one.baseline_value),
            phrases.result(one)[0],
            phrases.interval(one),
            phrases.next_step(one),
        )
        for one in results
    ]
