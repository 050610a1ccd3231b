import shutil
import subprocess
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.workloads.tool import find_tool, read_arguments


@pytest.fixture
def maker(tmp_path, monkeypatch):
    """The arguments of a tool that a server on loopback offers."""
    monkeypatch.setenv("BOOTMATRIX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "tools").mkdir()
    with zipfile.ZipFile(tmp_path / "Bench.ZIP", "w") as archive:
        for name in ("x86/bench.exe", "amd64/Bench.exe", "amd64/bench.dll"):
            archive.writestr(name, name)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield {
            "program": "bench.exe",
            "beside": ["bench.dll"],
            "url": f"http://127.0.0.1:{server.server_port}/Bench.ZIP",
            "sha256": sha256_of(tmp_path / "Bench.ZIP").upper(),
            "member": "amd64/bench.exe",
        }
        server.shutdown()


def contents(arguments, folder=None):
    files = find_tool(read_arguments(arguments), folder and str(folder)).fetch()
    return {name: file.read_text() for name, file in files.items()}


def test_a_download_is_unpacked_and_kept(maker, tmp_path):
    expected = {"bench.exe": "amd64/Bench.exe", "bench.dll": "amd64/bench.dll"}
    assert contents(maker) == expected
    (tmp_path / "Bench.ZIP").unlink()
    assert contents(maker) == expected


@pytest.mark.skipif(not all(map(shutil.which, ["wixl", "msiextract"])), reason="needs wixl and msitools")
def test_an_msi_is_unpacked(maker, tmp_path):
    (tmp_path / "packed.exe").write_text("the program")
    (tmp_path / "packed.wxs").write_text("""
        <Wix xmlns="http://schemas.microsoft.com/wix/2006/wi">
        <Product Id="*" Name="P" Language="1033" Version="1.0" Manufacturer="M"
                 UpgradeCode="11111111-2222-3333-4444-555555555555">
        <Package Compressed="yes"/><Media Id="1" Cabinet="p.cab" EmbedCab="yes"/>
        <Directory Id="TARGETDIR" Name="SourceDir"><Directory Id="D" Name="deep">
        <Component Id="C" Guid="*"><File Id="F" Name="packed.exe" Source="packed.exe"/></Component>
        </Directory></Directory><Feature Id="All" Level="1"><ComponentRef Id="C"/></Feature>
        </Product></Wix>""")
    subprocess.run(["wixl", "-o", "packed.msi", "packed.wxs"], cwd=tmp_path, check=True)
    package = tmp_path / "packed.msi"
    tool = {"program": "packed.exe", "url": package.as_uri(), "sha256": sha256_of(package)}
    assert contents(tool) == {"packed.exe": "the program"}


def test_the_labs_own_copy_wins_but_must_be_whole(maker, tmp_path):
    (tmp_path / "tools/BENCH.EXE").write_text("ours")
    with pytest.raises(BootmatrixError, match=r"bench\.exe needs bench\.dll"):
        contents(maker, tmp_path / "tools")
    (tmp_path / "tools/bench.dll").write_text("ours too")
    assert contents(maker, tmp_path / "tools") == {"bench.exe": "ours", "bench.dll": "ours too"}


def test_the_makers_file_in_the_folder_is_checked_and_used(maker, tmp_path):
    (tmp_path / "Bench.ZIP").rename(tmp_path / "tools/Bench.ZIP")
    assert contents(maker, tmp_path / "tools")["bench.exe"] == "amd64/Bench.exe"
    (tmp_path / "tools/Bench.ZIP").write_text("another")
    with pytest.raises(BootmatrixError, match="is not the file that the role pins"):
        contents(maker, tmp_path / "tools")


def test_a_download_with_another_checksum_is_not_kept(maker, tmp_path):
    with pytest.raises(BootmatrixError, match=r"and not 0{64}\. Put bench\.exe and bench\.dll in a folder"):
        contents(maker | {"sha256": "0" * 64})
    assert not any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


def test_a_download_that_is_gone_names_the_file_to_supply(maker, tmp_path):
    (tmp_path / "Bench.ZIP").unlink()
    with pytest.raises(
        BootmatrixError, match=f"no such file. Put bench.exe and bench.dll in {tmp_path}/tools"
    ):
        contents(maker, tmp_path / "tools")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"url": None, "sha256": None}, "names no download of bench.exe. Put .* bootmatrix_tools"),
        ({"sha256": None}, "url and sha256 go together"),
        ({"program": "../bench.exe"}, "program: String should match"),
        ({"member": "arm64/bench.exe"}, "has 0 files named arm64/bench.exe"),
        ({"member": None}, "has 2 files named bench.exe"),
    ],
)
def test_mistakes_in_a_role(maker, changes, cause):
    with pytest.raises(BootmatrixError, match=cause):
        contents(maker | changes)


def test_a_folder_of_tools_that_is_absent_is_not_passed_over(maker, tmp_path):
    with pytest.raises(BootmatrixError, match="Correct bootmatrix_tools"):
        contents(maker, tmp_path / "typo")
