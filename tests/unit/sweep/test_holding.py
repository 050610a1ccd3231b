import os

import pytest

from bootmatrix.axes.config import Config
from bootmatrix.host.claims import ClaimError
from bootmatrix.sweep import holding
from bootmatrix.sweep.holding import end_own_hold, hold, require_holdable, restore
from bootmatrix.targets.survey import survey
from bootmatrix.util.errors import BootmatrixError

OFF = Config(cmdline="mitigations=off isolcpus=1")


def test_a_hold_outlasts_sweeps_and_restores_until_it_is_released(lab):
    tree = lab.add()
    before = tree.lasting_files()
    assert hold(lab.host(), lab.owner, "off", OFF).outcome == "ok"
    assert (tree.root / "run/bootmatrix-held").exists()
    os.utime(tree.root / "var/lib/bootmatrix/lease", (0, 0))
    lab.experiment()
    lab.sweep()
    assert "bootmatrix release one" in lab.results.read_host("one").problem
    assert restore(lab.host(), lab.owner).startswith("left as it is")
    assert "mitigations=off" in tree.cmdline
    assert restore(lab.host(), lab.owner, end_hold=True) == "rebooted into its default entry"
    assert (tree.is_home, tree.is_claimed, tree.lasting_files()) == (True, False, before)


def test_a_second_hold_inherits_nothing_from_the_first_and_is_only_its_owners(lab):
    tree = lab.add()
    hold(lab.host(), lab.owner, "off", OFF)
    with pytest.raises(ClaimError, match="holds it in the config 'off'"):
        hold(lab.host(), lab.owner.model_copy(update={"user": "other"}), "default", Config())
    hold(lab.host(), lab.owner, "default", Config())
    assert "isolcpus" not in tree.cmdline
    assert tree.cmdline.count("bootmatrix.boot=") == 1


@pytest.mark.parametrize(("cmdline", "outcome"), [("nosmt", "rejected"), ("fault=panic", "failed")])
def test_a_config_that_is_not_proven_is_not_held(lab, cmdline, outcome):
    tree = lab.add()
    with pytest.raises(BootmatrixError, match=f"^{outcome}: .*back on its default entry"):
        hold(lab.host(), lab.owner, "bad", Config(cmdline=cmdline))
    assert (tree.is_home, tree.is_claimed) == (True, False)


def test_restore_takes_a_live_sweeps_host_only_by_force(lab):
    tree = lab.add()
    before = tree.lasting_files()
    lab.experiment(rounds=2)
    [assignment] = lab.start()
    lab.prepare(assignment)
    lab.boot(assignment)
    with pytest.raises(ClaimError, match="restore --force --limit one"):
        restore(lab.host(), lab.owner, end_hold=True)
    restore(lab.host(), lab.owner, force=True)
    assert (tree.is_home, tree.is_claimed, tree.lasting_files()) == (True, False, before)
    with pytest.raises(ClaimError):
        lab.boot(assignment)
    assert len(tree.test_boots) == 1


def test_restore_resets_only_a_host_that_does_not_answer(lab):
    tree = lab.add(power=True)
    assert restore(lab.host(), lab.owner) == "on its default entry"
    assert tree["boots"] == []
    tree.set(down="no answer")
    restore(lab.host(), lab.owner)
    assert (tree["resets"], tree.is_home) == (1, True)


def test_anothers_hold_is_not_ended_because_the_host_missed_the_first_look(lab):
    tree = lab.add()
    hold(lab.host(), lab.owner.model_copy(update={"user": "other"}), "off", OFF)
    tree.set(answers=[None])
    with pytest.raises(BootmatrixError, match=r"other@.* holds it .* give `force: true`"):
        end_own_hold(lab.host(), lab.owner, force=False, dry_run=False)
    assert ("mitigations=off" in tree.cmdline, tree.is_claimed) == (True, True)
    tree.set(answers=[None])
    assert end_own_hold(lab.host(), lab.owner, force=True, dry_run=False)
    assert (tree.is_home, tree.is_claimed) == (True, False)


def test_a_hold_that_another_takes_after_the_survey_is_not_ended(lab, monkeypatch):
    tree = lab.add()
    hold(lab.host(), lab.owner, "off", OFF)
    stale = survey(lab.host())
    restore(lab.host(), lab.owner, end_hold=True)
    hold(lab.host(), lab.owner.model_copy(update={"user": "other"}), "off", OFF)
    monkeypatch.setattr(holding, "survey", lambda _: stale)
    with pytest.raises(ClaimError, match=r"other@.* holds it"):
        end_own_hold(lab.host(), lab.owner, force=False, dry_run=False)
    assert "mitigations=off" in tree.cmdline


def test_check_mode_refuses_what_a_hold_would_and_claims_nothing(lab):
    tree = lab.add()
    require_holdable(lab.host(), lab.owner)
    assert not tree.is_claimed
    hold(lab.host(), lab.owner, "off", OFF)
    require_holdable(lab.host(), lab.owner)
    with pytest.raises(ClaimError, match="bootmatrix release one"):
        require_holdable(lab.host(), lab.owner.model_copy(update={"user": "other"}))
