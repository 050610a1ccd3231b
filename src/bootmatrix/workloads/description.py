"""A workload role's `meta/workload.yml`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, PositiveFloat, model_validator

from bootmatrix.workloads.parsers import PARSERS

Size = Literal["full", "quick"]


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Metric(_Strict):
    unit: str
    better: Literal["higher", "lower"]
    primary: bool = False
    pattern: Pattern | None = None
    """A regular expression whose one group is the number. `^` and `$` match at each line."""
    json_path: str | None = None
    """Keys and list positions joined by dots, such as `jobs.0.read.iops`."""
    parser: str | None = None
    """A function in `bootmatrix.workloads.parsers`."""
    per_second: bool = False
    """Divide the number by the time that the run took."""
    for_each: str | None = None
    """A list option. Each item gives one metric, named after it; `{item}` in the pattern stands for it."""

    @model_validator(mode="after")
    def _has_one_reader(self) -> Self:
        if [self.pattern, self.json_path, self.parser].count(None) != 2:
            raise ValueError("give exactly one of pattern, json_path and parser")
        if self.pattern is not None and re.compile(self.pattern).groups != 1:
            raise ValueError("the pattern needs exactly one group, around the number")
        if self.parser is not None and self.parser not in PARSERS:
            raise ValueError(f"there is no such parser. Use a pattern, a json_path or {', '.join(PARSERS)}")
        return self


class SizeDescription(_Strict):
    seconds: PositiveFloat
    """The expected duration of one run."""
    time_limit: PositiveFloat
    """Seconds after which one run is ended."""
    options: dict[str, Any] = {}
    """Values that replace the options' defaults at this size."""


class WorkloadDescription(_Strict):
    systems: list[Literal["linux", "windows"]]
    sizes: dict[Size, SizeDescription] = Field(min_length=2)
    metrics: dict[str, Metric] = Field(min_length=1)
    errors: list[Pattern] = []
    """Output that means that the work was not done, whatever the exit status."""
    minimum: dict[str, FiniteFloat] = {}
    """The lowest sensible value of a numeric option, or of each item in a list of numbers."""

    @model_validator(mode="after")
    def _has_one_primary_metric(self) -> Self:
        if sum(metric.primary for metric in self.metrics.values()) != 1:
            raise ValueError("exactly one metric needs `primary: true`")
        return self

    def metrics_for(self, options: dict[str, Any]) -> dict[str, Metric]:
        """The metrics that these options give. Of a primary `for_each`, the first item is primary."""
        metrics = {}
        for name, metric in self.metrics.items():
            if metric.for_each is None:
                metrics[name] = metric
                continue
            for position, item in enumerate(map(str, options[metric.for_each])):
                pattern = metric.pattern and metric.pattern.replace("{item}", re.escape(item))
                metrics[item] = metric.model_copy(
                    update={"pattern": pattern, "primary": metric.primary and position == 0, "for_each": None}
                )
        return metrics
