"""What `bootmatrix status` tells. The fields are the keys of its JSON."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

State = Literal["running", "finished", "incomplete", "interrupted", "unreadable"]


class HostProgress(BaseModel):
    boots_done: int
    boots_due: int


class SweepStatus(BaseModel):
    experiment: str
    sweep: str
    folder: str
    started: datetime
    state: State
    owner: str = ""
    """Who runs it, or ran it when it was killed."""
    boots_done: int | None = None
    boots_due: int | None = None
    hosts: dict[str, HostProgress] = {}
    problems: list[str] = []
    resume: str = ""
    """The command, if that would do something."""


class AwayHost(BaseModel):
    host: str
    folder: str
    """Of the sweep that left it."""
    cause: str


class Status(BaseModel):
    not_home: list[AwayHost]
    restore: str
    """The command that brings those back."""
    sweeps: list[SweepStatus]
    not_shown: int
