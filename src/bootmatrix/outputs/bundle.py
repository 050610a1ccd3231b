"""What a bug report needs about a host and the controller, with no secrets."""

import json
import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bootmatrix.host.commands import without_secrets
from bootmatrix.host.settings import HostSettings
from bootmatrix.host.shell import Reply, Sections, Shell, read_sections
from bootmatrix.mitigations.linux.secrets import HIDDEN, secrets_of
from bootmatrix.targets.shareable import Redactor
from bootmatrix.util.errors import InputError
from bootmatrix.util.record_files import replacing

_FORMAT = "bootmatrix_bundle"
_PLAIN_SETTINGS = ("system", "size", "ignore", "guest")
_ABOUT_PEOPLE = ("logged_in", "busy", "claim")
# ssh and sudo name users whom the inventory may not, as when one comes from ssh's own settings.
_USER = re.compile(
    r"[^\s@]+@\S+|\S+(?= is not (?:in the sudoers|allowed))|(?<=, user )\S+|(?<=password for )\S+"
)


@dataclass
class Recorder:
    """It is a shell that keeps the host's answers, also those that the survey then cannot read."""

    shell: Shell
    sections: Sections = field(default_factory=Sections)

    def run(self, script: str, /, time_limit: float) -> Reply:
        reply = self.shell.run(script, time_limit)
        self.sections |= read_sections(reply.output)
        return reply

    def put(self, source: Path, destination: str) -> None:
        self.shell.put(source, destination)

    def disconnect(self) -> None:
        self.shell.disconnect()


def host_bundle(
    surveyed: dict[str, Any], answers: Sections, settings: HostSettings, private: Iterable[str]
) -> dict[str, Any]:
    """`surveyed` is what `survey --format json` tells. `private` holds names and passwords to blank in it."""
    redactor = Redactor(answers)
    quotable = secrets_of(" ".join(redactor.hidden))
    words = sorted(filter(None, private), key=len, reverse=True)

    def message(text: str) -> str:
        text = without_secrets(text, settings)
        for word in words:
            text = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", HIDDEN, text)
        return _USER.sub(HIDDEN, redactor.plain(quotable.blank(text)))

    def problem(check: str, text: str) -> dict[str, str]:
        if check == "error":
            # A script's error ends in its last lines of output, which the answers have in a safe form.
            text = re.sub(r"^(could not [^:]*): .*", r"\1", text, flags=re.S)
        return {"check": check, "text": HIDDEN if check in _ABOUT_PEOPLE else message(text)}

    # What was ignored may be about people too. The settings name its checks.
    survey = {key: value for key, value in surveyed.items() if key not in ("cmdline", "ignored")}
    given = settings.model_dump(mode="json", exclude={"variables"})
    return {
        "survey": survey | {"problems": [problem(**each) for each in surveyed["problems"]]},
        "settings": {name: each if name in _PLAIN_SETTINGS else _shape(each) for name, each in given.items()},
        "answers": redactor.answers,
    }


def _shape(value: object) -> object:
    """Keeps numbers and switches. Any text could be an address, a name or a command with a password."""
    if isinstance(value, dict):
        return {name: _shape(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_shape(each) for each in value]
    return HIDDEN if isinstance(value, str) else value


def require_place(file: Path) -> None:
    """Only an earlier bundle is replaced."""
    if not file.parent.is_dir():
        raise InputError(f"the folder {file.parent} does not exist. Make it, or name another file.")
    if file.exists() and not (file.is_file() and _is_bundle(file)):
        raise InputError(f"{file} exists, and is not a bundle. Name a new file.")


def _is_bundle(file: Path) -> bool:
    with file.open("rb") as earlier:
        return _FORMAT.encode() in earlier.read(40)


def write_bundle(file: Path, hosts: dict[str, Any]) -> None:
    require_place(file)
    versions = {name: version(name) for name in ("bootmatrix", "ansible-core", "pydantic")}
    controller = versions | {"python": platform.python_version(), "system": platform.platform()}
    with replacing(file) as draft:
        text = json.dumps({_FORMAT: 1, "controller": controller, "hosts": hosts}, indent=2)
        draft.write_text(f"{text}\n", encoding="utf-8")
