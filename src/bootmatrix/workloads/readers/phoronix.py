"""Reads a Phoronix Test Suite composite.xml, and picks the one result that a workload asks for."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import XMLParser

from bootmatrix.util.errors import InputError
from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.textfile import MIB, decode
from bootmatrix.util.tool_output import UnreadableError

LIMIT_MIB = 64
DEPTH_LIMIT = 32
ELEMENT_LIMIT = 1_000_000
ROOT = "PhoronixTestSuite"


class _BoundedBuilder(TreeBuilder):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.depth = 0
        self.elements = 0

    def start(self, tag: str, attributes: dict[str, str], /) -> Any:
        self.depth += 1
        self.elements += 1
        if self.depth > DEPTH_LIMIT:
            raise _not_a_result(self.path, f"its XML is nested deeper than the limit of {DEPTH_LIMIT}")
        if self.elements > ELEMENT_LIMIT:
            raise _not_a_result(self.path, f"it has more XML elements than the limit of {ELEMENT_LIMIT:,}")
        return super().start(tag, {})

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(tag)


def parse_document(path: Path, data: bytes) -> Element:
    if len(data) > LIMIT_MIB * MIB:
        raise _not_a_result(path, f"it is larger than the limit of {LIMIT_MIB} MiB")
    text = decode(data, str(path)).lstrip()
    if not text:
        raise _not_a_result(path, "it is empty")
    parser = XMLParser(target=_BoundedBuilder(path), forbid_dtd=True)
    try:
        # In pieces, because the parser finishes the piece that it was given before it reports a refusal.
        for start in range(0, len(text), MIB):
            parser.feed(text[start : start + MIB])
        root: Element = parser.close()
    except DefusedXmlException as error:
        raise _not_a_result(path, "it has a DOCTYPE, and XML entities are refused") from error
    except ParseError as error:
        raise InputError(f"{path}: damaged XML ({error}). Check that it was copied completely.") from error
    if root.tag != ROOT:
        raise _not_a_result(path, f"its root element is {root.tag[:60]!r}")
    return root


def _not_a_result(path: Path, reason: str) -> InputError:
    return InputError(
        f"{path}: not read as a Phoronix Test Suite result: {reason}. Check that it is the right file."
    )


class Profile(NamedTuple):
    """Names the Phoronix test profile that a workload ran."""

    test: str
    """This is the workload's name, less any version that keeps it apart from another."""
    identifier: str


def release_of(identifier: str) -> str:
    """Returns what comparable results share, such as `pts/fio-2.1`. It is empty if there is no version."""
    return match[1] if (match := re.fullmatch(r"(.+-\d+\.\d+)\.\d+", identifier)) else ""


def versioned_name(profile: Profile) -> str:
    return f"{profile.test} [{release_of(profile.identifier)}]"


BETTER = {"HIB": "higher", "LIB": "lower"}


_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")


@dataclass
class PassedOver:
    """Holds what was passed over, by reason, so that a hundred sensor graphs make one warning."""

    subjects: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, reason: str, subject: str) -> None:
        self.subjects[reason].append(subject)

    def warnings(self) -> list[str]:
        return [
            f"{reason}: {'; '.join(subjects[:5])}" + f"; and {len(subjects) - 5} more" * (len(subjects) > 5)
            for reason, subjects in self.subjects.items()
        ]


def bar_graphs(root: Element, notes: PassedOver) -> Iterator[Element]:
    for result in root.iterfind("Result"):
        if text_at(result, "DisplayFormat") not in ("BAR_GRAPH", "") or text_at(result, "Parent"):
            notes.add("passed over sensor graphs and other results that are not bar graphs", _label(result))
        elif text_at(result, "Proportion") not in BETTER:
            notes.add("passed over results that do not say whether more is better", _label(result))
        else:
            yield result


def named_results(results: Iterator[Element], ours: bool) -> Iterator[tuple[Element, str, str, Profile]]:
    """Results that differ only in their scale are metrics of one workload.

    Two results are joined only if other systems ran them, with comparable versions of one profile.
    """
    seen: dict[tuple[str, str, str], list[set[str]]] = defaultdict(list)
    listed = list(results)
    arguments, releases = defaultdict(set), defaultdict(set)
    for result in listed:
        releases[_label(result)].add(release_of(text_at(result, "Identifier")))
        arguments[_label(result)].add(text_at(result, "Arguments"))
    for result in listed:
        workload, metric = _label(result), text_at(result, "Scale") or "result"
        if ours and text_at(result, "Title") and text_at(result, "Description"):
            workload, metric = text_at(result, "Title"), text_at(result, "Description")
        elif len(arguments[workload]) > 1:
            workload += f" [{text_at(result, 'Arguments')}]"
        release = release_of(identifier := text_at(result, "Identifier"))
        systems = {text_at(entry, "Identifier") for entry in result.iterfind("Data/Entry")}
        earlier = seen[workload, metric, release]
        at = next((at for at, taken in enumerate(earlier) if release and not taken & systems), len(earlier))
        earlier[at : at + 1] = [systems.union(*earlier[at : at + 1])]
        profile = Profile(workload + f" #{at + 1}" * (at > 0), identifier)
        has_rival = release and len(releases[_label(result)]) > 1
        yield result, versioned_name(profile) if has_rival else profile.test, metric, profile


