"""The tests of pushing, on InfluxDB 1.8.10, which has the write API of 2.x and 3.x. Go builds it once."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.influxdb import local_influxdb

from bootmatrix.util.cache import cache_folder

VERSION = "1.8.10"
TESTS = Path(__file__).parents[1] / "integration"


@pytest.fixture
def influxd():
    program = cache_folder() / f"influxdb-{VERSION}" / "influxd"
    if not program.exists():
        if not shutil.which("go"):
            pytest.fail(
                f"InfluxDB {VERSION} is built with Go, which is missing. Try: sudo apt install golang-go"
            )
        command = ["go", "install", f"github.com/influxdata/influxdb/cmd/influxd@v{VERSION}"]
        subprocess.run(command, env=os.environ | {"GOBIN": str(program.parent)}, check=True)
    return program


def test_pushing_works_through_the_v2_api(influxd, tmp_path, monkeypatch):
    monkeypatch.setenv("BOOTMATRIX_INFLUXD", str(influxd))
    with local_influxdb(tmp_path) as server:
        assert server.request("POST", "/api/v2/write?bucket=bootmatrix", body="m v=1").status == 204
    files = [TESTS / f"test_influxdb{part}.py" for part in ("", "_equals_record", "_history", "_live")]
    assert subprocess.run([sys.executable, "-m", "pytest", "-q", *files]).returncode == 0
