"""Running a playbook on this machine, as the user who runs the tests, with all of its files in a folder."""

import json
import os
import subprocess
import sys


def own_environment(**variables):
    """Without a lab's own servers, and with no proxy on the way to a test's."""
    foreign = ("INFLUX_", "BOOTMATRIX_WEBHOOK_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    return inherited | {"no_proxy": "127.0.0.1"} | variables


def ansible_playbook(playbook, folder, variables, *options, environment=None):
    file = folder / "variables.json"
    file.write_text(json.dumps({"ansible_become": False} | variables))
    (folder / "empty.cfg").touch()
    settings = {"ANSIBLE_CONFIG": str(folder / "empty.cfg"), "PWD": str(folder)}
    return subprocess.run(
        [sys.executable, "-m", "ansible.cli.playbook", playbook, f"--extra-vars=@{file}", *options],
        cwd=folder,
        env=own_environment(**settings, **environment or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def variables_in(file):
    """What an environment file sets, as sh reads it."""
    listing = subprocess.check_output(["sh", "-c", 'set -a; . "$0"; exec env -0', file], env={}, text=True)
    pairs = (entry.split("=", 1) for entry in listing.split("\0") if entry)
    return {name: value for name, value in pairs if name not in ("PWD", "SHLVL", "_")}
