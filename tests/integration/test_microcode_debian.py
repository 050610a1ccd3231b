"""Debian's real packages against iucode_tool, cpio, dpkg-deb and gpgv. Needs a Debian mirror.

iucode_tool only lists and writes files here. It is never told to scan this machine or to load anything.
"""

import gzip
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.microcode import debian_package, intel_update
from support.scripts import import_script

from bootmatrix.axes.microcode import download
from bootmatrix.axes.microcode.repositories import signed_text
from bootmatrix.axes.microcode.sources import read_source
from bootmatrix.axes.microcode.updates import chosen, early_image, signature
from bootmatrix.util import web
from bootmatrix.util.archives.unpack import unpack_package
from bootmatrix.util.errors import InputError

INTEL, AMD = "GenuineIntel", "AuthenticAMD"
PLATFORMS = [1 << bit for bit in range(8)]
LISTED = re.compile(r"sig (0x\w+), pf_mask (0x\w+), (\S+), rev (0x\w+)")


def program(package, name):
    folder = import_script("debian_package").unpacked(package)
    path = next(path for path in folder.glob(f"**/*bin/{name}") if not path.is_symlink())

    def run(*arguments, **options):
        return subprocess.run([path, *arguments], capture_output=True, check=True, **options)

    return run


@pytest.fixture(scope="module")
def iucode_tool():
    run = program("iucode-tool", "iucode_tool")

    def listed(*arguments):
        rows = LISTED.findall(run(*arguments, text=True).stdout)
        return [(int(cpu, 16), int(mask, 16), date, int(revision, 16)) for cpu, mask, date, revision in rows]

    return listed


def extracted(package, folder):
    """By dpkg, so that the reference owes nothing to our code."""
    subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    return folder


@pytest.fixture(scope="module")
def intel_folder(tmp_path_factory):
    root = extracted(debian_package("intel-microcode"), tmp_path_factory.mktemp("intel"))
    return next(root.glob("**/firmware/intel-ucode"))


@pytest.fixture(scope="module")
def intel():
    return read_source(debian_package("intel-microcode")).updates


@pytest.fixture(scope="module")
def amd():
    return read_source(debian_package("amd64-microcode")).updates


def test_every_intel_cpu_and_platform_gets_the_revision_that_iucode_tool_selects(
    iucode_tool, intel, intel_folder
):
    cpus = {row[0] for row in iucode_tool("--list-all", intel_folder)}
    assert len(cpus) > 100
    assert {target.signature for update in intel for target in update.targets} == cpus
    for platform in PLATFORMS:
        selection = [f"-s{cpu:#x},{platform:#x}" for cpu in cpus]
        theirs = {}
        # It also keeps an older update that serves further platforms.
        for cpu, _, date, revision in sorted(
            iucode_tool("--list", *selection, intel_folder), key=lambda row: row[3]
        ):
            theirs[cpu] = [(revision, date)]
        ours = {
            cpu: [(one.revision, one.date) for one in chosen(intel, INTEL, cpu, platform)] for cpu in cpus
        }
        assert theirs
        assert {cpu: found for cpu, found in ours.items() if found} == theirs


def test_iucode_tool_finds_the_chosen_updates_in_the_image_of_every_cpu(iucode_tool, intel, tmp_path):
    image = tmp_path / "early.cpio"
    for cpu in {target.signature for update in intel for target in update.targets}:
        updates = chosen(intel, INTEL, cpu, None)
        image.write_bytes(data := early_image(updates))
        found = {row[3] for row in iucode_tool("-tr", "--list-all", image) if row[0] == cpu}
        assert found == {update.revision for update in updates}
        assert {data.index(update.data) % 16 for update in updates} == {0}


def test_cpio_unpacks_both_vendors_images_without_a_warning(iucode_tool, intel, amd, tmp_path):
    cpio = program("cpio", "cpio")
    for updates in (chosen(intel, INTEL, 0x506E3, 2), chosen(amd, AMD, 0x830F10, None)):
        image = early_image(updates) + gzip.compress(b"an initramfs")
        assert cpio("--extract", "--quiet", input=image, cwd=tmp_path).stderr == b""
        assert read_source(tmp_path / f"kernel/x86/microcode/{updates[0].vendor}.bin").updates == updates
    (row,) = iucode_tool("--list", tmp_path / "kernel/x86/microcode/GenuineIntel.bin")
    assert row[0] == 0x506E3


