"""Start or stop the guest that stands behind a host of the virtual fleet."""

from bootmatrix.util.processes import ProcessId
from bootmatrix.util.waiting import waiting
from bootmatrix.virtual import guests, power
from bootmatrix.virtual.guests import find_guest

from ..plugin_utils.actions import HostAction, Result


class ActionModule(HostAction):
    """`state` is `borrowed` (up until it is `returned`, unless it was up before), `up`, or `as_it_is`."""

    _requires_connection = False

    @waiting("for the guest")
    def act(self) -> Result:
        guest, state = find_guest(self.settings.guest or ""), self.argument("state")
        borrower = ProcessId.of(self.argument("borrower", self.owner.process.pid))
        if state == "returned":
            if (running := power.running(guest)) and running.owner and running.owner.pid == borrower.pid:
                power.stop(guest)
            guests.end_turn(guest, borrower)
        elif state == "up":
            power.start(guest, self.say)
            power.wait_for_ssh(guest)
        elif state == "borrowed":
            power.borrow(guest, self.say, borrower)
        return {"is_up": power.running(guest) is not None}
