"""The folder scripts/, which is outside the package, and whose files import each other."""

import importlib
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "scripts"))

import_script = importlib.import_module
