"""The real InfluxDB of scripts/local_influxdb.py, which is outside the package."""

import importlib.util
from pathlib import Path

_SCRIPT = Path(__file__).parents[2] / "scripts" / "local_influxdb.py"
_specification = importlib.util.spec_from_file_location("local_influxdb", _SCRIPT)
_script = importlib.util.module_from_spec(_specification)
_specification.loader.exec_module(_script)

local_influxdb = _script.local_influxdb
