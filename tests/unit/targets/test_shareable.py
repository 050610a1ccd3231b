import json

import pytest
from support.tree_layouts import FOOTER, HEADER, LAYOUTS

from bootmatrix.host.settings import HostSettings
from bootmatrix.host.shell import Sections
from bootmatrix.outputs.bundle import host_bundle
from bootmatrix.targets.shareable import Redactor

MACHINE = "0123456789abcdef" * 2


def shown(name, text):
    [lines] = Redactor(Sections({name: text})).answers.values()
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("section", "text", "expected"),
    [
        ("grub_cfg /b", "password ann SECRET", "password [hidden]"),
        (
            "grub_cfg /b",
            "if true; then password_pbkdf2 a SECRET; fi",
            "if true; then password_pbkdf2 [hidden]; fi",
        ),
        ("grub_cfg /b", 'password ann "SECRET; title SECRET"', "password [hidden]"),
        ("grub_cfg /b", "password ann SECRET\\; title SECRET", "password [hidden]"),
        (
            "grub_cfg /b",
            "menuentry 'A' --users SECRET { linux /k ro SECRET; }",
            "menuentry 'A' --users [hidden] { linux /k ro [hidden]; }",
        ),
        ("grub_cfg /b", "menuentry 'A' {linux /k t=SECRET}", "menuentry 'A' {linux /k t=[hidden]}"),
        (
            "grub_cfg /b",
            "linux /k ro \\\n  SECRET \\\r\n title SECRET",
            "linux /k ro [hidden] [hidden] [hidden]",
        ),
        ("grub_cfg /b", "insmod gzio # linux /k key=SECRET", "insmod gzio #"),
        ("grub_cfg /b", "set pw='$SECRET'", "set pw=[hidden]"),
        ("grub_cfg /b", 'set kernelopts="ro t=SECRET"', "set kernelopts=ro t=[hidden]"),
        ("grub_cfg /b", "cryptomount -u 11 -p SECRET", "cryptomount [hidden]"),
        ("grub_cfg /b", "linux https://a:SECRET@h/k ro", "linux https://[hidden] ro"),
        ("grub_cfg /b", "initrd (http,h)/i?token=SECRET", "initrd (http,[hidden]"),
        ("grub_cfg /b", 'if [ "$pin" = SECRET ]; then', 'if [ "$pin" = [hidden] ]; then'),
        ("on A-1 grub_cfg /b", "echo SECRET", "echo [hidden]"),
        ("grubenv /b", "kernelopts=root=/dev/sda2 ip=SECRET", "kernelopts=root=/dev/sda2 ip=[hidden]"),
        ("grubenv /b", "saved_entry=Linux 6>Old\nmine=SECRET", "saved_entry=Linux 6>Old\nmine=[hidden]"),
        ("entry /e", 'options ro t="a SECRET" $tuned_params', "options ro t=[hidden] $tuned_params"),
        ("entry /e", "options ro ds=nocloud;title SECRET", "options ro ds=[hidden] [hidden]"),
        (
            "entry /e",
            f"grub_users SECRET\nlinux /{MACHINE}/linux",
            "grub_users [hidden]\nlinux /[id 1]/linux",
        ),
        ("cmdline", "root=/dev/disk/by-id/ata-SECRET-part2 ro", "root=/dev/disk/by-id/[hidden] ro"),
        (
            "crypttab",
            "# SECRET\nd UUID=1 SECRET luks,keyscript=SECRET",
            "#\nd [hidden] [hidden] luks,keyscript=[hidden]",
        ),
        ("crypttab", "d UUID=1 none tpm2-device=auto", "d [hidden] none tpm2-device=auto"),
        ("efi_entry", "SSD SECRET*\\EFI\\debian\\shimx64.efi t=SECRET", "\\EFI\\debian\\shimx64.efi"),
        ("user", "SECRET", "[hidden]"),
        ("windows_note", '{"data": "SECRET"}', "[hidden]"),
        ("added_next_year", "SECRET", "[hidden]"),
    ],
)
def test_a_secret_is_hidden_wherever_it_stands(section, text, expected):
    assert shown(section, text) == expected


def test_what_decides_how_a_host_boots_is_kept():
    text = HEADER.partition("\n")[2] + FOOTER
    assert shown("grub_cfg /boot/grub", text) == text.rstrip("\n")
    menu = shown("grub_cfg /boot/grub", LAYOUTS["debian"].files["boot/grub/grub.cfg"])
    assert {line.strip() for line in menu.splitlines() if "hidden" in line} == {"echo [hidden]"}


@pytest.mark.parametrize(
    ("check", "text"),
    [
        ("privilege", "cannot become root: SECRET is not in the sudoers file"),
        ("privilege", "Sorry, user SECRET may not run sudo"),
        ("connection", "no such identity: /home/SECRET/.ssh/id"),
        ("connection", "Max retries exceeded with https://a:SECRET@proxy/"),
        ("entry", "no entry has key=SECRET-of-the-entry"),
        ("error", "could not survey the host: SECRET tty1"),
    ],
)
def test_a_message_quotes_no_secret(check, text):
    answers = Sections({"entry /e": "options key=SECRET-of-the-entry"})
    bundle = host_bundle({"problems": [{"check": check, "text": text}]}, answers, HostSettings(), [])
    assert "SECRET" not in json.dumps(bundle)
    assert bundle["survey"]["problems"][0]["text"].startswith(text[:10])
