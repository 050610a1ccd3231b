"""Each boot loader on a synthetic file tree, with the real grub-editenv and grub-script-check."""

import re

import pytest
from support.kernels import kernel_files, write_deb
from support.microcode import intel_update
from support.tree_boot import SIGNATURE
from support.tree_host import TreeHost
from support.tree_lab import lab
from support.tree_layouts import (
    ARGUMENTS,
    EFI_VARIABLE,
    INITRD,
    KERNEL,
    LAYOUTS,
    efi_value,
    environment_block,
    menu_entry,
)

from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.targets.linux.target import Linux
from bootmatrix.targets.survey import survey
from bootmatrix.util.errors import BootmatrixError

__all__ = ["lab"]

TITLES = {
    "rhel8": "GRUB (BLS)",
    "rhel9": "GRUB (BLS)",
    "suse": "GRUB (SUSE)",
    "systemd-boot": "systemd-boot",
    "uki": "systemd-boot (UKI)",
    "grub2-bls": "grub2-bls",
    "proxmox-uefi": "systemd-boot (proxmox-boot-tool)",
    "proxmox-bios": "GRUB (proxmox-boot-tool)",
}
CUSTOM = "boot/grub/custom.cfg"
OWN_ENTRY = menu_entry("Mine", "/my-kernel", "/my-initrd").encode()


def arm(lab, cmdline=f"{ARGUMENTS} bootmatrix.boot=t"):
    loader = survey(lab.host()).target.boot_method
    reply = lab.trees["one"].run(loader.arm_script(cmdline), 60)
    return loader, reply


def checks(lab):
    return [finding.check for finding in survey(lab.host()).findings]


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "grub2-bls"])
def test_a_sweep_leaves_every_byte_as_it_was(lab, layout):
    tree = lab.add(layout=layout)
    before, home = tree.lasting_files(), tree.cmdline
    assert survey(lab.host()).loader_title == TITLES.get(layout, "GRUB")
    lab.experiment("""{default: {}, off: {cmdline: 'mitigations=off x="b c" y=$z;{}'}}""")
    lab.sweep()
    assert sweep_gaps(lab.results) == []
    [off] = [boot.observed.cmdline for boot in lab.journal() if boot.config == "off"]
    assert f'{ARGUMENTS} panic=30 rd.shell=0 rd.emergency=reboot mitigations=off "x=b c" y=$z;{{}} ' in off
    assert (tree.cmdline, tree.lasting_files()) == (home, before)
    assert not (tree.root / "run/bootmatrix.mounts").exists()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_arming_edits_no_default_entry_and_serves_one_boot(lab, layout):
    tree = lab.add(layout=layout)
    before = tree.lasting_files()
    loader, _ = arm(lab)
    armed = tree.lasting_files()
    assert {name.rpartition("/")[2] for name in before if armed[name] != before[name]} <= {"grubenv"}
    arm(lab)
    assert tree.lasting_files() == armed
    tree.power_cycle()
    assert not tree.is_home
    tree.power_cycle()
    assert tree.is_home
    arm(lab)
    assert not Linux(boot_method=loader).go_home(lab.host())
    assert tree.lasting_files() == before


@pytest.mark.parametrize("layout", ["rhel8", "rhel9"])
def test_with_bls_the_running_kernels_entry_file_is_cloned(lab, layout):
    tree = lab.add(layout=layout)
    variables = {"tuned_initrd": "/tuned.img", "early_initrd": "ucode.cpio"}
    tree.write(
        {"boot/grub2/grubenv": environment_block(variables), "etc/default/grub": "GRUB_CMDLINE_LINUX=nosmt"}
    )
    arm(lab)
    entry = (tree.root / "boot/grub2/custom.cfg").read_text()
    assert f"linux '/{KERNEL}' 'root=/dev/sda2'" in entry
    assert f"initrd '/ucode.cpio' '/{INITRD}' '/tuned.img';" in entry
    assert "nosmt" not in entry


@pytest.mark.parametrize(
    "own",
    [
        OWN_ENTRY,
        OWN_ENTRY.rstrip(),
        b"",
        b"\n\n",
        b"# caf\xe9, with no line end",
        OWN_ENTRY.replace(b"\n", b"\n\r"),
    ],
    ids=["entry", "no final newline", "empty", "blank", "latin-1", "carriage returns"],
)
def test_the_owners_custom_entries_survive(lab, own):
    tree = lab.add(layout="debian")
    tree.write({CUSTOM: own})
    (tree.root / CUSTOM).chmod(0o600)
    before = tree.lasting_files()
    loader, reply = arm(lab)
    assert reply.status == 0, reply.output
    assert (tree.root / CUSTOM).read_bytes().endswith(own)
    tree.power_cycle()
    assert Linux(boot_method=loader).go_home(lab.host())
    assert tree.lasting_files() == before


