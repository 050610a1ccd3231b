"""Hiding the values of a host's own arguments, in its command line and in other text."""

import re
import textwrap

import pytest

from bootmatrix.mitigations.linux.secrets import hide_values, secrets_of
from bootmatrix.mitigations.observed import ObservedState

USUAL = (
    r"BOOT_IMAGE=(hd0,gpt2)/vmlinuz-6.12.48+deb13 initrd=\EFI\initrd.img root=UUID=0a-1b ro quiet "
    "console=ttyS0,115200n8 rd.lvm.lv=rhel/root crashkernel=1G-4G:192M mitigations=auto,nosmt -- single"
)


def test_a_usual_line_stays_whole():
    assert hide_values(USUAL) == USUAL


@pytest.mark.parametrize(
    ("argument", "shown"),
    [
        ("lab.token=s3cretword", "lab.token="),
        ('lab.token="s3cret quiet word"', "lab.token="),
        ('"lab.token=s3cret word"', "lab.token="),
        ("root=iscsi:me:s3cretword@192.0.2.9::::iqn", "root="),
        ("root=live:https://me:s3cretword@example.org/a.img", "root="),
        ("rootflags=user=me,pass=s3cretword", "rootflags="),
        ('console="tty0 pw=s3cretword"', "console="),
        ("s3cretword==", ""),
        ("https://example.org/s3cretword?a=1", ""),
    ],
)
def test_any_other_value_becomes_a_digest_that_follows_it(argument, shown):
    hidden = hide_values(f"ro {argument} quiet")
    assert re.fullmatch(rf"ro {re.escape(shown)}\[hidden:\w{{6}}:\w{{12}}\] quiet", hidden)
    assert hide_values(hidden) == hidden
    assert hide_values(f"ro {argument.replace('s3', 's4')} quiet") != hidden


def test_the_experiments_value_is_kept_beside_the_hosts_own():
    assert re.fullmatch(r"a.b=\[hidden:\S+\] a.b=2", hide_values("a.b=1 a.b=2", asked="a.b=2"))


def test_a_value_is_found_however_a_console_wraps_it():
    cmdline = "ro netroot=iscsi:me:QWERTYUIOP@192.0.2.9 lab.pin=ZXC quiet"
    for width in range(5, 60):
        text = "\n".join(textwrap.wrap(f"dracut: using {cmdline}", width))
        assert not re.search("[A-Z]", secrets_of(cmdline).blank_console(text)), width
    assert secrets_of(cmdline).blank("login me/QWERTYUIOP failed") == "login me/[hidden] failed"


def test_the_line_of_an_earlier_boot_is_hidden_on_a_console():
    text = "[    0.0] Kernel command line: ro old.token=s3cretword\nKernel panic"
    assert secrets_of("ro").blank_console(text) == text.replace("s3cretword", "[hidden]")


def test_a_kernels_built_in_line_is_hidden():
    state = ObservedState(cmdline="ro", kernel_config={"CONFIG_CMDLINE": '"pti=on lab.token=s3cretword"'})
    assert state.without_secrets().kernel_config["CONFIG_CMDLINE"].startswith('"pti=on lab.token=[hidden:')
