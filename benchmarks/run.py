"""`make bench`: every benchmark, or those named. Fails if a figure is over its limit."""

import importlib
import json
import sys
from pathlib import Path

from bootmatrix.util.errors import BootmatrixError, InputError
from bootmatrix.util.spelling import suggest

BENCHMARKS = (
    "boot_overhead",
    "plan_estimate",
    "compare_speed",
    "growth",
    "push_speed",
    "dashboard_speed",
    "bisect_boots",
    # Last, so that the other figures are saved if it fails.
    "fleet_scale",
)
RESULTS = Path(__file__).with_name("out") / "results.json"


def run(names: list[str]) -> int:
    for name in set(names) - set(BENCHMARKS):
        raise InputError(f"there is no benchmark '{name}'. {suggest(name, BENCHMARKS)}")
    figures: dict[str, float] = {}
    missed = []
    for name in names or BENCHMARKS:
        print(f"{name}:", flush=True)
        benchmark = importlib.import_module(name)
        for key, value in benchmark.measure().items():
            figures[key] = value
            limit = benchmark.LIMITS.get(key)
            # A figure that is not a number misses its limit too.
            if limit is not None and not value <= limit:
                missed.append(key)
            note = (
                "" if limit is None else f"  {'OVER' if key in missed else 'within'} its limit of {limit:g}"
            )
            print(f"  {key:34} {value:10.3f}{note}", flush=True)
        RESULTS.parent.mkdir(exist_ok=True)
        RESULTS.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    return int(bool(missed))


if __name__ == "__main__":
    try:
        sys.exit(run(sys.argv[1:]))
    except BootmatrixError as error:
        sys.exit(f"error: {error}")
