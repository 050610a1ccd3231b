import pytest

from bootmatrix.mitigations.linux.cmdline import token_of
from bootmatrix.targets.linux.one_shot import build_cmdline, first_lost_argument, safety_arguments
from bootmatrix.util.errors import BootmatrixError


def test_the_owners_repeats_keep_their_order_and_nothing_piles_up():
    own = "console=tty0 console=ttyS0 crashkernel=1G crashkernel=auto"
    assert (
        build_cmdline(f"BOOT_IMAGE=/vmlinuz {own} nosmt", ["nosmt"], "t") == f"{own} nosmt bootmatrix.boot=t"
    )


@pytest.mark.parametrize(
    ("home", "expected"),
    [
        ('ro mitigations=off pti=on "spectre_v2=off" quiet', "ro quiet x bootmatrix.boot=t"),
        ("pti=on built.in=1 BOOT_IMAGE=(hd0,gpt2)/vmlinuz ro", "ro x bootmatrix.boot=t"),
        (r"initrd=\a.img initrd=\b.img ro", "ro x bootmatrix.boot=t"),
        ("ro -- nosmt single", "ro x bootmatrix.boot=t -- nosmt single"),
        ('"acpi_osi=Windows 2015"', '"acpi_osi=Windows 2015" x bootmatrix.boot=t'),
    ],
)
def test_what_a_test_boot_inherits(home, expected):
    assert build_cmdline(home, ["x"], "t") == expected


def test_a_line_that_the_kernel_would_cut_is_refused():
    with pytest.raises(BootmatrixError, match="the kernel would cut it"):
        build_cmdline("a=" + "x" * 1000, ["b=" + "y" * 1000], "t")


def test_the_token_is_a_whole_argument():
    assert token_of("ro bootmatrix.boot=a.1 quiet") == "a.1"
    assert token_of('ro "x=y bootmatrix.boot=a" not.bootmatrix.boot=a') is None


@pytest.mark.parametrize(
    ("arrived", "lost"),
    [
        ('BOOT_IMAGE=/k a "b=c d" added a', None),
        ('a b="c d" a', None),
        ('a "b=c d"', "a"),
        ("a b=c d a", "b=c d"),
    ],
)
def test_arguments_may_be_added_but_not_lost(arrived, lost):
    assert first_lost_argument('a "b=c d" a', arrived) == lost


def test_no_initramfs_is_left_waiting_at_a_prompt():
    assert safety_arguments(30, 0) == ["panic=30", "rd.shell=0", "rd.emergency=reboot"]
    assert safety_arguments(30, 180)[-1] == "systemd.watchdog_sec=180"
