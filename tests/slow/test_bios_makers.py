"""The BIOS of a simulated host, through a stand-in for each maker's BMC."""

import contextlib

import pytest
from support.boards import OWN_ATTRIBUTES, bios_images
from support.redfish import PASSWORD, redfish_bmc
from support.redfish_makers import SIMPLE, Dell, Hpe, Lenovo, LenovoSr635, Maker, Supermicro, refusal
from support.tree_lab import lab

from bootmatrix.axes.bios import change
from bootmatrix.axes.bios.attributes import read_attributes, stage_attributes
from bootmatrix.axes.bios.board import Board
from bootmatrix.axes.bios.change import reach, revive
from bootmatrix.axes.bios.model import Bios, BiosError
from bootmatrix.sweep.holding import restore
from bootmatrix.targets.linux.target import Linux

__all__ = ["lab"]


@pytest.fixture
def bmc_by(lab, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("bootmatrix.axes.bios.flashing._GRACE_SECONDS", 0)
    # It takes a process each time, and test_bios_redfish.py covers it.
    monkeypatch.setattr(change, "power_on", lambda *_: False)
    tree = lab.add(power=True)
    (tree.root / "var/lib/bootmatrix").mkdir(parents=True)
    with contextlib.ExitStack() as stack:

        def start(maker, **control):
            firmware = maker(tree.board)
            bmc = stack.enter_context(redfish_bmc(lab.folder, firmware=firmware))
            images = bios_images(lab.folder, "1.40", "1.80", "corrupt", "foreign")
            usual = {"redfish": bmc.settings, "allow_flash": True, "images": images}
            lab.variables["one"]["bootmatrix_bios"] = usual | control
            return firmware

        yield start


def flash(lab, version):
    board = Board(lab.host(), Linux())
    board.note.attributes = read_attributes(lab.host())
    reach(board, Bios(version=version))


def own_settings(lab, **attributes):
    lab.trees["one"].board.stage(attributes)
    lab.trees["one"].reset()
    return OWN_ATTRIBUTES | attributes


@pytest.mark.parametrize("maker", [Dell, Hpe, Supermicro, Lenovo, LenovoSr635])
def test_each_maker_takes_its_upload_and_the_update_is_followed(lab, bmc_by, maker):
    bmc = bmc_by(maker)
    flash(lab, "1.40")
    assert (bmc.board.now, bmc.sessions) == (("1.40", OWN_ATTRIBUTES), 0)
    assert lab.clock.now < 60


@pytest.mark.parametrize(
    ("maker", "image", "words"),
    [(Hpe, "corrupt", "UpdateBadSignature"), (Dell, "foreign", "The package is not for this system")],
)
def test_a_failed_update_has_the_makers_words_and_no_reboot(lab, bmc_by, maker, image, words):
    bmc_by(maker)
    with pytest.raises(BiosError, match=f"failed: .*{words}"):
        flash(lab, image)
    assert lab.trees["one"]["boots"] == []


def test_an_ilo_that_is_at_work_gets_no_image(lab, bmc_by):
    bmc = bmc_by(Hpe)
    bmc.state = "Writing"
    with pytest.raises(BiosError, match=r"busy with another update \(Writing\)"):
        flash(lab, "1.40")
    assert bmc.image is None


@pytest.mark.parametrize("earlier", ["Complete", "Error"])
def test_the_end_of_an_ilos_last_update_does_not_pass_for_that_of_ours(lab, bmc_by, earlier):
    bmc = bmc_by(Hpe)
    bmc.state, bmc.stale_looks = earlier, 3
    flash(lab, "1.40")
    assert bmc.board.now[0] == "1.40"


def test_a_failed_flash_that_left_a_job_is_no_restore(lab, bmc_by):
    bmc = bmc_by(Dell)
    with pytest.raises(BiosError, match="failed"):
        flash(lab, "foreign")
    bmc.other_jobs = [{"Id": "JID_900", "JobType": "FirmwareUpdate", "JobState": "Scheduled"}]
    with pytest.raises(BiosError, match=r"next boot would run: JID_900 \(FirmwareUpdate\)"):
        restore(lab.host(), lab.owner)
    bmc.other_jobs = []
    assert restore(lab.host(), lab.owner, force=True).endswith("with its original BIOS, 1.80")
    assert lab.trees["one"]["boots"] == []


def test_the_inventory_replaces_the_makers_parameters(lab, bmc_by):
    oem = {"Supermicro": {"BIOS": {"PreserveSMBIOS": True}}}
    bmc = bmc_by(Supermicro, update_targets=["/x/BIOS"], update_apply_time="OnReset", update_oem=oem)
    flash(lab, "1.40")
    given = {"Targets": ["/x/BIOS"], "@Redfish.OperationApplyTime": "OnReset", "Oem": oem}
    assert bmc.parameters == {"UpdateParameters": given}


def test_a_bmc_that_takes_no_upload_is_told_before_any_boot(lab, bmc_by):
    bmc_by(Maker).service = {"Actions": {"#UpdateService.SimpleUpdate": {"target": SIMPLE}}}
    lab.experiment("{default: {}, old: {bios: {version: 1.40}}}")
    lab.prepare(*lab.start())
    assert "has no MultipartHttpPushUri. Give the image a `url`, or use `commands`" in lab.said[0]


def test_a_busy_bmc_is_asked_again_for_a_bounded_time(lab, bmc_by):
    bmc = bmc_by(Maker)
    bmc.busy_reads = 2
    assert read_attributes(lab.host()) == OWN_ATTRIBUTES
    bmc.busy_reads = 1000
    with pytest.raises(BiosError, match=r"BMC could not be read in 137 s: HTTP Error 503 .* unavailable$"):
        read_attributes(lab.host())


@pytest.mark.parametrize(
    ("login", "words"),
    [
        ({"password": "wrong-one"}, "HTTP Error 401"),
        ({"ca_path": None}, "certificate verify failed"),
        ({"ca_path": "gone.pem"}, "No such file"),
        ({"system": "2"}, "Name the host's in the inventory's `system`"),
    ],
)
def test_a_fault_of_the_inventory_is_not_tried_again(lab, bmc_by, login, words):
    bmc_by(Maker)
    lab.variables["one"]["bootmatrix_bios"]["redfish"] |= login
    with pytest.raises(BiosError, match=words):
        read_attributes(lab.host())
    assert lab.clock.now == 0


def test_an_unchecked_certificate_is_quiet_and_the_password_is_never_a_value(lab, bmc_by, recwarn):
    bmc_by(Maker)
    own_settings(lab, Tag=f"is {PASSWORD}")
    lab.variables["one"]["bootmatrix_bios"]["redfish"] |= {"ca_path": None, "validate_certs": False}
    assert (read_attributes(lab.host()), recwarn.list) == (OWN_ATTRIBUTES, [])


def test_dell_gets_all_that_a_flash_reset_in_one_job_without_what_it_refuses(lab, bmc_by):
    bmc = bmc_by(Dell)
    own = own_settings(lab, Turbo="Disabled", Cores="2")
    bmc.read_only = lambda: {"Fan"}
    flash(lab, "1.40")
    assert (bmc.patches, bmc.board.now[1]) == ([{"Turbo": "Disabled", "Cores": 2}], own | {"Fan": "Auto"})


def test_a_restore_names_what_stays_and_gets_back_what_depends_on_another(lab, bmc_by):
    bmc = bmc_by(Hpe)
    own = own_settings(lab, Turbo="Disabled", Cores="2")
    bmc.read_only = lambda: {"Fan", *["Cores"] * (bmc.board.now[1]["Turbo"] == "Enabled")}
    flash(lab, "1.40")
    assert restore(lab.host(), lab.owner).endswith("with its original BIOS, 1.80, but for the attributes Fan")
    assert bmc.board.now == ("1.80", own | {"Fan": "Auto"})


def test_a_reset_that_the_bmc_shows_late_is_undone(lab, bmc_by):
    bmc = bmc_by(Hpe)
    flash(lab, "1.40")
    bmc.receive = lambda file: (Hpe.receive(bmc, file), setattr(bmc, "lagging_reads", 3))
    restore(lab.host(), lab.owner)
    assert bmc.board.is_as_it_was


def test_a_restore_that_cannot_set_attributes_keeps_its_note(lab, bmc_by):
    bmc = bmc_by(Hpe)
    flash(lab, "1.40")
    bmc.patch = lambda _: refusal({"Message": "The service is temporarily unavailable."}, status=503)
    with pytest.raises(BiosError, match="did not set the BIOS in 137 s"):
        restore(lab.host(), lab.owner)
    del bmc.patch
    assert restore(lab.host(), lab.owner, force=True).endswith("with its original BIOS, 1.80")
    assert bmc.board.is_as_it_was


def test_a_sweep_on_a_dell_stages_once_a_boot(lab, bmc_by):
    bmc = bmc_by(Dell)
    lab.experiment("{two: {bios: {attributes: {Cores: 2}}}, slow: {bios: {attributes: {Turbo: Disabled}}}}")
    lab.sweep()
    assert (dict(lab.outcomes()), bmc.board.is_as_it_was) == ({"two": "ok", "slow": "ok"}, True)


def test_someones_pending_job_refuses_the_host_before_any_reboot(lab, bmc_by):
    bmc = bmc_by(Dell)
    bmc.schedule("JID_77", {"Fan": "Loud"})
    lab.experiment("{two: {bios: {attributes: {Cores: 2}}}}")
    lab.sweep()
    assert "JID_77 (Configure: BIOS.Setup.1-1)" in lab.results.read_host("one").problem
    assert (lab.trees["one"]["boots"], bmc.job, lab.trees["one"].is_claimed) == ([], "JID_77", False)


@pytest.mark.parametrize(("maker", "deleted"), [(Dell, ["JID_101"]), (Lenovo, [])])
def test_a_lost_host_is_not_reset_into_what_we_staged(lab, bmc_by, maker, deleted):
    bmc = bmc_by(maker)
    stage_attributes(lab.host(), {"Turbo": "Fatal"})
    assert revive(lab.host(), Bios(attributes={"Turbo": "Enabled"}))
    assert (bmc.board.is_as_it_was, getattr(bmc, "deleted", [])) == (True, deleted)


def test_only_our_own_job_is_deleted(lab, bmc_by):
    bmc = bmc_by(Dell)
    stage_attributes(lab.host(), {"Turbo": "Disabled"})
    lab.trees["one"].reset()
    bmc.schedule("JID_77", {"Fan": "Loud"})
    with pytest.raises(
        BiosError, match=r"already committed\. Reboot the host, or delete the BMC's pending job"
    ):
        revive(lab.host(), Bios(attributes={"Turbo": "Enabled"}))
    assert (bmc.deleted, bmc.job) == ([], "JID_77")
