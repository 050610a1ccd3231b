"""What differed between two configs although neither asked for it, and configs that changed nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bootmatrix.analysis.model import Host
from bootmatrix.analysis.notices import Notice
from bootmatrix.results.dataset import Dataset
from bootmatrix.results.records import BootRecord


class Confounds:
    def __init__(self, dataset: Dataset) -> None:
        self._boots: dict[tuple[str, str], list[BootRecord]] = defaultdict(list)
        for sweep in dataset.sweeps:
            for boot in sweep.boots:
                if boot.outcome == "ok":
                    self._boots[boot.host, boot.config].append(boot)

    def same_state(self, host: str, config: str, baseline: str) -> bool:
        return False

    def notices(self, hosts: Sequence[Host], baseline: str, all_pairs: bool) -> Iterator[Notice]:
        yield from ()
