"""What all dashboards share: their menus and the links between them."""

from grafana_foundation_sdk.builders.dashboard import (
    Dashboard,
    DashboardLink,
    DatasourceVariable,
    QueryVariable,
    Row,
    TimePicker,
)
from grafana_foundation_sdk.models.dashboard import (
    DashboardLinkType,
    VariableHide,
    VariableOption,
    VariableRefresh,
    VariableSort,
)

from dashboards.generator.influxql import DATA_SOURCE, DURING_SWEEP, EXPERIMENT, chosen, select

TAG = "bootmatrix"
NEWEST_FIRST = "ORDER BY time DESC"
_ALL_BUT_BASELINE = f"{chosen('entry', 'config')} AND {chosen('entry', 'baseline', '!~')}"
ALERT_PANEL = 100
"""The id of the panel that a dashboard's alert rules link to."""


def framed(uid: str, title: str, description: str, *, hosts: str = "", sweeps: str = "sweep") -> Dashboard:
    """`hosts` is a query for the menu of hosts, and `sweeps` names the measurements that list the sweeps.

    Every menu has a time bound, since InfluxDB 3 Core refuses a query over 432 files. A year of
    nightly sweeps stays below that.
    """
    source = DatasourceVariable("datasource").label("Data source").type("influxdb")
    this_sweep = (EXPERIMENT, "$timeFilter", chosen("id", "sweep"))
    links = (
        DashboardLink("").type(DashboardLinkType.DASHBOARDS).tags([TAG]).include_vars(True).keep_time(True)
    )
    # The SDK would tuck the links away in a menu.
    links.build().placement = None  # type: ignore[assignment]
    # A sweep that was pushed without its configs still names most of them as baselines.
    configs = choices("config|baseline")
    return (
        Dashboard(title)
        .uid(f"{TAG}-{uid}")
        .description(description)
        .tags([TAG])
        .time("now-365d", "now")
        # Hiding the picker would hide the refresh button too.
        .timepicker(TimePicker().hidden(False))
        .link(links)
        .with_variable(source.current(VariableOption(text=TAG, value=TAG)))
        .with_variable(menu("experiment", select('"name"', sweeps, "$timeFilter", then=NEWEST_FIRST)))
        .with_variable(menu("sweep", select('"id"', sweeps, EXPERIMENT, "$timeFilter", then=NEWEST_FIRST)))
        .with_variable(hidden("start", select('last("start")', sweeps, *this_sweep)))
        .with_variable(hidden("warnings", select('last("warnings")', "sweep", *this_sweep)))
        .with_variable(every(menu("host", hosts or choices("host"))))
        .with_variable(menu("baseline", choices("baseline")))
        # All includes the configs that only other sweeps have.
        .with_variable(every(menu("config", configs)).all_value(".*"))
        .with_variable(every(hidden("compared", f"{configs} AND {_ALL_BUT_BASELINE}")))
        .with_variable(menu("workload", choices("workload")))
    )


def choices(name: str, *conditions: str, when: str = DURING_SWEEP) -> str:
    menus = " OR ".join(f"\"menu\" = '{one}'" for one in name.split("|"))
    return select('"name"', "choice", f"({menus})", when, *conditions)


def menu(name: str, query: str) -> QueryVariable:
    """No value is saved, so Grafana takes the first that the query returns."""
    return (
        QueryVariable(name)
        .label(name.capitalize())
        .datasource(DATA_SOURCE)
        .query(query)
        .definition(query)
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(VariableSort.DISABLED)
        .allow_custom_value(False)
    )


def hidden(name: str, query: str) -> QueryVariable:
    """It follows from the menus. Carried in a link, it could contradict them."""
    variable = menu(name, query).hide(VariableHide.HIDE_VARIABLE)
    variable.build().skip_url_sync = True
    return variable


def every(variable: QueryVariable) -> QueryVariable:
    return variable.multi(True).include_all(True).current(VariableOption(text="All", value="$__all"))


def for_each_host() -> Row:
    return Row("$host").repeat("host")
