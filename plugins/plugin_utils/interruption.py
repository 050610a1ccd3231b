"""Sending the hosts home when a sweep is interrupted. Ansible runs no `always` block then."""

import contextlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import context

from bootmatrix.handover import as_extra_vars
from bootmatrix.results.folder import SweepFolder
from bootmatrix.sweep.start import finish


def treat_termination_as_interruption() -> None:
    signal.signal(signal.SIGTERM, lambda *_: os.kill(os.getpid(), signal.SIGINT))


def send_hosts_home(started: Mapping[str, Any]) -> None:
    """Runs a second playbook with the first one's options, so with its inventory and credentials."""
    print(
        f"\nInterrupted. Finished boots are in {started['folder']}\n"
        f"To go on, run the same command with: {started['how_to_resume']}\n"
        "Sending the hosts home. If you interrupt this too, their dead-man timers will do it.",
        file=sys.stderr,
        flush=True,
    )
    options = [argument for argument in sys.argv[1:] if argument not in context.CLIARGS["args"]]
    details = json.loads(json.dumps({key: started[key] for key in ("work", "hosts", "owner")}))
    playbook = ["bootmatrix.lab.interrupted", "--extra-vars", as_extra_vars({"__sweep_started": details})]
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    command = [sys.executable, "-m", "ansible.cli.playbook", *options, *playbook]
    # Ansible has made the standard streams uninheritable, and cannot start without them.
    with contextlib.suppress(KeyboardInterrupt):
        subprocess.run(command, stdin=0, stdout=2, stderr=2, check=False)
    finish(SweepFolder(Path(started["folder"])), Path(started["work"]))
