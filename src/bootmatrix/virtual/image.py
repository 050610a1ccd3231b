"""The disk images that guests start from. Each is built when it is first needed, and holds no keys."""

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

_SUITE = "trixie"
# stress-ng is here because unpacking its graphics libraries under emulation takes minutes.
_QUICK_PACKAGES = (
    "linux-image-cloud-amd64,initramfs-tools,zstd,grub2-common,grub-pc-bin,grub-efi-amd64-bin,"
    "systemd-sysv,systemd-boot-efi,systemd-boot-tools,openssh-server,sudo,python3,iproute2,procps,kmod,"
    "stress-ng"
)
# Debian's installer adds the first two lines to the standard system. The tests need the third.
_STOCK_PACKAGES = (
    "linux-image-amd64,apparmor,busybox,zstd,e2fsprogs,dosfstools,efibootmgr,"
    "openssh-server,sudo,dbus,libpam-systemd,systemd-timesyncd,"
    "python3,tmux,screen,sudo-rs"
)
_GRUB = "initramfs-tools,grub-efi-amd64,grub-efi-amd64-signed,shim-signed"
_LAYOUT_PACKAGES = {
    "plain": _GRUB,
    "lvm": f"{_GRUB},lvm2",
    "raid": f"{_GRUB},mdadm",
    "btrfs": f"{_GRUB},btrfs-progs",
    "uki": "dracut,systemd-boot,systemd-boot-efi,systemd-ukify",
}
_MILESTONE = re.compile(r"I: (downloading|installing|creating tarball)")
_FIRST_BOOT_SECONDS = 3600


@dataclass(frozen=True)
class Image:
    folder: Path

    @property
    def disk(self) -> Path:
        return self.folder / "disk.qcow2"

    @property
    def kernel(self) -> Path:
        return self.folder / "vmlinuz"

    @property
    def uefi_variables(self) -> Path:
        """Only a stock image has this file. It holds the firmware's entry for the installed loader."""
        return self.folder / "uefi-variables.fd"


@dataclass(frozen=True)
class _Recipe:
    layout: str
    scripts: Path
    variant: str
    packages: str

    @property
    def image(self) -> Image:
        """An image is named after its recipe, so that a release with another recipe builds another."""
        digest = hashlib.sha256(f"{_SUITE} {self.packages}".encode())
        for script in sorted(self.scripts.glob("*.sh")):
            digest.update(script.read_bytes())
        name = "-".join(filter(None, [_SUITE, self.layout, digest.hexdigest()[:12]]))
        return Image(cache_folder() / "images" / name)


def _recipe(layout: str) -> _Recipe:
    here = Path(__file__).parent
    if layout:
        return _Recipe(layout, here / "stock", "standard", f"{_STOCK_PACKAGES},{_LAYOUT_PACKAGES[layout]}")
    return _Recipe(layout, here / "guest", "apt", _QUICK_PACKAGES)


def ensure_image(say: Say, layout: str = "") -> Image:
    """Without a layout, it returns the image of the quick guests."""
    recipe = _recipe(layout)
    image = recipe.image
    qemu.require(qemu.NEEDED_TO_RUN | ({} if image.disk.exists() else qemu.NEEDED_TO_BUILD))
    if not image.disk.exists():
        image.folder.parent.mkdir(exist_ok=True)
        with FileLock(image.folder.with_suffix(".lock")):
            if not image.disk.exists():
                say(f"Building the guest image in {image.folder}. This happens once and takes a few minutes.")
                _build(recipe, say)
    return image


def _build(recipe: _Recipe, say: Say) -> None:
    folder = recipe.image.folder
    draft = Image(folder.with_suffix(".draft"))
    shutil.rmtree(draft.folder, ignore_errors=True)
    draft.folder.mkdir()
    _bootstrap(draft.folder / "root.tar", recipe, say)
    say("Guest image: making the disk")
    qemu.run_tool(["fakeroot", "sh", recipe.scripts / "make-disk.sh", recipe.layout], draft.folder)
    say("Guest image: booting it once to install its boot loader")
    if recipe.layout:
        _install(draft, recipe.layout)
    else:
        _boot_once(draft, qemu.machine_command(qemu.EMULATION, "qemu64"), "menu written")
    shutil.rmtree(folder, ignore_errors=True)
    draft.folder.rename(folder)


def _bootstrap(archive: Path, recipe: _Recipe, say: Say) -> None:
    command = [
        *_bootstrap_command(say),
        *(f"--variant={recipe.variant}", f"--include={recipe.packages}"),
        *("--architectures=amd64", "--format=tar"),
        '--aptopt=Acquire::Retries "5"',
        *(f"--dpkgopt=path-exclude=/usr/share/{folder}/*" for folder in ("doc", "man", "locale")),
        '--customize-hook=mkdir "$1/usr/lib/guest"',
        "--customize-hook=sync-in . /usr/lib/guest",
        f'--customize-hook=chroot "$1" sh /usr/lib/guest/configure.sh {recipe.layout}',
        *(_SUITE, "-", *os.environ.get("BOOTMATRIX_DEBIAN_MIRROR", "").split()),
    ]
    log = []
    with archive.open("wb") as output, tempfile.TemporaryDirectory() as readable:
        # In a user namespace mmdebstrap runs under another user id, which cannot enter a private home.
        shutil.copytree(recipe.scripts, readable, dirs_exist_ok=True)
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


def _install(draft: Image, layout: str) -> None:
    shutil.copyfile(qemu.UEFI_VARIABLES, draft.uefi_variables)
    arguments = (
        f"root=/dev/vda rw init=/usr/lib/guest/install.sh layout={layout} console=ttyS0 quiet "
        "panic=-1 rd.shell=0 rd.emergency=reboot mitigations=off norandmaps no_timer_check"
    )
    machine = [
        *qemu.machine_command(qemu.EMULATION, "qemu64", layout),
        *qemu.uefi_options(draft.uefi_variables),
        *("-kernel", "vmlinuz", "-initrd", "initrd", "-append", arguments),
        *("-drive", "if=virtio,format=raw,cache=unsafe,file=source.raw"),
    ]
    _boot_once(draft, machine, "system installed")
    for scaffold in ("source.raw", "initrd"):
        (draft.folder / scaffold).unlink()


def _boot_once(draft: Image, machine: list[str], last_words: str) -> None:
    """A boot loader's tools probe the root device, so only a running guest can use them."""
    log = draft.folder / "first-boot.log"
    disk = qemu.disk_and_console_options(draft.disk, log)
    qemu.run_tool(["timeout", "--verbose", str(_FIRST_BOOT_SECONDS), *machine, *disk], draft.folder)
    console = log.read_text(encoding="utf-8", errors="replace")
    if last_words not in console:
        said = console.partition("Kernel panic")[0]
        raise BootmatrixError(f"the guest image did not boot. Its console:\n{qemu.last_lines(said)}")
