import io
import os
import struct
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.microcode import amd_container, intel_update
from support.packages import COMPRESSORS, deb, rpm, tar

from bootmatrix.axes.microcode import sources
from bootmatrix.axes.microcode.sources import read_joined, read_source
from bootmatrix.axes.microcode.updates import early_image
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import InputError

INTEL = intel_update(0x506E3, 0xF0, further=[(0x406E3, 0xC0)])
AMD = amd_container(0x800F12, 0x8001250)
BOTH = [0x8001250, 0xF0]
OTHERS = {
    "README": b"Microcode patches in microcode_amd.bin\n",
    "microcode_amd.bin.asc": b"-----BEGIN PGP SIGNATURE-----\n",
    "changelog.gz": COMPRESSORS["gz"](b"text"),
    "empty": b"",
    "wifi.ucode": b"\1\0\0\0" * 64,
    "sound.bin": b"\x5d\0\0" + bytes(range(200)),
}
TREE = OTHERS | {"06-5e-03.initramfs": INTEL, "06-4e-03": INTEL, "amd.bin.xz": COMPRESSORS["xz"](AMD)}


def as_text(update):
    words = [f"0x{word:08x}," for (word,) in struct.iter_unpack("<I", update)]
    lines = ("\t".join(words[at : at + 4]) for at in range(0, len(words), 4))
    return "\r\n".join(["/+++", "/\tCopyright, 0x1", "/---", "/* m36506e3.inc */", *lines, ""]).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def revisions(path):
    return [update.revision for update in read_source(path).updates]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BOOTMATRIX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def write(tmp_path):
    def written(data, name="given.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return written


FORMS = {
    "intel": (INTEL, [0xF0]),
    "amd": (AMD, [0x8001250]),
    "text": (as_text(INTEL + intel_update(0x906E9, 0xB4)), [0xF0, 0xB4]),
    "joined": (AMD + AMD + INTEL + AMD, BOTH),
    "deb": (deb(TREE), BOTH),
    "rpm": (rpm(TREE), BOTH),
    "tar.gz": (COMPRESSORS["gz"](tar(TREE)), BOTH),
    "zip": (zipped(TREE), BOTH),
    "initrd": (early_image(read_joined(AMD)) + early_image(read_joined(INTEL)) + b"\x1f\x8b rest", BOTH),
} | {kind: (compress(INTEL), [0xF0]) for kind, compress in COMPRESSORS.items()}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_is_known_by_its_content(write, form):
    data, expected = FORMS[form]
    source = read_source(file := write(data))
    assert [update.revision for update in source.updates] == expected
    assert (source.name, source.sha256, source.updates[0].date) == (
        "given.txt",
        sha256_of(file),
        "2019-05-14",
    )


@pytest.mark.parametrize("form", ["intel", "amd", "deb", "rpm", "tar.gz", "zip", *COMPRESSORS])
def test_a_file_cut_anywhere_is_refused_with_its_name(write, form):
    data = FORMS[form][0]
    for size in [*range(0, 64, 4), *range(64, len(data), 173), len(data) - 2]:
        with pytest.raises(InputError, match=r"given\.txt: "):
            read_source(write(data[:size]))


DAMAGED = {
    "cut": (INTEL[:1000], "has 1000 of its 2048 bytes"),
    "cut header": (INTEL[:20], "ends early"),
    "data": (flipped(INTEL, 500), "revision 0xf0 for CPU 0x506e3 fails its checksum"),
    "table": (flipped(INTEL, 2040), "table of further CPUs"),
    "sizes": (flipped(INTEL, 31), "sizes .* are impossible"),
    "junk": (INTEL + b"junk", "from byte 2048 on"),
    "cut patch": (AMD[:-1], "ends early"),
    "no patch": (AMD[:44], "no patch follows"),
    "cut text": (as_text(INTEL)[:-8], "neither a comment nor"),
    "xz": (flipped(COMPRESSORS["xz"](AMD), 300), "Corrupt"),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_damaged_microcode_is_refused_even_beside_good_files(write, damage):
    data, cause = DAMAGED[damage]
    write(AMD, "folder/good")
    with pytest.raises(InputError, match=f"folder/bad: truncated or damaged .*{cause}"):
        read_source(write(data, "folder/bad").parent)
    with pytest.raises(InputError, match=f"given.txt: lib/bad: truncated or damaged .*{cause}"):
        read_source(write(deb({"./lib/good": AMD, "./lib/bad": data})))


@pytest.mark.parametrize("data", [*OTHERS.values(), deb(OTHERS), tar(OTHERS)], ids=lambda _: "")
def test_a_source_without_microcode_is_refused_with_its_name(write, data):
    file = write(data, "folder/foreign")
    for path in (file, file, file.parent):
        with pytest.raises(InputError, match=f"{path.name}: holds no CPU microcode"):
            read_source(path)


def test_a_missing_path_and_a_pipe_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"absent: cannot be read \(No such file"):
        read_source(tmp_path / "absent")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe: neither a regular file nor a folder"):
        read_source(tmp_path / "pipe")


def test_a_folders_checksum_depends_on_its_updates_only(write, tmp_path):
    for name, data in TREE.items():
        write(data, f"one/deep/{name}")
    (tmp_path / "one/deep/loop").symlink_to("..")
    (tmp_path / "one/dangling").symlink_to("absent")
    write(rpm({"amd": AMD}), "two/a.rpm")
    write(as_text(INTEL), "two/microcode.dat")
    one, two = read_source(tmp_path / "one"), read_source(tmp_path / "two")
    assert (one.name, one.sha256, one.updates) == ("one", two.sha256, two.updates)
    write(intel_update(0x506E3, 0xCC), "two/older")
    assert read_source(tmp_path / "two").sha256 != one.sha256


def test_a_package_is_unpacked_once(write, monkeypatch):
    old_amd = amd_container(0x610F01, 0x6001119)
    package = write(deb(TREE | {"old": old_amd, "new": amd_container(0xA00F11, 0xA0011DE, 0xA0011D9)}))
    with ThreadPoolExecutor(4) as pool:
        first = list(pool.map(read_source, [package] * 4))
    monkeypatch.delattr(sources, "package_members")
    assert first == [read_source(package)] * 4


def test_a_damaged_or_unusable_cache_does_not_change_the_answer(write, cache, monkeypatch):
    package = write(deb(TREE))
    read_source(package)
    (kept,) = (cache / "microcode/unpacked").iterdir()
    kept.write_bytes(kept.read_bytes()[: -len(INTEL)])
    assert revisions(package) == BOTH
    monkeypatch.setenv("BOOTMATRIX_CACHE", str(package / "under a file"))
    assert revisions(package) == BOTH
