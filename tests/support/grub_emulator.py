"""The real GRUB, as the ordinary program grub-emu, reading a menu from a folder. It starts no kernel."""

import re
import subprocess

from support.scripts import import_script

# The emulator prints what it would have loaded, and stops where it would have started it.
_STAND_INS = """\
function show_linux { for word in "$@"; do echo "word:${word}:"; done; test -z "${no_kernel}"; }
function show_initrd { true; }
function show_boot { echo "event:boot:"; halt; }
function show_reboot { echo "event:reboot:"; halt; }
function show_save_env { for word in "$@"; do echo "saved:${word}:"; done; }
"""
_COMMANDS = re.compile(r"(^ *|(?:^ *if|; then if|; then) )(linux|initrd|boot|reboot|save_env)\b", re.M)


class GrubEmulator:
    def __init__(self, folder):
        self.folder = folder
        self.screen = ""
        self.program = import_script("debian_package").unpacked("grub-emu") / "usr/bin/grub-emu"
        # It is linked to SDL, which it does not call on a text terminal. An empty library will do.
        linked = subprocess.run(["ldd", self.program], capture_output=True, text=True, check=True).stdout
        for library in re.findall(r"(libSDL\S+) => not found", linked):
            subprocess.run(["cc", "-shared", "-o", folder / library, "-x", "c", "/dev/null"], check=True)

    def run(self, entry, settings="set default=bootmatrix", disk=None):
        """The words of the `linux` command, and whether it came to `boot`, `reboot` or `default`."""
        default = 'menuentry Default { echo "event:default:"; halt; }'
        harmless = _COMMANDS.sub(r"\1show_\2", entry)
        if disk:
            harmless = harmless.replace("show_save_env", "save_env")
        (self.folder / "disks").write_text(f"(hd0) {disk}\n" if disk else "")
        (self.folder / "grub.cfg").write_text(
            f"{_STAND_INS}set timeout=0\n{settings}\n{default}\n{harmless}\n"
        )
        self.screen = screen = subprocess.run(
            [
                self.program,
                "--directory",
                self.folder,
                "--device-map",
                self.folder / "disks",
                "--root=host",
            ],
            env={"LD_LIBRARY_PATH": self.folder},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        ).stdout
        return re.findall(r"word:(.*):$", screen, re.M), re.findall(r"event:(\w+):", screen)
