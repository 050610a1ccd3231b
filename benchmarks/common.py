"""What several benchmarks need."""

import importlib
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType

from bootmatrix.util.errors import BootmatrixError

ROOT = Path(__file__).parents[1]
BOOTMATRIX = (sys.executable, "-m", "bootmatrix")
ANSIBLE_PLAYBOOK = (sys.executable, "-m", "ansible.cli.playbook")


def test_support(name: str) -> ModuleType:
    """Synthetic sweeps and stand-ins belong to the tests."""
    if (tests := str(ROOT / "tests")) not in sys.path:
        sys.path.append(tests)
    return importlib.import_module(f"support.{name}")


def output_of(command: Sequence[str], folder: Path, environment: Mapping[str, str] | None = None) -> str:
    # Files and not pipes, which SSH's shared connection would hold open.
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+", errors="replace") as log:
        finished = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=log
        )
        output.seek(0)
        log.seek(0)
        if finished.returncode:
            raise BootmatrixError(f"a benchmark's step failed:\n{output.read()}{log.read()}")
        return output.read()
