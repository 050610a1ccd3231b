"""The disk image that all guests start from: built once, and holding no keys."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from bootmatrix.util.cache import cache_folder
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.virtual import qemu

Say = Callable[[str], None]

_SCRIPTS = Path(__file__).with_name("guest")
_SUITE = "trixie"
# stress-ng is here because unpacking its graphics libraries under emulation takes minutes.
_PACKAGES = (
    "linux-image-cloud-amd64,initramfs-tools,zstd,grub2-common,grub-pc-bin,grub-efi-amd64-bin,"
    "systemd-sysv,systemd-boot-efi,systemd-boot-tools,openssh-server,sudo,python3,iproute2,procps,kmod,"
    "stress-ng"
)
_MILESTONE = re.compile(r"I: (downloading|installing|creating tarball)")
_FIRST_BOOT_SECONDS = 1200


@dataclass(frozen=True)
class Image:
    folder: Path

    @property
    def disk(self) -> Path:
        return self.folder / "disk.qcow2"

    @property
    def kernel(self) -> Path:
        return self.folder / "vmlinuz"


def _current_image() -> Image:
    """An image is named after its recipe, so that a release with another recipe builds another."""
    recipe = hashlib.sha256(f"{_SUITE} {_PACKAGES}".encode())
    for script in sorted(_SCRIPTS.glob("*.sh")):
        recipe.update(script.read_bytes())
    return Image(cache_folder() / "images" / f"{_SUITE}-{recipe.hexdigest()[:12]}")


def ensure_image(say: Say) -> Image:
    image = _current_image()
    qemu.require(qemu.NEEDED_TO_RUN | ({} if image.disk.exists() else qemu.NEEDED_TO_BUILD))
    image.folder.parent.mkdir(exist_ok=True)
    with FileLock(image.folder.parent / "lock"):
        if not image.disk.exists():
            say(f"Building the guest image in {image.folder}. This happens once and takes a few minutes.")
            _build(image, say)
    return image


def _build(image: Image, say: Say) -> None:
    draft = Image(image.folder.with_name("draft"))
    shutil.rmtree(draft.folder, ignore_errors=True)
    draft.folder.mkdir()
    _bootstrap(draft.folder / "root.tar", say)
    say("Guest image: making the disk")
    qemu.run_tool(["fakeroot", "sh", _SCRIPTS / "make-disk.sh"], draft.folder)
    say("Guest image: booting it once to write its GRUB menu")
    _write_grub_menu(draft)
    shutil.rmtree(image.folder, ignore_errors=True)
    draft.folder.rename(image.folder)


def _bootstrap(archive: Path, say: Say) -> None:
    command = [
        *_bootstrap_command(say),
        *("--variant=apt", "--architectures=amd64", f"--include={_PACKAGES}", "--format=tar"),
        '--aptopt=Acquire::Retries "5"',
        *(f"--dpkgopt=path-exclude=/usr/share/{folder}/*" for folder in ("doc", "man", "locale")),
        '--customize-hook=mkdir "$1/usr/lib/guest"',
        "--customize-hook=copy-in configure.sh start.sh write-menu.sh /usr/lib/guest",
        '--customize-hook=chroot "$1" sh /usr/lib/guest/configure.sh',
        *(_SUITE, "-", *os.environ.get("BOOTMATRIX_DEBIAN_MIRROR", "").split()),
    ]
    log = []
    with archive.open("wb") as output, tempfile.TemporaryDirectory() as readable:
        # In a user namespace mmdebstrap runs under another user id, which cannot enter a private home.
        shutil.copytree(_SCRIPTS, readable, dirs_exist_ok=True)
        Path(readable).chmod(0o755)
        with subprocess.Popen(
            command, cwd=readable, stdout=output, stderr=subprocess.PIPE, text=True, errors="replace"
        ) as process:
            for line in process.stderr or ():
                log.append(line)
                if _MILESTONE.match(line):
                    say(f"Guest image: {line[3:].strip().rstrip('.')}")
    if process.returncode:
        raise BootmatrixError(
            f"mmdebstrap could not build the guest's system:\n{qemu.last_lines(''.join(log), 20)}\n"
            "It needs 4 GiB of disk and a Debian mirror; BOOTMATRIX_DEBIAN_MIRROR names another one."
        )


def _bootstrap_command(say: Say) -> list[str]:
    if os.geteuid() == 0:
        return ["mmdebstrap", "--mode=root"]
    if _succeeds("unshare", "--map-auto", "--map-root-user", "--mount", "true"):
        return ["mmdebstrap", "--mode=unshare"]
    if not _succeeds("sudo", "--non-interactive", "true") and not os.isatty(0):
        raise BootmatrixError(
            "building the guest image needs root, a user namespace (the package uidmap and a range in "
            "/etc/subuid), or sudo. Run `bootmatrix fleet image` in a terminal, where sudo can ask."
        )
    say("This user has no user namespace, so mmdebstrap runs under sudo.")
    proxies = ",".join(name for name in ("http_proxy", "https_proxy", "no_proxy") if name in os.environ)
    return ["sudo", *([f"--preserve-env={proxies}"] if proxies else []), "mmdebstrap", "--mode=root"]


def _succeeds(*command: str) -> bool:
    found = shutil.which(command[0]) is not None
    return found and subprocess.run(command, capture_output=True, check=False).returncode == 0


def _write_grub_menu(draft: Image) -> None:
    """update-grub probes the root device, so only a running guest can do this."""
    log = draft.folder / "first-boot.log"
    machine = qemu.machine_command(qemu.EMULATION, "qemu64")
    disk = qemu.disk_and_console_options(draft.disk, log)
    qemu.run_tool(["timeout", "--verbose", str(_FIRST_BOOT_SECONDS), *machine, *disk])
    console = log.read_text(encoding="utf-8", errors="replace")
    if "menu written" not in console:
        raise BootmatrixError(f"the guest image did not boot. Its console:\n{qemu.last_lines(console)}")
