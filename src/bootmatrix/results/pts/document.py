"""Parsing XML from anywhere, within limits that no real result comes near."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import XMLParser

from bootmatrix.util.errors import InputError
from bootmatrix.util.textfile import MIB, decode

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
