"""Where the collection `bootmatrix.lab` is: in the wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_WHEEL = _PACKAGE.parent / "ansible_collections" / "bootmatrix" / "lab"

COLLECTION = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parents[1]
ROLES = COLLECTION / "roles"
EXPERIMENTS = COLLECTION / "experiments"
VIRTUAL_INVENTORY = COLLECTION / "inventory" / "virtual"
