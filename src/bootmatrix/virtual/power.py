"""Starts and stops guests. Each start gives a guest a new disk, name and SSH keys."""

import contextlib
import io
import os
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import time
import uuid
from pathlib import Path

import psutil
from filelock import FileLock
from pydantic import BaseModel

from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.processes import ProcessId, run_captured
from bootmatrix.util.record_files import write_record
from bootmatrix.virtual import guests, qemu
from bootmatrix.virtual.guests import Guest, fleet_folder
from bootmatrix.virtual.image import Image, Say, ensure_image
from bootmatrix.virtual.qemu import last_lines, run_tool
from bootmatrix.virtual.supervisor import Launch

_START_SECONDS = 900


class Running(BaseModel):
    supervisor: ProcessId
    owner: ProcessId | None
    port: int
    accelerator: str


def running(guest: Guest) -> Running | None:
    try:
        state = Running.model_validate_json((guest.folder / "running.json").read_bytes())
    except FileNotFoundError:
        return None
    return state if state.supervisor.is_alive() else None


def start(guest: Guest, say: Say, owner: ProcessId | None = None) -> None:
    """Powers the guest on, with a fresh disk, unless it is up."""
    with _lock(guest):
        if (state := running(guest)) and (state.owner is None or state.owner.is_alive()):
            return
        _stop(guest)
        image = ensure_image(say, guest.layout)
        guest.folder.mkdir()
        port = _free_port(guest.preferred_port)
        create_guest(guest, image, port)
        accelerator = qemu.choose_accelerator(image.kernel, guest.cpu)
        orders = Launch(
            command=qemu.guest_command(guest, accelerator, port),
            added_options=guest.added_options,
            owner=owner,
        )
        state = Running(supervisor=_launch(guest, orders), owner=owner, port=port, accelerator=accelerator)
        write_record(guest.folder / "running.json", state)


def borrow(guest: Guest, say: Say, borrower: ProcessId, *peers: Guest) -> None:
    """Keeps the guests up for as long as the borrower needs them. One that was started by hand stays up."""
    down = [each for each in (guest, *peers) if not (state := running(each)) or state.owner]
    if not down:
        # It may be in another sweep, or in mid-boot. That is for claims and recovery, as on bare metal.
        guests.wait_for_core(guest, borrower)
        return
    if not guests.take_turn(guest, borrower, *peers):
        say("waiting for its turn: one guest runs for each core")
        while not guests.take_turn(guest, borrower, *peers):
            time.sleep(1)
    for each in down:
        say("starting the guest" if each == guest else f"starting its peer {each.name}")
        start(each, say, borrower)
    for each in down:
        wait_for_ssh(each)


def wait_for_ssh(guest: Guest) -> None:
    """QEMU accepts connections before the guest is up, so only a login counts."""
    deadline = time.monotonic() + _START_SECONDS
    program, *arguments = guest.ssh_command
    command = [program, "-o", "ConnectTimeout=10", "-o", "BatchMode=yes", *arguments, "true"]
    while run_captured(command).returncode:
        if not running(guest):
            log = (guest.folder / "qemu.log").read_text(encoding="utf-8", errors="replace")
            raise BootmatrixError(f"QEMU stopped while {guest.name} was starting:\n{last_lines(log)}")
        if time.monotonic() > deadline:
            raise BootmatrixError(
                f"{guest.name} gave no login in {_START_SECONDS} s. See {guest.console_log}."
            )
        time.sleep(0.5)


def reset(guest: Guest) -> None:
    """Cuts the power and gives it back. The disk is kept."""
    state = running(guest)
    if state is None:
        raise BootmatrixError(f"{guest.name} is down. Start it with: bootmatrix fleet up {guest.name}")
    for machine in psutil.Process(state.supervisor.pid).children():
        with contextlib.suppress(psutil.NoSuchProcess):
            machine.kill()


def stop(guest: Guest) -> None:
    """Powers the guest off and discards its disk."""
    with _lock(guest):
        _stop(guest)


def _stop(guest: Guest) -> None:
    if state := running(guest):
        with contextlib.suppress(ProcessLookupError):
            os.kill(state.supervisor.pid, signal.SIGTERM)
        while state.supervisor.is_alive():
            time.sleep(0.05)
    shutil.rmtree(guest.folder, ignore_errors=True)


def _launch(guest: Guest, orders: Launch) -> ProcessId:
    with (guest.folder / "qemu.log").open("wb") as log:
        supervisor = subprocess.Popen(
            [sys.executable, "-m", "bootmatrix.virtual.supervisor", orders.model_dump_json()],
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    return ProcessId.of(supervisor.pid)


def _lock(guest: Guest) -> FileLock:
    return FileLock(fleet_folder() / f"{guest.name}.lock")


def _free_port(preferred: int) -> int:
    try:
        listener = socket.create_server(("127.0.0.1", preferred))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])


_IDENTITY_PARTITION_START = "1M"


def create_guest(guest: Guest, image: Image, port: int) -> None:
    host_key, login_key = guest.folder / "host_key", guest.folder / "login_key"
    for key in (host_key, login_key):
        run_tool(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", guest.ssh_alias, "-f", key])
    _create_disk(
        guest,
        image,
        {
            "etc/hostname": f"{guest.name}\n",
            "etc/hosts": f"127.0.0.1 localhost {guest.name}\n",
            "etc/machine-id": f"{uuid.uuid4().hex}\n",
            "etc/ssh/ssh_host_ed25519_key": host_key.read_text(encoding="ascii"),
            "etc/ssh/authorized_keys": _public_half(login_key),
        },
    )
    if guest.uefi:
        installed = image.uefi_variables if guest.layout else qemu.UEFI_VARIABLES
        shutil.copyfile(qemu.SECURE_BOOT_VARIABLES if guest.secure_boot else installed, guest.uefi_variables)
    known_hosts = guest.folder / "known_hosts"
    known_hosts.write_text(f"{guest.ssh_alias} {_public_half(host_key)}", encoding="ascii")
    settings = {
        "HostName": "127.0.0.1",
        "Port": port,
        "User": guest.user,
        "IdentityFile": _quoted(login_key),
        "IdentitiesOnly": "yes",
        "HostKeyAlias": guest.ssh_alias,
        "UserKnownHostsFile": _quoted(known_hosts),
        "StrictHostKeyChecking": "yes",
        # The default, post-quantum exchange takes seconds on an emulated CPU.
        "KexAlgorithms": "curve25519-sha256",
    }
    lines = [f"Host {guest.ssh_alias}", *(f"  {name} {value}" for name, value in settings.items())]
    guest.ssh_config.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _create_disk(guest: Guest, image: Image, files: dict[str, str]) -> None:
    archive = guest.folder / "identity.tar"
    with tarfile.open(archive, "w") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o600 if name.endswith("_key") else 0o644
            tar.addfile(member, io.BytesIO(text.encode("ascii")))
    run_tool(["qemu-img", "create", "-q", "-f", "qcow2", "-F", "qcow2", "-b", image.disk, guest.disk])
    write = f"write -s {archive.name} {_IDENTITY_PARTITION_START} {archive.stat().st_size}"
    run_tool(["qemu-io", "-f", "qcow2", "-c", write, guest.disk], guest.folder)
    archive.unlink()


def _public_half(key: Path) -> str:
    return key.with_suffix(".pub").read_text(encoding="ascii")


def _quoted(path: Path) -> str:
    return '"' + str(path).replace("%", "%%") + '"'
