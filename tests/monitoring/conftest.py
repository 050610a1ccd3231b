"""One real InfluxDB with authentication on, which Grafana's stand-in reads as a user who may only read."""

from dataclasses import dataclass

import pytest
from support import lab_history
from support.grafana import DataSource, Page
from support.grafana_data import grafana_data
from support.influxdb import local_influxdb

from bootmatrix.analysis.compare import compare
from bootmatrix.analysis.history.changes import find_changes
from bootmatrix.outputs.influx.push import push_sources
from bootmatrix.results.sources import load_sources


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with local_influxdb(tmp_path_factory.mktemp("influxdb"), login="admin:admin-secret") as running:
        running.query("CREATE USER grafana WITH PASSWORD 'read-secret'")
        yield running


def reader_of(server, database):
    server.query(f"CREATE DATABASE {database}")
    server.query(f"GRANT READ ON {database} TO grafana")
    login = {"INFLUX_USER": "grafana", "INFLUX_TOKEN": "read-secret"}
    return DataSource({"INFLUX_URL": server.url, "INFLUX_BUCKET": database, **login})


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    return tmp_path_factory.mktemp("results")


@pytest.fixture(scope="session")
def nights(results):
    return [load_sources([folder.path]) for folder in lab_history.write_nights(results)]


@pytest.fixture(scope="session")
def analyses(nights):
    return [compare(night) for night in nights]


@pytest.fixture(scope="session")
def changes(nights):
    return find_changes(nights)


@pytest.fixture(scope="session")
def source(server, results, nights):
    lab_history.write_one_off(results)
    table = results / "from 2018.csv"
    table.write_text(lab_history.TABLE, encoding="utf-8")
    push_sources([results, table], server.environment)
    return reader_of(server, "bootmatrix")


def database(server, name):
    yield (
        reader_of(server, name),
        lambda path: push_sources([path], server.environment | {"INFLUX_BUCKET": name}),
    )
    server.query(f"DROP DATABASE {name}")


@pytest.fixture
def empty(server, request):
    """A database of the test's own: its data source, and a function that pushes to it."""
    yield from database(server, request.node.originalname)


@pytest.fixture(scope="module")
def empty_for_module(server):
    yield from database(server, "of_module")


@pytest.fixture(scope="session")
def library():
    with grafana_data() as ask:
        yield ask


@dataclass
class Shown:
    """A panel after Grafana's transformations and overrides. A cell has a `value`, a `text` and a `fill`."""

    frames: list

    @property
    def columns(self):
        (frame,) = self.frames
        return {field["name"]: field for field in frame}

    def rows(self, *names, part="text"):
        if not self.frames:
            return []
        return list(
            zip(*([cell[part] for cell in self.columns[name]["cells"]] for name in names), strict=True)
        )

    def points(self, colour=None):
        """The values of a time series by name and time, or only those of one colour."""
        return {
            (values["name"], time["value"]): value["value"]
            for times, values in self.frames
            for time, value in zip(times["cells"], values["cells"], strict=True)
            if colour in (None, values["colour"])
        }

    def grid(self, part="text"):
        """By the first column's text and each other column's name."""
        if not self.frames:
            return {}
        first, *others = self.columns.values()
        return {
            (label["text"], column["name"]): cell[part]
            for column in others
            for label, cell in zip(first["cells"], column["cells"], strict=True)
        }


@pytest.fixture
def visit(source, library):
    """Opens a dashboard. Its `show(title, **repeat)` gives a panel as a reader would see it."""

    class Visit(Page):
        def __init__(self, name, own_source=None, **chosen):
            """A test's own sweeps may have a fixed date, which any shorter time range would leave one day."""
            days = {"days": lab_history.SINCE_2018} if own_source else {}
            super().__init__(name, own_source or source, **days | chosen)

        def show(self, title, theme="dark", **repeat):
            panel = self.panel(title)
            assert (panel, repeat) in self.copies(), "the dashboard is not repeated in that way"
            return Shown(library(panel=panel, frames=self.frames(panel, **repeat), mode=theme))

    return Visit


@pytest.fixture(
    params=[None, [lab_history.DOTTED], [lab_history.SYMBOLS], [lab_history.QUOTED, lab_history.SYMBOLS]],
    ids=["all", "dotted", "symbols", "several"],
)
def hosts(request):
    """A choice in the menu of hosts. None leaves it at All."""
    return request.param
