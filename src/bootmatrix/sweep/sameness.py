"""Keeping a host's boots alike: one machine, the same tools and the same files, however often it resumes."""

from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.machine import machine_differences, read_machine
from bootmatrix.host.shell import run_script
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.results.differences import recorded_machine
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable


def require_same_machine(
    assignment: Assignment, host: Host, state: ObservedState, *, in_test_boot: bool
) -> None:
    """Refuses a host whose hardware has changed, and records the parts that were not known."""
    printed = run_script(host.shell, host.script("machine"), SCRIPT_SECONDS, "identify the machine")
    machine = read_machine(printed, state.cpu, in_test_boot=in_test_boot)
    record = assignment.record
    # A host that was refused has done nothing yet, so it may have been repaired since.
    known = recorded_machine(record) if record.home else {}
    if differences := machine_differences(known, machine):
        _refuse(assignment, "its hardware has changed", differences, "Put back the machine that it was")
    record.machine = machine | known


def require_same_tools(assignment: Assignment) -> None:
    """Compares with the host's boots so far. An earlier release's sweep is exempt, as our programs differ."""
    folder, record = assignment.folder, assignment.record
    boots = folder.read_journal(record.host).boots
    if not boots or not folder.manifest_of(record.host).digests:
        return
    used = {
        name: each.tool_version for boot in boots for name, each in boot.workloads.items() if each.samples
    }
    differences = [
        f"{name}: was {used[name]}, is {version}"
        for name, version in record.tool_versions.items()
        if used.get(name) not in (None, "", version) and name not in record.install_problems
    ]
    if differences:
        _refuse(assignment, "its tools have changed", differences, "Install those that it had")


def require_same_files(assignment: Assignment) -> None:
    """A role's files are read anew in each boot, so an edit would reach a sweep that is running."""
    changed = {str(file.path) for file in assignment.files if file.has_changed}
    if changed:
        raise BootmatrixError(
            f"{printable(', '.join(sorted(changed)))} changed while the sweep ran, so this boot is not "
            "recorded. Undo the change and resume, or start a new sweep"
        )


def _refuse(assignment: Assignment, what: str, differences: list[str], remedy: str) -> None:
    assignment.is_refused = True
    lines = "".join(f"\n  - {printable(line)}" for line in differences)
    raise BootmatrixError(
        f"{what} since the sweep began, so its boots would not be comparable:{lines}\n"
        f"{remedy}, or start a new sweep."
    )
