"""What a sweep will do on each host."""

from typing import Any, Literal

from pydantic import BaseModel


class PlannedBoot(BaseModel):
    config: str
    round: int


class PlannedWorkload(BaseModel):
    name: str
    role: str
    options: dict[str, Any]
    """Every option, after defaults and the host's size."""


class Skip(BaseModel):
    kind: Literal["config", "workload"]
    name: str
    reason: str


class HostPlan(BaseModel):
    size: Literal["full", "quick"]
    boots: list[PlannedBoot]
    workloads: list[PlannedWorkload]
    skipped: list[Skip] = []
    estimated_seconds: float = 0


class Plan(BaseModel):
    seed: int
    runs: int
    hosts: dict[str, HostPlan]
