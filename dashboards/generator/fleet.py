from grafana_foundation_sdk.builders import bargauge, common, table
from grafana_foundation_sdk.builders.dashboard import Dashboard, FieldColor
from grafana_foundation_sdk.models.common import BarGaugeDisplayMode, VizOrientation
from grafana_foundation_sdk.models.dashboard import FieldColorModeId

from dashboards.generator.colours import MITIGATIONS
from dashboards.generator.frame import ALERT_PANEL, NEWEST_FIRST, choices, for_each_host, framed
from dashboards.generator.influxql import (
    AT_SWEEP,
    CONFIG,
    DATA_SOURCE,
    DURING_SWEEP,
    EXPERIMENT,
    HOST,
    IN_RANGE,
    names,
    rows,
    select,
)
from dashboards.generator.panels import (
    JOINED,
    NARROW,
    ORANGE_FROM_ONE,
    WIDE,
    WRAPPED,
    link,
    listing,
    matrix,
    notes,
    setting,
    sorted_by,
)

_NOT_OK = ("rejected", "failed", "missing")
_SINCE_START = f"{EXPERIMENT} AND time >= 0${{start:raw}}"
_MOST_HOSTS = 5000
"""Without a limit of ours, a gauge shows 25."""
_NO_OK_BOOT = "No ok boot in this sweep"


def dashboard() -> Dashboard:
    hosts = choices("host|planned_host", when=IN_RANGE)
    about = "Each host's progress and last sweep, and its state in each config."
    return (
        # Only `sweep_progress` lists a running sweep. Newest first, InfluxDB also gives the later name first.
        framed("fleet", "Fleet", about, hosts=hosts, sweeps="sweep_progress sweep")
        .refresh("1m")
        .with_panel(_progress())
        .with_panel(_last_sweeps())
        .with_panel(notes().span(24))
        .with_panel(_boots("Boots of sweep $sweep that were not ok", DURING_SWEEP, "\"outcome\" != 'ok'"))
        .with_panel(
            _boots("Newest boots since sweep $sweep began", _SINCE_START, then=f"{NEWEST_FIRST} LIMIT 20")
        )
        .with_row(for_each_host())
        .with_panel(_mitigations())
        .with_panel(_observed())
    )


def _progress() -> bargauge.Panel:
    columns = 'last("percent") AS "percent", "sweep", "text"'
    query = select(columns, "sweep_progress", IN_RANGE, HOST, then='GROUP BY "host"')
    return (
        bargauge.Panel()
        .title("Progress of each host's newest sweep")
        .description(
            "Finished boots, whatever their outcome. A sweep that was interrupted stays where it stopped."
        )
        .datasource(DATA_SOURCE)
        .with_target(rows(query))
        .with_transformation(sorted_by("percent"))
        .reduce_options(common.ReduceDataOptions().values(True).limit(_MOST_HOSTS))
        .orientation(VizOrientation.HORIZONTAL)
        .display_mode(BarGaugeDisplayMode.BASIC)
        .color_scheme(FieldColor().mode(FieldColorModeId.FIXED).fixed_color("blue"))
        .no_value("No sweep has begun")
        .unit("percent")
        .decimals(0)
        .min(0)
        .max(100)
        .span(24)
        .height(8)
    )


def _last_sweeps() -> table.Panel:
    details = ("processor", "simulated", "ok", *_NOT_OK, "skipped", "excluded", "cause")
    columns = f'last("sweep") AS "sweep", {names(*details)}'
    query = select(columns, "host", IN_RANGE, HOST, then='GROUP BY "host"')
    its_sweep = link("Show this sweep", "fleet", sweep="__value.raw", host="__data.fields.host")
    panel = (
        listing("Each host's last sweep", query, ["host", "sweep", "Time", *details], "No sweep has ended")
        .id(ALERT_PANEL)
        .description(
            "Boots by outcome. A sweep that is pushed while it runs counts those to come as missing."
        )
        .override_by_name("Time", [setting("unit", "dateTimeFromNow"), setting("displayName", "started")])
        .override_by_name("sweep", [its_sweep])
        .override_by_name("cause", WIDE)
    )
    for name in ("simulated", "ok", "skipped", "excluded", *_NOT_OK):
        panel.override_by_name(name, [*NARROW, *ORANGE_FROM_ONE * (name in _NOT_OK)])
    return panel


def _boots(title: str, *conditions: str, then: str = "") -> table.Panel:
    columns = ("host", "config", "round", "outcome", "cause")
    query = select(names(*columns), "boot", HOST, CONFIG, *conditions, then=then)
    return (
        listing(title, query, ["Time", *columns], "None")
        .override_by_name("round", NARROW)
        .override_by_name("cause", WIDE)
        .height(7)
    )


def _mitigations() -> table.Panel:
    of_host = select(names("vulnerability", "config", "cell"), "mitigation", AT_SWEEP, HOST, CONFIG)
    of_vm = select('"row" AS "vulnerability", "config", "cell"', "vm_mitigation", AT_SWEEP, HOST, CONFIG)
    title, row = "Mitigations in sweep $sweep", "vulnerability"
    return (
        matrix(title, of_host, row, "cell", heading=row, colours=MITIGATIONS, first=JOINED)
        .with_target(rows(of_vm, "B"))
        .no_value(_NO_OK_BOOT)
        .inspect(True)
        .height(14)
    )


def _observed() -> table.Panel:
    """The VM has its own query, so that a sweep without one has no columns for it."""
    details = ("kernel", "microcode", "bios")
    of_host, of_vm = (
        select(columns, "boot", DURING_SWEEP, HOST, CONFIG, "\"outcome\" = 'ok'", then='GROUP BY "config"')
        for columns in (
            f'last("cmdline") AS "cmdline", {names(*details)}',
            'last("vm_cmdline") AS "VM cmdline", "vm_kernel" AS "VM kernel"',
        )
    )
    shown = ["config", *details, "cmdline", "VM kernel", "VM cmdline"]
    return (
        listing("Observed in each config's last ok boot", of_host, shown, _NO_OK_BOOT, JOINED)
        .with_target(rows(of_vm, "B"))
        .override_by_regexp("/cmdline$/", [*WRAPPED, setting("custom.minWidth", 600)])
        .height(6)
    )
