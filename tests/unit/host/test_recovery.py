import pytest

from bootmatrix.host.recovery import HostLostError, reboot
from bootmatrix.sweep.trial import depart, visit_of
from bootmatrix.targets.interface import NextBoot
from bootmatrix.targets.linux.shell import script
from bootmatrix.targets.survey import survey
from bootmatrix.util.errors import BootmatrixError


def boot(lab, *arguments):
    host = lab.host()
    visit = depart(host, visit_of(survey(host)), was_in_test_boot=False)
    return visit.target.restart(host, NextBoot("token", list(arguments)))


def test_a_slow_shutdown_and_odd_answers_are_not_a_new_boot(lab):
    tree = lab.add()
    old = tree.boot_id
    said = "\n@@bootmatrix boot_id\n{}\n".format
    tree.set(answers=["", said(old), "", said(""), said("System is going down"), None, said(old)])
    with pytest.raises(HostLostError, match="still in the old boot"):
        reboot(lab.host(), old)
    tree.set(slow_shutdown=3)
    assert reboot(lab.host(), old).where.boot_id == tree.boot_id != old
    assert len(tree["boots"]) == 1


def test_a_request_to_reboot_that_was_lost_is_sent_again(lab):
    tree = lab.add()
    tree.when("# bootmatrix reboot", "drop")
    reboot(lab.host(), tree.boot_id)
    assert len(tree["boots"]) == 1


def test_a_host_that_refuses_to_reboot_is_not_reset(lab):
    tree = lab.add(power=True)
    tree.set(refuses_reboot=True)
    with pytest.raises(BootmatrixError, match="refuses to reboot: Access denied"):
        reboot(lab.host(), tree.boot_id)
    assert tree["resets"] == 0


def test_a_changed_host_key_times_out_with_the_last_error(lab):
    tree = lab.add()
    tree.set(down_after_boot="Host key verification failed")
    with pytest.raises(
        HostLostError, match=r"in 5 s \(last: Host key verification failed\).*bootmatrix_power"
    ):
        reboot(lab.host(), tree.boot_id)


def test_a_sound_boot_needs_no_rung(lab):
    tree = lab.add()
    arrival = boot(lab, "pti=off")
    assert (arrival.failure, arrival.recovery, arrival.console) == ("", "", "")
    assert arrival.state.boot_id == tree.boot_id
    assert arrival.state.vulnerabilities["meltdown"] == "Vulnerable"
    tree.reset()
    assert tree.is_home


@pytest.mark.parametrize(
    ("fault", "rung", "resets", "words"),
    [
        ("panic", "self_reset", 0, "(console: Kernel panic - not syncing: asked for)"),
        ("no_network", "dead_man", 0, "its dead-man timer rebooted it"),
        ("hang", "command", 1, "(last: No route to host), and was reset by command"),
    ],
)
def test_the_rung_that_worked_is_on_record(lab, fault, rung, resets, words):
    tree = lab.add(power=True)
    arrival = boot(lab, f"fault={fault}")
    assert (arrival.state, arrival.recovery, arrival.unsafe, tree["resets"]) == (None, rung, "", resets)
    assert words in arrival.failure
    assert f"fault={fault}" in arrival.console.splitlines()[0]
    assert "\x1b" not in arrival.console
    assert tree.is_home


def test_a_hang_with_no_power_control_is_given_up(lab):
    lab.add()
    arrival = boot(lab, "fault=hang")
    assert arrival.recovery == "given_up"
    assert "Reset the host by hand" in arrival.unsafe


def test_resets_are_few(lab):
    tree = lab.add(power=True)
    tree.set(down_after_boot="No route to host")
    assert "nor after 2 resets by command" in boot(lab).failure
    assert tree["resets"] == 2


def test_a_shutdown_that_hangs_does_not_cost_the_boot(lab):
    lab.add(power=True).set(shutdown_hangs=True)
    arrival = boot(lab)
    assert (arrival.failure, arrival.recovery) == ("", "command")
    assert "the shutdown before this boot hung" in arrival.notes[0]


def test_a_hang_during_start_up_names_the_reset_that_ended_it(lab):
    lab.add(power=True).when("# bootmatrix settle", "hang")
    arrival = boot(lab)
    assert (arrival.state, arrival.recovery) == (None, "command")


def test_an_argument_that_did_not_arrive_fails_the_boot(lab):
    lab.add().set(dropped_argument="isolcpus=1")
    assert boot(lab, "isolcpus=1").failure == "the argument 'isolcpus=1' did not reach the kernel"


def test_the_simulated_host_lets_no_reboot_reach_a_shell(lab):
    tree = lab.add()
    with pytest.raises(AssertionError, match="must never reach a shell"):
        tree.run("# bootmatrix reboot\nold_boot_id=x\necho harmless\n", 5)
    assert tree.run(script("reboot", old_boot_id="another"), 5).status == 0
    assert tree["pending"] is None