def values_by_system(path: Path, result: Element, notes: PassedOver) -> dict[str, list[float]]:
    entries: dict[str, list[float]] = {}
    for entry in result.iterfind("Data/Entry"):
        identifier = text_at(entry, "Identifier")
        subject = f"{_label(result)} on {identifier or 'an unnamed system'}"
        if not identifier or not text_at(entry, "Value"):
            error = json_details(entry).get("error")
            notes.add("passed over failed results", f"{subject} ({error})" if error else subject)
            continue
        if identifier in entries:
            notes.add("counted a system's repeated entries as one boot", subject)
        tag = "RawString" if text_at(entry, "RawString") else "Value"
        texts = [text.strip() for text in text_at(entry, tag).split(":")]
        for text in texts:
            if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
                raise InputError(
                    f"{path}: {subject!r}: {text[:60]!r} in {tag} is not a number. "
                    "Correct it, or delete the entry."
                )
        entries.setdefault(identifier, []).extend(map(float, texts))
    return entries


def _label(result: Element) -> str:
    title = text_at(result, "Title") or text_at(result, "Identifier") or "untitled"
    title = f"{title} {text_at(result, 'AppVersion')}".strip()
    return f"{title}: {description}" if (description := text_at(result, "Description")) else title


def text_at(element: Element, path: str) -> str:
    return unicodedata.normalize("NFC", element.findtext(path, "").replace("\xa0", " ").strip())


def json_details(element: Element) -> dict[str, object]:
    with suppress(ValueError, RecursionError):
        if isinstance(details := json.loads(text_at(element, "JSON")), dict):
            return details
    return {}


_REPORT = re.compile(
    r"^wanted unit: (?P<unit>.*)\nwanted better: (?P<better>.*)\nwanted result: (?P<result>.*)\n"
    r"(?P<document><\?xml(?s:.*))",
    re.M,
)
_MOST_SHOWN = 8


@dataclass(frozen=True)
class _Result:
    label: str
    unit: str
    better: str
    value: float

    def __str__(self) -> str:
        return printable(f"{quoted(self.unit)}, {self.better} is better ({self.label})")


def pts_result(output: str) -> float:
    """The role's script prints what is asked for, and then the composite.xml."""
    wanted = _REPORT.search(output)
    if wanted is None:
        raise UnreadableError("the output has no result file")
    results = _read_results(wanted["document"])
    named = [result for result in results if wanted["result"] in result.label]
    # A label that ends in the text wins, so that `Threads: 1` can be told from `Threads: 16`.
    named = [result for result in named if result.label.endswith(wanted["result"])] or named
    found = [result for result in named if (result.unit, result.better) == wanted.group("unit", "better")]
    if len(found) == 1:
        return found[0].value
    if found:
        raise UnreadableError(f"{len(found)} results fit: {_listed(found)}. Choose one with `result`")
    raise UnreadableError(
        f"no result fits `unit`, `better` and `result`. The profile gave: {_listed(results)}. "
        "Correct the experiment"
    )


def _read_results(document: str) -> list[_Result]:
    path, passed_over, results = Path("composite.xml"), PassedOver(), []
    try:
        graphs = bar_graphs(parse_document(path, document.encode()), passed_over)
        for graph, label, _, _ in named_results(graphs, ours=False):
            if runs := [run for runs in values_by_system(path, graph, passed_over).values() for run in runs]:
                unit, better = text_at(graph, "Scale"), BETTER[text_at(graph, "Proportion")]
                results.append(_Result(label, unit, better, sum(runs) / len(runs)))
        if not results:
            raise InputError(
                " ".join([f"{path}: has no result that can be compared.", *passed_over.warnings()])
            )
    except InputError as error:
        raise UnreadableError(printable(str(error))) from error
    return results


def _listed(results: list[_Result]) -> str:
    more = len(results) - _MOST_SHOWN
    return "; ".join(map(str, results[:_MOST_SHOWN])) + f"; and {more} more" * (more > 0)


PARSERS: dict[str, Callable[[str], float]] = {"pts_result": pts_result}
