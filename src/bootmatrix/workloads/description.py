"""A workload role's `meta/workload.yml`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    PositiveFloat,
    model_validator,
)

from bootmatrix.host.settings import Size
from bootmatrix.host.shell import System
from bootmatrix.workloads.parsers import PARSERS


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Reading(_Strict):
    """Tells how to read a number in a run's output."""

    unit: str
    pattern: Pattern | None = None
    """A regular expression that matches once, with one group around the number. `^` starts any line."""
    json_path: str | None = None
    """Keys and list positions joined by dots, such as `jobs.0.read.iops`."""
    parser: str | None = None
    """A function in `bootmatrix.workloads.parsers`."""

    @model_validator(mode="after")
    def _has_one_reader(self) -> Self:
        self._require_one_reader()
        if self.pattern is not None and re.compile(self.pattern).groups != 1:
            raise ValueError(r"the pattern needs exactly one group, around the number, as in 'took (\S+) s'")
        if self.parser is not None and self.parser not in PARSERS:
            raise ValueError(f"there is no such parser. Use a pattern, a json_path or {', '.join(PARSERS)}")
        return self

    def _require_one_reader(self) -> None:
        if sum(reader is not None for reader in (self.pattern, self.json_path, self.parser)) != 1:
            raise ValueError("give exactly one of pattern, json_path and parser")


class Metric(Reading):
    better: Literal["higher", "lower"]
    description: str = ""
    """What `bootmatrix workloads` says of it."""
    primary: bool = False
    """It stands for the workload in geometric means. If the options leave it out, the first one does."""
    primary_with: str | None = None
    """An option. Where it has a value, this metric is primary in place of the usual one."""
    optional: bool = False
    """Not every host can give it. Where its pattern matches nothing, there are no samples and no failure."""
    run_time: bool = False
    """The number is the seconds that the run took."""
    pattern_option: str | None = None
    """An option that holds the pattern. Where it has no value, there is no such metric."""
    unit_option: str | None = None
    """An option whose value replaces `unit`."""
    better_option: str | None = None
    """An option whose value replaces `better`."""
    per_second: bool = False
    """Divide the number by the time that the run took."""
    for_each: str | None = None
    """A list option. Each item gives one metric, named after it; `{item}` in the pattern stands for it."""
    only_if: dict[str, list[str]] = {}
    """By option, the values with which the metric exists. Of a list option, one item is enough."""

    def _require_one_reader(self) -> None:
        readers = [self.pattern, self.json_path, self.parser, self.pattern_option, self.run_time or None]
        if sum(reader is not None for reader in readers) != 1:
            raise ValueError("give exactly one of pattern, json_path, parser, pattern_option and run_time")
        if self.optional and (self.primary or self.pattern is None):
            raise ValueError("an optional metric needs a pattern, and cannot be primary")

    def exists_with(self, options: dict[str, Any]) -> bool:
        if self.pattern_option is not None and self.pattern_option not in options:
            return False
        return all(_has_one_of(options.get(name), values) for name, values in self.only_if.items())

    def completed_from(self, options: dict[str, Any]) -> Self:
        sources = {"pattern": self.pattern_option, "unit": self.unit_option, "better": self.better_option}
        return self.model_copy(
            update={key: options[name] for key, name in sources.items() if name in options}
        )


def _has_one_of(value: object, wanted: list[str]) -> bool:
    return any(str(item) in wanted for item in (value if isinstance(value, list) else [value]))


def _given_metrics(options: dict[str, Any]) -> dict[str, Metric]:
    if "json_path" in options:
        return {"value": Metric(**{key: options.get(key) for key in ("json_path", "unit", "better")})}
    return {name: Metric(**keys) for name, keys in options.get("metrics", {}).items()}


class KnownError(_Strict):
    pattern: Pattern
    remedy: str = ""


def _as_known_error(given: object) -> object:
    return {"pattern": given} if isinstance(given, str) else given


class SizeDescription(_Strict):
    seconds: PositiveFloat
    """The expected duration of one run."""
    time_limit: PositiveFloat
    """Seconds after which one run is ended."""
    options: dict[str, Any] = {}
    """Values that replace the options' defaults at this size."""


class WorkloadDescription(_Strict):
    systems: list[System] = Field(min_length=1)
    """Where the workload runs. Other hosts skip it."""
    sizes: dict[Size, SizeDescription] = Field(min_length=2)
    metrics: dict[str, Metric] = Field(min_length=1)
    """The metrics by name. Exactly one is primary."""
    work: Reading | None = None
    """How much one run did, for the cost of each unit. Without it, the unit is the run."""
    costs: Literal["all", "totals", "none"] = "all"
    """Which hidden costs are compared. `totals` suits runs of a fixed time with no count of work."""
    errors: list[Annotated[KnownError, BeforeValidator(_as_known_error)]] = []
    """Patterns for output that means failure, whatever the exit status. A remedy joins the cause."""
    minimum: dict[str, FiniteFloat] = {}
    """The lowest sensible value of a numeric option, or of each item in a list of numbers."""
    requires: dict[str, list[str]] = {}
    """By option, the others that must have a value when it has one."""
    windows_folder_option: str | None = None
    """An option whose value replaces the work directory on Windows."""
    client: str | None = None
    """A script in `files`, which the role's script starts with `bootmatrix_client`. It can run on a peer."""
    runs_vms: bool = False
    """The workload starts VMs of its own. It needs KVM, and exercises what acts on VM exits."""
    is_command: bool = False
    """The options are those of `command`, such as `script`, `metrics` and `format`, and mean the same."""

    @model_validator(mode="after")
    def _has_one_primary_metric(self) -> Self:
        if sum(metric.primary for metric in self.metrics.values()) != 1:
            raise ValueError("exactly one metric needs `primary: true`")
        return self

    @model_validator(mode="after")
    def _counts_its_work(self) -> Self:
        rates = (metric.primary and metric.better == "higher" for metric in self.metrics.values())
        if self.client and any(rates) and (self.work is None or self.costs == "none"):
            raise ValueError(
                "with a peer, CPU time for a unit of work stands for a rate. Give `work`, and no `costs`"
            )
        return self

    def format_for(self, options: dict[str, Any]) -> str | None:
        """With a format, only the output tells what the metrics are."""
        return options.get("format") if self.is_command else None

    def metrics_for(self, options: dict[str, Any]) -> dict[str, Metric]:
        """Returns the metrics that these options give. Without the primary one, the first is primary."""
        if self.format_for(options):
            return {}
        given = _given_metrics(options) if self.is_command else {}
        metrics = given | self._existing(options) | given
        ranked = [
            *given,
            *(name for name, metric in metrics.items() if metric.primary_with in options),
            *(name for name, metric in metrics.items() if metric.primary),
            *metrics,
        ]
        return {
            name: metric.model_copy(update={"primary": name == ranked[0]}) for name, metric in metrics.items()
        }

    def _existing(self, options: dict[str, Any]) -> dict[str, Metric]:
        metrics = {}
        for name, metric in self.metrics.items():
            if not metric.exists_with(options):
                continue
            if metric.for_each is None:
                metrics[name] = metric.completed_from(options)
                continue
            for item in map(str, options[metric.for_each]):
                pattern = metric.pattern and metric.pattern.replace("{item}", re.escape(item))
                metrics[item] = metric.model_copy(update={"pattern": pattern, "for_each": None})
        return metrics
