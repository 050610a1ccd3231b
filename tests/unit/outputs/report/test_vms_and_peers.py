import pytest
from support.pages import report_of, rows, section, words
from support.sweeps import Config, Metric, observed_state, write_sweep

from bootmatrix.workloads.record import Link, PeerRecord

LINK = Link(name="eth1", driver="igb", speed=1000, mtu=1500)
IN_THE_VM = {"default": "", "host-off": "", "both-off": "mitigations=off"}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The peer gets new microcode in the last round, and the link is full unless the host is slow."""
    configs = {name: Config("mitigations=off" * (name != "default")) for name in IN_THE_VM}
    workloads = {"iperf3-peer": {"throughput": Metric(9e8, "bit/s", "higher")}}
    sweep = write_sweep(tmp_path_factory.mktemp("results"), configs=configs, workloads=workloads, rounds=3)
    boots = sweep.read_journal("skylake").boots
    sweep.journal_file("skylake").unlink()
    for boot in boots:
        is_slow = (boot.config, boot.round) == ("default", 2)
        boot.observed.vm = observed_state(cmdline=IN_THE_VM[boot.config], settings={"memory": "2048 MiB"})
        boot.peer = observed_state("zen", microcode=["0xf4" if boot.round == 3 else "0xf0"])
        boot.workloads["iperf3-peer"].peer = PeerRecord(
            host="<zen>",
            link=LINK,
            peers_link=Link(name="ens3", driver="virtio_net", mtu=9000),
            megabits=500 if is_slow else 941.2,
            busy_cpus=[0.8, 0.9, 1],
            peers_busy_cpus=[0.3] * (boot.config != "both-off"),
            peers_cpus=8,
            limit="host" if is_slow else "link",
        )
        sweep.append_boot(boot)
    return report_of(sweep.path)


def rows_under(page, title):
    found, heading = [], ""
    for part in section(page, "state/skylake"):
        heading = words(part) if part.tag == "h4" else heading
        found += rows(part) * (heading == title)
    return found


def test_the_vm_and_the_peer_have_states_of_their_own(page):
    assert ["meltdown", "Mitigation: PTI", "Vulnerable", "Vulnerable"] in rows_under(page, "")
    assert ["meltdown", "Mitigation: PTI", "same", "Vulnerable"] in rows_under(page, "Its VM")
    assert ["memory", "2048 MiB"] in rows_under(page, "Its VM")
    of_peer = {name: readings for name, *readings in rows_under(page, "Its peer <zen>")}
    assert (of_peer["meltdown"], of_peer["CPU"]) == (["Not affected"], ["AMD Ryzen 7 1700"])
    assert "0xf4 (round 3)" in of_peer["Microcode"][0]
    assert "Energy" not in of_peer


def test_the_links_the_load_and_the_limit_are_shown(page):
    route = "From ens3 (virtio_net, unknown speed, MTU 9000) of <zen> "
    route += "to eth1 (igb, 1000 Mbit/s, MTU 1500) of skylake"
    assert rows_under(page, route)[1:] == [
        ["iperf3-peer", "default", "941", "0.9", "0.3 of 8", "the link (2 boots), the host (1 boot)"],
        ["iperf3-peer", "host-off", "941", "0.9", "0.3 of 8", "the link (3 boots)"],
        ["iperf3-peer", "both-off", "941", "0.9", "no data", "the link (3 boots)"],
    ]


def test_a_full_link_and_a_peer_that_changed_stand_beside_the_answer(page):
    answer = words(section(page, "answer"))
    assert "Limit in iperf3-peer, the link was the limit: 941 Mbit/s" in answer
    assert "Confound host-off, round 3: the peer <zen> changed during the sweep: microcode" in answer
