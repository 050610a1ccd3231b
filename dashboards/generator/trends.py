from grafana_foundation_sdk.builders import common, statetimeline, table, timeseries
from grafana_foundation_sdk.builders.dashboard import AnnotationQuery, Dashboard
from grafana_foundation_sdk.models.common import GraphDrawStyle, TooltipDisplayMode, VisibilityMode

from dashboards.generator.frame import choices, for_each_host, framed, hidden, menu
from dashboards.generator.influxql import (
    ALL_WORKLOADS,
    BASELINE,
    CAPTION,
    DATA_SOURCE,
    HOST,
    IN_RANGE,
    METRIC,
    SURE,
    WORKLOAD,
    Query,
    names,
    select,
    series,
)
from dashboards.generator.panels import PERCENT, WIDE, by_name, legend, listing, setting, sorted_by

_NIGHT_AND_A_HALF_MS = 36 * 3_600_000
_BY_CONFIG = 'GROUP BY "config"'
_STEP_SIZE = '("ratio" - 1) * 100'
_VERSIONS = {"kernel": ("Kernel", "purple"), "microcode": ("Microcode", "green"), "bios": ("BIOS", "yellow")}


def dashboard() -> Dashboard:
    hosts = select('"name"', "choice", "\"menu\" = 'host'", IN_RANGE)
    steps = select(names("cause", "host", "config", "kind"), "change", IN_RANGE, HOST, WORKLOAD, METRIC)
    step_marks = _marks("Steps", "red", steps, title="change.host", text="cause", tags="config,kind")
    remarks = [_remarks("Notes", "blue", "note"), _remarks("Exclusions", "orange", "exclusion", HOST)]
    return (
        framed("trends", "Trends", "Values and costs, night by night.", hosts=hosts, time_range="now-90d")
        .with_variable(menu("metric", choices("metric", WORKLOAD)))
        .with_variable(hidden("caption", choices("caption", WORKLOAD, METRIC)))
        .annotations([step_marks, *map(_new_versions, _VERSIONS), *remarks])
        .with_row(for_each_host())
        .with_panel(_costs("Geometric mean", ALL_WORKLOADS))
        .with_panel(_costs("$workload $metric", WORKLOAD, METRIC))
        .with_panel(_values())
        .with_panel(_versions())
        .with_panel(_steps())
    )


def _marks(name: str, colour: str, query: str, *, title: str, text: str, tags: str = "") -> AnnotationQuery:
    """Grafana calls a column MEASUREMENT.NAME. It wants all of that for `title`, and a part for the rest."""
    columns = {"titleColumn": title, "textColumn": text, "tagsColumn": tags}
    target = Query({"refId": "A", "fromAnnotations": True, "query": query, **columns})
    marks = (
        AnnotationQuery().name(name).datasource(DATA_SOURCE).enable(True).icon_color(colour).target(target)
    )
    # The SDK would tuck the switch away in a menu.
    marks.build().placement = None  # type: ignore[assignment]
    return marks


def _remarks(name: str, colour: str, kind: str, *conditions: str) -> AnnotationQuery:
    """The title and the text are shown as HTML, so people's words come from the field that is escaped."""
    query = select(names("kind", "html"), "note", IN_RANGE, f"\"kind\" = '{kind}'", *conditions)
    return _marks(name, colour, query, title="note.kind", text="html")


def _new_versions(part: str) -> AnnotationQuery:
    """difference() needs buckets before a text can go with it. Those of a second hold one sweep each."""
    name, colour = _VERSIONS[part]
    columns = f'difference(last("{part}_checksum")) AS "moved", last("{part}") AS "version"'
    nights = select(columns, "host", IN_RANGE, HOST, then='GROUP BY time(1s), "host" fill(none)')
    query = f'SELECT "version", "host" AS "machine" FROM ({nights}) WHERE "moved" > 0 OR "moved" < 0'
    return _marks(name, colour, query, title="host.machine", text="version")


def _chart(title: str) -> timeseries.Panel:
    return (
        timeseries.Panel()
        .title(title)
        .datasource(DATA_SOURCE)
        .color_scheme(by_name())
        .legend(legend())
        .tooltip(common.VizTooltipOptions().mode(TooltipDisplayMode.SINGLE))
        .show_points(VisibilityMode.ALWAYS)
        .point_size(3)
        .span(12)
        .height(9)
    )


def _costs(subject: str, *conditions: str) -> timeseries.Panel:
    cells = (IN_RANGE, HOST, BASELINE, *conditions)
    large_dots = [
        setting("custom.drawStyle", GraphDrawStyle.POINTS),
        setting("custom.pointSize", 8),
        setting("custom.hideFrom", {"legend": True, "tooltip": True, "viz": False}),
    ]
    return (
        _chart(f"{subject} against $baseline, above zero is better")
        .description(
            "A large dot is a sure result, and a small one is inconclusive. A missing night is a gap."
        )
        .with_target(series(select('"percent"', "cell", *cells, then=_BY_CONFIG), "$tag_config"))
        .with_target(series(select('"percent"', "cell", *cells, SURE, then=_BY_CONFIG), "$tag_config", "B"))
        .override_by_query("B", large_dots)
        .insert_nulls(_NIGHT_AND_A_HALF_MS)
        .unit("percent")
        .decimals(1)
        .axis_soft_min(0)
        .axis_soft_max(0)
    )


def _values() -> timeseries.Panel:
    query = select('"value"', "boot_mean", IN_RANGE, HOST, WORKLOAD, CAPTION, then=_BY_CONFIG)
    return (
        _chart("$workload $caption")
        .description("One dot a boot: the geometric mean of its runs.")
        .with_target(series(query, "$tag_config"))
        .draw_style(GraphDrawStyle.POINTS)
        .point_size(5)
        .span(24)
    )


def _versions() -> statetimeline.Panel:
    return (
        statetimeline.Panel()
        .title("Kernel, microcode and BIOS")
        .description("As observed in the boots of each sweep's own baseline.")
        .datasource(DATA_SOURCE)
        .with_target(series(select(names(*_VERSIONS), "host", IN_RANGE, HOST), "$col"))
        .merge_values(True)
        .show_value(VisibilityMode.AUTO)
        .legend(legend().show_legend(False))
        .fill_opacity(70)
        .span(24)
        .height(5)
    )


def _steps() -> table.Panel:
    labels = ("config", "workload", "metric", "kind")
    query = select(f'{names(*labels)}, {_STEP_SIZE} AS "size", "cause"', "change", IN_RANGE, HOST)
    columns = ["Time", *labels, "size", "cause"]
    return (
        listing("Steps in any workload", query, columns, "No steps", [sorted_by("Time", falling=True)])
        .description("Above zero is better. The kind `cost` is a step against the sweep's own baseline.")
        .override_by_name("size", PERCENT)
        .override_by_name("cause", WIDE)
        .height(6)
    )
