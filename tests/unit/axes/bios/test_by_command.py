import time

import pytest
from support.boards import OWN_ATTRIBUTES, bios_images
from support.microcode import intel_update
from support.tree_boot import SIGNATURE
from support.tree_project import wait_for

from bootmatrix.analysis.compare import compare
from bootmatrix.axes.bios import flashing
from bootmatrix.axes.bios.model import Bios
from bootmatrix.axes.config import Config
from bootmatrix.host.recovery import HostLostError
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources
from bootmatrix.sweep.holding import hold, restore
from bootmatrix.sweep.plan_text import plan_text
from bootmatrix.util.errors import BootmatrixError

VERSIONS = ("1.40", "1.60", "1.80", "corrupt", "Fatal")
NO_TURBO = "slow: {bios: {attributes: {Turbo: Disabled}}}"


@pytest.fixture
def tree(lab):
    tree = lab.add(power=True)
    lab.variables["one"]["bootmatrix_bios"] = {
        "commands": tree.board.commands,
        "allow_flash": True,
        "images": bios_images(lab.folder, *VERSIONS),
        "flash_timeout": 10**6,
    }
    # A command takes real time, and the ladder's clock must not run through its limit meanwhile.
    lab.clock.on_sleep = lambda: time.sleep(0.002)
    return tree


@pytest.fixture
def control(lab, tree):
    return lab.variables["one"]["bootmatrix_bios"]


def sweep(lab, *configs, rounds=1):
    lab.experiment(f"{{{', '.join(['default: {}', *configs])}}}", rounds=rounds)
    lab.sweep()


def version(name):
    return f"v{name}: {{bios: {{version: {name}}}}}"


def left_in(lab, config, boots=1):
    """As a controller that was killed leaves it."""
    lab.experiment(f"{{{config}}}", rounds=2)
    [assignment] = lab.start()
    lab.prepare(assignment)
    for _ in range(boots):
        lab.boot(assignment)
    return assignment


def test_attributes_are_interleaved_and_cost_no_boot(lab, tree):
    sweep(lab, NO_TURBO, rounds=3)
    assert [boot.round for boot in lab.journal()] == [1, 1, 2, 2, 3, 3]
    seen = {(boot.config, boot.outcome, boot.observed.bios_attributes["Turbo"]) for boot in lab.journal()}
    assert seen == {("default", "ok", "Enabled"), ("slow", "ok", "Disabled")}
    assert (len(tree["boots"]), tree.board.is_as_it_was) == (7, True)
    assert lab.results.read_host("one").bios == Bios(version="1.80", attributes={"Turbo": "Enabled"})
    found = compare(load_sources([lab.results.path]))
    assert (found.comparisons[0].paired, found.hosts[0].no_effect) == (True, ())
    assert not any("neither asked" in warning for warning in found.warnings)


def test_versions_are_grouped_and_compared_unpaired(lab, tree):
    both = "both: {bios: {version: 1.40}, cmdline: mitigations=off}"
    sweep(lab, version("1.40"), "off: {cmdline: mitigations=off}", both, rounds=2)
    assert [boot.observed.bios for boot in lab.journal()] == ["1.80"] * 4 + ["1.40"] * 4
    assert (sweep_gaps(lab.results), tree.board.flashes, tree.board.is_as_it_was) == (
        [],
        ["1.40", "1.80"],
        True,
    )
    found = compare(load_sources([lab.results.path]))
    paired = {one.config: (one.paired, round(one.ratio, 6)) for one in (*found.comparisons, *found.geomeans)}
    assert paired == {"off": (True, 2), "v1.40": (False, 1), "both": (False, 2)}
    assert any("both is compared with default unpaired" in warning for warning in found.warnings)


def test_the_plan_shows_groups_and_flashes(lab, tree):
    lab.experiment(f"{{{version('1.40')}, default: {{}}, {NO_TURBO}, {version('1.60')}}}")
    shown = plan_text(lab.propose()).replace("slow, default", "default, slow")
    assert shown.split("workloads: spin\n")[1].splitlines() == [
        "  as it is:",
        "    round 1: default, slow",
        "  with BIOS 1.40:",
        "    round 1: v1.40",
        "  with BIOS 1.60:",
        "    round 1: v1.60",
        "  3 flashes, with the one back; fewer if the host has one of these versions",
    ]


def test_the_version_that_the_host_has_goes_first(lab, tree):
    lab.experiment(f"{{{version('1.40')}, {version('1.80')}, {version('1.60')}}}")
    lab.sweep()
    assert "its BIOS is 1.80, and will be flashed 3 times" in lab.said
    assert (tree.board.flashes, sweep_gaps(lab.results)) == (["1.40", "1.60", "1.80"], [])


