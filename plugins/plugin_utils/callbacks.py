"""What the callbacks know of each other and of their surroundings. Workers inherit it."""

import os

GUARD, PROGRESS = "bootmatrix.lab.guard", "bootmatrix.lab.progress"

loaded: set[str] = set()


def is_under_runner() -> bool:
    """ansible-runner, and so AWX, names the folder for a job's events in this variable."""
    return "AWX_ISOLATED_DATA_DIR" in os.environ
