"""Open the sweep's folder, and give each host its assignment."""

from ansible import constants

from bootmatrix import handover
from bootmatrix.fleet.image import ensure_image
from bootmatrix.outputs.influx.live import follow
from bootmatrix.sweep.plan_text import plan_summary
from bootmatrix.sweep.proposal import Order, propose
from bootmatrix.sweep.start import start

from ..plugin_utils.actions import Result, WholeRunAction

_CALLBACK = "bootmatrix.lab.progress"


class ActionModule(WholeRunAction):
    _supports_check_mode = False

    def act(self) -> Result:
        proposal = propose(Order(**self.argument("order")), self.inventory)
        if any(self.inventory.settings(host).guest for host in proposal.plan.hosts):
            ensure_image(self._display.display)
        started = start(proposal, self.owner)
        follow(started.folder.path, self.owner.process)
        self._display.display(plan_summary(proposal))
        hosts = [assignment.record.host for assignment in started.assignments]
        if (forks := self.variables["ansible_forks"]) < len(hosts):
            self._display.warning(f"Only {forks} of {len(hosts)} hosts can work at once. Raise --forks.")
        if constants.config.get_config_value("DEFAULT_STDOUT_CALLBACK") != _CALLBACK:
            self._display.warning(
                f"Set stdout_callback to {_CALLBACK}, or use `bootmatrix run`. Without it, Ctrl-C does not "
                "send the hosts home, and a role's own task that cannot reach its host goes unnoticed."
            )
        sweep = started.folder.path.name
        resume = (
            f"--resume --sweep-id {sweep}" if handover.is_open() else f"-e resume=true -e sweep_id={sweep}"
        )
        return {
            "changed": True,
            "folder": str(started.folder.path),
            "work": str(started.work),
            "hosts": hosts,
            "owner": self.owner.process.pid,
            "how_to_resume": resume,
        }
