"""The slowest query of any dashboard or alert rule, on a year of nights from 20 hosts in a real InfluxDB.

One synthetic night, shaped like experiments/nightly.yml, becomes points as in a push, and is written 365
times with other dates. The samples, which no dashboard reads, are left out to save minutes of loading.
"""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from common import test_support

from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES
from bootmatrix.outputs.influx.lines import nanoseconds
from bootmatrix.outputs.influx.schema import SweepPoints
from bootmatrix.outputs.influx.settings import read_settings
from bootmatrix.outputs.influx.upload import uploading
from bootmatrix.results.sources import load_sources
from bootmatrix.util.errors import BootmatrixError

grafana, influxdb, sweeps = map(test_support, ("grafana", "influxdb", "sweeps"))

LIMITS = {"dashboard_query_seconds": 1.0}

NIGHTS, HOSTS = 365, 20
_METRICS = {"syscall": 6, "postmark": 1, "sockperf": 2, "stress_ng": 5, "control": 1}
_QUIET = ("Warnings", "Notes", "Steps", "Boots of sweep", "Intervals in")
"""These panels are empty where nothing failed, changed, was noted or was split by mitigation."""
_RETIMED = 8
"""So many of the slowest queries run three times more, and their median counts."""


def measure() -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory() as folder,
        influxdb.local_influxdb(Path(folder, "influxdb"), login="bench:bench") as server,
    ):
        with uploading(read_settings(server.environment), []) as upload:
            upload.send(_year(Path(folder)))
        source = grafana.DataSource(server.environment | {"INFLUX_USER": "bench", "INFLUX_TOKEN": "bench"})
        _run_every_query(source)
        first_times = dict(sorted(source.timings, key=lambda timing: timing[1]))
        slowest = sorted(first_times, key=first_times.__getitem__)[-_RETIMED:]
        seconds, query = max((_median_seconds(source, query), query) for query in slowest)
    print(f"The slowest: {query}", file=sys.stderr)
    return {
        "dashboard_points": upload.written.total(),
        "dashboard_queries": len(first_times),
        "dashboard_query_seconds": seconds,
    }


def _year(folder: Path) -> Iterator[str]:
    started = datetime.now(UTC) - timedelta(hours=12)
    state = {"vulnerabilities": dict.fromkeys(KNOWN_VULNERABILITIES, "Mitigation: Clear CPU buffers")}
    sweep = sweeps.write_sweep(
        folder,
        name="nightly",
        sweep="NIGHT",
        started=started,
        hosts={f"host{number}": state for number in range(HOSTS)},
        configs={
            "default": sweeps.Config(),
            "off": sweeps.Config("mitigations=off", 1.2, share={"kind": "total"}),
        },
        workloads={
            name: {f"metric{number}": sweeps.Metric(100, "ns", "lower") for number in range(count)}
            for name, count in _METRICS.items()
        },
        rounds=3,
    )
    start = nanoseconds(started)
    lines = SweepPoints(load_sources([sweep.path]), start).lines()
    points = [line.rsplit(" ", 1) for line in lines if not line.startswith("sample,")]
    for age in reversed(range(NIGHTS)):
        shift = age * 86_400 * 10**9
        name = f"{started - timedelta(days=age):%Y%m%dT%H%M%SZ}"
        for point, time in points:
            dated = point.replace("NIGHT", name).replace(str(start), str(start - shift))
            yield f"{dated} {int(time) - shift}"


def _run_every_query(source: Any) -> None:
    """With all hosts and the whole year chosen. The oldest sweep has the most points after it."""
    for name in grafana.NAMES:
        newest = grafana.Page(name, source, days=NIGHTS + 1, workload="syscall")
        if (len(newest.options["sweep"]), len(newest.values["host"])) != (NIGHTS, HOSTS):
            raise BootmatrixError(f"The dashboard {name} does not list every night and host.")
        # Compare sweeps needs an older one still.
        sweep = newest.options["sweep"][-2 if "older" in newest.options else -1]
        oldest = grafana.Page(name, source, days=NIGHTS + 1, workload="syscall", sweep=sweep)
        for page in (newest, oldest):
            _load(page)
    for rule in grafana.provisioned("alerting")["groups"][0]["rules"]:
        for step in rule["data"]:
            if "query" in step["model"]:
                source.series(step["model"]["query"])


def _load(page: Any) -> None:
    """The hosts are alike, so one stands for all where a row is repeated. An empty answer would look fast."""
    for panel, repeat in page.copies():
        is_empty = repeat.get("host", "host0") == "host0" and not page.frames(panel, **repeat)
        if is_empty and not panel["title"].startswith(_QUIET):
            raise BootmatrixError(f"The panel '{panel['title']}' is empty.")
    for annotation in page.model.get("annotations", {}).get("list", []):
        page.marks(annotation["name"])


def _median_seconds(source: Any, query: str) -> float:
    for _ in range(3):
        source.series(query)
    return float(statistics.median(seconds for _, seconds in source.timings[-3:]))
