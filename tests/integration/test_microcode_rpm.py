"""RPMs from the real rpmbuild, in repositories from the real createrepo_c, served on loopback."""

import shutil
import subprocess

import pytest
from support.microcode import amd_container, intel_update
from support.packages import COMPRESSORS, public_places_on_loopback

from bootmatrix.axes.microcode.keys import fetch_package
from bootmatrix.axes.microcode.sources import read_source
from bootmatrix.util.archives.unpack import unpack_package
from bootmatrix.util.errors import BootmatrixError, InputError

pytestmark = pytest.mark.skipif(
    not (shutil.which("rpmbuild") and shutil.which("createrepo_c")),
    reason="needs the packages rpm and createrepo-c",
)

INTEL = intel_update(0x506E3, 0xF0)
SPEC = """\
Name: {name}
Epoch: 2
Version: {version}
Release: {release}
Summary: Made-up microcode
License: none
BuildArch: noarch
AutoReqProv: no
%description
Made-up microcode.
%install
mkdir -p %{{buildroot}}/lib/firmware
cd %{{buildroot}}/lib/firmware
cp {folder}/06-5e-03 {folder}/amd.bin.xz .
ln 06-5e-03 hard
ln -s 06-5e-03 soft
ln -s /usr/src/kernels build
touch empty
%files
/lib/firmware
"""


def build(folder, name, version, payload="w3.zstdio"):
    (folder / "06-5e-03").write_bytes(INTEL)
    (folder / "amd.bin.xz").write_bytes(COMPRESSORS["xz"](amd_container(0x800F12, 0x8001250)))
    number, release = version.split("-")
    (folder / "spec").write_text(SPEC.format(name=name, version=number, release=release, folder=folder))
    macros = {"_topdir": folder, "_tmppath": folder, "_dbpath": folder / "db", "_binary_payload": payload}
    macros["__os_install_post"] = "%{nil}"
    options = [f"--define={macro} {value}" for macro, value in macros.items()]
    subprocess.run(["rpmbuild", "-bb", "--quiet", "--nodeps", *options, folder / "spec"], check=True)
    return folder / f"RPMS/noarch/{name}-{version}.noarch.rpm"


def publish(site, folder, under, *options):
    subprocess.run(["createrepo_c", "--quiet", "--no-database", *options, folder / "RPMS"], check=True)
    site.add_folder(folder / "RPMS", under)


@pytest.fixture
def site(monkeypatch, tmp_path):
    with public_places_on_loopback(monkeypatch, tmp_path / "cache") as site:
        yield site


@pytest.mark.parametrize("payload", ["w6.gzdio", "w2.xzdio", "w2.lzdio", "w9.bzdio", "w3.zstdio", "w.ufdio"])
def test_each_payload_is_unpacked_with_its_links(tmp_path, payload):
    package = build(tmp_path, "microcode_ctl", "2.1-1.fc42", payload)
    unpack_package(package, tmp_path / "out")
    folder = tmp_path / "out/lib/firmware"
    assert sorted(path.name for path in folder.iterdir()) == [
        "06-5e-03",
        "amd.bin.xz",
        "empty",
        "hard",
        "soft",
    ]
    assert (folder / "hard").samefile(folder / "06-5e-03")
    assert (folder / "soft").is_symlink()
    assert (folder / "soft").read_bytes() == INTEL
    package.write_bytes(package.read_bytes()[:-20])
    with pytest.raises(InputError, match=f"{package.name}: truncated or damaged"):
        unpack_package(package, tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "version", "place"),
    [
        (
            "microcode_ctl",
            "2.1-70.fc42",
            "dl.fedoraproject.org/pub/fedora/linux/updates/42/Everything/x86_64",
        ),
        ("microcode_ctl", "20250211-1.el9_6", "vault.almalinux.org/9.6/BaseOS/x86_64/os"),
        ("linux-firmware", "20230310-134.el9", "vault.almalinux.org/9.2/BaseOS/x86_64/os"),
        ("ucode-intel", "20250812-150200.59.1", "download.opensuse.org/update/leap/15.6/sle"),
        ("ucode-intel", "20250812-160000.1.1", "download.opensuse.org/distribution/leap/16.0/repo/oss"),
        ("ucode-amd", "20250917-1.1", "download.opensuse.org/tumbleweed/repo/oss"),
    ],
)
def test_a_version_leads_to_its_distributions_repository(site, tmp_path, name, version, place):
    built = build(tmp_path, name, version)
    publish(site, tmp_path, f"/{place}", "--checksum=sha512" if "suse" in place else "--checksum=sha256")
    fetched = fetch_package(name, version)
    assert fetched.read_bytes() == built.read_bytes()
    assert [update.revision for update in read_source(fetched).updates] == [0x8001250, 0xF0]


def test_a_mirror_is_verified_and_says_what_it_has(site, tmp_path, monkeypatch):
    first, second = (build(tmp_path, "microcode_ctl", version) for version in ("2.1-9.lab", "2.1-10.lab"))
    build(tmp_path, "microcode_ctl-extra", "2.1-11.lab")
    publish(site, tmp_path, "/mine", "--general-compress-type=xz")
    monkeypatch.setenv("BOOTMATRIX_RPM_MIRROR", f"{site.url}/absent {site.url}/mine")
    assert fetch_package("microcode_ctl", "2:2.1-9.lab").read_bytes() == first.read_bytes()
    with pytest.raises(InputError, match=r"Versions found: 2\.1-9\.lab, 2\.1-10\.lab\. "):
        fetch_package("microcode_ctl", "2.1-11.lab")
    site.files[f"/mine/noarch/{second.name}"] = first.read_bytes()
    with pytest.raises(BootmatrixError, match="does not have the checksum"):
        fetch_package("microcode_ctl", "2.1-10.lab")
    site.files["/mine/repodata/repomd.xml"] = b"<html>Log in"
    with pytest.raises(BootmatrixError, match="its repodata is malformed"):
        fetch_package("microcode_ctl", "2.1-10.lab")
