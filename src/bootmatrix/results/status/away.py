"""The hosts that a sweep took from home, and that none has proven to be back."""

import contextlib
import os
import time
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import unquote

from bootmatrix.results.status.listing import Listed
from bootmatrix.results.status.model import AwayHost
from bootmatrix.util.errors import InputError


def away_hosts(sweeps: Sequence[Listed]) -> list[AwayHost]:
    """Of sweeps that come newest first."""
    records: dict[str, list[tuple[Listed, float]]] = defaultdict(list)
    for sweep in sweeps:
        for host, written in _times_of_records(sweep).items():
            records[host].append((sweep, written))
    return [away for host in sorted(records) if (away := _last_word(host, records[host]))]


def _times_of_records(sweep: Listed) -> dict[str, float]:
    times = {}
    with contextlib.suppress(OSError), os.scandir(sweep.folder.path / "hosts") as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                # A large lab has a hundred thousand of these, and making a Path costs more than the call.
                times[unquote(entry.name)] = os.stat(f"{entry.path}/host.json").st_mtime  # noqa: PTH116
    return times


def _last_word(host: str, records: Sequence[tuple[Listed, float]]) -> AwayHost | None:
    accounted_for: float | None = None
    for sweep, written in records:
        # An older sweep counts only if it wrote later, as it does when it is resumed.
        # A time that has not come yet is from before the clock was set back.
        if accounted_for is not None and not accounted_for < written <= time.time():
            continue
        folder = str(sweep.folder.path)
        try:
            record = sweep.folder.read_host(host)
        except (InputError, OSError):
            return AwayHost(host=host, folder=folder, cause="its record cannot be read")
        if record.restore_problem or (record.away and not sweep.is_running_on(host)):
            cause = record.restore_problem or "the sweep ended without sending it home"
            return AwayHost(host=host, folder=folder, cause=cause)
        # A sweep that was refused the host knows nothing of where it is.
        if record.home or record.away:
            accounted_for = written
    return None