def test_an_entry_that_the_owner_adds_during_a_sweep_survives(lab):
    tree = lab.add(layout="debian")
    loader, _ = arm(lab)
    tree.write({CUSTOM: (tree.root / CUSTOM).read_bytes() + OWN_ENTRY})
    Linux(boot_method=loader).go_home(lab.host())
    assert (tree.root / CUSTOM).read_bytes() == OWN_ENTRY


def test_a_custom_cfg_that_is_a_link_stays_one(lab):
    tree = lab.add(layout="debian")
    tree.write({"boot/mine.cfg": OWN_ENTRY})
    (tree.root / CUSTOM).symlink_to("../mine.cfg")
    before = tree.lasting_files()
    loader, _ = arm(lab)
    assert b"--id bootmatrix" in (tree.root / "boot/mine.cfg").read_bytes()
    Linux(boot_method=loader).go_home(lab.host())
    assert tree.lasting_files() == before


def test_a_menu_that_would_not_parse_is_never_installed(lab):
    tree = lab.add(layout="debian")
    tree.write({CUSTOM: "menuentry 'unclosed {\n"})
    before = tree.lasting_files()
    _, reply = arm(lab)
    assert reply.status
    assert "would not be valid GRUB script" in reply.output
    assert tree.lasting_files() == before


def test_a_block_that_has_lost_its_end_is_not_cut_out_with_all_that_follows(lab):
    tree = lab.add(layout="debian")
    loader, _ = arm(lab)
    tree.write({CUSTOM: (tree.root / CUSTOM).read_bytes().replace(b"### END bootmatrix\n", OWN_ENTRY)})
    with pytest.raises(BootmatrixError, match="has lost its line"):
        Linux(boot_method=loader).go_home(lab.host())
    assert OWN_ENTRY in (tree.root / CUSTOM).read_bytes()


def test_the_owners_repeated_arguments_are_the_same_in_every_boot(lab):
    own = "console=tty0 console=ttyS0 crashkernel=1G crashkernel=auto"
    tree = lab.add(tree=TreeHost.create(lab.folder / "one", "ubuntu", f"{own} pti=on"))
    lab.experiment("{nopti: {cmdline: pti=off}}", rounds=2)
    lab.sweep()
    expected = f"BOOT_IMAGE=/boot/{KERNEL} {own} panic=30 rd.shell=0 rd.emergency=reboot pti=off"
    assert [cmdline.partition(" bootmatrix.boot=")[0] for cmdline in tree.test_boots] == [expected] * 2


def test_a_menu_that_ignores_next_entry_is_refused_and_the_override_is_still_safe(lab):
    tree = lab.add(layout="debian")
    tree.write({"boot/grub/grub.cfg": "set default=0\n" + menu_entry("Linux", f"/boot/{KERNEL}", "/initrd")})
    assert set(checks(lab)) == {"one_shot"}
    lab.variables["one"]["bootmatrix_ignore"] = "one_shot"
    before = tree.lasting_files()
    lab.experiment(rounds=2)
    lab.sweep()
    [boot] = lab.journal()
    assert (boot.outcome, boot.workloads) == ("failed", {})
    assert "did not use up its one-shot entry" in boot.cause
    assert tree.lasting_files() == before


@pytest.mark.parametrize(("target", "answer"), [("fs", "btrfs"), ("abstraction", "lvm")])
def test_a_grubenv_that_grub_cannot_write_is_refused(lab, target, answer):
    tree = lab.add(layout="debian")
    tree.answer(f"grub-probe-{target}", answer)
    lab.experiment()
    lab.sweep()
    assert "a test boot would repeat for ever" in lab.results.read_host("one").problem
    assert (tree["boots"], tree.is_claimed) == ([], False)


@pytest.mark.parametrize(("ignore", "outcomes"), [([], ["failed"]), (["grubenv"], ["ok", "ok"])])
def test_a_next_entry_that_survives_the_boot_ends_the_sweep_unless_the_risk_is_accepted(
    lab, ignore, outcomes
):
    tree = lab.add(layout="debian", ignore=ignore)
    tree.set(can_write_grubenv=False)
    before = tree.lasting_files()
    lab.experiment(rounds=2)
    lab.sweep()
    assert [boot.outcome for boot in lab.journal()] == outcomes
    assert (tree.is_home, tree.lasting_files()) == (True, before)


def test_btrfs_is_refused_on_suse_too_without_the_reserved_block(lab):
    lab.add(layout="suse").write({"boot/grub2/grubenv": environment_block({})})
    assert checks(lab) == ["grubenv"]


