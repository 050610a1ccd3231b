"""Every repository here is on loopback."""

import base64
import hashlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.packages import apt_suite, deb, public_places_on_loopback, rpm, served

from bootmatrix.axes.microcode.keys import VENDORS, fetch_package, version_fault
from bootmatrix.util.errors import BootmatrixError, InputError

NAME, VERSION, OLD = "intel-microcode", "3.20250812.1~deb13u1", "3.20180108.1"
PACKAGE = deb({"file": b"content"})
DEBIAN = "/deb.debian.org/debian"
POOL_FILE = f"{DEBIAN}/pool/{NAME}_{VERSION}_amd64.deb"
SNAPSHOT = f"/snapshot.debian.org/mr/binary/{NAME}/"


@pytest.fixture
def site(monkeypatch, tmp_path):
    with public_places_on_loopback(monkeypatch, tmp_path / "cache") as site:
        site.add(apt_suite("stable", "non-free-firmware", NAME, {VERSION: PACKAGE}), DEBIAN)
        yield site


def as_json(value):
    return json.dumps(value).encode()


def failure(package=NAME, version=VERSION):
    """The message of a failure that is not the user's mistake."""
    with pytest.raises(BootmatrixError) as caught:
        fetch_package(package, version)
    assert not isinstance(caught.value, InputError)
    assert "{file: PATH}" in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("package", VENDORS)
@pytest.mark.parametrize("version", ["", "latest", "20250812", "3.20250812.1/../x", "1-1.el9.noarch", "3.2*"])
def test_what_cannot_be_a_version_is_told_with_an_example_that_can(package, version):
    example = version_fault(package, version).rpartition("such as ")[2]
    assert version_fault(package, example) is None


def test_real_versions_pass_and_an_unknown_package_does_not(site):
    assert version_fault(NAME, "3.20180807a.2~bpo9+1") is None
    assert version_fault("amd64-microcode", "1.20120910-2") is None
    assert version_fault("microcode_ctl", "2:2.1-73.20.el7_9") is None
    with pytest.raises(InputError, match=r"'ucode' is not a microcode package\. Use one of: intel-microcode"):
        fetch_package("ucode", VERSION)
    assert site.requests == []


def test_checking_a_version_imports_nothing_that_downloads():
    code = "import sys, bootmatrix.axes.microcode.keys; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "bootmatrix.axes.microcode.keys" in modules
    assert not {"numpy", "filelock", "urllib.request"} & set(modules)


def test_a_package_is_downloaded_once_and_then_needs_no_network(site):
    with ThreadPoolExecutor(4) as pool:
        (file,) = set(pool.map(fetch_package, [NAME] * 4, [VERSION] * 4))
    assert (file.read_bytes(), file.parent.name) == (PACKAGE, hashlib.sha256(PACKAGE).hexdigest())
    assert site.requests.count(POOL_FILE) == 1
    site.requests.clear()
    assert (fetch_package(NAME, VERSION), site.requests) == (file, [])


def test_a_package_that_was_damaged_in_the_cache_is_downloaded_again(site):
    fetch_package(NAME, VERSION).write_bytes(b"damaged")
    assert fetch_package(NAME, VERSION).read_bytes() == PACKAGE


@pytest.mark.parametrize(
    ("folder", "suite", "component", "version"),
    [
        (f"{DEBIAN}-security", "oldstable-security", "non-free-firmware", OLD),
        (DEBIAN, "oldoldstable", "non-free", OLD),
        ("/archive.ubuntu.com/ubuntu", "jammy-updates", "main", "3.20250812.0ubuntu0.22.04.1"),
    ],
)
def test_other_suites_are_searched(site, folder, suite, component, version):
    site.add(apt_suite(suite, component, NAME, {version: b"the other"}), folder)
    assert fetch_package(NAME, version).read_bytes() == b"the other"


def test_a_version_that_debian_dropped_comes_from_its_snapshots(site):
    sha1 = hashlib.sha1(PACKAGE).hexdigest()
    files = [{"architecture": "i386", "hash": "0" * 40}, {"architecture": "amd64", "hash": sha1}]
    site.files[SNAPSHOT] = as_json({"result": [{"binary_version": OLD}]})
    site.files[f"{SNAPSHOT}{OLD}/binfiles"] = as_json({"result": files})
    site.files[f"/snapshot.debian.org/file/{sha1}"] = PACKAGE
    assert fetch_package(NAME, OLD).read_bytes() == PACKAGE


def test_a_version_that_ubuntu_dropped_comes_from_launchpad(site):
    version = "3.20180108.0~ubuntu16.04.2"
    query = "/api.launchpad.net/devel/ubuntu/+archive/primary?ws.op=getPublishedBinaries&exact_match=true"
    query += f"&ws.size=300&binary_name={NAME}"
    entries = [
        {"distro_arch_series_link": f"/xenial/{name}", "self_link": f"{site.url}/{name}"}
        | {"binary_package_version": version}
        for name in ("i386", "amd64")
    ]
    file = {"url": f"{site.url}/old.deb", "sha256": hashlib.sha256(PACKAGE).hexdigest()}
    site.files[query] = site.files[f"{query}&version={version}"] = as_json({"entries": entries})
    site.files[f"{query}&version={version}0"] = as_json({"entries": []})
    site.add({"/amd64?ws.op=binaryFileUrls&include_meta=true": as_json([file]), "/old.deb": PACKAGE})
    assert fetch_package(NAME, version).read_bytes() == PACKAGE
    with pytest.raises(InputError, match=f"Versions found: {version}. "):
        fetch_package(NAME, f"{version}0")


