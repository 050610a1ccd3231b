"""How far a measured gain can be trusted, once the best of several is picked."""

import math
from collections.abc import Iterable, Sequence

from scipy.special import stdtrit

from bootmatrix.analysis.contrasts import LEVEL
from bootmatrix.analysis.model import CONTROL, Comparison, Geomean
from bootmatrix.analysis.notices import Notice, listed

_CLOCK = "clock"
_LARGEST_LOG = 350


def widened(gain: Geomean, rivals: int) -> tuple[float, float] | tuple[None, None]:
    """The best of many was probably lucky. Bonferroni's intervals hold for all, so also for the winner."""
    if gain.low is None or gain.high is None or gain.df is None:
        return None, None
    if rivals <= 1:
        return gain.low, gain.high
    factor = stdtrit(gain.df, 1 - LEVEL / 2 / rivals) / stdtrit(gain.df, 1 - LEVEL / 2)
    spread = math.exp(min(_LARGEST_LOG, math.log(gain.high / gain.ratio) * factor))
    return gain.ratio / spread, gain.ratio * spread


def doubt(
    gain: Geomean, workloads: Iterable[str], confounds: Sequence[Notice], results: Sequence[Comparison]
) -> str:
    """`workloads` are all that any config of the host was measured on. The others concern this config."""
    if lacking := sorted(set(workloads) - set(gain.workloads)):
        return f"it has no result for {listed(lacking)}, so its mean is not like the others'"
    for notice in confounds:
        if not notice.metrics or any(workload in gain.workloads for workload, _ in notice.metrics):
            return notice.text
    for control in (
        one for one in results if one.workload == CONTROL and (one.primary or one.metric == _CLOCK)
    ):
        if control.verdict == "faster" and gain.ratio > 1 and control.ratio >= (gain.low or gain.ratio):
            witness = "the control" if control.primary else "the effective clock"
            return f"{witness} is {control.ratio - 1:.1%} faster too, which could be all of its gain"
    return ""
