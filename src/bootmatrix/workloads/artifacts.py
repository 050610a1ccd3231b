"""The files that a workload's runs leave in the scratch folder, as the host sends them after the last run."""

import base64
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath, PureWindowsPath

from bootmatrix.util.quoting import printable, quoted
from bootmatrix.util.textfile import MIB

MOST_MIB = 32
MOST_FILES = 1000
"""Both limits are for all that one workload leaves in one boot."""
SECONDS = 600
"""Sending them may take this long."""

_REFUSALS = {
    "outside": "leads outside the scratch folder. Have the run copy it there",
    "link": "is a link that is not followed. Have the run copy what it leads to",
    "special": "is not a plain file. Leave it out of `artifacts`",
    "large": f"is over the limit of {MOST_MIB} MiB for a workload's artifacts. Compress it, or leave it out",
    "many": f"is over the limit of {MOST_FILES:,} files, as are those after it. Pack them into an archive",
    "unreadable": "could not be read whole. End the program that uses it",
}


@dataclass
class Artifacts:
    files: dict[str, bytes] = field(default_factory=dict)
    """The keys are paths from the scratch folder."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def script_variables(patterns: list[str]) -> dict[str, str | int]:
    """Returns what a target's script for the runs needs in order to send them."""
    return {
        "artifacts": "\n".join(PureWindowsPath(pattern).as_posix() for pattern in patterns),
        "artifact_bytes": MOST_MIB * MIB,
        "artifact_files": MOST_FILES,
    }


def read_artifacts(text: str, mark: str) -> Artifacts:
    """Each has a line with its name in base64 and its size or a refusal, and then its content in base64."""
    found = Artifacts()
    _, *parts = re.split(rf"^{mark} artifact (\S+) (\w+)$", text, flags=re.M)
    for coded_name, size, content in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        path = PurePosixPath(_decoded(coded_name).decode(errors="replace"))
        name, data = printable(quoted(str(path))), _decoded(content)
        refusal = "outside" if path.is_absolute() or ".." in path.parts else size
        if size == "absent":
            found.notes.append(f"no artifact matches {name}")
        elif refusal == str(len(data)):
            found.files[str(path)] = data
        else:
            cause = _REFUSALS.get(refusal, _REFUSALS["unreadable"])
            found.problems.append(f"the artifact {name} was not fetched: it {cause}")
    return found


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError:
        return b""