def test_settings_that_a_flash_resets_are_put_back_before_any_boot_is_measured(lab, tree):
    left_in(lab, version("1.40"))
    assert tree.board.now == ("1.40", OWN_ATTRIBUTES)


def test_a_setting_that_cannot_be_put_back_is_a_confound(lab, tree, control):
    control["commands"]["set"] = "echo read-only; exit 1"
    sweep(lab, version("1.40"))
    warnings = " ".join(compare(load_sources([lab.results.path])).warnings)
    assert "neither asked for: BIOS attribute Fan (Auto against as before the sweep)" in warnings
    assert "the BIOS attribute Fan was Quiet, and stays Auto" in lab.said


def test_the_floor_is_that_of_the_flashed_bios(lab, tree):
    (lab.folder / "c6").write_bytes(intel_update(SIGNATURE, 0xC6))
    sweep(
        lab,
        *(f"v{each}: {{bios: {{version: {each}}}, microcode: {{file: c6}}}}" for each in ("1.40", "1.60")),
    )
    assert lab.outcomes() == [("default", "ok"), ("v1.40", "ok"), ("v1.60", "skipped")]
    assert "below the 0xe2 that BIOS 1.60 loads" in lab.journal()[-1].cause


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda control: control.pop("allow_flash"), "the inventory does not consent"),
        (lambda control: control["images"].pop(0), "there is no image of BIOS 1.40"),
        (lambda control: control["images"].pop(2), "to restore the host, there is no image of BIOS 1.80"),
        (lambda control: control["images"][0].update(sha256="0" * 64), f"and not {'0' * 64}"),
        (lambda control: control["images"][2].update(file="gone.rom"), "BIOS 1.80 cannot be read"),
    ],
)
def test_no_flash_without_consent_and_both_images(lab, tree, control, change, words):
    change(control)
    sweep(lab, version("1.40"), version("1.80"))
    assert dict(lab.outcomes()) == {"default": "ok", "v1.80": "ok", "v1.40": "skipped"}
    assert words in lab.by_config()["v1.40"].cause
    assert tree.board.flashes == []


def test_an_unknown_attribute_is_told_before_any_boot(lab, tree):
    sweep(lab, "typo: {bios: {attributes: {Turob: Disabled}}}")
    assert lab.said == [
        "the config 'typo' will be skipped: BIOS 1.80 has no attribute 'Turob'. Did you mean 'Turbo'?"
    ]
    assert "Turob" in sweep_gaps(lab.results)[0]


def test_an_attribute_that_does_not_take_rejects_the_boot(lab, tree, control):
    control["commands"]["set"] = "true"
    sweep(lab, NO_TURBO)
    boot = lab.by_config()["slow"]
    assert (boot.outcome, boot.cause) == (
        "rejected",
        "The BIOS attribute Turbo is Enabled, and Disabled was wanted.",
    )


def test_after_a_failed_flash_the_host_is_not_rebooted(lab, tree):
    sweep(lab, version("corrupt"), rounds=2)
    assert lab.outcomes() == [("default", "ok"), ("default", "ok"), ("vcorrupt", "failed")]
    assert "the flash of BIOS corrupt failed: exit status 3: bad signature" in lab.journal()[-1].cause
    assert (len(tree["boots"]), tree.is_home, tree.is_claimed) == (3, True, False)
    assert flashing.marked_flash("one") is None


def test_after_a_failed_flash_only_restore_reboots_for_the_attributes(lab, tree):
    lab.experiment(f"{{{NO_TURBO}, {version('corrupt')}}}")
    lab.sweep()
    assert "takes a reboot and a flash has failed" in lab.results.read_host("one").restore_problem
    assert len(tree["boots"]) == 2
    restore(lab.host(), lab.owner, force=True)
    assert tree.board.is_as_it_was


def test_an_image_of_another_version_is_found_out_and_undone(lab, tree, control):
    control["images"][0] = control["images"].pop(1) | {"version": "1.40"}
    sweep(lab, version("1.40"))
    assert "after the flash of BIOS 1.40, the host reports 1.60" in lab.journal()[-1].cause
    assert tree.board.is_as_it_was


def test_a_host_that_is_silent_after_a_flash_is_never_reset(lab, tree, control):
    control["flash_timeout"] = 60
    # The clock stands still until the command has ended.
    lab.clock.on_sleep = lambda: (
        flashing.marked_flash("one") and wait_for(lambda: list(lab.folder.glob("flashes/*/status")))
    )
    sweep(lab, version("Fatal"))
    assert "It is not reset, because its BIOS may be being flashed" in lab.results.read_host("one").problem
    with pytest.raises(HostLostError, match="It is not reset"):
        restore(lab.host(), lab.owner, force=True)
    assert tree["resets"] == 0


