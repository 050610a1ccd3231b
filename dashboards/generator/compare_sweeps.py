"""Two sweeps side by side. `merge` joins their rows, since `joinByField` takes a key of only one column."""

from collections.abc import Sequence

from grafana_foundation_sdk.builders import barchart, table
from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.models.dashboard import DataTransformerConfig

from dashboards.generator.colours import DIM, MISSING_NUMBERS
from dashboards.generator.frame import NEWEST_FIRST, for_each_host, framed, hidden, menu
from dashboards.generator.influxql import (
    ALL_WORKLOADS,
    AT_SWEEP,
    BASELINE,
    COMPARED,
    CONFIG,
    CONFIG_OR_BASELINE,
    DURING_SWEEP,
    EXPERIMENT,
    HOST,
    IN_RANGE,
    NONE_LOST,
    PRIMARY,
    SURE,
    WORKLOAD,
    chosen,
    names,
    rows,
    select,
)
from dashboards.generator.panels import (
    JOINED,
    PERCENT,
    WIDE,
    bar_chart,
    coloured,
    for_each_config,
    from_zero,
    listing,
    notes,
    only,
    setting,
    sorted_by,
    transformation,
    warnings,
)

_AT_OLDER = f"{EXPERIMENT} AND time = 0${{older_start:raw}} AND {chosen('sweep', 'older')}"
_DURING_OLDER = _AT_OLDER.replace("time =", "time >=")
_AT = {"older": _AT_OLDER, "newer": AT_SWEEP}
_DURING = {"older": _DURING_OLDER, "newer": DURING_SWEEP}

_NO_INTERVAL = "The change has no interval, and may be noise. `bootmatrix diff` gives one."
_APART = "Means of different workloads stand apart."
_NO_RESULT = "No result. This takes the sweeps' own baseline"


def dashboard() -> Dashboard:
    earlier = select('"id"', "sweep", IN_RANGE, "time < 0${start:raw}", then=NEWEST_FIRST)
    means = _costs("Geometric means", "geomean", ["host", "config", "workloads"], ALL_WORKLOADS)
    return (
        framed("compare-sweeps", "Compare sweeps", "What changed between two sweeps of an experiment.")
        .with_variable(menu("older", earlier).label("Older sweep"))
        .with_variable(
            hidden("older_start", select('last("start")', "sweep", IN_RANGE, chosen("id", "older")))
        )
        .with_panel(_chart())
        .with_panel(warnings())
        .with_panel(notes())
        .with_panel(means)
        .with_row(for_each_host())
        .with_panel(_costs("Workloads", "comparison", ["config", "workload", "metric"], PRIMARY))
        .with_panel(_values())
        .with_panel(_states())
    )


def _chart() -> barchart.Panel:
    means = (HOST, BASELINE, COMPARED, ALL_WORKLOADS, SURE)
    older, newer = (
        select(f'"host", "workloads", "percent" AS "{side}"', "geomean", at, *means)
        for side, at in _AT.items()
    )
    title = "$compared: sure geometric means against $baseline, above zero is better"
    return for_each_config(
        from_zero(bar_chart(title, older, [*JOINED, sorted_by("host"), only("host", *_AT)]))
        .with_target(rows(newer, "B"))
        .description(
            f"The older sweep is $older, and the newer $sweep. An inconclusive result has no bar. {_APART}"
        )
        .no_value("No sure result. This takes the sweeps' own baseline")
        .override_by_name("older", [coloured(DIM)])
        .override_by_name("newer", [coloured("blue")])
    )


def _side_by_side(
    title: str,
    queries: Sequence[str],
    key: Sequence[str],
    columns: Sequence[str],
    *steps: DataTransformerConfig,
) -> table.Panel:
    older, newer = queries
    order = map(sorted_by, reversed(key))
    return listing(title, older, [*key, *columns], "No result", [*JOINED, *steps, *order]).with_target(
        rows(newer, "B")
    )


def _change(older: str, newer: str) -> list[DataTransformerConfig]:
    """A row that one sweep lacks gives NaN."""
    steps = (("quotient", newer, "/", older), ("change", "quotient", "-", "1"))
    return [
        transformation(
            "calculateField",
            mode="binary",
            alias=name,
            binary={"left": left, "operator": sign, "right": right},
        )
        for name, left, sign, right in steps
    ]


def _with_numbers(panel: table.Panel) -> table.Panel:
    return panel.override_by_field_type("number", [setting("mappings", MISSING_NUMBERS)]).override_by_name(
        "change", [setting("unit", "percentunit"), setting("decimals", 1)]
    )


def _costs(subject: str, measurement: str, key: Sequence[str], condition: str) -> table.Panel:
    queries = [
        select(
            f'{names(*key)}, "ratio" AS "{side} ratio", "percent" AS "{side}", "verdict" AS "{side} verdict"',
            measurement,
            *(at, HOST, BASELINE, CONFIG, NONE_LOST, condition),
        )
        for side, at in _AT.items()
    ]
    columns = ("older", "older verdict", "newer", "newer verdict", "change")
    title = f"{subject} against $baseline, from $older to $sweep. The change has no interval"
    return (
        _with_numbers(_side_by_side(title, queries, key, columns, *_change("older ratio", "newer ratio")))
        .description(
            f"Above zero is better. {_NO_INTERVAL} A result that lost boots is missing, unless it is slower. "
            + _APART
        )
        .no_value(_NO_RESULT)
        .override_by_regexp("/^(older|newer)$/", PERCENT)
    )


def _values() -> table.Panel:
    key, queries = ("caption", "config"), []
    for side, during in _DURING.items():
        boots = (during, HOST, CONFIG_OR_BASELINE, WORKLOAD)
        logs = select('ln("value") AS "log"', "boot_mean", *boots, then=f"GROUP BY {names(*key)}")
        columns = f'exp(mean("log")) AS "{side}", count("log") AS "{side} boots"'
        queries.append(f"SELECT {columns} FROM ({logs}) GROUP BY {names(*key)}")
    shown = ("older", "older boots", "newer", "newer boots", "change")
    title = "Values of $workload, from $older to $sweep. The change has no interval"
    return (
        _with_numbers(_side_by_side(title, queries, key, shown, *_change("older", "newer")))
        .description(f"Geometric means of the ok boots. The metric says which way is better. {_NO_INTERVAL}")
        .override_by_name("caption", [setting("displayName", "metric"), setting("custom.minWidth", 300)])
    )


def _states() -> table.Panel:
    parts = ("kernel", "microcode", "bios", "cmdline")
    queries = [
        select(
            ", ".join(f'last("{part}") AS "{side} {part}"' for part in parts),
            "boot",
            *(during, HOST, CONFIG_OR_BASELINE, "\"outcome\" = 'ok'"),
            then='GROUP BY "config"',
        )
        for side, during in _DURING.items()
    ]
    columns = [f"{side} {part}" for part in parts for side in _DURING]
    return (
        _side_by_side("Observed in each config's last ok boot", queries, ["config"], columns)
        .override_by_regexp("/ cmdline$/", WIDE)
        .height(6)
    )
