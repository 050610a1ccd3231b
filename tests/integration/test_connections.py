"""Ansible's own connection plugins and their libraries, against stand-ins for the far end."""

import contextlib
import json
from pathlib import Path

import pytest
from support.playbooks import ansible_playbook
from support.wsman import wsman_listener

PLUGINS = Path(__file__).parents[1] / "support/plugins"
OUTAGES = {
    "unseen": [],
    "down": ["drop"] * 9,
    "starting": ["drop", "drop", "drop", "busy", "fault", "answer", "drop", "answer", "answer", "drop"],
}


def play(folder, playbook, hosts, *options):
    (folder / "hosts.json").write_text(json.dumps({"lab": {"hosts": hosts}}))
    environment = {"ANSIBLE_ACTION_PLUGINS": str(PLUGINS / "action")}
    return ansible_playbook(playbook, folder, {}, "-i", "hosts.json", *options, environment=environment)


@pytest.mark.parametrize("connection", ["psrp", "winrm"])
def test_a_windows_host_is_found_again_after_a_restart(tmp_path, connection):
    (tmp_path / "play.yml").write_text("[{hosts: lab, gather_facts: false, tasks: [restart_once: {}]}]")
    login = {
        "ansible_connection": connection,
        "ansible_host": "127.0.0.1",
        "ansible_user": "Administrator",
        "ansible_password": "pass-w0rd",
        "ansible_psrp_protocol": "http",
        "ansible_psrp_auth": "basic",
        "ansible_psrp_message_encryption": "never",
        "ansible_winrm_scheme": "http",
        "ansible_winrm_transport": "plaintext",
        "bootmatrix_reboot_timeout": 30,
    }
    with contextlib.ExitStack() as stack:
        listeners = {name: stack.enter_context(wsman_listener(fates)) for name, fates in OUTAGES.items()}
        hosts = {name: login | {"ansible_port": each.port} for name, each in listeners.items()}
        done = play(tmp_path, "play.yml", hosts)
    assert done.returncode == 0, done.stdout
    for name, each in listeners.items():
        assert f"{name}: back in {each.boot_id}, and still in {each.boot_id}" in done.stdout
        assert each.outage == []
    # A host allows only so many shells.
    assert listeners["down"].shells == set()


@pytest.mark.parametrize(
    ("ssh", "words"),
    [
        ('for last; do :; done; exec sh -c "$last"', "cannot become root: the host answers, but"),
        ("exec sleep 60", "cannot reach it: no answer in 5 s"),
    ],
    ids=["an unknown prompt", "a host that hangs"],
)
def test_a_password_prompt_that_ansible_waits_for_in_vain(tmp_path, ssh, words):
    """No Ansible knows this prompt, as those before 2.21.6 do not know that of sudo-rs."""
    programs = {
        "ssh": f'case "$*" in *" -O "*) exit 1 ;; esac; {ssh}',
        "sudo": "printf 'Key: ' >&2; read key",
    }
    for name, text in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    host = {
        "ansible_host": "127.0.0.1",
        "ansible_user": "lab",
        "ansible_ssh_executable": f"{tmp_path}/ssh",
        "ansible_ssh_timeout": 1,
        "ansible_become_exe": f"{tmp_path}/sudo",
        "ansible_become_password": "pass-w0rd",
    }
    done = play(tmp_path, "bootmatrix.lab.survey", {"one": host}, "-e", "ansible_become=true")
    assert words in " ".join(done.stdout.split())
    assert ("sudo.ws" in done.stdout) == ("root" in words)
