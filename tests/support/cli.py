"""Running the bootmatrix command in this process, which is much quicker than starting it."""

import contextlib
import io
import json
import sys
from dataclasses import dataclass
from unittest import mock

import typer

from bootmatrix.cli.app import app, main


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.status == 0, self.stderr
        return json.loads(self.stdout)


def bootmatrix(*arguments, stdin=b""):
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    status = 0
    with (
        mock.patch.object(sys, "argv", ["bootmatrix", *map(str, arguments)]),
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
    return Finished(status, stdout.buffer.getvalue().decode(), stderr.buffer.getvalue().decode())


def commands(command, path=()):
    yield path, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*path, name))


def parse(words):
    """The path of the command that the words would run, and its parameters. No command runs."""
    root, called = typer.main.get_command(app), []
    for path, command in commands(root):
        command.callback = lambda path=path, **given: called.append((path, given))
    assert root.main(list(words), "bootmatrix", standalone_mode=False) in (None, 0)
    return called[-1]
