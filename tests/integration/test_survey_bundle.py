"""`bootmatrix survey --bundle`, on simulated hosts with a secret wherever one can stand."""

import json
import os
import re

from support.tree_host import TreeHost
from support.tree_layouts import ARGUMENTS, RELEASE
from support.tree_project import project

from bootmatrix.axes.config import Config
from bootmatrix.host.settings import HostSettings
from bootmatrix.sweep.holding import hold
from bootmatrix.targets.survey import make_host
from bootmatrix.util.controller import Owner

__all__ = ["project"]


def test_a_bundle_tells_of_every_host_and_holds_no_secret(project, monkeypatch):
    monkeypatch.setenv("BOOTMATRIX_KEY_FILE", project.environment["BOOTMATRIX_KEY_FILE"])
    tree = project.add(
        "sound",
        "debian",
        ansible_password="SECRET-login",
        vault_anything="SECRET-other",
        bootmatrix_var_token=4711471147,
        bootmatrix_power={"ipmi": {"address": "SECRET.example", "username": "SECRET", "password": "SECRET"}},
        bootmatrix_console_command="sshpass -p SECRET ssh console",
        bootmatrix_command_environment={"TOKEN": "SECRET-token"},
        bootmatrix_bios={"images": [{"version": "1", "sha256": "0" * 64, "url": "https://h/?t=SECRET"}]},
        bootmatrix_ignore=["logged_in"],
    )
    tree.set(arguments=f"{ARGUMENTS} rd.iscsi.password=SECRET-iscsi")
    tree.power_cycle()
    tree.write(
        {
            "boot/grub/custom.cfg": 'set superusers="SECRET"\npassword_pbkdf2 SECRET grub.pbkdf2.SECRET\n',
            "etc/crypttab": "data /dev/disk/by-id/ata-SECRET /root/SECRET.key luks\n",
            f"boot/config-{RELEASE}": 'CONFIG_CMDLINE="quiet built.in=SECRET-built"\n',
        }
    )
    tree.answer("dmesg", "[    0.0] Command line: ro earlier.boot=SECRET-earlier\n")
    tree.answer("who", "SECRET tty1\n")
    held = project.add("held")
    owner = Owner.of(os.getpid()).model_copy(update={"user": "SECRET"})
    host = make_host("held", TreeHost(held.folder), HostSettings(settle_seconds=0), print)
    hold(host, owner, "mine", Config(cmdline="config.token=SECRET-config"))
    held.answer("who", "SECRET tty1\n")
    refusal = "SECRET@SECRET.example: Permission denied for Secret-pw via SECRET-jump"
    how = {"ansible_password": "Secret-pw", "ansible_ssh_common_args": "-o ProxyJump=SECRET-jump"}
    project.add("off", **how).set(down=refusal)
    project.list("here", ansible_connection="local", ansible_become=False)

    finished = project.run("survey", "--bundle", "report.json", "--format", "json")
    text = (project.folder / "report.json").read_text()
    assert re.findall(r".*(?:secret|4711471147).*", text, re.I) == []
    bundle = json.loads(text)
    hosts = bundle["hosts"]
    assert list(hosts) == list(finished.json["hosts"])
    assert bundle["controller"]["ansible-core"].startswith("2.")
    sound = hosts["sound"]
    assert sound["survey"]["loader"] == "GRUB"
    assert f"\tlinux /boot/vmlinuz-{RELEASE} {ARGUMENTS}" in sound["answers"]["grub_cfg /boot/grub"]
    assert sound["answers"]["cmdline"][0].endswith(f"{ARGUMENTS} rd.iscsi.password=[hidden]")
    assert (sound["settings"]["power"]["ipmi"]["port"], sound["settings"]["ignore"]) == (623, ["logged_in"])
    checks = {name: [each["check"] for each in host["survey"]["problems"]] for name, host in hosts.items()}
    assert [checks[name] for name in ("held", "off", "here")] == [
        ["logged_in", "claim"],
        ["connection"],
        ["controller"],
    ]
    assert "Permission denied for" in hosts["off"]["survey"]["problems"][0]["text"]


def test_only_a_bundle_is_replaced_and_a_bad_place_is_refused_first(project):
    project.add("one")
    before = (project.folder / "trial.yml").read_bytes()
    for place, cause in {"trial.yml": "not a bundle", "roles": "not a bundle", "no/b": "not exist"}.items():
        assert cause in project.run("survey", "--bundle", place, status=2).stderr
    assert ((project.folder / "trial.yml").read_bytes(), project.is_untouched()) == (before, True)
    (project.folder / "old").write_text('{\n  "bootmatrix_bundle": 1\n}')
    # The survey's script dies near its end.
    (project.trees["one"].folder / "bin/dmesg").write_text("#!/bin/sh\nkill $PPID\n")
    project.run("survey", "--bundle", "old")
    one = json.loads((project.folder / "old").read_text())["hosts"]["one"]
    assert one["survey"]["problems"] == [{"check": "error", "text": "could not survey the host"}]
    assert one["answers"]["efi LoaderInfo"][0].startswith("systemd-boot")
