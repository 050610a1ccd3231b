"""A claim, written on the host itself, keeps two sweeps from rebooting one machine."""

import itertools
import math
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from bootmatrix.host.host import SCRIPT_SECONDS, Host
from bootmatrix.host.settings import HostSettings
from bootmatrix.host.shell import ConnectionLostError, Reply, Sections
from bootmatrix.util.controller import Owner
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.quoting import printable
from bootmatrix.util.waiting import waiting

_FIRST_PAUSE = 5
_LONGEST_PAUSE = 300
_UNKNOWN_LEASE = 3600


class ClaimError(BootmatrixError):
    """The host is not ours, and must be left as it is."""


class Claim(BaseModel):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    kind: Literal["sweep", "hold", "restore", "try", "peer"]
    subject: str
    """This is the sweep's id, the config that is held, or the experiment that is tried."""
    host: str
    """This is the inventory's name for it, since one machine can be listed twice by mistake."""
    started: str = ""
    """It says when the sweep began. With its id, this tells a resume from another sweep."""
    owner: Owner
    until: AwareDatetime | None = None
    """A sweep expects to end then."""
    results: str = ""
    """This is the sweep's folder on its controller, where a restore notes that the host is home."""

    def notice(self) -> str:
        """Returns what whoever logs in is told."""
        if self.kind == "hold":
            return _notice(
                f"{self.owner} holds this host in the config '{self.subject}', until it is released.",
                "Ask before you use it.",
            )
        if self.kind == "try":
            return _notice(f"{self.owner} is trying workloads on this host, which is not rebooted for that.")
        if self.kind == "peer":
            return _notice(
                f"{self.owner} has this host as the peer {self.subject}.",
                "It is not rebooted, but a login disturbs what is measured. Please log out.",
            )
        until = f"about {self.until.astimezone(UTC):%F %H:%M} UTC" if self.until else "that is done"
        return _notice(
            f"{self.owner} has this host ({f'{self.kind} {self.subject}'.strip()}) until {until}.",
            "It reboots without warning, and a login disturbs what is measured. Please log out.",
        )


def _notice(*lines: str) -> str:
    return "\n".join(f"bootmatrix: {printable(line)}" for line in lines)


@dataclass(frozen=True)
class Holder:
    id: str
    claim: Claim | None
    """It is None if the claim's details cannot be read."""
    seconds_left: int
    left_because: str = ""
    """It says why the host could not be sent home. The claim then lasts as a hold does."""

    @property
    def is_hold(self) -> bool:
        return bool(self.left_because) or (self.claim is not None and self.claim.kind == "hold")

    @property
    def has_lapsed(self) -> bool:
        alive = self.claim.owner.is_alive() if self.claim else None
        return not self.is_hold and (self.seconds_left <= 0 if alive is None else not alive)

    def prevails(self, may_replace: Callable[["Holder"], bool]) -> bool:
        """A claim that has lapsed is always replaced."""
        return not (self.has_lapsed or may_replace(self))

    def refusal(self, host: str) -> ClaimError:
        return ClaimError(f"{self}. {remedy_for(self, host)}")

    def __str__(self) -> str:
        if self.left_because:
            return f"it was left held because {self.left_because}"
        if self.claim and self.is_hold:
            return f"{self.claim.owner} holds it in the config '{self.claim.subject}'"
        who = "an unknown owner"
        if self.claim:
            purpose = f"{self.claim.kind} {self.claim.subject}".strip()
            who = f"{self.claim.owner} ({purpose}, as {self.claim.host})"
        return (
            f"{who} has claimed it, for {max(1, math.ceil(self.seconds_left / 60))} more min unless renewed"
        )


def read_holder(sections: Sections) -> Holder | None:
    if not sections["claim"]:
        return None
    claim_id, _, details = sections["claim"].partition("\n")
    try:
        claim = Claim.model_validate_json(details)
    except ValidationError:
        claim = None
    lease = int(sections["lease"]) if sections["lease"].isdecimal() else _UNKNOWN_LEASE
    age = int(sections["lease_age"]) if sections["lease_age"].isdecimal() else 0
    return Holder(claim_id, claim, lease - age, printable(sections["left"]))


