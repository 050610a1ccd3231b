"""Which host serves which, what the plan makes of that, and the turns."""

import itertools
import threading
from types import SimpleNamespace

import pytest

from bootmatrix.sweep import turns
from bootmatrix.sweep.plan_text import plan_text
from bootmatrix.util.errors import InputError

WORKLOADS = "[spin, iperf3: {where: peer}]"


def plan(lab, workloads=WORKLOADS, **keys):
    lab.experiment("{default: {}}", workloads=workloads, **keys)
    return lab.propose()


def test_a_host_without_a_peer_skips_that_workload(lab):
    lab.list("sky", peer="zen")
    lab.list("zen")
    proposal = plan(lab)
    assert proposal.plan.peers == {"sky": "zen"}
    assert "skipped: workload iperf3-peer, needs a bootmatrix_peer" in plan_text(proposal)


def test_a_peer_is_left_alone_by_an_experiment_that_needs_none(lab):
    lab.list("sky", peer="gone")
    assert plan(lab, "[spin]").plan.peers == {}


@pytest.mark.parametrize(
    ("peer", "words"),
    [("sky", "the host itself"), ("mail", "Add it to lab"), ("zem", "Did you mean 'zen'?")],
)
def test_a_peer_must_be_another_host_of_the_lab(lab, peer, words):
    lab.list("sky", peer=peer)
    lab.list("zen")
    lab.list("mail", group="office")
    with pytest.raises(InputError, match=words):
        plan(lab)


def test_hosts_that_take_turns_share_the_budget(lab):
    lab.list("sky", peer="zen")
    lab.list("zen", peer="sky")
    lab.list("alone")
    hosts = plan(lab, rounds="", more="budget: 8h").plan.hosts
    assert [hosts[name].limits.budget_seconds / 3600 for name in ("sky", "zen", "alone")] == [4, 4, 8]


def test_no_machine_is_in_two_turns_and_a_ring_of_hosts_does_not_deadlock(tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "time", SimpleNamespace(sleep=lambda _: threading.Event().wait(0.01)))
    peers, events = {"a": "b", "b": "c", "c": "a", "d": "a", "e": ""}, []

    def sweep(host):
        assignment = SimpleNamespace(
            record=SimpleNamespace(host=host),
            plan=SimpleNamespace(peer=peers[host]),
            work=tmp_path,
            is_try=True,
            deadline=None,
            require_owner=lambda: None,
        )
        turns.take_turn(assignment, print)
        events.append(host)
        threading.Event().wait(0.05)
        events.append(host)
        turns.end_turn(assignment)

    threads = [threading.Thread(target=sweep, args=[host], daemon=True) for host in peers]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(60)
    assert sorted(events) == sorted([*peers] * 2)
    spans = {host: [at for at, each in enumerate(events) if each == host] for host in peers}
    for one, other in itertools.combinations(peers, 2):
        if {one, peers[one]} & {other, peers[other]}:
            assert spans[one][1] < spans[other][0] or spans[other][1] < spans[one][0]
