"""The benchmark formats that are read, and the readers of the three that are JSON."""

import contextlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from bootmatrix.util.tool_output import UnreadableError, json_documents
from bootmatrix.workloads.readers.benchmarks import Measure, Suite
from bootmatrix.workloads.readers.go import read_go

_SECONDS = Measure("time", "s", "lower")
_PYPERF_UNITS = {
    "second": _SECONDS,
    "byte": Measure("memory", "B", "lower"),
    "integer": Measure("count", "", "lower"),
}


def _read_pyperf(text: str) -> Suite:
    """Warm-ups and calibration are apart from `values`, which are already for one loop."""
    suite = Suite()
    for document in _documents(text, "version", "benchmarks"):
        for benchmark in document["benchmarks"]:
            shared = (document.get("metadata") or {}) | benchmark.get("metadata", {})
            for run in benchmark["runs"]:
                about = shared | run.get("metadata", {})
                for value in run.get("values", []):
                    suite.benchmark(about["name"]).add(_PYPERF_UNITS[about.get("unit", "second")], value)
                suite.note_conditions(*map(about.get, ("hostname", "cpu_model_name", "cpu_count")))
                suite.time = suite.time or _time(about.get("date"))
    return suite


_NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
_TIMES = {"real_time": Measure("time", "ns", "lower"), "cpu_time": Measure("cpu", "ns", "lower")}
_RATES = {
    "bytes_per_second": Measure("throughput", "B/s", "higher"),
    "items_per_second": Measure("items", "1/s", "higher"),
}
_OLD_AGGREGATE = re.compile(r"_(mean|median|stddev|BigO|RMS)$")
"""Releases that have no `run_type` mark an aggregate only in its name."""


def _read_google(text: str) -> Suite:
    suite = Suite()
    for document in _documents(text, "context", "benchmarks"):
        context = document["context"]
        suite.note_conditions(context.get("host_name"), None, context.get("num_cpus"))
        suite.time = suite.time or _time(context.get("date"))
        program = re.split(r"[/\\]", context.get("executable", ""))[-1]
        for row in document["benchmarks"]:
            is_old_aggregate = "run_type" not in row and _OLD_AGGREGATE.search(row["name"])
            if row.get("run_type") == "aggregate" or is_old_aggregate:
                continue
            benchmark = suite.benchmark(row["name"], program)
            if row.get("error_occurred"):
                benchmark.failure = str(row.get("error_message") or "it reports an error")
            elif row.get("skipped"):
                benchmark.is_skipped = True
            else:
                for key, measure in _TIMES.items():
                    benchmark.add(measure, float(row[key]) * _NANOSECONDS[row.get("time_unit", "ns")])
                for key in (key for key in _RATES if key in row):
                    benchmark.add(_RATES[key], row[key])
    return suite


def _read_hyperfine(text: str) -> Suite:
    """Its warm-ups are not exported. Into a pipe, it writes all results so far after each command."""
    suite, seen = Suite(), []
    for result in (each for document in _documents(text, "results") for each in document["results"]):
        if result in seen:
            continue
        seen.append(result)
        parameters = ", ".join(f"{name}={value}" for name, value in result.get("parameters", {}).items())
        benchmark = suite.benchmark(result["command"], parameters)
        for value in result["times"]:
            benchmark.add(_SECONDS, value)
        for code in (code for code in result.get("exit_codes", []) if code != 0):
            benchmark.failure = "a signal ended it" if code is None else f"exit status {code}"
    return suite


def _documents(text: str, *keys: str) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    for document in json_documents(text):
        if isinstance(document, dict) and document.keys() >= set(keys) and document not in found:
            found.append(document)
    if not found:
        raise UnreadableError(f"it holds no whole JSON document with {' and '.join(map(repr, keys))}")
    return found


def _time(text: object) -> datetime | None:
    """A time with no zone is taken as UTC."""
    with contextlib.suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(str(text))
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None


@dataclass(frozen=True)
class Format:
    title: str
    sign: re.Pattern[bytes]
    """It is found near the start of a file in this format."""
    reader: Callable[[str], Suite]
    remedy: str

    def read(self, text: str) -> Suite:
        """The suite has a number or a failure. Otherwise this raises UnreadableError, with a remedy."""
        try:
            suite = self.reader(text)
            if not (suite.measured or suite.failures):
                raise UnreadableError(". It ".join(["no benchmark in it has a sample", *suite.notes]))
        except UnreadableError as error:
            raise UnreadableError(f"{error}. {self.remedy}") from error
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
            fault = f"lacks or misuses {error}" if isinstance(error, KeyError) else "has another form"
            raise UnreadableError(f"its JSON {fault}. {self.remedy}") from error
        return suite


FORMATS = {
    "pyperf": Format(
        "pyperf",
        re.compile(rb'(?s)\A(?=.*"benchmarks"\s*:\s*\[).*"runs"\s*:\s*\['),
        _read_pyperf,
        "Give the file that its --output writes",
    ),
    "google-benchmark": Format(
        "Google Benchmark",
        re.compile(rb'(?s)\A(?=.*"context"\s*:\s*\{).*"(benchmarks|num_cpus)"\s*:'),
        _read_google,
        "Run it with --benchmark_format=json, and do not ask for aggregates only",
    ),
    "hyperfine": Format(
        "hyperfine",
        re.compile(rb'(?s)\A(?=.*"results"\s*:\s*\[).*"command"\s*:'),
        _read_hyperfine,
        "Give what its --export-json writes",
    ),
    "go": Format(
        "Go",
        re.compile(rb"(?m)^[\xef\xbb\xbf\xfe\xff ]*(goos: \w+ *$|Benchmark\S*[ \t]+\d+[ \t]+[\d.]+ +\S+/)"),
        read_go,
        "Give what `go test -bench .` prints, without -json",
    ),
}
