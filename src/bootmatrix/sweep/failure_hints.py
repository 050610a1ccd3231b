"""Where to look for the cause of a failed boot or workload."""

from collections.abc import Collection, Sequence

from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.records import BootRecord


def leads(sweep: SweepFolder, only: Collection[str] = ()) -> list[str]:
    """`only` names the slices that count."""
    boots = [
        boot
        for each in sweep.read_slices()
        if not only or each.manifest.slice in only
        for host in each.manifest.plan.hosts
        for boot in sweep.read_journal(host).boots
    ]
    return _to_consoles(sweep, boots) + _to_outputs(sweep, boots)


def _to_consoles(sweep: SweepFolder, boots: Sequence[BootRecord]) -> list[str]:
    fell_over = [boot for boot in boots if boot.outcome == "failed" and boot.recovery]
    if kept := next((boot for boot in fell_over if boot.console), None):
        return [f"The end of a failed boot's console is in its journal: {sweep.journal_file(kept.host)}"]
    if fell_over:
        return ["To see why a boot failed, watch its console, or set bootmatrix_console_command to keep it."]
    return []


def _to_outputs(sweep: SweepFolder, boots: Sequence[BootRecord]) -> list[str]:
    """One boot's is enough for each workload."""
    files = {
        name: sweep.path / workload.output
        for boot in boots
        for name, workload in boot.workloads.items()
        if workload.outcome == "failed" and workload.output
    }
    return [f"What {name} printed when it failed: {file}" for name, file in files.items()]
