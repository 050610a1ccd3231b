"""Sending the hosts home when a sweep is interrupted or cancelled. Ansible runs no `always` block then.

ansible-runner cancels a job with SIGKILL, so there this also runs as a process that outlives the job.
"""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from bootmatrix.results.folder import SweepFolder
from bootmatrix.sweep.start import finish, inherit
from bootmatrix.util.controller import Owner
from bootmatrix.util.handover import as_extra_vars
from bootmatrix.util.processes import ProcessId

LOG = "cancelled.log"
_LOOK_SECONDS = 0.5


class Underway(BaseModel):
    folder: Path
    run: str
    work: Path
    hosts: list[str]
    peers: dict[str, str] = {}
    owner: int
    """The playbook's process id."""
    how_to_resume: str
    """It is empty for a try, which has nothing to go on with."""
    options: list[str]
    """The options of ansible-playbook, which name its inventory and credentials."""


def send_hosts_home(sweep: Underway) -> None:
    """Runs a second playbook with the first one's options."""
    of_sweep = (
        f"\nInterrupted. Finished boots are in {sweep.folder}\n"
        f"To go on, run the same command with: {sweep.how_to_resume}\n"
        "Sending the hosts home. If you interrupt this too, their dead-man timers will do it."
    )
    of_try = "\nInterrupted. Ending the workloads, and releasing the hosts."
    print(of_sweep if sweep.how_to_resume else of_try, file=sys.stderr, flush=True)
    details = sweep.model_dump(mode="json", include={"work", "hosts", "peers", "owner"})
    _run_playbook("interrupted", sweep.options, {"__sweep_started": details})
    finish(SweepFolder(sweep.folder, sweep.run), sweep.work)


def end_rehearsal(options: list[str], rehearsal: str, hosts: list[str]) -> None:
    print(
        "\nInterrupted. Sending the hosts home. If you interrupt this too, run: bootmatrix restore",
        file=sys.stderr,
        flush=True,
    )
    _run_playbook("restore", [*options, f"--limit={','.join(hosts)}"], {"__lab_interrupted": rehearsal})


def _run_playbook(name: str, options: list[str], variables: Mapping[str, object]) -> None:
    playbook = [f"bootmatrix.lab.{name}", "--extra-vars", as_extra_vars(variables)]
    command = [sys.executable, "-P", "-m", "ansible.cli.playbook", *options, *playbook]
    # ansible-runner's callback would add a second playbook to the job's events.
    environment = os.environ | {"ANSIBLE_STDOUT_CALLBACK": "bootmatrix.lab.progress"}
    # Ansible has made the standard streams uninheritable, and cannot start without them.
    with contextlib.suppress(KeyboardInterrupt):
        subprocess.run(command, stdin=0, stdout=2, stderr=2, env=environment, check=False)


def watch_for_cancellation(sweep: Underway) -> None:
    """Starts the process that outlives the job. Its orders go in a file, since hosts' names can be many."""
    orders = sweep.work / "underway"
    orders.write_text(sweep.model_dump_json(), encoding="utf-8")
    subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, orders, ProcessId.of(sweep.owner).model_dump_json()],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _watch(sweep: Underway, playbook: ProcessId) -> None:
    while sweep.work.exists() and playbook.is_alive():
        time.sleep(_LOOK_SECONDS)
    heir = Owner.of(os.getpid())
    if work := inherit(SweepFolder(sweep.folder, sweep.run), sweep.work, sweep.hosts, heir):
        # A full disk must not keep the hosts away.
        with contextlib.suppress(OSError), (sweep.folder / LOG).open("ab") as log:
            os.dup2(log.fileno(), 2)
        send_hosts_home(sweep.model_copy(update={"work": work, "owner": heir.process.pid}))


if __name__ == "__main__":
    with contextlib.suppress(FileNotFoundError):
        _watch(
            Underway.model_validate_json(Path(sys.argv[1]).read_bytes()),
            ProcessId.model_validate_json(sys.argv[2]),
        )
