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
_NEWEST_FIRST = "ORDER BY time DESC"


def framed(uid: str, title: str, description: str, *, hosts: str = "", time_range: str = "") -> Dashboard:
    """`hosts` is a query for the menu of hosts, in place of those of the chosen sweep."""
    source = DatasourceVariable("datasource").label("Data source").type("influxdb")
    this_sweep = (EXPERIMENT, chosen("id", "sweep"))
    links = DashboardLink("").type(DashboardLinkType.DASHBOARDS).tags([TAG]).include_vars(True)
    # The SDK would tuck the links away in a menu.
    links.build().placement = None  # type: ignore[assignment]
    return (
        Dashboard(title)
        .uid(f"{TAG}-{uid}")
        .description(description)
        .tags([TAG])
        .time(time_range or "now-90d", "now")
        .timepicker(TimePicker().hidden(not time_range))
        .link(links)
        .with_variable(source.current(VariableOption(text=TAG, value=TAG)))
        .with_variable(menu("experiment", select('"name"', "sweep", then=_NEWEST_FIRST)))
        .with_variable(menu("sweep", select('"id"', "sweep", EXPERIMENT, then=_NEWEST_FIRST)))
        .with_variable(hidden("start", select('last("start")', "sweep", *this_sweep)))
        .with_variable(hidden("warnings", select('last("warnings")', "sweep", *this_sweep)))
        .with_variable(every(menu("host", hosts or choices("host"))))
        .with_variable(menu("baseline", choices("baseline")))
        .with_variable(menu("workload", choices("workload")))
    )


def choices(name: str, *conditions: str) -> str:
    return select('"name"', "choice", f"\"menu\" = '{name}'", DURING_SWEEP, *conditions)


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