def test_a_flash_that_outlasts_its_limit_is_left_to_run_and_then_restored(lab, tree, control):
    gate = lab.folder / "gate"
    flash = control["commands"]["flash"]
    control.update(flash_timeout=1)
    control["commands"]["flash"] = f"until [ -e {gate} ]; do sleep 0.05; done; {flash}"
    try:
        sweep(lab, version("1.40"))
        assert "has not ended in 1 s" in lab.journal()[-1].cause
        assert lab.results.read_host("one").away
        assert len(tree["boots"]) == 2
    finally:
        gate.touch()
    control.update(flash_timeout=10**6)
    restore(lab.host(), lab.owner, force=True)
    assert (tree.board.flashes, tree.board.is_as_it_was) == (["1.40", "1.80"], True)


def test_an_attribute_that_keeps_the_host_from_booting_is_undone_from_outside(lab, tree):
    sweep(lab, "fatal: {bios: {attributes: {Turbo: Fatal}}}")
    assert lab.by_config()["fatal"].recovery == "given_up"
    assert (tree.is_home, tree.board.is_as_it_was, lab.results.read_host("one").away) == (True, True, False)


def test_restore_needs_only_what_is_written_on_the_host(lab, tree):
    before = tree.lasting_files()
    left_in(lab, "both: {bios: {version: 1.40, attributes: {Cores: 2}}}")
    assert tree.board.now == ("1.40", OWN_ATTRIBUTES | {"Cores": "2"})
    assert restore(lab.host(), lab.owner, force=True).endswith("with its original BIOS, 1.80")
    assert (tree.board.is_as_it_was, tree.is_home, tree.lasting_files()) == (True, True, before)
    assert restore(lab.host(), lab.owner) == "on its default entry"


def test_restore_undoes_what_was_staged_and_not_yet_applied(lab, tree):
    assignment = left_in(lab, NO_TURBO, boots=0)
    tree.set(refuses_reboot=True)
    with pytest.raises(BootmatrixError, match="refuses to reboot"):
        lab.boot(assignment)
    assert (tree.board.now[1]["Turbo"], tree.board.next[1]["Turbo"]) == ("Enabled", "Disabled")
    tree.set(refuses_reboot=False)
    restore(lab.host(), lab.owner, force=True)
    assert tree.board.is_as_it_was


def test_a_resume_goes_on_in_the_flashed_version(lab, tree):
    lab.experiment(f"{{default: {{}}, {version('1.40')}}}", rounds=2)
    [assignment] = lab.start()
    lab.prepare(assignment)
    for _ in range(3):
        lab.boot(assignment)
    lab.results.running_file.unlink()
    lab.sweep(resume=True)
    assert (tree.board.flashes, tree.board.is_as_it_was, sweep_gaps(lab.results)) == (
        ["1.40", "1.80"],
        True,
        [],
    )


def test_a_later_sweep_never_measures_what_a_dead_one_left(lab, tree):
    left_in(lab, "both: {bios: {version: 1.40, attributes: {Cores: 2}}}")
    (tree.root / "var/lib/bootmatrix/claim").unlink()
    sweep(lab)
    [boot] = lab.journal()
    assert (boot.outcome, boot.observed.bios, boot.observed.bios_attributes) == ("ok", "1.80", {"Cores": "4"})


def test_a_hold_sets_the_bios_and_its_release_restores_it(lab, tree):
    hold(lab.host(), lab.owner, "slow", Config(bios=Bios(attributes={"Turbo": "Disabled"})))
    assert tree.board.now[1]["Turbo"] == "Disabled"
    restore(lab.host(), lab.owner, end_hold=True)
    assert tree.board.is_as_it_was


@pytest.mark.parametrize("config", [NO_TURBO, version("1.40")])
def test_the_firmware_is_not_changed_under_someones_work(lab, tree, config):
    assignment = left_in(lab, config, boots=0)
    tree.start_process(70, "tmux: server")
    with pytest.raises(BootmatrixError, match="someone's work is running: tmux"):
        lab.boot(assignment)
    tree.reset()
    assert (tree.board.flashes, tree.board.is_as_it_was) == ([], True)


def test_a_sweep_is_extended_with_an_attribute_and_then_with_another_config(lab, tree):
    configs = [version("1.60")]
    sweep(lab, *configs)
    for more in (NO_TURBO, "fast: {cmdline: mitigations=off}"):
        configs.append(more)
        lab.experiment(f"{{{', '.join(['default: {}', *configs])}}}")
        lab.sweep(resume=True)
    assert (len(lab.journal()), sweep_gaps(lab.results)) == (6, [])
    warnings = compare(load_sources([lab.results.path]), all_pairs=True).warnings
    assert [each for each in warnings if "changed during" in each or "attribute" in each] == []
