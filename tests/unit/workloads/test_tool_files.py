import gzip
import hashlib
import zipfile

import pytest
from support.local_shell import LocalShell
from support.packages import served, tar

from bootmatrix.targets.linux.target import Linux
from bootmatrix.targets.windows.workloads import without_tarball
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.workloads.tool import find_source, find_tool, read_arguments

TARBALL = gzip.compress(tar({"./bench-1.0": None, "./bench-1.0/src/main.c": b"int main;"}), mtime=0)
CHECKSUM = hashlib.sha256(TARBALL).hexdigest()


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("BOOTMATRIX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "tools").mkdir()
    with served() as site:
        site.add({"/bench-1.0.tar.gz": TARBALL})
        yield site


def wanted(site, **changes):
    usual = {"file": "bench.tar.gz", "url": f"{site.url}/bench-1.0.tar.gz", "sha256": CHECKSUM.upper()}
    return read_arguments(usual | changes)


def install(site, folder, role="workload_bench", **changes):
    delivery = find_tool(wanted(site, **changes), str(folder / "tools"))
    return Linux().install_files(LocalShell(folder), delivery, role)


def test_a_file_is_sent_once_and_again_if_damaged(site, tmp_path):
    copy = tmp_path / "host/bin/bench.tar.gz"
    first = install(site, tmp_path)
    assert (first.changed, first.version) == (True, f"bench.tar.gz {CHECKSUM[:12]}")
    assert not install(site, tmp_path).changed
    copy.write_text("damaged")
    assert install(site, tmp_path) == first
    assert (copy.read_bytes(), len(site.requests)) == (TARBALL, 1)


def test_a_host_that_has_the_file_needs_no_download(site, tmp_path, monkeypatch):
    install(site, tmp_path)
    monkeypatch.setenv("BOOTMATRIX_CACHE", str(tmp_path / "empty"))
    assert (install(site, tmp_path).changed, len(site.requests)) == (False, 1)


def test_the_labs_own_copy_wins_and_is_another_version(site, tmp_path):
    pinned = install(site, tmp_path)
    (tmp_path / "tools/bench.tar.gz").write_text("ours")
    assert install(site, tmp_path).version != pinned.version
    assert (tmp_path / "host/bin/bench.tar.gz").read_text() == "ours"


def test_a_file_with_another_checksum_never_reaches_the_host(site, tmp_path):
    with pytest.raises(BootmatrixError, match=r"and not 0{64}\. Put bench\.tar\.gz in "):
        install(site, tmp_path, sha256="0" * 64)
    (tmp_path / "tools/bench-1.0.tar.gz").write_text("another")
    with pytest.raises(BootmatrixError, match="is not the file that the role pins"):
        install(site, tmp_path)
    assert list((tmp_path / "host/bin").iterdir()) == []


def test_two_roles_cannot_share_a_name(site, tmp_path):
    install(site, tmp_path)
    with pytest.raises(BootmatrixError, match="belongs to the role workload_bench"):
        install(site, tmp_path, role="workload_other")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"file": "../bench.jar"}, "file: String should match"),
        ({"sha256": None}, "url and sha256 go together"),
        ({"url": "http://127.0.0.1/"}, "must end in the name of a file"),
        ({"member": "bench.jar"}, "member: Extra inputs"),
        ({"source": "page.html"}, "file: Extra inputs"),
        ({"url": None, "sha256": None}, "names no download of bench.tar.gz"),
    ],
)
def test_mistakes_in_a_role(site, tmp_path, changes, cause):
    with pytest.raises(BootmatrixError, match=cause):
        install(site, tmp_path, **changes)


def test_windows_gets_a_tarball_as_a_zip(site):
    delivery = without_tarball(find_tool(wanted(site), None))
    with zipfile.ZipFile(delivery.fetch()["bench.zip"]) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            "bench-1.0/src/main.c": b"int main;"
        }
    assert without_tarball(find_tool(wanted(site, file="bench.jar"), None)).files == ["bench.jar"]


@pytest.mark.parametrize("content", [b"<html>", TARBALL[: len(TARBALL) // 2]])
def test_a_tarball_that_is_not_whole_is_named(site, tmp_path, content):
    (tmp_path / "tools/bench.tar.gz").write_bytes(content)
    with pytest.raises(BootmatrixError, match=r"bench\.tar\.gz is not a whole tar archive"):
        without_tarball(find_tool(wanted(site), str(tmp_path / "tools"))).fetch()


def test_a_c_file_comes_from_its_pinned_archive_or_from_the_lab(site, tmp_path):
    wanted = {"file": "main.c", "url": f"{site.url}/bench-1.0.tar.gz", "sha256": CHECKSUM}
    source = find_source(wanted, None)
    assert (source.name, source.read_text()) == ("main.c", "int main;")
    with pytest.raises(BootmatrixError, match=r"bench-1\.0\.tar\.gz has 0 files named other\.c"):
        find_source(wanted | {"file": "other.c"}, None)
    with pytest.raises(BootmatrixError, match=r"bootmatrix\.lab\.program are wrong"):
        find_source({"url": wanted["url"]}, None)
    (tmp_path / "tools/main.c").write_text("ours")
    assert find_source(wanted, str(tmp_path / "tools")).read_text() == "ours"
