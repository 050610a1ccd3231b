"""Our requests and community.general's real modules against sushy-tools, in front of a simulated host."""

import functools
import http.server
import threading

import pytest
from support.boards import bios_images
from support.redfish import PASSWORD, redfish_bmc
from support.redfish_firmware import Firmware
from support.tree_lab import lab

from bootmatrix.axes.bios.attributes import read_attributes, stage_attributes
from bootmatrix.axes.bios.board import Board
from bootmatrix.axes.bios.change import reach
from bootmatrix.axes.bios.model import Bios, BiosError
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.targets.linux.target import Linux

__all__ = ["lab"]


@pytest.fixture
def firmware(lab, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    tree = lab.add()
    (tree.root / "var/lib/bootmatrix").mkdir(parents=True)
    firmware = Firmware(tree.board)
    with redfish_bmc(lab.folder, firmware=firmware) as bmc:
        images = bios_images(lab.folder, "1.40", "1.80", "corrupt")
        lab.variables["one"]["bootmatrix_bios"] = {
            "redfish": bmc.settings,
            "allow_flash": True,
            "images": images,
        }
        yield firmware
    assert bmc.requests == []


def flash(lab, version):
    reach(Board(lab.host(), Linux()), Bios(version=version))


def test_a_sweep_stages_typed_values_reads_them_back_and_stores_no_secret(lab, firmware):
    lab.experiment("{two: {bios: {attributes: {Cores: 2}}}}")
    lab.sweep()
    assert (lab.journal()[0].observed.bios_attributes, sweep_gaps(lab.results)) == ({"Cores": "2"}, [])
    assert firmware.board.is_as_it_was
    stored = "".join(file.read_text() for file in lab.results.path.rglob("*.json*"))
    assert (PASSWORD in stored, "hunter2" in stored) == (False, False)


def test_what_is_secret_or_unset_is_never_read(lab, firmware):
    assert read_attributes(lab.host()) == {"Turbo": "Enabled", "Cores": "4", "Fan": "Quiet"}


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"Turbo": "Sideways"}, r"HTTP Error 400 .* not in the list of acceptable values.*\(Turbo\)"),
        ({"Cores": "all"}, "takes a decimal number"),
    ],
)
def test_a_value_that_the_bios_does_not_take_is_an_error(lab, firmware, attributes, words):
    with pytest.raises(BiosError, match=words):
        stage_attributes(lab.host(), attributes)


def test_an_unknown_attribute_is_an_error(lab, firmware):
    stage_attributes(lab.host(), {"Turob": "Disabled"})
    board = Board(lab.host(), Linux())
    board.note.watched = ["Turob"]
    with pytest.raises(BiosError, match="has no attribute 'Turob'"):
        reach(board, Bios(attributes={"Turob": "Disabled"}))


def test_a_flash_is_followed_through_dropped_requests_and_a_reboot_that_it_asks_for(lab, firmware):
    firmware.dropped_looks, firmware.needs_reboot = 1, True
    flash(lab, "1.40")
    assert (firmware.board.now[0], len(lab.trees["one"]["boots"]), firmware.looks) == ("1.40", 1, 3)


def test_a_failed_flash_gives_the_bmcs_words(lab, firmware):
    with pytest.raises(
        BiosError, match=r"failed: the BMC says: Exception\. The image's signature is not valid"
    ):
        flash(lab, "corrupt")
    assert lab.trees["one"]["boots"] == []


def test_an_image_at_a_url_is_checked_by_the_controller_and_fetched_by_the_bmc(lab, firmware):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=lab.folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        image = lab.variables["one"]["bootmatrix_bios"]["images"][0]
        image.update(file=None, url=f"http://127.0.0.1:{server.server_port}/bios-1.80.rom")
        try:
            with pytest.raises(BiosError, match="at its url, has the sha256"):
                flash(lab, "1.40")
            image["url"] = image["url"].replace("1.80", "1.40")
            flash(lab, "1.40")
        finally:
            server.shutdown()
    assert firmware.board.flashes == ["1.40"]


def test_an_answer_that_only_accepts_the_image_is_given_all_the_time_for_a_flash(lab, firmware):
    firmware.maker = "names no task"
    reboots_while_waiting = []

    def finish():
        reboots_while_waiting.extend(lab.trees["one"]["boots"])
        firmware.board.flash("1.40")
        lab.clock.on_sleep = lambda: None

    lab.clock.on_sleep = finish
    flash(lab, "1.40")
    assert (firmware.board.now[0], reboots_while_waiting, lab.clock.now >= 3600) == ("1.40", [], True)


def test_a_failure_behind_a_monitor_that_says_nothing_is_seen(lab, firmware):
    firmware.maker = "openbmc"
    with pytest.raises(BiosError, match="the BMC says: Exception"):
        flash(lab, "corrupt")
    assert lab.trees["one"]["boots"] == []


def test_a_reset_that_the_bmc_keeps_asking_for_is_done_once(lab, firmware):
    firmware.maker = "asks for its reset"
    flash(lab, "1.40")
    assert (firmware.board.now[0], firmware.bmc_resets) == ("1.40", 1)
