"""The control is pure arithmetic, which no mitigation slows. If it moves, something else has changed."""

from collections.abc import Iterator

import polars as pl

from bootmatrix.analysis.model import CONTROL
from bootmatrix.analysis.notices import Notice

_CLOCK = "clock"
_BEYOND_DOUBT = 0.03
"""Where there is no interval to go by: more than one boot usually differs from the next."""


def moved_controls(comparisons: pl.DataFrame) -> Iterator[Notice]:
    if comparisons.is_empty():
        return
    far = (pl.min_horizontal("boots", "baseline_boots") < 2) & (pl.col("ratio").log().abs() > _BEYOND_DOUBT)
    has_moved = (pl.col("workload") == CONTROL) & (pl.col("verdict").is_in(["faster", "slower"]) | far)
    pair = ("host", "config", "baseline")
    for host, config, baseline, ratio in comparisons.filter("primary", has_moved)[*pair, "ratio"].iter_rows():
        text = (
            f"the control is {abs(ratio - 1):.1%} {'faster' if ratio > 1 else 'slower'} under {config} than "
            f"under {baseline}. No mitigation touches it, so something else differs too, such as the clock"
        )
        yield Notice(host, text, (config,), baseline)
    clocks = comparisons.filter(pl.col("metric") == _CLOCK, has_moved)
    for host, config, baseline, ours, theirs in clocks.select(*pair, "value", "baseline_value").iter_rows():
        text = (
            f"the effective clock is {ours:.0f} MHz under {config} and {theirs:.0f} MHz under {baseline}, "
            "which moves every result. Fix it with `governor` and `turbo`, or check the BIOS"
        )
        yield Notice(host, text, (config,), baseline)
