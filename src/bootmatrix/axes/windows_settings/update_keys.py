"""The `updates` of a config's `windows`: those that must be present, and those that must be absent."""

import re
from collections.abc import Sequence
from pathlib import Path

from bootmatrix.mitigations.windows.settings import Update
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.supplied_file import read_supplied
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import NOTHING, Mapping, Node, is_empty

_STATES = {"present": True, "absent": False}
_KB = re.compile(r"(?:kb ?)?([0-9]{6,8})", re.IGNORECASE)


def read_updates(node: Node, problems: Problems) -> list[Update]:
    updates: dict[str, Update] = {}
    for state, listed in values.as_fields(node, "'updates'", _STATES, problems).items():
        for name, file in _named(listed, quoted(state), problems):
            if (update := _read_update(name, file, _STATES[state], problems)) is None:
                continue
            first = updates.setdefault(update.kb, update)
            if first is not update:
                how = "listed twice" if first.present == update.present else "both present and absent"
                problems.add(name.line, f"the update {update.kb} is {how}. Keep one.")
    return list(updates.values())


def updates_as_given(updates: Sequence[Update]) -> dict[str, list[str] | dict[str, str | None]]:
    by_state = {
        state: {
            each.kb: each.file.given if each.file else None for each in updates if each.present == present
        }
        for state, present in _STATES.items()
    }
    return {
        state: files if any(files.values()) else list(files) for state, files in by_state.items() if files
    }


def _named(node: Node, what: str, problems: Problems) -> list[tuple[Node, Node]]:
    """Each update's name and file, from names, `NAME: FILE` lines, or a list of either."""
    named: list[tuple[Node, Node]] = []
    for item in [node] if isinstance(node, Mapping) else values.as_items(node, what, problems):
        if isinstance(item, Mapping):
            named += [(entry.key, entry.value) for entry in item.entries.values()]
        else:
            named.append((item, NOTHING))
    return named


def _read_update(name: Node, file: Node, present: bool, problems: Problems) -> Update | None:
    if (text := values.as_text(name, "an update", problems)) is None:
        return None
    if not (match := _KB.fullmatch(text.strip())):
        problems.add(
            name.line, f"{quoted(text)} is not an update. Write KB4056892, or `KB4056892: FILE.msu`."
        )
        return None
    kb = f"KB{match[1]}"
    supplied = None if is_empty(file) else read_supplied(file, problems, lambda path: _require_msu(path, kb))
    return Update(kb=kb, present=present, file=supplied)


def _require_msu(path: Path, kb: str) -> None:
    if path.suffix.lower() != ".msu":
        raise InputError(f"{path} is not an .msu file. Get {kb} from the Microsoft Update Catalog.")
    in_name = re.findall(r"KB[0-9]{6,8}", path.name.upper())
    if in_name and kb not in in_name:
        raise InputError(f"{path.name} is {in_name[0]} by its name, not {kb}. Correct one of them.")
