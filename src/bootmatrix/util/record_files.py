"""Naming a record's file, and writing it so that it survives a crash."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from pydantic import BaseModel

_Record = TypeVar("_Record")


def file_name(name: str) -> str:
    """Encodes any name as one path component."""
    encoded = quote(name, safe="+=,@")
    return "%2E" + encoded[1:] if encoded.startswith(".") else encoded


def draft_of(file: Path) -> Path:
    """Names a draft at random, since the process id is the same in containers that share a folder."""
    return file.with_name(f".{file.name}.{secrets.token_hex(4)}")


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """Yields a draft that then replaces the file in one step, so that no process ever meets half of it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(file)
    try:
        yield draft
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def write_record(file: Path, record: BaseModel) -> None:
    with replacing(file) as draft, draft.open("w", encoding="utf-8") as output:
        output.write(record.model_dump_json(indent=2) + "\n")
        output.flush()
        os.fsync(output.fileno())
    sync_folder(file.parent)


def append_line(file: Path, line: str) -> None:
    """Each line begins with a break, so that one which a crash has torn spoils no other."""
    with file.open("ab") as output:
        output.write(f"\n{line}".encode())
        output.flush()
        os.fsync(output.fileno())


def read_lines(file: Path, parse: Callable[[bytes], _Record]) -> list[_Record]:
    """Reads what `append_line` wrote, if anything. A torn line, for which `parse` raises, is passed over."""
    records = []
    with suppress(FileNotFoundError):
        for line in file.read_bytes().splitlines():
            with suppress(ValueError):
                records.append(parse(line))
    return records


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
