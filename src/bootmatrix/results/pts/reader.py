"""A composite.xml as a dataset. Nothing in it identifies a boot, so each system is a config with one."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element

import polars as pl

from bootmatrix.results.dataset import SAMPLE_SCHEMA, Dataset, Profile, as_samples, name_of
from bootmatrix.results.pts.document import parse_document
from bootmatrix.results.pts.profiles import release_of, versioned_name
from bootmatrix.util.errors import InputError

CLIENT = "bootmatrix"
BETTER = {"HIB": "higher", "LIB": "lower"}

_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_PROCESSOR = re.compile(r"Processor: ([^,]+?)(?: @| \(|,|$)")
_GUEST = re.compile(
    r"(System Layer|Motherboard): [^,]{0,80}?\b(virtual|vmware|kvm|qemu|xen|hyper-v|wsl|amazon|wine)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _System:
    host: str
    config: str
    simulated: bool = False


@dataclass
class _Notes:
    """What was passed over, by reason, so that a hundred sensor graphs make one warning."""

    subjects: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, reason: str, subject: str) -> None:
        self.subjects[reason].append(subject)

    def warnings(self) -> list[str]:
        return [
            f"{reason}: {'; '.join(subjects[:5])}" + f"; and {len(subjects) - 5} more" * (len(subjects) > 5)
            for reason, subjects in self.subjects.items()
        ]


def read_pts(path: Path, data: bytes) -> Dataset:
    root, notes = parse_document(path, data), _Notes()
    name = _text(root, "Generated/Title") or name_of(path)
    ours = _text(root, "Generated/TestClient").startswith(CLIENT)
    host = _host(root, name)
    systems = _systems(root, host, ours)
    rows: list[tuple[tuple[object, ...], list[float]]] = []
    primaries: dict[str, str] = {}
    profiles: dict[str, Profile] = {}
    for result, workload, metric, profile in _named(_measurements(root, notes), ours):
        if release_of(profile.identifier):
            profiles[workload] = profile
        about = (workload, metric, _text(result, "Scale"), BETTER[_text(result, "Proportion")])
        for identifier, values in _entries(path, result, notes).items():
            system = systems.setdefault(identifier, _System(host, identifier))
            primary = primaries.setdefault(workload, metric) == metric
            rows.append(((system.host, system.config, identifier, system.simulated, *about, primary), values))
    if not rows:
        raise InputError(" ".join([f"{path}: has no result that can be compared.", *notes.warnings()]))
    samples = _samples(rows, name, _time(_text(root, "Generated/LastModified")))
    measured = set(samples["group"])
    for identifier in (identifier for identifier in systems if identifier not in measured):
        notes.add("passed over systems without results", identifier)
    configs = list(dict.fromkeys(system.config for key, system in systems.items() if key in measured))
    return Dataset(name, samples, configs, baseline=configs[0], warnings=notes.warnings(), profiles=profiles)


def _samples(
    rows: list[tuple[tuple[object, ...], list[float]]], name: str, time: datetime | None
) -> pl.DataFrame:
    columns = ("host", "config", "group", "simulated", "workload", "metric", "unit", "better", "primary")
    stretches = pl.DataFrame([labels for labels, _ in rows], columns, orient="row").with_columns(
        sweep=pl.lit(name),
        time=pl.lit(time, SAMPLE_SCHEMA["time"]),
        round=1,
        length=pl.Series([len(values) for _, values in rows]),
    )
    return as_samples(stretches, pl.Series([value for _, values in rows for value in values]))


def _systems(root: Element, host: str, ours: bool) -> dict[str, _System]:
    systems = {}
    for element in root.iterfind("System"):
        identifier, details = _text(element, "Identifier"), _details(element) if ours else {}
        systems[identifier] = _System(
            host=str(details.get("host") or host),
            config=str(details.get("config") or identifier),
            simulated=bool(_GUEST.search(f"{_text(element, 'Hardware')}, {_text(element, 'Software')}")),
        )
    return systems


def _host(root: Element, name: str) -> str:
    """The processor where all systems share one, so that two files from one machine can be compared."""
    matches = [_PROCESSOR.match(_text(system, "Hardware")) for system in root.iterfind("System")]
    processors = {match[1] if match else name for match in matches}
    return processors.pop() if len(processors) == 1 else name


def _measurements(root: Element, notes: _Notes) -> Iterator[Element]:
    for result in root.iterfind("Result"):
        if _text(result, "DisplayFormat") not in ("BAR_GRAPH", "") or _text(result, "Parent"):
            notes.add("passed over sensor graphs and other results that are not bar graphs", _label(result))
        elif _text(result, "Proportion") not in BETTER:
            notes.add("passed over results that do not say whether more is better", _label(result))
        else:
            yield result


def _named(results: Iterator[Element], ours: bool) -> Iterator[tuple[Element, str, str, Profile]]:
    """Results that differ only in their scale are metrics of one workload.

    Two results are joined only if other systems ran them, with comparable versions of one profile.
    """
    seen: dict[tuple[str, str, str], list[set[str]]] = defaultdict(list)
    listed = list(results)
    arguments, releases = defaultdict(set), defaultdict(set)
    for result in listed:
        releases[_label(result)].add(release_of(_text(result, "Identifier")))
        arguments[_label(result)].add(_text(result, "Arguments"))
    for result in listed:
        workload, metric = _label(result), _text(result, "Scale") or "result"
        if ours and _text(result, "Title") and _text(result, "Description"):
            workload, metric = _text(result, "Title"), _text(result, "Description")
        elif len(arguments[workload]) > 1:
            workload += f" [{_text(result, 'Arguments')}]"
        release = release_of(identifier := _text(result, "Identifier"))
        systems = {_text(entry, "Identifier") for entry in result.iterfind("Data/Entry")}
        earlier = seen[workload, metric, release]
        at = next((at for at, taken in enumerate(earlier) if release and not taken & systems), len(earlier))
        earlier[at : at + 1] = [systems.union(*earlier[at : at + 1])]
        profile = Profile(workload + f" #{at + 1}" * (at > 0), identifier)
        has_rival = release and len(releases[_label(result)]) > 1
        yield result, versioned_name(profile) if has_rival else profile.test, metric, profile


def _entries(path: Path, result: Element, notes: _Notes) -> dict[str, list[float]]:
    entries: dict[str, list[float]] = {}
    for entry in result.iterfind("Data/Entry"):
        identifier = _text(entry, "Identifier")
        subject = f"{_label(result)} on {identifier or 'an unnamed system'}"
        if not identifier or not _text(entry, "Value"):
            error = _details(entry).get("error")
            notes.add("passed over failed results", f"{subject} ({error})" if error else subject)
            continue
        if identifier in entries:
            notes.add("counted a system's repeated entries as one boot", subject)
        tag = "RawString" if _text(entry, "RawString") else "Value"
        texts = [text.strip() for text in _text(entry, tag).split(":")]
        for text in texts:
            if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
                raise InputError(
                    f"{path}: {subject!r}: {text[:60]!r} in {tag} is not a number. "
                    "Correct it, or delete the entry."
                )
        entries.setdefault(identifier, []).extend(map(float, texts))
    return entries


def _label(result: Element) -> str:
    title = _text(result, "Title") or _text(result, "Identifier") or "untitled"
    title = f"{title} {_text(result, 'AppVersion')}".strip()
    return f"{title}: {description}" if (description := _text(result, "Description")) else title


def _text(element: Element, path: str) -> str:
    return unicodedata.normalize("NFC", element.findtext(path, "").replace("\xa0", " ").strip())


def _details(element: Element) -> dict[str, object]:
    with suppress(ValueError, RecursionError):
        if isinstance(details := json.loads(_text(element, "JSON")), dict):
            return details
    return {}


def _time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).replace(tzinfo=UTC)
    except ValueError:
        return None
