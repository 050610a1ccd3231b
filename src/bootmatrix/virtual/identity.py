"""What makes a guest its own machine: a disk, a name and SSH keys, new at each start."""

import io
import shutil
import tarfile
import uuid
from pathlib import Path

from bootmatrix.virtual.guests import Guest
from bootmatrix.virtual.image import Image
from bootmatrix.virtual.tools import UEFI_VARIABLES, run_tool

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
        shutil.copyfile(UEFI_VARIABLES, guest.uefi_variables)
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
