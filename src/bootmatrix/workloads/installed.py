"""The result of installing a workload's tool."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Installed:
    changed: bool
    version: str
    """Differs whenever the tool does."""
