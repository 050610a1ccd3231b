"""Print what an errand came to on each host."""

import json

from bootmatrix.util.quoting import printable

from ..plugin_utils.actions import Result, WholeRunAction
from ..plugin_utils.values import plain

_NOT_RUN = {"ok": True, "text": "nothing was done: it is a guest that is down, or this is check mode"}


class ActionModule(WholeRunAction):
    def act(self) -> Result:
        hostvars = self.variables["hostvars"]
        results = {
            host: plain(hostvars[host].get("__lab_errand", {})) for host in self.inventory.within_limit
        }
        outcomes = {host: _outcome(result) for host, result in results.items()}
        if self.argument("format", "text") == "json":
            hosts = {host: each.get("data") or _unsurveyed(each) for host, each in outcomes.items()}
            self.output(json.dumps({"hosts": hosts}, indent=2))
        else:
            text = "\n".join(f"{host}: {outcome['text']}" for host, outcome in outcomes.items())
            self.output("\n".join(map(printable, text.split("\n"))))
        failed = [host for host, outcome in outcomes.items() if not outcome["ok"]]
        if failed and self.argument("must_succeed", True):
            # A failure here would count against the first host, so the next task fails the right ones.
            message = printable(f"error: this did not work on: {', '.join(failed)}")
            self._display.display(message, color="red", stderr=True)
        return {}


def _outcome(result: Result) -> Result:
    if result.get("skipped"):
        return _NOT_RUN
    outcome: Result = result.get("outcome") or {"ok": False, "text": result.get("msg", "it was not reached")}
    return outcome


def _unsurveyed(outcome: Result) -> Result:
    problem = {"check": outcome.get("check") or "connection", "text": outcome["text"]}
    return {"ready": False, "problems": [problem]}
