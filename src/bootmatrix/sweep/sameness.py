"""Keeping a host's boots alike: one machine, the same tools and the same files, however often it resumes."""

import re

from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.machine import machine_differences, read_machine
from bootmatrix.host.shell import run_script
from bootmatrix.mitigations.differences import all_differences
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.results.differences import recorded_machine
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable

_CHECKSUM = re.compile(r"[0-9a-f]{12}")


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
    # A sweep that died can have left a BIOS or an update of its own on the host.
    is_as_it_was = not in_test_boot and not (record.away and (record.bios or record.windows))
    then = record.home if assignment.is_extending and is_as_it_was else None
    if then and (differences := _changes(then, state.without_secrets())):
        _refuse(assignment, "its system has changed", differences, "Put back what it had")


def _changes(then: ObservedState, now: ObservedState) -> list[str]:
    """Leaves out what a survey does not read, what changes as a host runs, and what follows from others."""
    keys = ("bios_attributes", "settings", "governor", "turbo", "online_cpus", "vulnerabilities")
    found = all_differences(then.model_copy(update={key: getattr(now, key) for key in keys}), now)
    return [f"{name}: was {was}, is {text}" for name, (was, text) in found.items()]


def require_same_tools(assignment: Assignment) -> None:
    """Compares with the host's boots so far."""
    folder, record = assignment.folder, assignment.record
    boots = folder.read_journal(record.host).boots
    if not boots:
        return
    is_of_earlier_release = not folder.manifest_of(record.host).digests
    used = {
        name: each.tool_version for boot in boots for name, each in boot.workloads.items() if each.samples
    }
    differences = [
        f"{name}: was {used[name]}, is {version}"
        for name, version in record.tool_versions.items()
        if used.get(name) not in (None, "", version) and name not in record.install_problems
        if not is_of_earlier_release or (assignment.is_extending and _has_other_package(used[name], version))
    ]
    if differences:
        _refuse(assignment, "its tools have changed", differences, "Install those that it had")


def _has_other_package(then: str, now: str) -> bool:
    """Our own programs, whose version is a checksum, differ from those of an earlier release anyway."""
    was, found = (dict(each.partition(" ")[::2] for each in text.split(", ")) for text in (then, now))
    return any(found.get(name, text) != text and not _CHECKSUM.fullmatch(text) for name, text in was.items())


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
