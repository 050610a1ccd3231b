"""Open the sweep's folder, and give each host its assignment."""

from bootmatrix.outputs.influx.live import follow
from bootmatrix.sweep.plan_text import plan_summary
from bootmatrix.sweep.proposal import EmptySliceError, Order, propose
from bootmatrix.sweep.start import start
from bootmatrix.util import handover
from bootmatrix.virtual.guests import find_guest
from bootmatrix.virtual.image import ensure_image

from ..plugin_utils import callbacks
from ..plugin_utils.actions import Result, WholeRunAction
from ..plugin_utils.invocation import invocation_of


class ActionModule(WholeRunAction):
    _supports_check_mode = False

    def act(self) -> Result:
        try:
            proposal = propose(Order(**self.argument("order")), self.inventory)
        except EmptySliceError:
            # The plan has said so.
            return {"folder": "", "work": "", "hosts": []}
        for guest in filter(None, (self.inventory.settings(host).guest for host in proposal.plan.hosts)):
            ensure_image(self._display.display, find_guest(guest).layout)
        started = start(proposal, self.owner, invocation_of(self, proposal))
        follow(started.folder.path, self.owner.process, started.folder.run)
        for note in proposal.notes:
            self._display.warning(note)
        if not proposal.is_bisection:
            self._display.display(plan_summary(proposal))
        hosts = [assignment.record.host for assignment in started.assignments]
        if (forks := self.variables["ansible_forks"]) < len(hosts):
            setting = "--forks, or Forks in AWX's job template" if callbacks.is_under_runner() else "--forks"
            self._display.warning(f"Only {forks} of {len(hosts)} hosts can work at once. Raise {setting}.")
        if callbacks.GUARD not in callbacks.loaded:
            self._display.warning(
                f"Import the playbook bootmatrix.lab.matrix, or add {callbacks.GUARD} to callbacks_enabled. "
                "Without that callback, an interruption does not send the hosts home, and a role's own task "
                "that cannot reach its host goes unnoticed."
            )
        sweep = started.folder.path.name
        resume = (
            f"--resume --sweep-id {sweep}" if handover.is_open() else f"-e resume=true -e sweep_id={sweep}"
        )
        return {
            "changed": True,
            "folder": str(started.folder.path),
            "run": started.folder.run,
            "slices": started.slices,
            "work": str(started.work),
            "hosts": hosts,
            "peers": proposal.plan.peers,
            "owner": self.owner.process.pid,
            "how_to_resume": "--resume" if proposal.is_bisection else resume,
        }
