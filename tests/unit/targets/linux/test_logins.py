"""A real shell on a real terminal is found, however many processes the host has."""

import os
import pty
import subprocess

import pytest

from bootmatrix.targets.linux.shell import script


@pytest.mark.parametrize("others", [10, 30000])
def test_a_shell_on_a_terminal_is_a_login(others):
    ours, theirs = pty.openpty()
    terminal = os.ttyname(theirs).removeprefix("/dev/")
    shell = subprocess.Popen(["setsid", "--ctty", "sh", "-c", "echo; read -r _"], stdin=theirs, stdout=theirs)
    try:
        os.read(ours, 1)
        crowd = f"""find_processes() {{ pids=" $(seq -s ' ' 5000001 {5000000 + others}) {shell.pid}"; }}"""
        text = script("logins").replace("section logins", f"{crowd}\nsection logins")
        found = subprocess.run(["sh"], input=text, capture_output=True, text=True, check=False)
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)
        os.close(theirs)
    assert terminal in found.stdout.split()
