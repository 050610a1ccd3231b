"""How quickly `bootmatrix compare` reads and judges a million samples, beside Go's benchstat.

Both programs get the same synthetic samples, each in its own format, and print their default table.
Run it alone with `python benchmarks/compare_speed.py`. Building benchstat needs Go, once.
"""

import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path

from common import Run, timed, with_bytecode

from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError

BENCHSTAT_VERSION = "v0.0.0-20260929162123-406019bb8b68"
BOOTMATRIX = Path(sys.executable).with_name("bootmatrix")

REPEATS = 3

LIMITS = {
    "compare_vs_benchstat": 0.5,
    "compare_peak_mib": 1024,
    "compare_tenfold_growth": 12,
    "help_seconds": 0.3,
}
"""The most that each figure may be."""


@dataclass(frozen=True)
class Shape:
    hosts: int
    rounds: int
    configs: int
    workloads: int
    runs: int

    @property
    def samples(self) -> int:
        return math.prod(astuple(self))


SHAPES = {
    # An experiment's default rounds and runs, which make many small comparisons.
    "million": Shape(hosts=170, rounds=5, configs=4, workloads=100, runs=3),
    "tenth": Shape(hosts=17, rounds=5, configs=4, workloads=100, runs=3),
    # Few comparisons of many samples, where benchstat is at its best: it drops its exact test.
    "deep": Shape(hosts=50, rounds=10, configs=4, workloads=50, runs=10),
}


def measure() -> dict[str, float]:
    """Times are wall-clock, and the best of a few runs that take turns."""
    benchstat = _benchstat()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a child, because a process that is started inherits its parent's peak memory.
        subprocess.run([sys.executable, __file__, "--write", folder], check=True)
        commands: dict[tuple[str, str], list[str | Path]] = {("help", ""): [BOOTMATRIX, "--help"]}
        for shape in SHAPES:
            commands["compare", shape] = [BOOTMATRIX, "compare", folder / shape / "samples.csv"]
            if shape != "tenth":
                commands["benchstat", shape] = [benchstat, *sorted((folder / shape).glob("*.txt"))]
        environment = with_bytecode(folder)
        for warm_up in (("help", ""), ("compare", "tenth")):
            timed(commands[warm_up], environment)
        turns = [{key: timed(one, environment) for key, one in commands.items()} for _ in range(REPEATS)]
    for (program, shape), run in turns[0].items():
        if shape:
            _require_every_result(program, SHAPES[shape], run)
    seconds = {key: min(turn[key].seconds for turn in turns) for key in commands}
    cpu = {key: min(turn[key].cpu_seconds for turn in turns) for key in commands}
    peak = {key: max(turn[key].peak_mib for turn in turns) for key in commands}
    return {
        "compare_samples": SHAPES["million"].samples,
        "compare_seconds": seconds["compare", "million"],
        "benchstat_seconds": seconds["benchstat", "million"],
        "compare_vs_benchstat": seconds["compare", "million"] / seconds["benchstat", "million"],
        "compare_cpu_to_benchstat": cpu["compare", "million"] / cpu["benchstat", "million"],
        "compare_peak_mib": max(peak["compare", shape] for shape in SHAPES),
        "benchstat_peak_mib": max(peak["benchstat", "million"], peak["benchstat", "deep"]),
        "compare_tenth_seconds": seconds["compare", "tenth"],
        "compare_tenfold_growth": seconds["compare", "million"] / seconds["compare", "tenth"],
        "compare_deep_seconds": seconds["compare", "deep"],
        "benchstat_deep_seconds": seconds["benchstat", "deep"],
        "help_seconds": seconds["help", ""],
    }


def _require_every_result(program: str, shape: Shape, run: Run) -> None:
    """A program that skipped the work would look fast. benchstat prints all configs on one line."""
    expected = shape.hosts * shape.workloads * (shape.configs - 1 if program == "compare" else 1)
    found = len(re.findall(r"^[Ww]orkload\d", run.output, re.MULTILINE))
    if found != expected:
        raise BootmatrixError(f"{program} printed {found} results where {expected} were expected.")


def _benchstat() -> Path:
    program = cache_folder() / f"benchstat-{BENCHSTAT_VERSION}" / "benchstat"
    if not program.exists():
        if not shutil.which("go"):
            raise BootmatrixError(
                "benchstat is built with Go, which is missing. Try: sudo apt install golang-go"
            )
        print("Building benchstat, once.", file=sys.stderr)
        command = ["go", "install", f"golang.org/x/perf/cmd/benchstat@{BENCHSTAT_VERSION}"]
        subprocess.run(command, env=os.environ | {"GOBIN": str(program.parent)}, check=True)
    return program


def _write_samples(folder: Path, size: Shape) -> None:
    """In the order of a sweep. For benchstat, a config is a file and a host is a sub-benchmark."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(1)
    shape = astuple(size)
    typical = random.uniform(4, 10, (size.hosts, 1, 1, size.workloads, 1))
    costs = random.exponential(0.03, (size.hosts, 1, size.configs, size.workloads, 1))
    logs = typical + costs + random.normal(0, 0.01, (*shape[:3], 1, 1)) + random.normal(0, 0.005, shape)
    host, number, config, workload, _ = np.indices(shape).reshape(len(shape), -1)
    numbers = pl.DataFrame({"host": host, "config": config, "round": number + 1, "workload": workload})
    samples = numbers.with_columns(
        *(pl.format(name + "{}", name).alias(name) for name in ("host", "config", "workload")),
        metric=pl.lit("time"),
        value=np.exp(logs).round(2).ravel(),
        unit=pl.lit("ns"),
        better=pl.lit("lower"),
    )
    folder.mkdir()
    samples.write_csv(folder / "samples.csv")
    line = pl.format("Benchmark{}/{} 1 {} ns/op", pl.col("workload").str.to_titlecase(), "host", "value")
    for (name,), part in samples.partition_by("config", as_dict=True).items():
        part.select(line).write_csv(folder / f"{name}.txt", include_header=False, quote_style="never")


def main() -> int:
    if sys.argv[1:2] == ["--write"]:
        for name, shape in SHAPES.items():
            _write_samples(Path(sys.argv[2], name), shape)
        return 0
    figures = measure()
    for name, figure in figures.items():
        print(f"{name:26} {figure:12,.2f}" + (f"  at most {LIMITS[name]}" if name in LIMITS else ""))
    return int(any(figures[name] > limit for name, limit in LIMITS.items()))


if __name__ == "__main__":
    sys.exit(main())
