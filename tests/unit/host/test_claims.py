import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.tree_lab import ended_owner

from bootmatrix.host.claims import Claim, ClaimError, take_claim, under_claim
from bootmatrix.host.shell import ConnectionLostError
from bootmatrix.targets.linux.shell import script


def claim(lab, subject, owner=None, host="one"):
    taken = Claim(kind="sweep", subject=subject, host=host, owner=owner or lab.owner)
    take_claim(lab.host(host), taken, lambda _: False)
    return taken


def elsewhere(lab):
    return lab.owner.model_copy(update={"user": "nightly", "controller": "elsewhere"})


def let_lease_run_out(tree):
    os.utime(tree.root / "var/lib/bootmatrix/lease", (0, 0))


def test_a_second_sweep_is_told_who_has_the_host(lab):
    lab.add()
    claim(lab, "first", elsewhere(lab))
    with pytest.raises(
        ClaimError, match=r"nightly@elsewhere \(sweep first, as one\) has claimed it, for \d+ more"
    ):
        claim(lab, "second")


def test_of_sweeps_that_ask_at_once_exactly_one_wins(lab):
    lab.add()
    with ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(claim, lab, f"sweep {number}") for number in range(4)]
    assert sorted(type(each.exception()).__name__ for each in tries) == ["ClaimError"] * 3 + ["NoneType"]


def test_a_sweep_waits_while_the_holder_reboots_the_host(lab):
    tree = lab.add(claim_wait_seconds=3600)
    claim(lab, "first")
    events = [
        lambda: tree.set(down="Connection refused"),
        tree.power_cycle,
        lambda: tree.run(script("claim_release"), 60),
    ]
    lab.clock.on_sleep = lambda: events.pop(0)()
    second = claim(lab, "second")
    assert not events
    assert under_claim(lab.host(), second).shell.run("echo mine", 60).output == "mine\n"
    assert len(lab.said) == 1


def test_waiting_ends_on_time_and_seldom_disturbs_the_holders_measurements(lab):
    tree = lab.add(claim_wait_seconds=3600)
    claim(lab, "first")
    with pytest.raises(ClaimError, match="sweep first"):
        claim(lab, "second")
    assert lab.clock.now == 3600
    assert tree["scripts"] < 25


def test_a_wait_that_never_reached_the_host_says_why(lab):
    lab.add(claim_wait_seconds=3600).set(down="Permission denied (publickey)")
    with pytest.raises(ConnectionLostError, match=r"^Permission denied \(publickey\)$"):
        claim(lab, "first")
    assert lab.clock.now == 3600


def test_another_controllers_claim_lapses_unless_it_is_renewed(lab):
    tree = lab.add()
    first = under_claim(lab.host(), claim(lab, "first", elsewhere(lab))).shell
    let_lease_run_out(tree)
    first.run("", 60)
    with pytest.raises(ClaimError):
        claim(lab, "second")
    let_lease_run_out(tree)
    claim(lab, "second")
    with pytest.raises(ClaimError, match="taken over"):
        first.run(": >touched", 60)
    assert not (tree.root / "touched").exists()


def test_on_its_own_controller_a_claim_lasts_as_long_as_its_process(lab):
    tree = lab.add()
    dead = claim(lab, "dead", ended_owner())
    with pytest.raises(ClaimError, match="has ended"):
        under_claim(lab.host(), dead).shell.run("", 60)
    claim(lab, "alive")
    let_lease_run_out(tree)
    with pytest.raises(ClaimError, match="sweep alive"):
        claim(lab, "third")


def test_a_claim_that_cannot_be_read_is_respected(lab):
    lab.add().write({"var/lib/bootmatrix/claim": "abc\n{torn"})
    with pytest.raises(ClaimError, match="an unknown owner"):
        claim(lab, "second")


def test_each_script_puts_off_the_dead_man_timer_past_its_own_limit(lab):
    tree = lab.add(dead_man_seconds=600)
    under_claim(lab.host(), claim(lab, "first")).shell.run("", 7200)
    assert (tree.root / "run/bootmatrix-deadlines").read_text() == f"{20 + 7200 + 600}\n"
    assert int((tree.root / "var/lib/bootmatrix/lease").read_text()) > 7200
