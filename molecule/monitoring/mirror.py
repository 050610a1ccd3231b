"""Give a guest, which has no network, a mirror on its own disk: mirror.py GUEST PACKAGE...

Nothing is installed, so that the role under test does that itself.
"""

import hashlib
import io
import subprocess
import sys
import tarfile

from bootmatrix.targets.linux import packages
from bootmatrix.targets.linux.shell import workload_script
from bootmatrix.virtual.guests import find_guest

UNPACK = """
set -e
mkdir -p /srv/mirror
tar -x --no-same-owner -C /srv/mirror
rm -f /etc/apt/sources.list.d/*
echo 'deb [trusted=yes] file:/srv/mirror ./' >/etc/apt/sources.list
"""


def output_of(*command, data=b""):
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def as_archive(packages):
    files, index = {}, []
    for number, package in enumerate(packages):
        files[f"{number}.deb"] = data = package.read_bytes()
        place = f"Filename: ./{number}.deb\nSize: {len(data)}\nSHA256: {hashlib.sha256(data).hexdigest()}\n"
        index.append(output_of("dpkg-deb", "--field", package) + place.encode())
    files["Packages"] = b"\n".join(index)
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return archive.getvalue()


def main(guest, *names):
    ssh = find_guest(guest).ssh_command
    describe = workload_script("packages", step="describe", names="", archive="/srv/mirror/unused")
    system = packages.read_system(output_of(*ssh, describe).decode())
    output_of(*ssh, UNPACK, data=as_archive(packages.download(system, list(names))))


if __name__ == "__main__":
    main(*sys.argv[1:])
