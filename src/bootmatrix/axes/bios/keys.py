"""A config's `bios`, as it is typed and stored."""

from pydantic import BaseModel

from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import is_printable, quoted
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import NOTHING, Entry, Node, Text, is_empty
from bootmatrix.util.yamltext.values import as_line, given_fields


class Bios(BaseModel):
    version: str = ""
    attributes: dict[str, str] = {}

    def __str__(self) -> str:
        settings = [f"{name}={value}" for name, value in sorted(self.attributes.items())]
        return " ".join(filter(None, [self.version, *settings]))


def read_bios(node: Node, problems: Problems) -> Bios | None:
    if isinstance(node, Text) and not is_empty(node):
        problems.add(node.line, f"'bios' must be a mapping. For a version, write {{version: {node.text}}}.")
        return None
    fields = given_fields(node, "'bios'", ("version", "attributes"), problems)
    attributes = {}
    for name, entry in values.as_entries(fields.get("attributes", NOTHING), "'attributes'", problems).items():
        if not name.strip() or "=" in name or not is_printable(name):
            problems.add(entry.key.line, f"{quoted(name)} cannot name a BIOS attribute. Write NAME: VALUE.")
        elif remedy := values.punctuation_remedy(entry, _before_colon(entry)):
            problems.add(entry.key.line, f"the BIOS attribute {quoted(name)} has no value. {remedy}")
        elif value := as_line(entry.value, f"the BIOS attribute {quoted(name)}", problems):
            attributes[name] = value
    version = as_line(fields.get("version", NOTHING), "the BIOS version", problems)
    return Bios(version=version, attributes=attributes) if version or attributes else None


def _before_colon(entry: Entry) -> list[str]:
    """With no space after its colon, YAML takes `Name:Value` for a key with no value."""
    name, colon, _ = entry.key.text.partition(":")
    return [name] if colon and is_empty(entry.value) else []
