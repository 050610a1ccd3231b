"""HPE reports every BIOS of a model as one version, so a flash changes only the date."""

import json
import time

import pytest
from support.boards import bios_images
from support.microcode import intel_update
from support.tree_boot import SIGNATURE

from bootmatrix.axes.bios.model import BiosError, is_named
from bootmatrix.mitigations.bios_build import BiosBuild
from bootmatrix.mitigations.differences import unasked_differences
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.sweep.holding import restore

OWN, OLD = "U30@06-15-2023", "U30@06-20-2018"
OLD_NAME = "U30 v1.42 (06/20/2018)"


@pytest.fixture
def tree(lab):
    tree = lab.add()
    lab.variables["one"]["bootmatrix_bios"] = {
        "commands": tree.board.commands,
        "allow_flash": True,
        "flash_timeout": 10**6,
    }
    lab.clock.on_sleep = lambda: time.sleep(0.002)
    running(tree, OWN)
    return tree


def running(tree, bios):
    (tree.board.folder / "next_version").write_text(bios)
    tree.reset()


def list_images(lab, names):
    images = zip(bios_images(lab.folder, *names.values()), names, strict=True)
    lab.variables["one"]["bootmatrix_bios"]["images"] = [image | {"version": name} for image, name in images]


def sweep(lab, version):
    lab.experiment(f"{{default: {{}}, old: {{bios: {{version: {version}}}}}}}")
    lab.sweep()


def leave_undated_note(tree, version="U30", **more):
    note = {"version": version, "attributes": {}, "watched": [], "flash": None, "was_flashed": True} | more
    tree.write({"var/lib/bootmatrix/bios.json": json.dumps(note)})


@pytest.mark.parametrize("own_name", ["U30", "U30 v2.80 (06/15/2023)"])
def test_releases_are_told_apart_by_their_dates(lab, tree, own_name):
    list_images(lab, {OLD_NAME: OLD, own_name: OWN})
    sweep(lab, OLD_NAME)
    assert [boot.observed.bios_date for boot in lab.journal()] == ["06/15/2023", "06/20/2018"]
    assert (sweep_gaps(lab.results), tree.board.now[0], tree.board.flashes.count("U30")) == ([], OWN, 2)
    assert lab.results.read_host("one").bios.version == "U30 (06/15/2023)"


def test_a_flash_that_cannot_be_proved_is_undone(lab, tree):
    list_images(lab, {"1.42": OLD, "U30": OWN})
    sweep(lab, "1.42")
    assert "the host reports U30 (06/20/2018)" in lab.journal()[-1].cause
    assert (tree.board.now[0], lab.results.read_host("one").away) == (OWN, False)


def test_an_original_image_of_another_date_is_no_restore(lab, tree):
    list_images(lab, {OLD_NAME: OLD, "U30": "U30@01-01-2020"})
    sweep(lab, OLD_NAME)
    record = lab.results.read_host("one")
    assert record.away
    assert "flash of BIOS U30 (06/15/2023), the host reports U30 (01/01/2020)" in record.restore_problem


def test_each_date_has_its_own_microcode_floor(lab, tree):
    (lab.folder / "c6").write_bytes(intel_update(SIGNATURE, 0xC6))
    list_images(lab, {OLD_NAME: OLD, "U30": OWN})
    c6 = "microcode: {file: c6}"
    lab.experiment(f"{{default: {{}}, new: {{{c6}}}, old: {{{c6}, bios: {{version: {OLD_NAME}}}}}}}")
    lab.sweep()
    assert dict(lab.outcomes()) == {"default": "ok", "new": "skipped", "old": "ok"}


def test_an_undated_note_gets_its_flash_back(lab, tree):
    list_images(lab, {"U30": OWN})
    running(tree, OLD)
    leave_undated_note(tree)
    assert restore(lab.host(), lab.owner).endswith("with its original BIOS, U30 (06/15/2023)")
    assert tree.board.now[0] == OWN


def test_an_undated_note_proves_nothing_if_the_flash_changes_nothing(lab, tree):
    list_images(lab, {"U30": OWN})
    leave_undated_note(tree)
    with pytest.raises(BiosError, match="does not say which U30 it had"):
        restore(lab.host(), lab.owner)
    assert (tree.root / "var/lib/bootmatrix/bios.json").exists()


@pytest.mark.parametrize(
    ("now", "note", "flashes"),
    [
        (OWN, {"was_flashed": False}, 0),
        ("1.80@01-01-2020", {"version": "1.80"}, 0),
        ("1.40@01-01-2019", {"version": "1.80"}, 1),
    ],
)
def test_an_undated_note_costs_no_needless_flash(lab, tree, now, note, flashes):
    list_images(lab, {"1.80": "1.80@01-01-2020"})
    running(tree, now)
    leave_undated_note(tree, **note)
    assert "with its original BIOS" in restore(lab.host(), lab.owner)
    assert len(tree.board.flashes) == flashes


@pytest.mark.parametrize(
    ("name", "release", "fits"),
    [
        ("U30 v2.04 (02/09/2023)", "2.4", True),
        ("U30 v2.04 (02/09/2023)", "", True),
        ("u30 02/09/2023", "2.4", True),
        ("U30 v2.04", "2.4", True),
        ("U30 v2.04", "", False),
        ("U30 v2.40 (02/09/2023)", "2.4", False),
        ("U30 v2.04 (02/10/2023)", "2.4", False),
        ("U32 v2.04 (02/09/2023)", "2.4", False),
        ("2.04", "2.4", False),
    ],
)
def test_a_name_fits_only_what_the_host_shows(name, release, fits):
    assert is_named(name, BiosBuild("U30", "02/09/2023", release)) == fits


def test_another_date_is_a_difference_and_an_unrecorded_one_is_not():
    dates = "06/20/2018", "06/15/2023", ""
    old, new, undated = (ObservedState(bios="U30", bios_date=each) for each in dates)
    assert unasked_differences(old, new) == ["BIOS (U30 (06/20/2018) against U30 (06/15/2023))"]
    assert unasked_differences(old, undated) == []
