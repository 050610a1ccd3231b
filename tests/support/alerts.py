"""The rules' queries run on InfluxDB. Grafana's `reduce` and `math` are imitated here."""

import re
from urllib.parse import quote_plus

from support.grafana import provisioned

RULES = {rule["title"]: rule for rule in provisioned("alerting")["groups"][0]["rules"]}
_OPERATORS = {"<": float.__lt__, ">": float.__gt__, "==": float.__eq__}


def ringing(source, title, *, hours_later=0):
    """The labels of each instance that fires."""
    rule, steps = RULES[title], {}
    for step in rule["data"]:
        model = step["model"]
        if "query" in model:
            steps[step["refId"]] = _series(source, model["query"], hours_later)
        elif model["type"] == "reduce":
            assert model["reducer"] == "last"
            steps[step["refId"]] = {
                labels: float(row[-1]) for labels, row in steps[model["expression"]].items()
            }
        else:
            steps[step["refId"]] = set.intersection(
                *(_true(term, steps) for term in model["expression"].split(" && "))
            )
    instances = [dict(labels) for labels in steps[rule["condition"]]]
    for labels in instances:
        assert set(re.findall(r"\.Labels\.(\w+)", rule["annotations"]["summary"])) <= set(labels)
    return instances


def link(title, labels):
    """Fills in the rule's link as Go's templates do. Grafana's own address ends with a slash."""
    template = RULES[title]["annotations"]["link"].replace("{{ externalURL }}", "http://grafana.test/")
    return re.sub(r"\{\{ urlquery \.Labels\.(\w+) \}\}", lambda match: quote_plus(labels[match[1]]), template)


def _series(source, query, hours_later):
    if hours_later:
        # GROUP BY time() ends at the present unless it is told otherwise.
        query = query.replace("WHERE", "WHERE time <= now() AND").replace("now()", f"now() + {hours_later}h")
    return {tuple(one["tags"].items()): [value for _, value in one["values"]] for one in source.series(query)}


def _true(term, steps):
    name, operator, limit = term.removeprefix("$").split()
    return {labels for labels, value in steps[name].items() if _OPERATORS[operator](value, float(limit))}
