"""The definition as the real ansible-builder reads it. No image is built."""

import re
import shutil
import subprocess
import zipfile

from support.runner import BIN
from support.tree_project import TESTS

CHECKOUT = TESTS.parent


def test_ansible_builder_makes_a_context_that_installs_the_wheel(tmp_path):
    for name in ("execution-environment.yml", "requirements.lock"):
        shutil.copy(CHECKOUT / name, tmp_path)
    build = [BIN / "uv", "build", "--system-certs", "--wheel", "--out-dir", tmp_path / "dist"]
    subprocess.run(build, cwd=CHECKOUT, check=True)
    subprocess.run(
        [BIN / "ansible-builder", "create", "--output-filename", "Containerfile"], cwd=tmp_path, check=True
    )

    steps = (tmp_path / "context/Containerfile").read_text()
    [(source, place)] = re.findall(r"^COPY (\S+) (/opt/bootmatrix)$", steps, re.M)
    [install] = [step for step in steps.splitlines() if "pip install" in step and place in step]
    copied = tmp_path / "context" / source
    [lock], [wheel] = (list(copied.glob(name)) for name in re.findall(f"{place}/(\\S+)", install))
    # pip refuses constraints that name extras.
    assert not re.search(r"^[\w.-]+\[", lock.read_text(), re.M)
    guard = "ansible_collections/bootmatrix/lab/playbooks/callback_plugins/bootmatrix_guard.py"
    assert guard in zipfile.ZipFile(wheel).namelist()
    assert "glibc-static" in (tmp_path / "context/_build/bindep.txt").read_text().split()
