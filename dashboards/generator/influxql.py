"""Queries, and the conditions that they share. The SDK has no builder for InfluxDB."""

from dataclasses import dataclass

from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models.common import DataSourceRef

DATA_SOURCE = DataSourceRef(type_val="influxdb", uid="${datasource}")


def chosen(key: str, variable: str = "", test: str = "=~") -> str:
    """Only the format `regex` escapes every name, and alike in every release of Grafana."""
    return f'"{key}" {test} /^${{{variable or key}:regex}}$/'


EXPERIMENT, HOST, BASELINE, WORKLOAD, METRIC, CAPTION = map(
    chosen, ("experiment", "host", "baseline", "workload", "metric", "caption")
)
CONFIG = chosen("config")
CONFIG_OR_BASELINE = f"({CONFIG} OR {chosen('config', 'baseline')})"
COMPARED = chosen("config", "compared")
"""The one config of a panel that is repeated for each."""

# A field has no index, so a time is what keeps one sweep quick to find among years of them.
# The leading zero keeps a query valid while the database is empty, and the variable with it.
AT_SWEEP = f"{EXPERIMENT} AND time = 0${{start:raw}} AND {chosen('sweep')}"
DURING_SWEEP = f"{EXPERIMENT} AND time >= 0${{start:raw}} AND {chosen('sweep')}"
IN_RANGE = f"{EXPERIMENT} AND $timeFilter"

SURE = '"verdict" =~ /^(faster|slower|equivalent)$/'
NONE_LOST = '"reason" !~ / lost /'
"""Leaves out a `comparison` or `geomean` that stands only for the boots that survived."""
PRIMARY = '"primary" = true'
ALL_WORKLOADS = "\"index\" = 'all'"


def select(columns: str, measurements: str, *conditions: str, then: str = "") -> str:
    """Spaces separate `measurements`."""
    sources, where = names(*measurements.split()), " AND ".join(conditions)
    return f"SELECT {columns} FROM {sources} WHERE {where} {then}".strip()


def in_percent(ratio: str) -> str:
    return f'("{ratio}" - 1) * 100'


def names(*columns: str) -> str:
    return ", ".join(f'"{column}"' for column in columns)


@dataclass
class Query(Dataquery, Builder[Dataquery]):
    model: dict[str, object]

    def build(self) -> Dataquery:
        return self

    def to_json(self) -> dict[str, object]:
        return self.model


def rows(query: str, ref: str = "A") -> Query:
    return Query({"refId": ref, "rawQuery": True, "query": query, "resultFormat": "table"})


def series(query: str, alias: str, ref: str = "A") -> Query:
    return Query(
        {"refId": ref, "rawQuery": True, "query": query, "resultFormat": "time_series", "alias": alias}
    )
