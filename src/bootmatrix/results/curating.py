"""`exclude`, its undo and `note`: the checks that come before an entry is added to a sweep."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bootmatrix.experiment.model import RESERVED_WORKLOAD
from bootmatrix.results import MANIFEST
from bootmatrix.results.curation import Choice, Curation, Entry, append_entry
from bootmatrix.results.dataset import Sweep
from bootmatrix.results.folder import SweepFolder, find_sweeps
from bootmatrix.results.records import BootRecord, HostRecord
from bootmatrix.results.remarks import Exclusion
from bootmatrix.results.sweep_reader import read_sweep, sweeps_among
from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.spelling import suggest

LONGEST_TEXT = 2000


def find_sweep(path: Path) -> list[SweepFolder]:
    """Returns the folders that hold the sweep, or the newest one of an experiment's folder."""
    place = path.parent if path.name == MANIFEST and path.is_file() else path
    sweeps = sweeps_among(find_sweeps(place)) if place.is_dir() else []
    if not sweeps:
        cause = "is not a sweep's folder" if path.exists() else "does not exist"
        raise _refusal(f"{path}: {cause}. Name one such as results/EXPERIMENT/SWEEP, as `status` lists them.")
    experiments = sorted({each.folders[0].path.absolute().parent.name for each in sweeps})
    if len(experiments) > 1:
        newest = sweeps[-1].folders[0].path
        raise _refusal(f"{path}: holds sweeps of {', '.join(experiments)}. Name one, such as {newest}.")
    return sweeps[-1].folders


def add_note(folders: Sequence[SweepFolder], text: str) -> None:
    entry = Entry(kind="note", text=_checked(text, "The note"))
    folders[0].read_manifest()
    _append(folders[0], entry)


def exclude(folders: Sequence[SweepFolder], choice: Choice, why: str) -> Exclusion:
    """Excludes the chosen boots that are on record now. Those that come later count."""
    why, host = _checked(why, "The reason in --why"), _Host.read(folders, choice)
    counted = [boot for boot in host.sweep.boots if boot.host == choice.host]
    boots = [boot for boot in counted if host.is_chosen(boot)]
    if not boots and any(map(host.is_chosen, host.journal)):
        raise _refusal(f"{host.subject} is excluded already. To give another reason, use --undo first.")
    if not boots:
        hint = " To exclude a boot that failed as a whole, leave --workload out." * bool(choice.workload)
        raise _refusal(f"{host.subject} is not on record. Only what has run can be excluded.{hint}")
    entry = Entry(kind="exclusion", text=why, choice=choice, boots={one.number: one.started for one in boots})
    host.add(entry)
    return entry.exclusion(host.sweep.manifest.sweep, boots)


def undo(folders: Sequence[SweepFolder], choice: Choice) -> list[Exclusion]:
    """Takes back the exclusion that had the same options, or else all that the options cover."""
    host = _Host.read(folders, choice)
    entries = host.sweep.curation.entries
    chosen = {
        name: found
        for name, boots in host.sweep.curation.excluded(host.journal).items()
        if (found := list(filter(choice.has, boots)))
    }
    covered = {
        name: boots for name, boots in chosen.items() if choice.workload in (None, entries[name].workload)
    }
    undone = {name: boots for name, boots in covered.items() if entries[name].choice == choice} or covered
    if not undone:
        if any(entries[name].workload is None for name in chosen):
            raise _refusal(f"{host.subject} is excluded with its whole boot. Leave --workload out.")
        raise _refusal(f"{host.subject} is not excluded, so there is nothing to undo.")
    numbers = {name: [boot.number for boot in boots] for name, boots in undone.items()}
    host.add(Entry(kind="undo", choice=choice, undoes=numbers))
    return [entries[name].exclusion(host.sweep.manifest.sweep, boots) for name, boots in undone.items()]


