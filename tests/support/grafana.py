"""A stand-in for the parts of Grafana that exist only in its server: variables, repeats and the data source.

It reads the committed JSON, and its queries go to a real InfluxDB.

    page = Page("compare-configs", source, host=["skylake"])
    frames = page.frames(page.panel("Workloads against"), host="skylake")
"""

import base64
import json
import re
import time
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from string import Template
from urllib.parse import urlencode

import urllib3
from ruamel.yaml import YAML

DASHBOARDS = Path(__file__).parents[2] / "dashboards"
NAMES = sorted(file.stem for file in (DASHBOARDS / "json").glob("*.json"))

_VARIABLE = re.compile(r"\$\{(\w+):(regex|raw)\}")


def provisioned(kind):
    return YAML(typ="safe").load(DASHBOARDS / "provisioning" / kind / "bootmatrix.yml")


def dashboard(name):
    return json.loads((DASHBOARDS / "json" / f"{name}.json").read_text(encoding="utf-8"))


def escape_regex(text):
    return re.sub(r"[\\^$*+?.()|[\]{}/]", r"\\\g<0>", text)


class DataSource:
    """The provisioned data source, with `environment` as Grafana's own."""

    def __init__(self, environment):
        (source,) = provisioned("datasources")["datasources"]
        assert (source["basicAuth"], source["jsonData"]["httpMode"]) == (True, "GET")
        settings = (
            source["url"],
            source["jsonData"]["dbName"],
            f"{source['basicAuthUser']}:{source['secureJsonData']['basicAuthPassword']}",
        )
        self._url, self.database, login = (Template(text).substitute(environment) for text in settings)
        self._headers = {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}
        self.timings = []
        """Each query so far, with the seconds that its answer took."""

    def series(self, query):
        url = f"{self._url}/query?{urlencode({'db': self.database, 'q': query, 'epoch': 'ms'})}"
        start = time.perf_counter()
        response = urllib3.request("GET", url, headers=self._headers, retries=False, timeout=120)
        self.timings.append((query, time.perf_counter() - start))
        assert response.status == 200, f"{response.data.decode()} in: {query}"
        (result,) = response.json()["results"]
        assert "error" not in result, f"{result['error']} in: {query}"
        return result.get("series", [])


class Page:
    """A dashboard as it opens, but for the variables in `chosen`. A list chooses several values."""

    def __init__(self, name, source, *, days=None, **chosen):
        self.model = dashboard(name)
        self._source = source
        days = days or int(re.fullmatch(r"now-(\d+)d", self.model["time"]["from"])[1])
        now = int(time.time() * 1000)
        self._time_filter = f"time >= {now - days * 86_400_000}ms and time <= {now}ms"
        self.options, self.values, self._all_values = {}, {}, {}
        for variable in self.model["templating"]["list"]:
            if variable["type"] == "query":
                self._load(variable, chosen.pop(variable["name"], None))
        assert not chosen, f"{name} has no such variable"

    def _load(self, variable, choice):
        found = (value for one in self.series(variable["query"]) for value in _menu_entries(one))
        options = self.options[variable["name"]] = list(dict.fromkeys(found))
        if choice is None:
            is_all = variable.get("current", {}).get("value") == "$__all"
            choice = options if is_all else next(iter(options), "")
            if is_all and "allValue" in variable:
                self._all_values[variable["name"]] = variable["allValue"]
        else:
            assert set(_several(choice)) <= set(options), f"{choice} is not among {options}"
        self.values[variable["name"]] = choice

    def series(self, query, **repeat):
        def value_of(match):
            name, style = match.groups()
            return self._all_values.get(name) or _formatted((self.values | repeat)[name], style)

        filled = _VARIABLE.sub(value_of, query)
        return self._source.series(filled.replace("$timeFilter", self._time_filter))

    def panel(self, title):
        """`title` is its beginning, in which * stands for any text."""
        panels = (one for one in self.model["panels"] if "targets" in one)
        (found,) = (one for one in panels if fnmatchcase(one["title"], f"{title}*"))
        return found

    def copies(self):
        """Each panel once for every value that it, or its row, is repeated for."""
        row = {}
        for panel in self.model["panels"]:
            if panel["type"] == "row":
                row = panel
                continue
            names = [one["repeat"] for one in (row, panel) if "repeat" in one]
            for values in product(*(_several(self.values[name]) for name in names)):
                yield panel, dict(zip(names, values, strict=True))

    def frames(self, panel, **repeat):
        frames = []
        for target in panel["targets"]:
            series = self.series(target["query"], **repeat)
            made = _table(series) if target["resultFormat"] == "table" else _lines(series, target["alias"])
            frames += [frame | {"refId": target["refId"]} for frame in made]
        return frames

    def marks(self, name):
        """An annotation's events: time, title, text and tags."""
        (target,) = (one["target"] for one in self.model["annotations"]["list"] if one["name"] == name)
        tags = list(filter(None, target["tagsColumn"].split(",")))
        events = []
        for one in self.series(target["query"]):
            measurement, title = target["titleColumn"].split(".")
            assert measurement == one["name"]
            for values in one["values"]:
                row = dict(zip(one["columns"], values, strict=True))
                events.append((row["time"], row[title], row[target["textColumn"]], *map(row.get, tags)))
        return events


def _several(value):
    return value if isinstance(value, list) else [value]


def _formatted(value, style):
    if style == "raw":
        return value
    escaped = [escape_regex(one) for one in _several(value)]
    return escaped[0] if len(escaped) == 1 else f"({'|'.join(escaped)})"


def _menu_entries(series):
    """Grafana offers the values of every column."""
    return (str(value) for row in series["values"] for value in row[1:] if value is not None)


def _field(name, values, shown_as, **more):
    kinds = {str: "string", bool: "boolean"}
    kind = kinds.get(type(next((value for value in values if value is not None), 0)), "number")
    return {"name": name, "type": kind, "values": values, "config": {"displayNameFromDS": shown_as}, **more}


def _times(rows):
    return {"name": "Time", "type": "time", "values": [row[0] for row in rows], "config": {}}


def _table(series):
    if not series:
        return []
    names = [*series[0].get("tags", {}), *series[0]["columns"][1:]]
    rows = [(row[0], *one.get("tags", {}).values(), *row[1:]) for one in series for row in one["values"]]
    fields = [_field(name, [row[at] for row in rows], name) for at, name in enumerate(names, start=1)]
    return [{"name": series[0]["name"], "fields": [_times(rows), *fields]}]


def _lines(series, alias):
    for one in series:
        tags = one.get("tags", {})
        for at, column in enumerate(one["columns"][1:], start=1):
            name = Template(alias).substitute({f"tag_{key}": tag for key, tag in tags.items()}, col=column)
            values = _field("Value", [row[at] for row in one["values"]], name, labels=tags)
            yield {"name": name, "fields": [_times(one["values"]), values]}
