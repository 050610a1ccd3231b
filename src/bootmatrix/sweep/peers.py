"""A host's peer, which sends it the load. It is claimed for the host's whole turn, and never rebooted."""

from dataclasses import replace

from bootmatrix.host.claims import Claim, ClaimError, Holder, read_holder, take_claim, under_claim
from bootmatrix.host.findings import Finding, NotReadyError
from bootmatrix.host.host import Host
from bootmatrix.host.people import read_work
from bootmatrix.host.shell import ConnectionLostError, Sections
from bootmatrix.sweep.assignment import Assignment, Peer
from bootmatrix.sweep.progress import seconds_left
from bootmatrix.targets.linux.probe import probe_script, read_state
from bootmatrix.targets.survey import first_glance, survey, target_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.workloads import peer as runs
from bootmatrix.workloads.measure import Job, Transcript, new_mark
from bootmatrix.workloads.record import PeerRecord

_OF_PEOPLE = ("logged_in", "busy")
"""The other checks of a survey are about reboots."""


def claim_peer(assignment: Assignment, peer: Host) -> None:
    if refusals := first_glance(peer).findings:
        raise NotReadyError(refusals)
    restore = f"Run: bootmatrix restore --limit {peer.name}"
    holder = read_holder(peer.run(peer.script("claim_read"), "read the claim"))
    if holder and holder.claim and holder.claim.id == assignment.claim.id:
        raise BootmatrixError("it is the same machine as the host. Name another in bootmatrix_peer")
    # A dead sweep may have things to undo there, which takes a reboot.
    if holder and holder.has_lapsed and not (holder.claim and holder.claim.kind in ("peer", "try")):
        raise ClaimError(f"a sweep that has ended did not release it. {restore}")
    # Saved first, since an interruption may come when the claim is written but not yet confirmed.
    assignment.peer = Peer()
    assignment.save()
    take_claim(peer, _claim(assignment), lambda holder: _is_own(holder, assignment))
    found = survey(peer)
    findings = [each for each in found.findings if found.state is None or each.check in _OF_PEOPLE]
    if findings or found.in_test_boot:
        raise NotReadyError(findings or [Finding("claim", "it is in a test boot", restore)])


def find_link(assignment: Assignment, host: Host, toward: str) -> None:
    """`toward` is an address on the test network: the host's own, or the peer's."""
    assert assignment.peer
    claimed = under_claim(host, assignment.claim)
    link = runs.read_link(claimed.run(runs.link_script(toward), "find the way to its peer"))
    if not link.address or link.name == "lo":
        problem = f"it has no IPv4 network that leads to {toward}, for its peer {assignment.plan.peer}"
        remedy = "Give its own address on the test network in bootmatrix_peer_address."
        raise NotReadyError([Finding("connection", problem, remedy)])
    assignment.peer.address = link.address


def install_channel(assignment: Assignment, machine: Host) -> None:
    """Both sides need it."""
    is_peer = machine.name == assignment.plan.peer
    claimed = _claimed(assignment, machine) if is_peer else under_claim(machine, assignment.claim)
    target_of(machine).install_packages(claimed.shell, ["socat"], {})


def start_client(assignment: Assignment, peer: Host, job: Job, port: int) -> None:
    """Reads the peer's state, and leaves it waiting for the host's orders."""
    assert assignment.peer
    mark = new_mark()
    starting = runs.start_script(job, mark, port, peer.settings.work_directory)
    text = probe_script() + runs.link_script(job.address) + starting
    found = _claimed(assignment, peer).run(text, "start the client")
    assignment.peer.mark, assignment.peer.link = mark, runs.read_link(found)
    if assignment.boot:
        assignment.boot.peer = assignment.boot.peer or read_state(found).without_secrets()


def read_peer(assignment: Assignment, transcript: Transcript, host: Host) -> tuple[PeerRecord, list[str]]:
    """Also returns who and what disturbed the peer."""
    assert assignment.peer
    assert transcript.far
    # The peer's boot outlasts the host's, so its earlier logins say nothing of this one.
    closing = Sections(transcript.far.closing | {"visitors": ""})
    causes = [*(f"a login by {each}" for each in target_of(host).visitors(closing)), *read_work(closing)]
    name = assignment.plan.peer
    return runs.read_peer(transcript, name, assignment.peer.link), [f"{each} on {name}" for each in causes]


def release_peer(assignment: Assignment, peer: Host) -> str:
    """Returns what went wrong."""
    try:
        text = peer.script("peer_stop") + peer.script("claim_release")
        _claimed(assignment, peer).run(text, "release it")
    except ClaimError:
        # It is another's now, or was never ours.
        pass
    except BootmatrixError as error:
        when = "When it answers," if isinstance(error, ConnectionLostError) else "Then"
        return f"its peer is still claimed: {error}. {when} run: bootmatrix restore --limit {peer.name}"
    assignment.peer = None
    return ""


def _claim(assignment: Assignment) -> Claim:
    """It has the id of the host's claim, so that a role's install tasks can be sent to either machine."""
    own = assignment.claim
    subject = f"of {own.host} in {own.subject}"
    return own.model_copy(
        update={"kind": "peer", "subject": subject, "host": assignment.plan.peer, "results": ""}
    )


def _claimed(assignment: Assignment, peer: Host) -> Host:
    """The claim is renewed only when the peer is needed, so its lease covers all that is left to do."""
    lease = peer.settings.reboot_timeout + round(seconds_left(assignment))
    claimed = under_claim(peer.with_reboot_timeout(lease), _claim(assignment))
    return replace(claimed, settings=peer.settings)


def _is_own(holder: Holder, assignment: Assignment) -> bool:
    keys = {"kind", "subject", "host", "started"}
    own = _claim(assignment).model_dump(include=keys)
    return not assignment.is_try and holder.claim is not None and holder.claim.model_dump(include=keys) == own
