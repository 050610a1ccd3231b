"""Names and inventory patterns in an experiment file."""

from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import is_printable, quoted
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Node

_LONGEST_FOLDER_NAME_BYTES = 200


def check_name(name: str, what: str, line: int, problems: Problems) -> None:
    if not name.strip():
        problems.add(line, f"the name of {what} is empty. Give it one.")
    elif not is_printable(name):
        problems.add(line, f"the name {quoted(name)} of {what} holds an invisible character. Delete it.")


def read_experiment_name(node: Node, file_stem: str, problems: Problems) -> str:
    given = values.as_text(node, "'name'", problems)
    name = given or file_stem
    if fault := _fault_as_folder(name):
        remedy = "Choose another." if given else "It comes from the file's name: set `name:`."
        problems.add(node.line, f"the name {quoted(name)} names the results folder, so it {fault}. {remedy}")
    return name


def _fault_as_folder(name: str) -> str | None:
    if not is_printable(name):
        return "cannot hold an invisible character"
    if "/" in name or "\\" in name:
        return "cannot hold a slash or backslash"
    if name.startswith(".") or name != name.strip():
        return "cannot start with a dot, or start or end with a space"
    if len(name.encode()) > _LONGEST_FOLDER_NAME_BYTES:
        return f"cannot be longer than {_LONGEST_FOLDER_NAME_BYTES} bytes"
    return None


def read_pattern(node: Node, what: str, problems: Problems) -> str:
    """An inventory pattern, or "" for none. As in a play's `hosts`, a list is its items joined by commas."""
    parts = (values.as_text(item, what, problems) or "" for item in values.as_items(node, what, problems))
    pattern = ",".join(part.strip() for part in parts if part.strip())
    if not is_printable(pattern):
        problems.add(node.line, f"{what} holds a line break or invisible character: {quoted(pattern)}.")
    return pattern
