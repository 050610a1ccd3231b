"""The load that a host got from its peer: over which links, and what held it back."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from bootmatrix.outputs import phrases
from bootmatrix.results.records import BootRecord
from bootmatrix.workloads.record import PeerRecord

_LIMITS = {"host": "the host", "peer": "perhaps the peer", "link": "the link", "other": "not the host"}


@dataclass(frozen=True)
class Load:
    """One workload under one config. The figures are medians over its boots."""

    workload: str
    config: str
    megabits: str
    busy_cpus: str
    peers_busy_cpus: str
    limit: str


def loads_by_route(boots: Sequence[BootRecord], configs: Sequence[str]) -> dict[str, list[Load]]:
    """`boots` are one host's. A link that changed during the sweep makes another route."""
    served: dict[tuple[str, str, str], list[PeerRecord]] = defaultdict(list)
    for boot in boots:
        for name, record in boot.workloads.items():
            if (peer := record.peer) and boot.outcome == record.outcome == "ok":
                route = f"From {peer.peers_link} of {peer.host} to {peer.link} of {boot.host}"
                served[route, name, boot.config].append(peer)
    routes = defaultdict(list)
    for route, name, config in sorted(served, key=lambda key: (key[1], configs.index(key[2]))):
        routes[route].append(_load(name, config, served[route, name, config]))
    return routes


def _load(workload: str, config: str, records: Sequence[PeerRecord]) -> Load:
    limits = Counter(_LIMITS[one.limit] for one in records).most_common()
    return Load(
        workload,
        config,
        phrases.number(median(one.megabits for one in records), digits=3),
        _typical([busy for one in records for busy in one.busy_cpus]),
        _typical([busy for one in records for busy in one.peers_busy_cpus], f" of {records[0].peers_cpus}"),
        ", ".join(f"{limit} ({phrases.count(boots, 'boot')})" for limit, boots in limits),
    )


def _typical(busy_cpus: Sequence[float], suffix: str = "") -> str:
    return f"{median(busy_cpus):.1f}{suffix}" if busy_cpus else "no data"
