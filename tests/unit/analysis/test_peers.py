"""Equal throughput says nothing of a config's cost where the link or the peer set it."""

import pytest
from support.cli import bootmatrix
from support.sweeps import Config, Metric, observed_state, write_sweep

from bootmatrix.workloads.peer import limit_of
from bootmatrix.workloads.record import Link, PeerRecord

LINK = Link(address="10.0.3.1", name="eth1", driver="igb", speed=1000, mtu=1500)
WORKLOADS = {"iperf3-peer": {"throughput": Metric(9e8, "bit/s", "higher")}}


def served(megabits=300, ours=0.3, theirs=0.3, **changes):
    record = PeerRecord(
        **{"host": "zen", "link": LINK, "peers_link": LINK, "peers_cpus": 8} | changes,
        megabits=megabits,
        busy_cpus=[ours],
        peers_busy_cpus=[theirs],
    )
    record.limit = limit_of(record, 4)
    return record


def compared(folder, peer_in, state_in=lambda _: observed_state("zen")):
    configs = {"default": Config(), "off": Config("mitigations=off")}
    sweep = write_sweep(folder, configs=configs, workloads=WORKLOADS, boot_noise=0.001, run_noise=0.001)
    boots = sweep.read_journal("skylake").boots
    sweep.journal_file("skylake").unlink()
    for boot in boots:
        boot.peer, boot.workloads["iperf3-peer"].peer = state_in(boot), peer_in(boot)
        sweep.append_boot(boot)
    return bootmatrix("compare", sweep.path, "--format", "json").json


@pytest.mark.parametrize(
    ("record", "limit"),
    [
        (served(megabits=940, ours=1), "link"),
        (served(megabits=94, peers_link=LINK.model_copy(update={"speed": 100})), "link"),
        (served(theirs=1), "peer"),
        (served(ours=1, theirs=1), "peer"),
        (served(ours=3.9, theirs=2), "host"),
        (served(ours=1), "host"),
        (served(), "other"),
    ],
)
def test_the_limit_is_whatever_was_full(record, limit):
    assert record.limit == limit


def test_equal_throughput_is_equivalent_where_the_host_was_the_limit(tmp_path):
    found = compared(tmp_path, lambda _: served(ours=1))
    assert ([each["verdict"] for each in found["comparisons"]], found["warnings"]) == (["equivalent"], [])


@pytest.mark.parametrize("configs", [("default", "off"), ("default",), ("off",)])
def test_it_is_not_where_either_config_filled_the_link(tmp_path, configs):
    found = compared(tmp_path, lambda boot: served(940 if boot.config in configs else 300, ours=1))
    [one] = found["comparisons"]
    assert (one["verdict"], one["reason"]) == ("inconclusive", "the link was the limit, so see cpu_time")
    assert "940 Mbit/s went over eth1 (igb, 1000 Mbit/s, MTU 1500)" in found["warnings"][0]


def test_a_change_of_the_peer_is_a_confound(tmp_path):
    def state_in(boot):
        return observed_state(
            "zen", "mitigations=off" * (boot.round == 5), kernel=f"6.{12 + boot.round // 5}"
        )

    warnings = "\n".join(compared(tmp_path, lambda _: served(ours=1), state_in)["warnings"])
    assert "off, round 5: the peer zen changed during the sweep: kernel (6.13 against 6.12)" in warnings
    assert "spectre_v2" in warnings
    assert "round 4" not in warnings