def test_we_read_the_image_that_iucode_tool_writes(iucode_tool, intel, intel_folder, tmp_path):
    iucode_tool("-s0x506e3", f"--write-earlyfw={tmp_path}/theirs.cpio", intel_folder)
    assert read_source(tmp_path / "theirs.cpio").updates == chosen(intel, INTEL, 0x506E3, None)


def test_iucode_tool_accepts_the_made_up_updates_of_other_tests(iucode_tool, tmp_path):
    (tmp_path / "made-up").write_bytes(intel_update(0x506E3, 0xF0, further=[(0x406E3, 0xC0)]))
    assert iucode_tool("--list-all", tmp_path / "made-up") == [
        (0x506E3, 0x36, "2019-05-14", 0xF0),
        (0x406E3, 0xC0, "2019-05-14", 0xF0),
    ]


def test_amds_containers_have_the_revisions_that_the_package_announces(amd, tmp_path):
    """Debian leaves out AMD's README, and quotes its lines in the changelog, newest first."""
    documents = extracted(debian_package("amd64-microcode"), tmp_path) / "usr/share/doc/amd64-microcode"
    changelog = gzip.decompress(next(documents.glob("changelog*.gz")).read_bytes()).decode()
    announced = {}
    for *numbers, patch in re.findall(r"Family=(\w+) Model=(\w+) Stepping=(\w+): Patch=(\w+)", changelog):
        cpu = signature(*(int(number, 16) for number in numbers))
        announced[cpu] = max(announced.get(cpu, 0), int(patch, 16))
    assert len(announced) > 20
    assert {cpu: chosen(amd, AMD, cpu, None)[0].revision for cpu in announced} == announced


def test_the_ryzen_1700_gets_nothing_and_an_opteron_goes_by_the_table(amd):
    assert chosen(amd, AMD, signature(23, 1, 1), None) == []
    assert [update.revision for update in chosen(amd, AMD, signature(21, 2, 0), None)] == [0x6000852]


def test_a_package_and_its_unpacked_folder_hold_the_same(intel, intel_folder):
    assert read_source(intel_folder).updates == intel


def test_we_unpack_what_dpkg_does(tmp_path):
    def tree(root):
        return {path.relative_to(root): path.is_file() and path.read_bytes() for path in root.rglob("*")}

    package = debian_package("amd64-microcode")
    unpack_package(package, tmp_path / "ours")
    assert tree(tmp_path / "ours") == tree(extracted(package, tmp_path / "theirs"))


def test_half_of_a_real_package_or_file_is_refused_with_its_name(intel_folder, tmp_path):
    for whole in (debian_package("amd64-microcode"), next(intel_folder.glob("06-5e-03*"))):
        data = whole.read_bytes()
        (tmp_path / whole.name).write_bytes(data[: len(data) // 2])
        with pytest.raises(InputError, match=f"{re.escape(whole.name)}: .*truncated or damaged"):
            read_source(tmp_path / whole.name)


def test_a_suite_that_was_changed_after_debian_signed_it_is_refused(tmp_path):
    suite = download.deb_places("").repositories[0]
    if not (suite.keyring.is_file() and shutil.which("gpgv")):
        pytest.skip("needs gpgv and Debian's archive keyring")
    message = web.read(url := f"{suite.url}/dists/stable/InRelease")
    assert "Suite: stable" in signed_text(message, suite.keyring, url)
    unsigned = b"".join(message.partition(b"-----BEGIN PGP SIGNATURE-----\n")[:2])
    for changed in (message.replace(b"Suite: stable", b"Suite: stab1e"), unsigned):
        with pytest.raises(web.RepositoryError, match="its signature fails"):
            signed_text(changed, suite.keyring, url)
    (tmp_path / "no keys.gpg").touch()
    for keyring in (tmp_path / "no keys.gpg", Path("/absent")):
        assert "Suite: stable" in signed_text(message, keyring, url)
