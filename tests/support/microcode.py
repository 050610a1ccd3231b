"""Microcode for tests: made-up updates that pass every check but a CPU's, and Debian's real packages."""

import hashlib
import struct
from functools import cache

from bootmatrix.axes.microcode.download import deb_places
from bootmatrix.axes.microcode.keys import fetch_package
from bootmatrix.axes.microcode.repositories import Suite

DATE = 0x05142019


def _filler(size, *seed):
    return hashlib.shake_128(repr(seed).encode()).digest(size)


def _balance(data):
    """The word that makes all words add up to 0."""
    return -sum(struct.unpack(f"<{len(data) // 4}I", data)) % 2**32


def intel_update(signature, revision, platforms=0x36, further=()):
    """`further` has a (signature, platforms) for each entry of the extended signature table."""
    table_size = 20 + 12 * len(further) if further else 0
    body = _filler(2000 - table_size, signature, revision)

    def header(checksum):
        return struct.pack("<9I12x", 1, revision, DATE, signature, checksum, 1, platforms, len(body), 2048)

    checksum = _balance(header(0) + body)
    entries = b"".join(
        struct.pack("<3I", cpu, mask, (signature + platforms + checksum - cpu - mask) % 2**32)
        for cpu, mask in further
    )
    table = struct.pack("<II12x", len(further), (_balance(entries) - len(further)) % 2**32) + entries
    return header(checksum) + body + (table if further else b"")


def amd_container(signature, revision, lowest_bios_revision=0, chipset=0):
    """From Zen on, the revision has to spell out the CPU, as 0x80012xx does 0x800f12."""
    equivalent = (signature >> 8 & 0xFF00) | (signature & 0xFF)
    table = struct.pack("<I8xH2x", signature, equivalent) + bytes(16)
    patch = struct.pack(
        "<IIH2xIII H38x", DATE, revision, 0x8004, lowest_bios_revision, chipset, 0, equivalent
    )
    patch += _filler(896, signature, revision)
    return b"DMA\0" + struct.pack("<II", 0, len(table)) + table + struct.pack("<II", 1, len(patch)) + patch


@cache
def debian_version(name):
    """In Debian's stable release, or else in the first suite of the mirror that has the package."""
    for place in deb_places("").repositories:
        if isinstance(place, Suite):
            listing = place.look_up(name, "")
            if listing and listing.versions:
                return max(listing.versions)
    raise AssertionError(f"the Debian mirror has no {name}")


def debian_package(name):
    return fetch_package(name, debian_version(name))