def test_btrfs_is_refused_where_the_menu_does_not_use_the_reserved_block(lab):
    lab.add(layout="suse").write({"boot/grub2/grub.cfg": LAYOUTS["debian"].files["boot/grub/grub.cfg"]})
    assert checks(lab) == ["grubenv"]


@pytest.mark.parametrize(
    ("layout", "lines", "found"),
    [
        ("debian", "set timeout=-1", ["menu"]),
        ("ubuntu", 'if [ "${recordfail}" = 1 ] ; then\n  set timeout=-1\nfi', ["menu"]),
        ("debian", "# set timeout=-1\nset timeout=10", []),
        ("debian", 'set superusers="root"\npassword root x', ["menu"]),
        ("debian", 'set superusers="root"\nmenuentry Linux --unrestricted {\n}', []),
        ("debian", 'set superusers=""', []),
        ("rhel9", 'if [ -n "${GRUB2_PASSWORD}" ]; then\n  set superusers="root"\nfi', []),
    ],
)
def test_a_grub_menu_that_would_wait_for_a_person_is_refused(lab, layout, lines, found):
    menu = f"{LAYOUTS[layout].grub_folder}/grub.cfg"
    lab.add(layout=layout).write({menu: f"{LAYOUTS[layout].files[menu]}{lines}\n"})
    assert checks(lab) == found


@pytest.mark.parametrize(
    ("in_the_file", "in_the_variable", "found"),
    [("menu-force", "", ["menu"]), ("3", "menu-force", ["menu"]), ("menu-force", "3", []), ("3", "", [])],
)
def test_a_systemd_boot_menu_that_would_wait_for_a_key_is_refused(lab, in_the_file, in_the_variable, found):
    tree = lab.add(layout="systemd-boot")
    tree.write({"boot/efi/loader/loader.conf": f"#timeout menu-force\ntimeout {in_the_file}"})
    if in_the_variable:
        tree.write({EFI_VARIABLE.format("LoaderConfigTimeout"): efi_value(in_the_variable)})
    assert checks(lab) == found


@pytest.mark.parametrize(
    ("grubenv", "check"), [("damaged", "loader"), (environment_block({"next_entry": "Old"}), "pending_boot")]
)
def test_grubenv_is_read_by_the_real_tool(lab, grubenv, check):
    lab.add(layout="debian").write({"boot/grub/grubenv": grubenv})
    assert checks(lab) == [check]


def test_a_host_whose_running_kernel_was_removed_is_not_rebooted(lab):
    tree = lab.add(layout="debian")
    (tree.root / "boot" / KERNEL).unlink()
    lab.experiment()
    lab.sweep()
    assert lab.journal() == []
    assert "is not installed" in sweep_gaps(lab.results)[0]


def test_a_file_that_grub_cannot_load_is_named_as_the_cause(lab):
    tree = lab.add(layout="debian")
    (tree.root / "boot" / INITRD).unlink()
    before = tree.lasting_files()
    lab.experiment()
    lab.sweep()
    assert [(boot.outcome, boot.recovery) for boot in lab.journal()] == [("failed", "loader_fallback")]
    assert tree.lasting_files() == before


def test_an_entry_that_systemd_boot_would_make_the_default_is_taken_back(lab):
    tree = lab.add()
    tree.answer("bootctl-mark", "(default)")
    before = tree.lasting_files()
    assert "would become the default" in arm(lab)[1].output
    assert tree.lasting_files() == before


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if LAYOUTS[name].grub_folder.startswith("boot")])
def test_microcode_comes_first_with_an_installed_and_a_supplied_kernel(lab, layout):
    tree = lab.add(layout=layout)
    tree.write({"boot/vmlinuz-5.10.0": "kernel", "boot/initrd.img-5.10.0": "initramfs"})
    tree.answer("dmesg", "microcode: Updated early from: 0xe2\n")
    (lab.folder / "ucode").write_bytes(intel_update(SIGNATURE, 0xEA))
    write_deb(lab.folder / "new.deb", kernel_files("7.0"))
    before = tree.lasting_files()
    lab.experiment(
        more="""
        axes:
          kernel: {old: {kernel: 5.10}, new: {kernel: {file: new.deb}}}
          microcode: {ea: {microcode: {file: ucode}}}
        """,
        configs="{}",
    )
    lab.sweep()
    assert (sweep_gaps(lab.results), tree.lasting_files()) == ([], before)
    stock = ["microcode.cpio"] * (layout == "ubuntu")
    loaded = {
        boot.observed.kernel: [re.sub("-[0-9a-f]{12}$", "", name) for name in names]
        for boot, names in zip(lab.journal(), tree["initrds"], strict=False)
    }
    assert loaded == {
        "5.10.0": ["microcode", *stock, "initrd.img-5.10.0"],
        "7.0": ["microcode", *stock, "initramfs"],
    }
