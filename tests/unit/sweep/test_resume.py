import pytest
from support.tree_lab import ended_owner

from bootmatrix.results import curating
from bootmatrix.results.curation import Choice
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sweep_reader import read_sweep
from bootmatrix.util.errors import BootmatrixError, InputError


def test_a_resume_runs_exactly_the_missing_boots(lab):
    tree, finished = lab.add(), lab.add("two")
    lab.experiment(rounds=3)
    lab.sweep()
    journal = lab.results.journal_file("one")
    first, _, third = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(first + third[:-40])
    scripts = finished["scripts"]
    lab.sweep(resume=True)
    assert journal.read_bytes().startswith(first)
    assert [boot.number for boot in lab.journal()] == [1, 2, 3]
    assert (len(set(tree.test_boots)), finished["scripts"]) == (3 + 2, scripts)
    assert sweep_gaps(lab.results) == []


def test_a_resume_takes_over_its_own_claim_at_once_and_waits_for_a_host_in_mid_boot(lab):
    tree = lab.add()
    before = tree.lasting_files()
    lab.experiment("{pinned: {cmdline: isolcpus=1}}", rounds=2)
    [assignment] = lab.start(lab.owner.model_copy(update={"controller": "crashed"}))
    lab.prepare(assignment)
    lab.boot(assignment)
    tree.set(answers=[None, None])
    lab.sweep(resume=True)
    assert sweep_gaps(lab.results) == []
    assert tree.test_boots[-1].count("isolcpus") == 1
    assert (tree.is_home, tree.is_claimed, tree.lasting_files()) == (True, False, before)


def test_a_sweep_that_is_still_running_is_not_resumed(lab):
    lab.list("one")
    lab.experiment()
    lab.start(ended_owner())
    lab.start(resume=True)
    with pytest.raises(BootmatrixError, match="is still being run, by process"):
        lab.start(resume=True)


def test_a_changed_experiment_is_refused_with_the_difference(lab):
    lab.list("one")
    lab.experiment("{a: {cmdline: nosmt}}")
    lab.start(ended_owner())
    lab.experiment("{a: {cmdline: nosmt}}", more="# Only a comment.")
    assert lab.propose(resume=True).pending("one") == [1]
    lab.experiment("{a: {cmdline: nopti}}")
    with pytest.raises(InputError, match=r'- configs.a.cmdline: "nosmt"\n  \+ configs.a.cmdline: "nopti"'):
        lab.propose(resume=True)


def test_a_new_description_is_added_to_the_record_and_blocks_no_resume(lab):
    lab.list("one")
    for number, text in enumerate(["Why: <b>", "Why: <b>", "Second thoughts", ""]):
        lab.experiment(more=f"description: '{text}'")
        lab.start(ended_owner(), resume=number > 0)
        assert read_sweep(lab.results).description == text
    assert lab.results.read_manifest().experiment["description"] == "Why: <b>"
    assert len(list(lab.results.curation_folder.iterdir())) == 2


def test_a_sweep_goes_on_beside_an_exclusion_and_does_not_repeat_the_boot(lab):
    lab.add()
    lab.experiment(rounds=3)
    [assignment] = lab.start(lab.owner.model_copy(update={"controller": "crashed"}))
    lab.prepare(assignment)
    for _ in range(2):
        lab.boot(assignment)
    curating.exclude([lab.results], Choice(host="one", round=1), "a backup ran")
    lab.sweep(resume=True)
    assert [boot.number for boot in lab.journal()] == [1, 2, 3]
    assert [boot.number for boot in read_sweep(lab.results).sweeps[0].boots] == [2, 3]
    assert (sweep_gaps(lab.results), lab.results.read_host("one").dropped) == ([], [])


def test_a_changed_size_is_refused_too(lab):
    lab.list("one")
    lab.experiment()
    lab.start(ended_owner())
    lab.variables["one"]["bootmatrix_size"] = "quick"
    with pytest.raises(InputError, match="the plan for one has changed"):
        lab.propose(resume=True)


def test_a_sweep_is_never_overwritten_and_the_newest_is_resumed(lab):
    lab.list("one")
    lab.experiment()
    with pytest.raises(InputError, match="no sweep to resume"):
        lab.propose(resume=True)
    for name in ("z-older", "a-newer"):
        lab.start(ended_owner(), sweep_id=name)
    assert lab.propose(resume=True).sweep_id == "a-newer"
    assert lab.propose(resume=True, sweep_id="z-older").sweep_id == "z-older"
    with pytest.raises(InputError, match="Resume it, or give another id"):
        lab.propose(sweep_id="z-older")
