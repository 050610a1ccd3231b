"""Stand-ins for a mainboard: what is staged or flashed shows only after the next boot."""

import hashlib
from pathlib import Path

import psutil

from bootmatrix.virtual import power

DEFAULTS = {"Turbo": "Enabled", "Cores": "4", "Fan": "Auto"}
OWN_VERSION, OWN_ATTRIBUTES = "1.80", DEFAULTS | {"Fan": "Quiet"}


def _lines(attributes):
    return "".join(f"{name}={value}\n" for name, value in attributes.items())


def _pairs(text):
    return dict(line.split("=", 1) for line in text.splitlines())


def bios_images(folder, *versions):
    """For an inventory. An image holds nothing but its version, and `corrupt` cannot be flashed."""
    for version in versions:
        (folder / f"bios-{version}.rom").write_text(version)
    return [
        {
            "version": each,
            "file": f"{folder}/bios-{each}.rom",
            "sha256": hashlib.sha256(each.encode()).hexdigest(),
        }
        for each in versions
    ]


class Board:
    """Kept in files, so that commands in shell can change it. A flash resets the attributes."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def create(self):
        self.folder.mkdir()
        for name, text in {"flashes": "", "defaults": _lines(DEFAULTS), "next_version": OWN_VERSION}.items():
            (self.folder / name).write_text(text)
        self.stage(OWN_ATTRIBUTES)
        self.boot()
        return self

    def boot(self):
        version, attributes = self.next
        # As bytes, since tests of a full disk on the controller make `write_text` fail.
        (self.folder / "version").write_bytes(version.encode())
        (self.folder / "attributes").write_bytes(_lines(attributes).encode())

    @property
    def now(self):
        return (self.folder / "version").read_text(), _pairs((self.folder / "attributes").read_text())

    @property
    def next(self):
        return (self.folder / "next_version").read_text(), _pairs(
            (self.folder / "next_attributes").read_text()
        )

    @property
    def is_as_it_was(self):
        return self.now == self.next == (OWN_VERSION, OWN_ATTRIBUTES)

    @property
    def flashes(self):
        return (self.folder / "flashes").read_text().split()

    def stage(self, attributes):
        with (self.folder / "next_attributes").open("a") as file:
            file.write(_lines(attributes))

    def flash(self, version):
        (self.folder / "flashes").write_text(" ".join([*self.flashes, version, ""]))
        (self.folder / "next_version").write_text(version)
        self.stage(DEFAULTS)

    @property
    def commands(self):
        flash = (
            'if grep corrupt "$BOOTMATRIX_IMAGE"; then echo "bad signature"; exit 3; fi; '
            'cp "$BOOTMATRIX_IMAGE" next_version; cat defaults >>next_attributes; '
            "echo $BOOTMATRIX_VERSION >>flashes"
        )
        lines = {"read": "cat attributes", "set": "cat >>next_attributes", "flash": flash}
        return {name: f"cd {self.folder}; {line}" for name, line in lines.items()}


class GuestBoard(Board):
    """QEMU presents it through DMI: the version as the BIOS's, and the attributes as the product's SKU."""

    def __init__(self, folder, guest):
        super().__init__(folder)
        self.guest = guest

    @property
    def now(self):
        for machine in psutil.Process(power.running(self.guest).supervisor.pid).children():
            words = dict(word.split("=", 2)[1:] for word in machine.cmdline() if word.startswith("type="))
            if words:
                (self.folder / "version").write_text(words["0,version"])
                (self.folder / "attributes").write_text(words["1,sku"].replace(" ", "\n"))
        return super().now

    def stage(self, attributes):
        super().stage(attributes)
        version, staged = self.next
        words = [
            "-smbios",
            f"type=0,version={version}",
            "-smbios",
            f"type=1,sku={' '.join(_lines(staged).split())}",
        ]
        self.guest.added_options.write_text("\n".join(words))
