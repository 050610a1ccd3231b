"""Which commits of a history hold which others' changes. Commits are numbered, parents first."""

from collections.abc import Sequence

import numpy as np

from bootmatrix.analysis.arrays import Flags, Floats, Integers

_ROWS_AT_ONCE = 512


class Ancestry:
    """Commit 0 is the good end and the last is the bad end.

    A commit with no parents lies outside the range. It is no suspect, and is there as a suspect's parent.
    """

    def __init__(self, parents: Sequence[Sequence[int]]) -> None:
        self.parents, self.size = parents, len(parents)
        self.suspects = np.array([bool(each) for each in parents])
        # A kernel's release has some 15,000 commits, so each pair gets only a bit.
        self._bits = np.zeros((self.size, (self.size + 7) // 8), dtype=np.uint8)
        for commit, own in enumerate(parents):
            for parent in own:
                self._bits[commit] |= self._bits[parent]
            self._bits[commit, commit // 8] |= bool(own) << (7 - commit % 8)
        self.lacks_good = np.arange(self.size) > 0
        """It marks the commits of branches that began before the good end, and lack its changes."""
        for commit, own in enumerate(parents):
            if own:
                self.lacks_good[commit] = all(self.lacks_good[parent] for parent in own)
        self._is_line = all(list(own) == [commit] for commit, own in enumerate(parents[1:]))

    @classmethod
    def line(cls, size: int) -> "Ancestry":
        return cls([[], *([commit] for commit in range(size - 1))])

    def held_by(self, commits: Sequence[int] | Integers) -> Flags:
        """Returns a row for each of these commits, which marks the suspects that it holds."""
        return np.unpackbits(self._bits[commits], axis=1, count=self.size).astype(bool)

    def holders(self, commit: int) -> Flags:
        found: Flags = self._bits[:, commit // 8] & (1 << (7 - commit % 8)) > 0
        return found

    def weight_behind(self, weights: Floats) -> Floats:
        """Returns for each commit the sum of the weights of the suspects that it holds."""
        if self._is_line:
            return np.cumsum(weights * self.suspects)
        parts = np.array_split(np.arange(self.size), self.size // _ROWS_AT_ONCE + 1)
        return np.concatenate([self.held_by(rows) @ weights for rows in parts])
