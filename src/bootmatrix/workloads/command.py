"""The options of the workload `command` that go beyond one shell command: their mistakes, and the script."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import is_printable, quoted
from bootmatrix.util.textfile import decode, read_bytes
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import Node, descend
from bootmatrix.workloads.catalog import nearby_folders
from bootmatrix.workloads.options import Option

SCRIPTS = {"windows_script": "windows_run", "script": "run"}
"""Each option that names a script stands in for one that holds commands."""
NOT_FILES = ("metrics", "artifacts")
"""Nothing in these options names a file on the controller, and they are no part of a workload's name."""
_LIMIT_MIB = 256
_READERS = ("pattern", "json_path")
_METRIC_OPTIONS = {
    "pattern": Option("pattern", is_pattern=True),
    "json_path": Option("json_path"),
    "unit": Option("unit"),
    "better": Option("better", choices=("higher", "lower")),
    "per_second": Option("per_second", "bool"),
}
_EXCLUSIVE = (("run", "script"), ("windows_run", "windows_script"), (*_READERS, "metrics", "format"))
# A guess at `better` could report a loss as a gain.
_NEEDS = (
    ("pattern", ["unit"]),
    ("pattern", ["better"]),
    ("json_path", ["unit"]),
    ("json_path", ["better"]),
    ("unit", _READERS),
    ("better", _READERS),
    ("arguments", ["script", "windows_script"]),
    ("windows_prepare", ["windows_run", "windows_script"]),
)


def find_script(name: str, experiment_file: Path) -> Path:
    folders = nearby_folders(experiment_file)
    if found := _nearby(name, folders):
        return found
    first, *rest = name.split() or [""]
    has_arguments = rest and _nearby(first, folders)
    remedy = "Give what follows its name as `arguments`." if has_arguments else "Check the path."
    raise InputError(f"there is no script {quoted(name)} in {' or '.join(map(str, folders))}. {remedy}")


def scripts_of(options: dict[str, Any], experiment_file: Path) -> dict[str, Path]:
    return {key: find_script(options[key], experiment_file) for key in SCRIPTS if key in options}


def read_script(file: Path) -> bytes:
    """Returns UTF-8 with plain line ends, since a BOM or a CR would break the #! line. A program is kept."""
    data = read_bytes(file, _LIMIT_MIB)
    if data.startswith(b"\x7fELF"):
        return data
    if not (text := decode(data, str(file))).strip():
        raise InputError(f"the script {file} is empty. Save it, or check the path.")
    return text.encode()


def _nearby(name: str, folders: list[Path]) -> Path | None:
    # Unlike Path's methods, os.path's do not raise for an unknown user or an overlong name.
    paths = (folder / os.path.expanduser(name) for folder in folders)  # noqa: PTH111
    return next(filter(os.path.isfile, paths), None)


def check_options(node: Node, options: dict[str, Any], awaited: Collection[str], problems: Problems) -> None:
    """Takes the options as they stand in the experiment file, and as they were read."""
    given, file = {*options, *awaited}, Path(problems.source)
    _check_together(node, given, "the options of 'command'", [("run", "script")], problems)
    _check_metrics(descend(node, "metrics"), "metrics" in options, problems)
    for pattern in options.get("artifacts", []):
        if fault := _fault_as_artifact(pattern):
            problems.add(descend(node, "artifacts").line, f"the artifact {quoted(pattern)} {fault}")
    for key in SCRIPTS.keys() & options.keys():
        try:
            read_script(find_script(options[key], file))
        except InputError as error:
            problems.add(descend(node, key).line, str(error))
    for key, advice, is_sure in _uncopied_files(options, file):
        if is_sure:
            problems.add(descend(node, key).line, advice)


def doubts_about(options: dict[str, Any], experiment_file: Path) -> list[str]:
    """Returns what may be a mistake, and may also be a file that the host has by then."""
    return [advice for _, advice, _ in _uncopied_files(options, experiment_file)]


def _uncopied_files(options: dict[str, Any], file: Path) -> Iterator[tuple[str, str, bool]]:
    """The second word counts too, as in `python3 bench.py`. The scratch folder starts empty."""
    for script, key in SCRIPTS.items():
        for at, word in enumerate(_first_words(options.get(key, "").replace("\\", "/"))):
            if not word.startswith(("/", "~")) and _nearby(word, nearby_folders(file)):
                is_prepared = key.replace("run", "prepare") in options
                advice = (
                    f"`{key}` runs in a scratch folder on the host, and {quoted(word)} is not copied there. "
                    f"To have it copied and run, write `{script}: {word}`, with any `arguments` apart."
                )
                yield key, advice, at == 0 and "/" in word and not is_prepared


def _first_words(commands: str) -> list[str]:
    words = shlex.shlex(commands, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        return [word for word in (words.get_token(), words.get_token()) if word]
    except ValueError:
        return []


def _check_together(
    node: Node, given: Collection[str], what: str, required: list[Collection[str]], problems: Problems
) -> None:
    for group in _EXCLUSIVE:
        if len(both := [key for key in group if key in given]) > 1:
            problems.add(node.line, f"{what} have both {quoted(both[0])} and {quoted(both[1])}. Keep one.")
    for choices in (*required, *(others for key, others in _NEEDS if key in given)):
        if not any(key in given for key in choices):
            lacking = " or ".join(map(quoted, choices))
            problems.add(node.line, f"{what} lack {lacking}, which is required. Add it.")


def _check_metrics(node: Node, is_given: bool, problems: Problems) -> None:
    entries = values.as_entries(node, "option 'metrics'", problems)
    if is_given and not entries:
        problems.add(node.line, "option 'metrics' is empty. Add a metric, or remove it.")
    for name, entry in entries.items():
        what, before = f"the keys of the metric {quoted(name)}", problems.count
        if not name.strip() or not is_printable(name):
            problems.add(entry.key.line, f"{quoted(name)} cannot name a metric. Use visible characters.")
        fields = values.given_fields(entry.value, what, tuple(_METRIC_OPTIONS), problems)
        for key, value in fields.items():
            _METRIC_OPTIONS[key].read(value, problems)
        if problems.count == before:
            _check_together(entry.key, fields, what, [_READERS], problems)


def _fault_as_artifact(pattern: str) -> str:
    path = PureWindowsPath(pattern)
    if path.anchor or ".." in path.parts or re.match(r"~[/\\]", pattern):
        return "is outside the scratch folder. Have the run copy it there, and give a path from there."
    if not path.parts or not is_printable(pattern):
        return "names no file. Give a name or a pattern, such as '*.log'."
    return ""
