"""A Debian system in a folder, for the workloads' real packages. It needs root.

Run as a module, this builds the pristine system in the cache.
"""

import hashlib
import os
import subprocess

from filelock import FileLock

from bootmatrix.util.cache import cache_folder

# mount is on every real host, but is not essential.
_RECIPE = ("--variant=apt", "--include=mount", "--dpkgopt=force-unsafe-io", '--aptopt=Acquire::Retries "5"')
_SUITE = "trixie"
# Mounts and processes end with the command.
_APART = ("unshare", "--mount", "--propagation=private", "--pid", "--fork", "--kill-child")
_ENTER = """\
system=$1 tree=$2
mount --bind "$system" "$system"
mount -t proc -o ro proc "$system/proc"
mount -t sysfs -o ro sysfs "$system/sys"
mkdir -p "$system/tree"
mount --bind "$tree" "$system/tree"
for path in var/lib/bootmatrix proc/sys/kernel/random/boot_id; do
    mount --bind "$tree/$path" "$system/$path"
done
exec chroot "$system" /bin/sh -c "$3"
"""


def pristine_archive():
    mirrors = os.environ.get("BOOTMATRIX_DEBIAN_MIRROR", "").split()
    recipe = hashlib.sha256(repr((_RECIPE, mirrors)).encode()).hexdigest()[:12]
    archive = cache_folder() / "chroots" / f"{_SUITE}-{recipe}.tar"
    archive.parent.mkdir(exist_ok=True)
    with FileLock(archive.parent / "lock"):
        if not archive.exists():
            draft = archive.with_name("draft.tar")
            build = ["mmdebstrap", "--mode=root", *_RECIPE, _SUITE, draft, *mirrors]
            subprocess.run(["unshare", "--mount", "--propagation=private", *build], check=True)
            draft.rename(archive)
    return archive


def unpack(system):
    system.mkdir()
    subprocess.run(["tar", "-xf", pristine_archive(), "-C", system], check=True)
    (system / "var/lib/bootmatrix").mkdir()


def run_in(system, tree, script, time_limit):
    """The simulated host lends its boot id and folder, and is all at /tree. The kernel is read-only there."""
    proxies = {name: os.environ[name] for name in ("http_proxy", "https_proxy") if name in os.environ}
    return subprocess.run(
        [*_APART, "sh", "-euc", _ENTER, "enter", system, tree, script],
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C", "HOME": "/root"} | proxies,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=time_limit,
    )


if __name__ == "__main__":
    print(pristine_archive())