@waiting("to claim it")
def take_claim(host: Host, claim: Claim, may_replace: Callable[[Holder], bool]) -> None:
    seconds = host.settings.claim_wait_seconds
    holder, lost = None, None
    for attempt in attempts(seconds):
        try:
            holder = _take_or_find_holder(host, claim, may_replace)
        except ConnectionLostError as error:
            # The sweep that is waited for keeps rebooting the host.
            lost = error
            continue
        if holder is None:
            notice = host.script("notice_install") + host.script("notice", text=claim.notice())
            host.run(notice, "leave a notice for whoever logs in")
            return
        if attempt == 0 and seconds:
            host.say(f"{holder}. Waiting up to {seconds} s.")
    if holder:
        raise holder.refusal(host.name)
    assert lost
    raise lost


def attempts(seconds: float) -> Iterator[int]:
    """Yields at once, and then ever less often: each login disturbs what another sweep is timing."""
    deadline = time.monotonic() + seconds
    for attempt in itertools.count():
        yield attempt
        if (left := deadline - time.monotonic()) <= 0:
            return
        time.sleep(min(left, _FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE))


def remedy_for(holder: Holder, host: str) -> str:
    if holder.is_hold:
        return f"When that work is done, run: bootmatrix release {host}"
    return (
        "Set bootmatrix_claim_wait_seconds to wait for it. "
        f"If that sweep is dead, run: bootmatrix restore --force --limit {host}"
    )


def under_claim(host: Host, claim: Claim) -> Host:
    """Returns the host with scripts that first check the claim, renew it and put off the dead-man timer."""
    claimed = _ClaimedShell(host, claim)
    return replace(host, shell=claimed, module=claimed.module)


def leave_held(host: Host, because: str) -> None:
    """Turns the claim into a hold with no dead-man timer. The host must be under that claim."""
    notice = _notice(
        f"this host is held, and may have test settings, because {because}.",
        f"It is not rebooted until someone runs: bootmatrix release {host.name}",
    )
    text = host.script("dead_man_stop") + host.script("notice", text=notice)
    host.run(text + host.script("note_write", name="left", text=because), "leave the host held")


def _take_or_find_holder(host: Host, claim: Claim, may_replace: Callable[[Holder], bool]) -> Holder | None:
    while True:
        holder = read_holder(host.run(host.script("claim_read"), "read the claim"))
        if holder and holder.id != claim.id and holder.prevails(may_replace):
            return holder
        taking = host.script(
            "claim_take",
            expected_id=holder.id if holder else "",
            claim_id=claim.id,
            details=claim.model_dump_json(),
            lease_seconds=_lease(host.settings, SCRIPT_SECONDS),
        )
        if host.run(taking, "claim the host")["taken"]:
            return None


def _lease(settings: HostSettings, time_limit: float) -> int:
    """A lease lasts for the script, a boot that hangs, and the boot after a reset."""
    return math.ceil(time_limit) + 2 * settings.reboot_timeout


@dataclass(frozen=True)
class _ClaimedShell:
    host: Host
    claim: Claim

    def run(self, text: str, time_limit: float) -> Reply:
        self._require_owner()
        renewal = self.host.script(
            "claim_renew",
            claim_id=self.claim.id,
            lease_seconds=_lease(self.host.settings, time_limit),
            dead_man_seconds=math.ceil(time_limit) + self.host.settings.dead_man_seconds,
        )
        renewal += self.host.script("notice", text=self.claim.notice())
        reply = self.host.shell.run(renewal + text, time_limit)
        if reply.output.lstrip().startswith("@@bootmatrix claim_lost"):
            raise ClaimError("the claim on the host was taken over or removed, so it is left alone")
        return reply

    def put(self, source: Path, destination: str) -> None:
        self.run("", SCRIPT_SECONDS)
        self.host.shell.put(source, destination)

    def disconnect(self) -> None:
        self.host.shell.disconnect()

    def module(self, name: str, arguments: Mapping[str, object], time_limit: float) -> Mapping[str, object]:
        """A module does not check the claim, since the script before it has done so."""
        self._require_owner()
        return self.host.module(name, arguments, time_limit)

    def _require_owner(self) -> None:
        # Ansible's workers outlive an ansible-playbook that is killed.
        if not self.claim.owner.process.is_alive():
            raise ClaimError("the playbook that claimed the host has ended")
