"""Grafana's own library for transformations, units and colours, run in Node. It is installed in the cache."""

import hashlib
import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

from bootmatrix.util.cache import cache_folder

_SOURCE = Path(__file__).parents[1] / "monitoring" / "grafana_data"


@contextmanager
def grafana_data():
    """A function that sends one request to show.cjs, and returns its answer."""
    environment = os.environ | {"NODE_PATH": str(_installed())}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(["node", _SOURCE / "show.cjs"], env=environment, **pipes) as node:

        def ask(**request):
            print(json.dumps(request), file=node.stdin, flush=True)
            answer = node.stdout.readline()
            assert answer, "show.cjs has ended: its error is on stderr"
            return json.loads(answer)

        yield ask


def _installed():
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.fail("These tests need Node 18 or later, and npm. Try: sudo apt install nodejs npm")
    version = hashlib.sha256((_SOURCE / "package-lock.json").read_bytes()).hexdigest()[:12]
    folder = cache_folder() / f"grafana-data-{version}"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "complete").exists():
            for name in ("package.json", "package-lock.json"):
                shutil.copy(_SOURCE / name, folder)
            command = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
            subprocess.run(command, cwd=folder, check=True)
            (folder / "complete").touch()
    return folder / "node_modules"
