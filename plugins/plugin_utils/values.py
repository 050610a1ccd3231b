"""Ansible's values as plain Python. It imports nothing of Ansible, since the way home depends on it."""

from collections.abc import Mapping
from typing import Any


def plain(value: object) -> Any:
    """Returns the value without Ansible's lazy containers and tagged or vaulted strings."""
    if isinstance(value, Mapping):
        return {str(key): plain(value[key]) for key in value}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if value is None or isinstance(value, bool | int | float) else "".join(str(value))
