"""Print what a try came to, and fail unless every workload worked."""

import shutil
from pathlib import Path

from bootmatrix.outputs.try_text import try_json, try_text
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.trying import outcome_of
from bootmatrix.util.errors import BootmatrixError

from ..plugin_utils.actions import Result, WholeRunAction


class ActionModule(WholeRunAction):
    _supports_check_mode = False

    def act(self) -> Result:
        started = self.variable("__sweep_started")
        work = Path(started["work"])
        hosts = {host: outcome_of(Assignment.load(work, host)) for host in started["hosts"]}
        shutil.rmtree(work)
        self.output(try_json(hosts) if self.argument("format") == "json" else try_text(hosts))
        if failed := [host for host, outcome in hosts.items() if not outcome.ok]:
            raise BootmatrixError(f"not every workload worked on: {', '.join(failed)}")
        return {}
