"""The order in which sweeps ran. Their starts alone do not give it, since a controller's clock can jump."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TypeVar

_T = TypeVar("_T")


@dataclass(frozen=True)
class Start:
    """When a sweep began: by the clock, and among the sweeps that were there before it."""

    folder: Path
    time: datetime
    follows: Sequence[str] = ()
    """As the manifest has them: `SWEEP` in the same experiment's folder, and else `EXPERIMENT/SWEEP`."""


def in_order(sweeps: Iterable[_T], start_of: Callable[[_T], Start]) -> list[_T]:
    """Oldest first. A sweep comes after all that it follows, and the clock decides the rest."""
    dated = sorted(((start_of(each), each) for each in sweeps), key=lambda at: (at[0].time, at[0].folder))
    places = defaultdict(list)
    for place, (start, _) in enumerate(dated):
        places[start.folder.parent.name, start.folder.name].append(place)
    awaited: dict[int, set[int]] = {}
    followers = defaultdict(list)
    for place, (start, _) in enumerate(dated):
        names = (name.rpartition("/") for name in start.follows)
        keys = ((experiment or start.folder.parent.name, sweep) for experiment, _, sweep in names)
        awaited[place] = {earlier for key in keys for earlier in places.get(key, [])} - {place}
        for earlier in awaited[place]:
            followers[earlier].append(place)
    ready = [place for place, earlier in awaited.items() if not earlier]
    ordered = []
    while awaited:
        # An id that was deleted and given again can close a circle, which the clock then breaks.
        place = heapq.heappop(ready) if ready else min(awaited)
        del awaited[place]
        ordered.append(dated[place][1])
        for later in (later for later in followers[place] if later in awaited):
            awaited[later].remove(place)
            if not awaited[later]:
                heapq.heappush(ready, later)
    return ordered


def to_follow(new: Start, earlier: Sequence[Start]) -> list[str]:
    """What a new sweep's manifest says that it follows, of the `earlier` ones, which come oldest first.

    Those are the newest of all, the newest of its experiment, and each that the clock would put after it.
    So the order holds whichever sweeps are deleted later.
    """
    own = [each for each in earlier if each.folder.parent == new.folder.parent]
    followed = [*(each for each in earlier if each.time >= new.time), *own[-1:], *earlier[-1:]]
    names = (f"{each.folder.parent.name}/{each.folder.name}" for each in followed)
    return list(dict.fromkeys(name.removeprefix(f"{new.folder.parent.name}/") for name in names))
