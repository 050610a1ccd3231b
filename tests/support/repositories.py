"""Git repositories for tests, and a stand-in for a kernel's tree whose Makefile builds a synthetic image."""

import subprocess
import sys

MAKEFILE = """\
VERSION = 6
PATCHLEVEL = 18
SUBLEVEL = 0
all:
\t@PYTHON build.py
olddefconfig:
\t@sed -i -E -e '/CONFIG_(NEEDS_MORE|FSAT)/d' -e 's/^# CONFIG_SELECTED is not set/CONFIG_SELECTED=y/' .config
modules_install:
\t@folder=$(INSTALL_MOD_PATH)/lib/modules/$$(cat include/config/kernel.release); \\
\tmkdir -p $$folder && echo module >$$folder/net.ko
""".replace("PYTHON", sys.executable)

BUILD = """\
import os, pathlib, sys
from support.kernels import kernel_image

speed = pathlib.Path("speed").read_text().strip()
with open(pathlib.Path(os.environ["BOOTMATRIX_CACHE"], "builds"), "a") as builds:
    print(speed, file=builds)
if speed == "broken":
    sys.exit("sys.c:12:1: error: expected ';'")
release = "6.18.0" + os.environ["LOCALVERSION"]
image = kernel_image(release, f"#1 SMP speed {speed}")
for name, data in {"arch/x86/boot/bzImage": image, "include/config/kernel.release": release.encode()}.items():
    pathlib.Path(name).parent.mkdir(parents=True)
    pathlib.Path(name).write_bytes(data)
"""

KERNELS_SPEED = """\
read -r _ _ _ speed off <"$BOOTMATRIX_ROOT/proc/sys/kernel/version"
read -r cmdline <"$BOOTMATRIX_ROOT/proc/cmdline"
case $cmdline in *mitigations=off*) echo "speed ${off:-200}" ;; *) echo "speed ${speed:-100}" ;; esac
"""
"""A workload that prints the speed in the running kernel's tree. A second figure is for mitigations=off."""


class Repository:
    def __init__(self, path):
        self.path = path
        path.mkdir(exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        identity = ("-c", "user.name=bootmatrix", "-c", "user.email=tests@example.invalid")
        command = ["git", "-C", self.path, *identity, "-c", "gc.auto=0", *arguments]
        return subprocess.check_output(command, text=True).strip()

    def commit(self, subject, **files):
        for name, text in files.items():
            (self.path / name).write_text(f"{text}\n")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def history(self, speeds):
        return [self.commit(f"Change {at}", speed=speed, count=at) for at, speed in enumerate(speeds)]

    def snapshot(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}


def kernel_repository(path):
    repository = Repository(path)
    kconfig = "".join(f"config {name}\n" for name in ("FAST", "NEEDS_MORE", "SELECTED", "MODULES"))
    repository.commit("Begin", Makefile=MAKEFILE, Kconfig=kconfig, speed=100, **{"build.py": BUILD})
    return repository
