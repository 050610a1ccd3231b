"""What each host took in the latest sweeps of a results folder."""

import contextlib
import itertools
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from bootmatrix.experiment.planner import Timings, timing_key
from bootmatrix.results.folder import SweepFolder, find_sweeps
from bootmatrix.results.records import BootRecord, Manifest
from bootmatrix.util.errors import InputError

_MOST_SWEEPS = 20
_SWEEPS_A_HOST = 3
_LONGEST_GAP_SECONDS = 120
"""The longest normal pause between boots. A longer one means that the sweep was resumed."""
_LONGEST_LEAD_IN_SECONDS = 1800


def earlier_timings(sweeps_folder: Path, hosts: Sequence[str]) -> dict[str, Timings]:
    """The experiment's own sweeps count first, then those beside it, each kind from the newest."""
    found: dict[str, Timings] = {}
    reads_left = dict.fromkeys(hosts, _SWEEPS_A_HOST)
    for folder in _latest(sweeps_folder):
        # An estimate is no reason to refuse a sweep.
        with contextlib.suppress(InputError, OSError):
            manifests = {
                host: each.manifest for each in folder.read_slices() for host in each.manifest.plan.hosts
            }
            for host, manifest in (each for each in manifests.items() if reads_left.get(each[0])):
                if timings := _timings(manifest, host, folder.read_journal(host).boots):
                    reads_left[host] -= 1
                    newer = found.setdefault(host, timings)
                    newer.run_seconds = timings.run_seconds | newer.run_seconds
                    newer.perf_seconds = timings.perf_seconds | newer.perf_seconds
        if not any(reads_left.values()):
            break
    return found


def reboot_seconds(boot: BootRecord) -> float:
    measuring = sum(
        each.seconds + (each.perf.seconds if each.perf else 0) for each in boot.workloads.values()
    )
    return max(boot.seconds - measuring, 0)


def _latest(sweeps_folder: Path) -> list[SweepFolder]:
    sweeps = find_sweeps(sweeps_folder.parent)[::-1]
    own = [sweep for sweep in sweeps if sweep.path.parent == sweeps_folder]
    others = [sweep for sweep in sweeps if sweep.path.parent != sweeps_folder]
    return own[:_MOST_SWEEPS] + others[:_MOST_SWEEPS]


def _timings(manifest: Manifest, host: str, boots: list[BootRecord]) -> Timings | None:
    plan = manifest.plan.hosts[host]
    # The first boot of a group includes its flash or update.
    after = zip(["", *(plan.groups.get(boot.config, "") for boot in boots)], boots, strict=False)
    plain = [
        boot
        for group, boot in after
        if boot.outcome == "ok" and not boot.recovery and group == plan.groups.get(boot.config, "")
    ]
    if not plain:
        return None
    pauses = ((b.started - a.started).total_seconds() - a.seconds for a, b in itertools.pairwise(boots))
    gap = fmean([pause for pause in pauses if 0 <= pause < _LONGEST_GAP_SECONDS] or [0])
    lead_in = (boots[0].started - manifest.started).total_seconds()
    timings = Timings(
        manifest.sweep,
        lead_in if 0 < lead_in < _LONGEST_LEAD_IN_SECONDS else 0,
        fmean(map(reboot_seconds, plain)) + gap,
    )
    for workload in plan.workloads:
        records = [boot.workloads.get(workload.name) for boot in boots]
        if seconds := [each.perf.seconds for each in records if each and each.perf and not each.perf.cause]:
            timings.perf_seconds[timing_key(workload)] = fmean(seconds)
        if seconds := [record.seconds for record in records if record and record.outcome == "ok"]:
            timings.run_seconds[timing_key(workload)] = fmean(seconds) / (1 + manifest.plan.runs)
    return timings
