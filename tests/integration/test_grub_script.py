"""Command lines on their way through the real grub-script-check and the real GRUB interpreter."""

import re
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.grub_emulator import GrubEmulator
from support.tree_boot import grub_cmdline
from support.tree_tools import grub_programs

from bootmatrix.targets.linux.boot_methods.grub_menu import Flag, GrubEntry
from bootmatrix.targets.linux.one_shot import build_cmdline, first_lost_argument

ENTRY = GrubEntry(preparation=["insmod gzio"], kernel="linux /vmlinuz", initrd="initrd /initrd")
PRINTABLE = "".join(map(chr, range(0x20, 0x7F)))
AWKWARD = ["$x", "${x}", ";", " ", "#", "{{ x }}", "}", "*", "&", "|", "`x`", "$(x)", "x=", "fi"]


def words(alphabet, pieces):
    """Short enough that the emulator's terminal does not wrap them."""
    word = st.lists(
        st.sampled_from(pieces) | st.text(alphabet, min_size=1, max_size=6), min_size=1, max_size=5
    )
    return st.lists(word.map(lambda parts: "p" + "".join(parts)), max_size=6)


@pytest.fixture(scope="module")
def grub(tmp_path_factory):
    return GrubEmulator(tmp_path_factory.mktemp("grub"))


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    own=words(PRINTABLE, [*AWKWARD, '"', "'", "\\"]),
    # An experiment's check refuses these three inside an argument.
    asked=words(PRINTABLE.translate(str.maketrans("", "", "\"'\\")), AWKWARD),
)
@example(own=['x="b c"', "y=\\x2d", "it's"], asked=["a=$b;halt", "c=d e"])
def test_any_command_line_survives_the_way_into_an_entry_and_back(grub, own, asked):
    sent = build_cmdline(f"BOOT_IMAGE=/vmlinuz {grub_cmdline(own)}", asked, "t")
    entry = ENTRY.render(sent)
    subprocess.run([grub_programs() / "grub-script-check"], input=f"{entry}\n", text=True, check=True)
    received, events = grub.run(entry)
    assert (received, events) == (["/vmlinuz", *own, *asked, "bootmatrix.boot=t"], ["boot"])
    assert first_lost_argument(sent, grub_cmdline(received)) is None


def test_a_kernel_that_cannot_be_loaded_ends_in_a_reboot(grub):
    assert grub.run(ENTRY.render("ro"), "set default=bootmatrix\nset no_kernel=1")[1] == ["reboot"]


@pytest.mark.parametrize(("block", "options"), [("", []), ("(hd0,gpt2)512+1", ["-f", "(hd0,gpt2)512+1"])])
def test_that_failure_is_saved_where_grub_can_write(grub, block, options):
    settings = f"set default=bootmatrix\nset no_kernel=1\nset env_block='{block}'"
    assert grub.run(ENTRY.render("ro"), settings)[1] == ["reboot"]
    assert re.findall(r"saved:(.*):$", grub.screen, re.M) == [*options, "bootmatrix_failed"]


@pytest.mark.parametrize("default", ["0", "1"])
def test_the_entry_does_not_exist_unless_it_is_asked_for(grub, default):
    assert grub.run(ENTRY.render("ro"), f"set default={default}") == ([], ["default"])


def test_a_flag_on_a_fat_disk_serves_one_boot_and_none_if_it_cannot_be_cleared(grub, tmp_path):
    disk, block = tmp_path / "disk", tmp_path / "bootmatrix.env"
    subprocess.run([grub_programs() / "grub-editenv", block, "set", "bootmatrix_next=1"], check=True)
    subprocess.run(["mformat", "-C", "-f", "1440", "-N", "E5B00001", "-i", disk, "::"], check=True)
    subprocess.run(["mcopy", "-i", disk, block, "::"], check=True)
    entry = ENTRY.render("ro", Flag(uuid="E5B0-0001", file=""))
    assert grub.run(entry.replace("if save_env", "if false"), "set default=0", disk)[1] == ["default"]
    assert [grub.run(entry, "set default=0", disk)[1] for _ in range(2)] == [["boot"], ["default"]]
    assert grub.run(entry, "set default=0")[1] == ["default"]
