"""Synthetic kernels: an image with a true header and nothing to run, and packages of one."""

import gzip
import hashlib
import struct

from support.packages import deb

BUILD = "#1 SMP Fri Dec 25 2026"


def kernel_image(release, build=BUILD):
    image = bytearray(4096)
    struct.pack_into("<B2xI", image, 0x1F1, 3, 128)
    image[0x202:0x206] = b"HdrS"
    struct.pack_into("<H", image, 0x20E, 0x200)
    version = f"{release} (builder@lab) {build}".encode()
    image[0x400 : 0x400 + len(version)] = version
    payload = gzip.compress(_elf(notes_of(version)), mtime=0)
    struct.pack_into("<2I", image, 0x248, 0, len(payload))
    image[2048 : 2048 + len(payload)] = payload
    return bytes(image)


def notes_of(version):
    """The build ID follows from the version's text, and another note comes before it."""
    other = struct.pack("<3I", 6, 4, 0x101) + b"Linux\0\0\0\0\0\0\0"
    return other + struct.pack("<3I", 4, 20, 3) + b"GNU\0" + hashlib.sha1(version).digest()


def _elf(notes):
    """As in a real kernel, a vDSO's notes come before the kernel's own."""
    header = b"\x7fELF".ljust(32, b"\0") + struct.pack("<Q14x2H6x", 64, 56, 1)
    start = (header + struct.pack("<I4xQ16xQ16x", 4, 5000, len(notes))).ljust(4500, b"\0") + notes_of(b"vdso")
    return start.ljust(5000, b"\0") + notes


def kernel_files(release, build=BUILD):
    return {
        f"boot/vmlinuz-{release}": kernel_image(release, build),
        f"boot/config-{release}": b"CONFIG_RETPOLINE=y\n",
        f"lib/modules/{release}/kernel/net.ko": b"module",
    }


def write_deb(path, files):
    path.write_bytes(deb(files))
