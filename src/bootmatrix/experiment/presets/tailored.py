"""The result of tailoring."""

from dataclasses import dataclass, field

from bootmatrix.axes.config import Config


@dataclass
class Tailored:
    configs: dict[str, Config] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed, and why."""
