import pytest
from support.tree_host import WORKLOAD

from bootmatrix.axes.config import Config
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.sweep import boots, measuring, preparation
from bootmatrix.sweep.holding import hold, restore
from bootmatrix.util.errors import BootmatrixError


def outcomes(boot):
    return {name: workload.outcome for name, workload in boot.workloads.items()}


def test_only_a_proven_boot_is_measured(lab):
    tree = lab.add()
    before = tree.lasting_files()
    lab.experiment("{default: {}, off: {cmdline: mitigations=off}, ignored: {cmdline: nosmt}}")
    lab.sweep()
    by_config = {boot.config: boot for boot in lab.journal()}
    assert by_config["default"].workloads["spin"].samples == {"speed": [100, 100]}
    assert by_config["off"].workloads["spin"].samples == {"speed": [200, 200]}
    assert (by_config["ignored"].outcome, by_config["ignored"].workloads) == ("rejected", {})
    assert "speed 200" in (lab.results.path / by_config["off"].workloads["spin"].output).read_text()
    assert (tree.is_home, tree.is_claimed, tree.lasting_files()) == (True, False, before)


def test_a_boot_out_of_the_planned_order_is_refused(lab):
    tree = lab.add()
    lab.experiment(rounds=2)
    [assignment] = lab.start()
    lab.prepare(assignment)
    with pytest.raises(BootmatrixError, match="out of the planned order"):
        boots.begin_boot(assignment, lab.host(), 2)
    assert tree["boots"] == []


def test_a_config_that_failed_twice_is_not_tried_again_even_after_a_resume(lab):
    tree = lab.add()
    lab.experiment("{bad: {cmdline: fault=panic}}", rounds=4)
    lab.sweep()
    journal = lab.results.journal_file("one")
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:3]))
    lab.sweep(resume=True)
    assert [boot.outcome for boot in lab.journal()] == ["failed", "failed", "skipped", "skipped"]
    assert "Kernel panic" in lab.journal()[-1].cause
    assert len(tree.test_boots) == 2


@pytest.mark.parametrize(
    ("event", "recovery", "words"),
    [
        ("power_cut", "self_reset", "the host rebooted in mid-workload"),
        ("hang", "command", "was reset by command"),
        ("drop", "", "the connection was lost in mid-workload"),
    ],
)
def test_a_host_lost_in_mid_workload_gives_no_samples_and_goes_on(lab, event, recovery, words):
    lab.add(power=True).when(WORKLOAD, event)
    lab.experiment(rounds=2, workloads="[spin, other]")
    lab.sweep()
    first, second = lab.journal()
    assert (outcomes(first), first.recovery) == ({"spin": "failed", "other": "skipped"}, recovery)
    assert words in first.workloads["spin"].cause
    assert not first.workloads["spin"].samples
    assert outcomes(second) == {"spin": "ok", "other": "ok"}


def test_a_reboot_that_no_connection_saw_gives_no_samples(lab):
    tree = lab.add()
    lab.experiment("{off: {cmdline: mitigations=off}}")
    [assignment] = lab.start()
    lab.prepare(assignment)
    boots.begin_boot(assignment, lab.host(), 1)
    tree.power_cycle()
    measuring.measure_workload(assignment, lab.host(), "spin", "echo speed 1")
    spin = boots.record_boot(assignment).workloads["spin"]
    assert (spin.outcome, spin.samples) == ("failed", {})
    assert "rebooted" in spin.cause


def test_a_host_that_is_given_up_keeps_its_boots_and_says_how_to_restore_it(lab):
    tree = lab.add()
    tree.when(WORKLOAD, "hang", after=1)
    lab.experiment(rounds=3)
    lab.sweep()
    assert [(outcomes(boot)["spin"], boot.recovery) for boot in lab.journal()] == [
        ("ok", ""),
        ("failed", "given_up"),
    ]
    gaps = "\n".join(sweep_gaps(lab.results))
    assert "1 of 3 boots are missing: lost in mid-workload" in gaps
    assert "bootmatrix restore --limit one" in gaps


def test_a_boot_whose_host_was_taken_away_is_left_for_the_resume(lab):
    lab.add()
    lab.experiment()
    [assignment] = lab.start()
    lab.prepare(assignment)
    boots.begin_boot(assignment, lab.host(), 1)
    restore(lab.host(), lab.owner, force=True)
    with pytest.raises(BootmatrixError, match="taken over"):
        measuring.measure_workload(assignment, lab.host(), "spin", "echo speed 1")
    with pytest.raises(BootmatrixError, match="taken over"):
        boots.record_boot(assignment)
    assert lab.journal() == []


def test_a_host_that_comes_home_by_itself_during_the_install_is_surveyed_again(lab):
    tree = lab.add()
    hold(lab.host(), lab.owner, "earlier", Config(cmdline="isolcpus=1"))
    (tree.root / "var/lib/bootmatrix/claim").unlink()
    lab.experiment()
    [assignment] = lab.start()
    preparation.claim_and_survey(assignment, lab.host())
    tree.power_cycle()
    preparation.get_ready(assignment, lab.host())
    lab.boot(assignment)
    assert "isolcpus" not in tree.cmdline
    assert "bootmatrix.boot" not in assignment.record.home.cmdline


def test_one_machine_listed_twice_is_swept_under_one_name(lab):
    lab.add("alias", tree=lab.add())
    lab.experiment()
    first, second = lab.start()
    lab.prepare(first)
    lab.take_through(second)
    assert "as one) has claimed it" in lab.results.read_host("alias").problem
    lab.boot(first)
    assert [boot.outcome for boot in lab.journal()] == ["ok"]


def test_a_sweep_that_may_wait_does_not_give_up_a_host_in_mid_reboot(lab):
    tree = lab.add(claim_wait_seconds=600, reboot_timeout=60, power=True)
    tree.set(answers=[None, None])
    lab.experiment()
    lab.sweep()
    assert (sweep_gaps(lab.results), tree["resets"]) == ([], 0)


def test_install_problems_are_told_with_the_others_and_the_host_is_left_alone(lab):
    tree = lab.add()
    tree.answer("who", "builder tty1\n")
    lab.experiment(workloads="[spin, other]")
    [assignment] = lab.start()
    assignment.record.install_problems["other"] = "no such package"
    lab.take_through(assignment)
    assert "someone is logged in: builder on tty1" in assignment.record.problem
    assert "other cannot be installed: no such package" in assignment.record.problem
    assert (tree["boots"], tree.is_claimed) == ([], False)


def test_a_failed_install_that_is_ignored_costs_only_that_workload(lab):
    lab.add(ignore="install")
    lab.experiment(workloads="[spin, other]")
    [assignment] = lab.start()
    assignment.record.install_problems["other"] = "no such package"
    lab.take_through(assignment)
    assert outcomes(lab.journal()[0]) == {"spin": "ok", "other": "failed"}


def test_names_too_long_for_a_file_keep_their_output_apart(lab):
    lab.add()
    long = "é" * 150
    lab.experiment(f"{{{long}: {{}}}}", workloads=f"[spin: {{name: {long}1}}, spin: {{name: {long}2}}]")
    lab.sweep()
    outputs = {lab.results.path / each.output for each in lab.journal()[0].workloads.values()}
    assert [file.is_file() for file in outputs] == [True, True]