def test_a_version_that_fedora_dropped_comes_from_koji_if_it_is_whole(site):
    package, version = rpm({"file": b"content"}), "20250917-2.fc43"
    with pytest.raises(InputError, match="was not found"):
        fetch_package("amd-ucode-firmware", version)
    folder = "/kojipkgs.fedoraproject.org/packages/linux-firmware/20250917/2.fc43/noarch"
    site.files[path := f"{folder}/amd-ucode-firmware-{version}.noarch.rpm"] = package[:-1]
    assert "not a whole package" in failure("amd-ucode-firmware", version)
    site.files[path] = package
    assert fetch_package("amd-ucode-firmware", version).read_bytes() == package


def test_an_unknown_version_is_told_with_the_nearest_ones(site):
    rows = [{"binary_version": f"3.{year}0101.1"} for year in range(1980, 2020)]
    site.files[SNAPSHOT] = as_json({"result": rows})
    with pytest.raises(InputError, match=rf"found: 3\.20010101\.1, .*, {VERSION} and 21 more\. Correct"):
        fetch_package(NAME, OLD)


def test_an_rpm_version_of_no_distribution_needs_a_mirror(site):
    with pytest.raises(InputError, match=r"names no distribution.*BOOTMATRIX_RPM_MIRROR"):
        fetch_package("microcode_ctl", "2.1-73")


@pytest.mark.parametrize(
    "path", [POOL_FILE, f"{DEBIAN}/dists/stable/non-free-firmware/binary-amd64/Packages.gz"]
)
def test_a_file_with_the_wrong_checksum_is_refused_and_not_kept(site, tmp_path, path):
    site.files[path] += b"\0"
    assert "does not have the checksum" in failure()
    assert list(tmp_path.rglob("*.deb")) == []


def test_a_download_that_fails_is_tried_again_but_not_for_ever(site):
    site.mishaps[POOL_FILE] = [503, "cut", "cut"]
    assert "the download broke off" in failure()
    site.mishaps[POOL_FILE] = [503, "cut"]
    assert fetch_package(NAME, VERSION).read_bytes() == PACKAGE


@pytest.mark.parametrize("answer", [b"<html>Log in</html>", b"[]", b'{"result": [1]}'])
def test_a_version_is_not_called_unknown_when_an_archive_could_not_be_asked(site, answer):
    site.files[SNAPSHOT] = answer
    message = failure(version=OLD)
    assert "snapshot.debian.org" in message
    assert f"Versions found: {VERSION}." in message


def test_a_mirror_replaces_the_public_places_and_gets_its_password(site, monkeypatch):
    site.add(apt_suite("trixie", "non-free-firmware", NAME, {OLD: PACKAGE}), "/mine")
    monkeypatch.setenv("BOOTMATRIX_DEBIAN_MIRROR", site.url.replace("//", "//lab:s3cret@") + "/mine/")
    assert fetch_package(NAME, OLD).read_bytes() == PACKAGE
    with pytest.raises(InputError, match="unset BOOTMATRIX_DEBIAN_MIRROR"):
        fetch_package(NAME, VERSION)
    assert all(path.startswith("/mine/") for path in site.requests)
    assert site.logins == {f"Basic {base64.b64encode(b'lab:s3cret').decode()}"}


def test_a_dead_mirror_is_named_without_its_password_and_the_next_is_asked(site, monkeypatch):
    with served() as gone:
        dead = gone.url.replace("//", "//lab:s3cret@")
    monkeypatch.setenv("BOOTMATRIX_DEBIAN_MIRROR", dead)
    message = failure()
    assert (message.count(gone.url), "refused" in message, "s3cret" in message) == (1, True, False)
    monkeypatch.setenv("BOOTMATRIX_DEBIAN_MIRROR", f"{dead} {site.url}{DEBIAN}")
    assert fetch_package(NAME, VERSION).read_bytes() == PACKAGE


def test_a_mirror_can_be_a_folder(site, monkeypatch, tmp_path):
    monkeypatch.setenv("BOOTMATRIX_DEBIAN_MIRROR", str(tmp_path / "mirror"))
    assert "not a URL" in failure()
    monkeypatch.setenv("BOOTMATRIX_DEBIAN_MIRROR", f"file:{tmp_path}/mirror")
    assert "no repository is where BOOTMATRIX_DEBIAN_MIRROR says" in failure()
    for path, data in apt_suite("stable", "non-free-firmware", NAME, {VERSION: PACKAGE}).items():
        (file := tmp_path / f"mirror{path}").parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    assert fetch_package(NAME, VERSION).read_bytes() == PACKAGE