@dataclass(frozen=True)
class _Host:
    sweep: Sweep
    choice: Choice
    folder: SweepFolder
    """The folder of the host's slice, so that an entry moves with the boots that it names."""
    journal: list[BootRecord]

    @classmethod
    def read(cls, folders: Sequence[SweepFolder], choice: Choice) -> "_Host":
        [sweep] = read_sweep(*folders).sweeps
        plans, name = sweep.manifest.plan.hosts, sweep.manifest.sweep
        _require_among(f"The sweep {name}", "host", choice.host, plans)
        plan, where = plans[choice.host], f"{choice.host} in the sweep {name}"
        _require_among(where, "config", choice.config, (boot.config for boot in plan.boots))
        _require_among(where, "workload", choice.workload, (each.name for each in plan.workloads))
        rounds = [boot.round for boot in plan.boots]
        if choice.round is not None and choice.round not in rounds:
            known = f"Choose from {min(rounds, default=0)} to {max(rounds, default=0)}."
            raise _refusal(f"{where} has no round {choice.round}. {known}")
        folder = SweepFolder(sweep.slices[choice.host].folder)
        journal = Curation().apply(name, sweep.hosts[choice.host], folder.read_journal(choice.host).boots)
        return cls(sweep, choice, folder, journal.boots)

    @property
    def subject(self) -> str:
        choice = self.choice
        what = f"The run of {choice.workload}" if choice.workload else "A boot"
        which = f" under {choice.config}" * bool(choice.config) + f" in round {choice.round}" * bool(
            choice.round
        )
        return f"{what} on {choice.host}{which} in the sweep {self.sweep.manifest.sweep}"

    def is_chosen(self, boot: BootRecord) -> bool:
        workload = self.choice.workload
        if workload and not (boot.outcome == "ok" and self.sweep.hosts[boot.host].was_due(workload, boot)):
            return False
        return boot.applies and self.choice.has(boot)

    def add(self, entry: Entry) -> None:
        before = self.sweep.curation
        self._require_baseline(self._counted(before), self._counted(Curation(before.entries | {"": entry})))
        _append(self.folder, entry)

    def _counted(self, curation: Curation) -> list[BootRecord]:
        return curation.apply("", HostRecord(host=self.choice.host), self.journal).boots

    def _require_baseline(self, before: list[BootRecord], after: list[BootRecord]) -> None:
        """A host or a workload may go as a whole, but no config may stay without the baseline."""
        baseline, host = self.sweep.manifest.baseline, self.choice.host
        elsewhere = [boot for boot in self.sweep.boots if boot.host != host]
        if lost := self._unmatched(after) - self._unmatched(before) - self._unmatched(self.journal):
            configs, workloads = (", ".join(sorted(set(names))) for names in zip(*lost, strict=True))
            raise _refusal(
                f"That would leave {host} with no ok boot of the baseline, {baseline}, to compare with "
                f"{configs} in {workloads}. Keep one, record more rounds first, or treat all configs alike "
                "by leaving --config out."
            )
        if _measured([*before, *elsewhere], baseline) and not _measured([*after, *elsewhere], baseline):
            raise _refusal(
                f"That would leave the sweep with no result of the baseline, {baseline}. Keep one, or to be "
                "rid of the whole sweep, use `bootmatrix push --delete` and move its folder away."
            )

    def _unmatched(self, boots: list[BootRecord]) -> set[tuple[str, str]]:
        """Returns each config and workload that lacks the baseline. An extension needs its own."""
        plan, baseline = self.sweep.manifest.plan.hosts[self.choice.host], self.sweep.manifest.baseline
        ran = {
            (one.config, name, plan.extension_of(one.number)) for one in boots for name in _measured([one])
        }
        matched = {(config, name) for config, name, part in ran if (baseline, name, part) in ran}
        return {(config, name) for config, name, _ in ran} - matched


def _measured(boots: Iterable[BootRecord], config: str | None = None) -> set[str]:
    """Returns the workloads that have samples. The control is no result."""
    return {
        name
        for boot in boots
        if boot.outcome == "ok" and config in (None, boot.config)
        for name, record in boot.workloads.items()
        if record.outcome == "ok" and name != RESERVED_WORKLOAD
    }


def _require_among(where: str, kind: str, name: str | None, choices: Iterable[str]) -> None:
    known = dict.fromkeys(choices)
    if name is not None and name not in known:
        raise _refusal(f"{where} has no {kind} {quoted(name)}. {suggest(name, known)}")


def _checked(text: str, what: str) -> str:
    """An argument from a terminal that is not set to UTF-8 can hold bytes that no record may."""
    text = text.encode(errors="surrogateescape").decode(errors="replace")
    text = "\n".join(text.lstrip("\ufeff").strip().splitlines())
    if not text:
        raise InputError(f"{what} is empty. Say what a later reader should know.")
    if len(text) > LONGEST_TEXT:
        raise InputError(f"{what} has {len(text):,} characters, and may have {LONGEST_TEXT:,}. Shorten it.")
    return text


def _append(folder: SweepFolder, entry: Entry) -> None:
    try:
        append_entry(folder, entry)
    except PermissionError as error:
        raise _refusal(f"{folder.curation_folder}: cannot be written. Check its permissions.") from error


def _refusal(message: str) -> InputError:
    return InputError(printable(message))
