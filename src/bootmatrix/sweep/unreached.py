"""A task of a role that never reached its host. Ansible goes on to the next, and tells only its callback."""

from pathlib import Path

from bootmatrix.util.record_files import file_name


def note_unreached(work: Path, host: str, cause: str) -> None:
    if not (file := _file(work, host)).exists():
        file.write_text(cause, encoding="utf-8", errors="replace")


def take_unreached(work: Path, host: str) -> str | None:
    """Returns the first cause that was noted since the last call."""
    if not (file := _file(work, host)).exists():
        return None
    cause = file.read_text(encoding="utf-8")
    file.unlink()
    return cause


def _file(work: Path, host: str) -> Path:
    return work / f"{file_name(host)}.unreached"
