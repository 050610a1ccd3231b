"""Start or stop the guest that stands behind a host of the virtual fleet."""

from bootmatrix.util.processes import ProcessId
from bootmatrix.util.waiting import waiting
from bootmatrix.virtual import guests, power
from bootmatrix.virtual.guests import Guest, find_guest

from ..plugin_utils.actions import HostAction, Result
from ..plugin_utils.variables import settings_of


class ActionModule(HostAction):
    """`state` is `borrowed` (up until it is `returned`, unless it was up before), `up`, or `as_it_is`."""

    _requires_connection = False

    @waiting("for the guest")
    def act(self) -> Result:
        guest, state = find_guest(self.settings.guest or ""), self.argument("state")
        borrower = ProcessId.of(self.argument("borrower", self.owner.process.pid))
        peers = self._peers()
        if state == "returned":
            for each in (guest, *peers):
                if (running := power.running(each)) and running.owner and running.owner.pid == borrower.pid:
                    power.stop(each)
                guests.end_turn(each, borrower)
        elif state == "up":
            power.start(guest, self.say)
            power.wait_for_ssh(guest)
        elif state == "borrowed":
            power.borrow(guest, self.say, borrower, *peers)
        return {"is_up": power.running(guest) is not None, "peer_is_up": all(map(power.running, peers))}

    def _peers(self) -> list[Guest]:
        """In a sweep or a try that needs it, the guest behind the host's peer comes and goes with it."""
        peer = self.variables.get("__sweep_started", {}).get("peers", {}).get(self.host_name)
        name = peer and settings_of(peer, self.variables["hostvars"][peer]).guest
        return [find_guest(name)] if name else []
