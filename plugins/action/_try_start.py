"""Work out what a try runs on each host. With `assign`, also give each host its assignment."""

from typing import get_args

from bootmatrix.host.settings import Size
from bootmatrix.sweep.trying import plan_try, start_try
from bootmatrix.util.errors import InputError
from bootmatrix.virtual.guests import find_guest
from bootmatrix.virtual.image import ensure_image

from ..plugin_utils.actions import Result, WholeRunAction


class ActionModule(WholeRunAction):
    def act(self) -> Result:
        if (size := self.argument("size")) not in get_args(Size):
            raise InputError(f"the size cannot be '{size}'. Give quick or full.")
        planned = plan_try(self.argument("experiment"), size, self.inventory)
        roles = [planned.catalog.find(use.role) for use in planned.experiment.workloads]
        for role in roles:
            role.require_tasks()
        if self._task.check_mode or not self.argument("assign", False):
            return {"roles": sorted({role.reference for role in roles}), "hosts": []}
        hosts = list(planned.plan.hosts)
        for guest in filter(None, (self.inventory.settings(host).guest for host in hosts)):
            ensure_image(self._display.display, find_guest(guest).layout)
        work = str(start_try(planned, self.owner))
        # With these keys, the guard callback cleans up after an interruption as it does for a sweep.
        underway = {"folder": work, "run": "", "work": work, "hosts": hosts, "how_to_resume": ""}
        return underway | {"peers": planned.plan.peers, "owner": self.owner.process.pid}
