from grafana_foundation_sdk.builders import table
from grafana_foundation_sdk.builders.dashboard import Dashboard

from dashboards.generator.colours import MITIGATIONS
from dashboards.generator.frame import for_each_host, framed
from dashboards.generator.influxql import AT_SWEEP, DURING_SWEEP, EXPERIMENT, HOST, names, select
from dashboards.generator.panels import (
    NARROW,
    ORANGE_FROM_ONE,
    WIDE,
    WRAPPED,
    link,
    listing,
    matrix,
    notes,
    setting,
)

_NOT_OK = ("rejected", "failed", "missing")
_NEWEST = "ORDER BY time DESC LIMIT 20"
_NO_OK_BOOT = "No ok boot in this sweep"


def dashboard() -> Dashboard:
    hosts = select('"name"', "choice", "\"menu\" = 'host'", EXPERIMENT)
    states = select(names("vulnerability", "config", "cell"), "mitigation", AT_SWEEP, HOST)
    mitigations = matrix(
        "Mitigations in sweep $sweep",
        states,
        "vulnerability",
        "cell",
        heading="vulnerability",
        colours=MITIGATIONS,
    )
    return (
        framed("fleet", "Fleet", "Each host's last sweep, and its state in each config.", hosts=hosts)
        .with_panel(_last_sweeps())
        .with_panel(notes().span(24))
        .with_panel(_boots("Boots of sweep $sweep that were not ok", DURING_SWEEP, "\"outcome\" != 'ok'"))
        .with_panel(_boots("Newest boots, also of a running sweep", EXPERIMENT, then=_NEWEST))
        .with_row(for_each_host())
        .with_panel(mitigations.no_value(_NO_OK_BOOT).inspect(True).height(14))
        .with_panel(_observed())
    )


def _last_sweeps() -> table.Panel:
    details = ("processor", "simulated", "ok", *_NOT_OK, "skipped", "excluded", "cause")
    columns = f'last("sweep") AS "sweep", {names(*details)}'
    query = select(columns, "host", EXPERIMENT, HOST, then='GROUP BY "host"')
    its_sweep = link("Show this sweep", "fleet", sweep="__value.raw", host="__data.fields.host")
    panel = (
        listing(
            "Each host's last sweep", query, ["host", "sweep", "Time", *details], "No sweep has been pushed"
        )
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
    query = select(names(*columns), "boot", HOST, *conditions, then=then)
    return (
        listing(title, query, ["Time", *columns], "None")
        .override_by_name("round", NARROW)
        .override_by_name("cause", WIDE)
        .height(7)
    )


def _observed() -> table.Panel:
    details = ("kernel", "microcode", "bios")
    columns = f'last("cmdline") AS "cmdline", {names(*details)}'
    query = select(columns, "boot", DURING_SWEEP, HOST, "\"outcome\" = 'ok'", then='GROUP BY "config"')
    return (
        listing("Observed in each config's last ok boot", query, ["config", *details, "cmdline"], _NO_OK_BOOT)
        .override_by_name("cmdline", [*WRAPPED, setting("custom.minWidth", 600)])
        .height(6)
    )
