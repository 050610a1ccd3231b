"""A workload whose client runs on a peer: the job of each side, the link, and what limited the runs."""

from dataclasses import replace
from statistics import median

from bootmatrix.host.shell import Sections, read_fields
from bootmatrix.targets.linux.shell import script, workload_script
from bootmatrix.targets.linux.target import Linux
from bootmatrix.workloads.far_side import far_script, packed, with_far_side
from bootmatrix.workloads.measure import FarSide, Job, Run, Transcript
from bootmatrix.workloads.record import Limit, Link, PeerRecord

# A side that has vanished is given up within a minute, whether or not data is on its way to it.
_SOCKET = "nodelay,keepalive,keepidle=20,keepintvl=5,keepcnt=8"
_KNOCKING = "retry=1800,interval=1,connect-timeout=5"
"""The peer starts first, and a role's own tasks can come before the host listens."""
_START_SECONDS = 60
_FULL = 0.85
"""A CPU or a link that is used this much is taken to be a limit."""


def link_script(toward: str) -> str:
    return script("link", toward=toward)


def read_link(sections: Sections) -> Link:
    found = read_fields(sections["link"])
    speed, mtu = (int(found[name]) if found[name].isdecimal() else None for name in ("speed", "mtu"))
    return Link(address=found["address"], name=found["name"], driver=found["driver"], speed=speed, mtu=mtu)


def start_script(job: Job, mark: str, port: int, work_directory: str) -> str:
    """Returns the script that has the peer wait for the host's orders, in place of any earlier one."""
    client = replace(
        job,
        script=job.client,
        work_directory=work_directory,
        state_script=Linux().live_script(),
        closing_script=script("logins") + script("busy"),
    )
    job_text, options = packed(far_script(client, mark)), f"{_SOCKET},{_KNOCKING}"
    return script("peer_stop") + script(
        "peer_start", job=job_text, host=f"{job.address}:{port}", options=options
    )


def with_peer(job: Job, peer: str, mark: str, port: int) -> Job:
    link = link_script(job.address)
    listening = workload_script("peer", address=job.address, port=port, socket_options=_SOCKET)
    no_start = f"the peer {peer} did not connect to {job.address}:{port}, which a firewall must let through"
    serving = replace(job, opening_script=link, closing_script=job.closing_script + link)
    return with_far_side(serving, FarSide(f"the peer {peer}", mark), _START_SECONDS, no_start, listening)


def read_peer(transcript: Transcript, peer: str, peers_link: Link) -> PeerRecord:
    """The runs must have succeeded. The client's times count, since the server's hold its start too."""
    assert transcript.far
    ours, theirs, link = transcript.runs(), transcript.far.runs(), read_link(transcript.opening)
    before, after = (read_fields(each["link"]) for each in (transcript.opening, transcript.closing))
    counters = [f"statistics/{way}_bytes" for way in ("rx", "tx")]
    moved = max(int(after[name] or 0) - int(before[name] or 0) for name in counters)
    record = PeerRecord(
        host=peer,
        link=link,
        peers_link=peers_link,
        megabits=round(8e-6 * moved / (sum(run.seconds for run in theirs) or 1), 3),
        busy_cpus=_busy(ours[1:], theirs[1:]),
        peers_busy_cpus=_busy(theirs[1:], theirs[1:]),
        peers_cpus=theirs[-1].usage.cpus,
        has_changed=len(transcript.far.states) > 1,
    )
    record.limit = limit_of(record, ours[-1].usage.cpus)
    return record


def limit_of(record: PeerRecord, cpus: int) -> Limit:
    """One full CPU is enough to hold back a program with one thread, so a doubt goes against the host."""
    speeds = [link.speed for link in (record.link, record.peers_link) if link.speed]
    ours, theirs = (median(each or [0]) for each in (record.busy_cpus, record.peers_busy_cpus))
    if speeds and record.megabits >= _FULL * min(speeds):
        return "link"
    if ours >= _FULL * max(cpus, 1) and theirs < _FULL * max(record.peers_cpus, 1):
        return "host"
    if theirs >= _FULL:
        return "peer"
    return "host" if ours >= _FULL else "other"


def _busy(runs: list[Run], clients: list[Run]) -> list[float]:
    pairs = zip(runs, clients, strict=True)
    return [
        round((run.usage.cpu_seconds or 0) / client.seconds, 3) for run, client in pairs if client.seconds
    ]
