"""The real apt in a throwaway Debian 13 chroot. Needs root, mmdebstrap and a Debian mirror."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from support.local_shell import LocalShell

from bootmatrix.targets.linux import packages
from bootmatrix.targets.linux.packages import install_packages
from bootmatrix.util.errors import BootmatrixError

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("mmdebstrap"), reason="a chroot needs root and mmdebstrap"
)


class ChrootShell(LocalShell):
    def __init__(self, root, *, offline):
        super().__init__(root, command=(*(("unshare", "--net") if offline else ()), "chroot", root, "sh"))
        self.root = root
        self.output = ""

    def moved(self, text):
        return text

    def run(self, script, time_limit):
        reply = super().run(script, time_limit)
        self.output += reply.output
        return reply

    def put(self, source, destination):
        super().put(source, f"{self.root}{destination}")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    mirrors = os.environ.get("BOOTMATRIX_DEBIAN_MIRROR", "").split()
    # With nothing mounted in the chroot, removing it is safe however the tests end.
    options = ["--quiet", "--variant=apt", "--skip=chroot/mount"]
    subprocess.run(["mmdebstrap", *options, "trixie", folder / "root", *mirrors], check=True)
    shutil.copy("/etc/hosts", folder / "root/etc/hosts")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOOTMATRIX_CACHE", str(folder / "the cache"))
        yield folder / "root"
    shutil.rmtree(folder)


@pytest.fixture
def system(root):
    keyring = (root / "usr/share/keyrings/debian-archive-keyring.gpg").read_bytes()
    return packages.System("debian", "trixie", "amd64", keyring, (root / "var/lib/dpkg/status").read_bytes())


def test_a_host_with_no_network_gets_the_package_of_its_own_release(root):
    shell = ChrootShell(root, offline=True)
    first, second = install_packages(shell, ["postmark"]), install_packages(shell, ["postmark"])
    assert (first.changed, second.changed, len(shell.copies)) == (True, False, 1)
    assert first.version == second.version
    assert first.version.startswith("postmark 1.53")
    assert "PostMark" in shell.run("echo quit | postmark", 60).output
    assert list((root / "var/lib/bootmatrix").iterdir()) == []
    assert not (root / "usr/sbin/policy-rc.d").exists()


def test_a_service_and_its_library_are_installed_but_neither_started_nor_enabled(root):
    policy = root / "usr/sbin/policy-rc.d"
    policy.write_text("#!/bin/sh\nexit 0\n")
    policy.chmod(0o755)
    # Nothing starts in a chroot anyway, so this asks what a package's script would be told.
    hook = root / "etc/apt/apt.conf.d/ask"
    hook.write_text('DPkg::Pre-Invoke { "/usr/sbin/policy-rc.d haveged start; echo the policy says $?"; };\n')
    links = sorted(root.glob("etc/systemd/system/*.wants/*"))
    shell = ChrootShell(root, offline=True)
    # The first needs a library. The second has an init script too, and an epoch in its version.
    install_packages(shell, ["haveged", "uptimed"])
    assert "Setting up libhavege" in shell.output
    assert "the policy says 101" in shell.output
    enabled_by_packages = root / "var/lib/systemd/deb-systemd-helper-enabled"
    assert list(enabled_by_packages.glob("*.wants/haveged.service"))
    assert sorted(root.glob("etc/systemd/system/*.wants/*")) == links
    assert [link.name[0] for link in root.glob("etc/rc2.d/*uptimed")] == ["K"]
    assert policy.read_text() == "#!/bin/sh\nexit 0\n"
    policy.unlink()
    hook.unlink()


def test_an_unknown_package_names_both_attempts(root):
    with pytest.raises(BootmatrixError, match=r"host could not.*controller.*Unable to locate.*MIRROR"):
        install_packages(ChrootShell(root, offline=True), ["bootmatrix-no-such-package"])


def test_an_index_that_the_hosts_keys_did_not_sign_is_refused(root, system):
    retired = (root / "usr/share/keyrings/debian-archive-removed-keys.gpg").read_bytes()
    with pytest.raises(BootmatrixError, match="not signed"):
        packages.download(replace(system, keyring=retired), ["sockperf"])


def test_hosts_that_download_at_once_each_get_their_own_files(system):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda name: packages.download(system, [name]), ["sockperf", "hello"]))
    assert [[file.name.split("_")[0] for file in files] for files in results] == [["sockperf"], ["hello"]]
    assert all(file.is_file() for files in results for file in files)


def test_a_host_with_a_mirror_downloads_for_itself(root):
    shell = ChrootShell(root, offline=False)
    assert install_packages(shell, ["ed"]).changed
    assert shell.copies == []
