"""The cause in a failed task's result."""

from collections.abc import Mapping
from typing import Any


def cause_of(result: Mapping[str, Any]) -> str:
    """Of a task with a loop, Ansible says only that an item failed."""
    items = result.get("results")
    failed = [item for item in items or [] if isinstance(item, Mapping) and item.get("failed")]
    return str((failed and failed[0].get("msg")) or result.get("msg") or "")
