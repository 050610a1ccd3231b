import pytest
from support.boards import OWN_ATTRIBUTES, bios_images

from bootmatrix.analysis.compare import compare
from bootmatrix.axes.bios import by_hand
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources
from bootmatrix.sweep import preparation
from bootmatrix.sweep.holding import restore
from bootmatrix.util.errors import InputError

NO_TURBO = "{default: {}, slow: {bios: {attributes: {Turbo: Disabled}}}}"
OLD = "{default: {}, old: {bios: {version: 1.40}}}"
SHOWN = "sys/class/firmware-attributes/dell-wmi-sysman/attributes/Turbo/current_value"


@pytest.fixture
def tree(lab):
    images = bios_images(lab.folder, "1.40", "1.80")
    return lab.add(
        power=True, bios={"allow_flash": True, "images": images, "by_hand_timeout": 60, "flash_timeout": 30}
    )


def person(lab, *deeds):
    """Does one deed for each request, or skips it for None. Returns the list of what was asked."""
    asked, waiting = [], list(deeds)

    def look():
        if (chores := by_hand.waiting_changes()) and waiting:
            assert lab.trees["one"].is_home
            asked.append(chores[0].steps)
            if deed := waiting.pop(0):
                deed()
            by_hand.answer("one", is_done=bool(deed))

    lab.clock.on_sleep = look
    return asked


def flashes(tree, version):
    def deed():
        tree.board.flash(version)
        tree.board.stage(OWN_ATTRIBUTES)
        tree.power_cycle()

    return deed


def nothing():
    pass


def test_a_flash_by_hand_is_asked_for_checked_and_asked_back(lab, tree):
    asked = person(lab, nothing, flashes(tree, "1.40"), flashes(tree, "1.80"))
    lab.experiment(OLD, rounds=2)
    lab.sweep()
    assert [steps[0] for steps in asked] == [
        f"Flash BIOS {each} from {lab.folder}/bios-{each}.rom." for each in ("1.40", "1.40", "1.80")
    ]
    assert "the change is not there yet: the BIOS is 1.80" in lab.said
    assert "  3. Let the host boot, and run: bootmatrix continue one" in lab.said
    assert (sweep_gaps(lab.results), tree.board.is_as_it_was, by_hand.waiting_changes()) == ([], True, [])


def test_attributes_by_hand_are_grouped_and_marked_as_unproven(lab, tree):
    asked = person(lab, nothing, nothing)
    lab.experiment(NO_TURBO, rounds=2)
    lab.sweep()
    assert [boot.config for boot in lab.journal()] == ["default", "default", "slow", "slow"]
    assert asked == [
        ["Set Turbo to Disabled, and note what it was."],
        ["Set Turbo back to what it was before the sweep."],
    ]
    found = compare(load_sources([lab.results.path]))
    assert "slow is not proven in full: Turbo of the BIOS was set by hand" in " ".join(
        found.comparisons[0].warnings
    )
    assert (found.comparisons[0].paired, found.hosts[0].no_effect) == (False, ())


def test_the_inventory_can_tell_the_usual_value(lab, tree):
    lab.variables["one"]["bootmatrix_bios"]["usual_attributes"] = {"Turbo": "Enabled"}
    asked = person(lab, nothing, nothing)
    lab.experiment(NO_TURBO)
    lab.sweep()
    assert asked == [["Set Turbo to Disabled."], ["Set Turbo to Enabled."]]


def test_attributes_that_the_firmware_shows_to_linux_are_checked(lab, tree):
    tree.write({SHOWN: "Enabled\n"})
    person(lab, nothing, lambda: tree.write({SHOWN: "Disabled\n"}), lambda: tree.write({SHOWN: "Enabled\n"}))
    lab.experiment(NO_TURBO)
    lab.sweep()
    assert "the change is not there yet: Turbo is Enabled" in lab.said
    assert ([boot.unproven for boot in lab.journal()], sweep_gaps(lab.results)) == ([[], []], [])


def test_a_skipped_change_is_asked_for_once_and_needs_no_undoing(lab, tree):
    asked = person(lab, None, None)
    lab.experiment(NO_TURBO, rounds=3)
    lab.sweep()
    assert lab.outcomes()[3:] == [("slow", "skipped")] * 3
    assert (len(asked), lab.results.read_host("one").away) == (1, False)


def test_when_nobody_comes_the_host_is_given_up_and_restore_asks(lab, tree):
    lab.experiment(NO_TURBO, rounds=2)
    lab.sweep()
    assert lab.journal()[-1].cause == "nobody made its change by hand in 60 s"
    assert "Set Turbo back to what it was" in lab.results.read_host("one").restore_problem
    assert lab.clock.now < 100
    asked = person(lab, nothing)
    restore(lab.host(), lab.owner, force=True)
    assert (len(asked), tree.is_claimed) == (1, False)


def test_an_interrupted_sweep_says_what_to_do_and_does_not_wait(lab, tree):
    person(lab, flashes(tree, "1.40"))
    lab.experiment("{old: {bios: {version: 1.40}}}")
    [assignment] = lab.start()
    lab.prepare(assignment)
    lab.boot(assignment)
    preparation.send_home(assignment, lab.host(), may_ask=False)
    assert "waits for a change by hand: Flash BIOS 1.80" in assignment.record.restore_problem
    assert tree.is_home


def test_a_host_that_stays_in_its_setup_is_never_reset(lab, tree):
    person(lab, lambda: tree.set(down="No route to host"))
    lab.experiment(OLD)
    lab.sweep()
    assert (tree["resets"], lab.results.read_host("one").away) == (0, True)


def test_continue_needs_a_waiting_sweep(lab):
    with pytest.raises(InputError, match="no sweep waits for a change by hand on 'one'"):
        by_hand.answer("one", is_done=True)
