"""One step with a host's peer. The task is delegated to the peer, except for the step `link`."""

from functools import cached_property

from bootmatrix.host.findings import NotReadyError
from bootmatrix.host.host import Host
from bootmatrix.sweep import peers
from bootmatrix.sweep.assignment import Assignment
from bootmatrix.sweep.measuring import plain_job
from bootmatrix.targets.survey import IS_THE_CONTROLLER, make_host
from bootmatrix.util.errors import BootmatrixError

from ..plugin_utils.actions import Result, SweepStep
from ..plugin_utils.connection import AnsibleShell
from ..plugin_utils.values import plain
from ..plugin_utils.variables import settings_of


class ActionModule(SweepStep):
    def step(self, assignment: Assignment) -> Result:
        step, name = self.argument("step"), assignment.plan.peer
        if step == "link":
            theirs = self.variables["hostvars"][name]
            named = self.settings.peer_address or settings_of(name, theirs).peer_address
            peers.find_link(assignment, self.host, named or plain(theirs.get("ansible_host", name)))
            peers.install_channel(assignment, self.host)
        elif step == "release":
            if problem := assignment.peer and peers.release_peer(assignment, self._peer):
                return {"progress": {"problem": problem}}
        else:
            try:
                self._on_peer(assignment, step)
            except BootmatrixError as error:
                raise BootmatrixError(f"its peer {name}: {error}") from error
        return {"changed": True}

    def _on_peer(self, assignment: Assignment, step: str) -> None:
        if step == "claim":
            peers.claim_peer(assignment, self._peer)
        elif step == "install":
            peers.install_channel(assignment, self._peer)
        elif not assignment.state_change:
            job = plain_job(assignment, self.host, self.workload_name, "", "")
            peers.start_client(assignment, self._peer, job, self.settings.peer_port)

    @cached_property
    def _peer(self) -> Host:
        if self._connection.transport == "local":
            raise NotReadyError([IS_THE_CONTROLLER])
        name = str(self._task.delegate_to)
        settings = settings_of(name, self.variables["hostvars"][name])
        return make_host(
            name, AnsibleShell(self), settings, lambda text: self.say(f"its peer {name}: {text}")
        )
