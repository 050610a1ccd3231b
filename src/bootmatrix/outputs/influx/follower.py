"""The process that `live.follow` starts. It only reads journals, so no boot ever waits for it."""

import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from bootmatrix.outputs.influx.connection import connect
from bootmatrix.outputs.influx.ledger import Ledger
from bootmatrix.outputs.influx.lines import batches, nanoseconds
from bootmatrix.outputs.influx.schema import SweepPoints
from bootmatrix.outputs.influx.settings import read_settings
from bootmatrix.outputs.influx.slices import SliceRegistry, is_sliced
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.running import read_running
from bootmatrix.results.sweep_reader import read_sweep
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.processes import ProcessId

LOG = "influxdb.log"
_LOOK_SECONDS = 1
_RETRY_SECONDS = 15


class Follower:
    def __init__(self, folder: SweepFolder, environment: Mapping[str, str]) -> None:
        self._folder = folder
        self._environment = environment
        # Other slices that share the folder have followers of their own.
        self._slices = note.slices if (note := read_running(folder)) else []
        self._sizes: dict[Path, int] | None = None
        self._pushed: set[tuple[str, int, datetime]] = set()
        self._progress: set[str] = set()
        self._problem = ""

    def catch_up(self) -> bool:
        """Pushes what is new, and says whether the server has all. A lasting problem is logged once."""
        try:
            sizes = {file: file.stat().st_size for file in self._folder.path.glob("hosts/*/journal.jsonl")}
            if sizes != self._sizes:
                self._push()
        except (BootmatrixError, OSError) as error:
            self._log(str(error))
            return False
        self._sizes, self._problem = sizes, ""
        return True

    def _push(self) -> None:
        dataset = read_sweep(self._folder, only=self._slices)
        [sweep] = dataset.sweeps
        boots = {(boot.host, boot.number, boot.started): boot for boot in sweep.boots}
        new = [boot for key, boot in boots.items() if key not in self._pushed]
        start = nanoseconds(sweep.manifest.started)
        settings = read_settings(self._environment)
        with connect(settings, patient=False) as connection:
            if is_sliced(sweep):
                registry = SliceRegistry(sweep, connection)
                # By its first boot, the slices that began before this one have announced themselves.
                if not boots:
                    registry.announce()
                    return
                start = registry.join(start)
            points = SweepPoints(dataset, start)
            progress = set(points.lines_of_progress())
            lines = chain(points.lines_of_boots(new) if new else [], progress - self._progress)
            for batch in batches(Ledger.of_sweep(sweep, settings).noted(lines)):
                connection.write(batch)
        self._pushed, self._progress = set(boots), progress

    def _log(self, problem: str) -> None:
        if problem != self._problem:
            with suppress(OSError), (self._folder.path / LOG).open("a", encoding="utf-8") as log:
                print(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} boots were not pushed: {problem}", file=log)
        self._problem = problem


def main(folder: SweepFolder, owner: ProcessId) -> None:
    follower = Follower(folder, os.environ)
    not_before = 0.0
    while folder.running_file.exists() and owner.is_alive():
        if time.monotonic() >= not_before and not follower.catch_up():
            not_before = time.monotonic() + _RETRY_SECONDS
        time.sleep(_LOOK_SECONDS)
    # A sweep that was interrupted does not push itself.
    follower.catch_up()


if __name__ == "__main__":
    os.nice(10)
    main(SweepFolder(Path(sys.argv[1]), sys.argv[3]), ProcessId.model_validate_json(sys.argv[2]))
