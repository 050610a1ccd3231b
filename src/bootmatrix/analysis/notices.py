"""Warnings, each tied to the results that it concerns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_MOST_NAMES = 5


@dataclass(frozen=True)
class Notice:
    host: str
    text: str
    configs: tuple[str, ...] = ()
    """Empty for a notice about the host as a whole, which no single result carries."""
    against: str | None = None
    """Set if the notice holds only for the comparison with this baseline."""
    metrics: tuple[tuple[str, str], ...] = ()
    """Workloads and their metrics. Empty for all of them."""

    def __str__(self) -> str:
        return f"{self.host}: {self.text}"


class NoticeBoard:
    """Finds a result's notices in constant time."""

    def __init__(self, notices: Iterable[Notice]) -> None:
        self._texts: dict[tuple[object, ...], list[str]] = defaultdict(list)
        self._configs: set[tuple[str, str]] = set()
        for notice in notices:
            text = str(notice)
            for config in notice.configs:
                self._configs.add((notice.host, config))
                for metric in notice.metrics or [None]:
                    self._texts[notice.host, config, notice.against, metric].append(text)

    def about(
        self, host: str, config: str, baseline: str, metrics: Iterable[tuple[str, str]]
    ) -> tuple[str, ...]:
        if (host, config) not in self._configs and (host, baseline) not in self._configs:
            return ()
        sides = ((config, baseline), (config, None), (baseline, None))
        found = (self._texts.get((host, *side, metric), ()) for metric in (None, *metrics) for side in sides)
        return tuple(dict.fromkeys(text for texts in found for text in texts))


def listed(names: Sequence[str], joint: str = "and") -> str:
    if len(names) > _MOST_NAMES:
        return f"{', '.join(names[: _MOST_NAMES - 1])} {joint} {len(names) - _MOST_NAMES + 1} more"
    return f"{', '.join(names[:-1])} {joint} {names[-1]}" if len(names) > 1 else names[0]


def listed_metrics(metrics: Iterable[tuple[str, str]]) -> str:
    return listed([f"{workload} {metric}" for workload, metric in metrics])
