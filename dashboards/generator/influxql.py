"""Queries, and the conditions that they share. The SDK has no builder for InfluxDB."""

from dataclasses import dataclass

from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models.common import DataSourceRef

DATA_SOURCE = DataSourceRef(type_val="influxdb", uid="${datasource}")


def chosen(key: str, variable: str = "") -> str:
    """Only the format `regex` escapes every name, and alike in every release of Grafana."""
    return f'"{key}" =~ /^${{{variable or key}:regex}}$/'


EXPERIMENT, HOST, BASELINE, WORKLOAD, METRIC, CAPTION = map(
    chosen, ("experiment", "host", "baseline", "workload", "metric", "caption")
)

# A field has no index, so a time is what keeps one sweep quick to find among years of them.
# The leading zero keeps a query valid while the database is empty, and the variable with it.
AT_SWEEP = f"{EXPERIMENT} AND time = 0${{start:raw}} AND {chosen('sweep')}"
DURING_SWEEP = f"{EXPERIMENT} AND time >= 0${{start:raw}} AND {chosen('sweep')}"
IN_RANGE = f"{EXPERIMENT} AND $timeFilter"

SURE = '"verdict" =~ /^(faster|slower|equivalent)$/'
ALL_WORKLOADS = "\"index\" = 'all'"


def select(columns: str, measurement: str, *conditions: str, then: str = "") -> str:
    where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
    return f'SELECT {columns} FROM "{measurement}"{where} {then}'.strip()


def names(*columns: str) -> str:
    return ", ".join(f'"{column}"' for column in columns)


@dataclass
class Query(Dataquery, Builder[Dataquery]):
    model: dict[str, object]

    def build(self) -> Dataquery:
        return self

    def to_json(self) -> dict[str, object]:
        return self.model


def rows(query: str) -> Query:
    return Query({"refId": "A", "rawQuery": True, "query": query, "resultFormat": "table"})


def series(query: str, alias: str, ref: str = "A") -> Query:
    return Query(
        {"refId": ref, "rawQuery": True, "query": query, "resultFormat": "time_series", "alias": alias}
    )
