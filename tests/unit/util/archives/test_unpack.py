import gzip
import hashlib
import os
import tracemalloc

import pytest
from support.packages import COMPRESSORS, HardLink, Symlink, deb, rpm, rpm_around

from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.archives.unpack import is_package, unpack_package
from bootmatrix.util.errors import BootmatrixError, InputError

FILES = {"./boot/vmlinuz": hashlib.shake_128().digest(3001), "./usr/share/doc/empty": b""}


@pytest.fixture
def unpack(tmp_path):
    def unpacked(data):
        (tmp_path / "the package").write_bytes(data)
        unpack_package(tmp_path / "the package", tmp_path / "out")
        return tmp_path / "out"

    return unpacked


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("pack", [deb, rpm])
def test_each_format_and_compression_gives_the_files_back(unpack, tmp_path, pack, compression):
    out = unpack(pack(FILES, compression))
    assert {name: (out / name).read_bytes() for name in FILES} == FILES
    assert is_package(tmp_path / "the package")


def test_links_that_stay_inside_are_kept(unpack):
    links = {"a/hard": HardLink("./a/file"), "b/soft": Symlink("../a/file"), "lib": Symlink("a")}
    out = unpack(deb({"./": None, "empty": None, "./a/file": b"text", "a/file": HardLink("a/file")} | links))
    assert (out / "a/hard").samefile(out / "a/file")
    assert [str((out / name).readlink()) for name in ("b/soft", "lib")] == ["../a/file", "a"]
    assert (out / "lib/hard").read_bytes() == b"text"
    assert (out / "empty").is_dir()


def test_links_that_lead_out_are_dropped_and_nothing_is_written_through_them(unpack, tmp_path):
    (tmp_path / "mine").write_text("untouched")
    files = {
        "absolute": Symlink(str(tmp_path / "mine")),
        "up": Symlink("../mine"),
        "here": Symlink("."),
        "parent": Symlink("here/.."),
        "parent/planted": Symlink("mine"),
        "door": Symlink(".."),
        "door/mine": b"overwritten",
        "hard": HardLink("../mine"),
    }
    out = unpack(deb(files))
    assert sorted(path.name for path in out.iterdir()) == ["door", "here"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine", "out", "the package"]
    assert (tmp_path / "mine").read_text() == "untouched"


def test_a_name_that_leads_out_is_refused(unpack, tmp_path):
    with pytest.raises(InputError, match=r"the package: .*'a/\.\./\.\./x' leads out"):
        unpack(deb({"a/../../x": b"text"}))
    assert not (tmp_path / "x").exists()


def test_a_link_already_in_the_destination_is_not_written_through(unpack, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "mine").write_text("untouched")
    (tmp_path / "out/file").symlink_to("../mine")
    assert (unpack(deb({"/file": b"new"})) / "file").read_bytes() == b"new"
    assert (tmp_path / "mine").read_text() == "untouched"


def test_programs_stay_executable_but_lose_set_id_bits(unpack):
    assert (unpack(deb({"program": b"x"}, mode=0o6777)) / "program").stat().st_mode & 0o7777 == 0o755


@pytest.mark.parametrize(
    "data",
    [deb(FILES, ""), *(pack(FILES, kind) for pack in (deb, rpm) for kind in COMPRESSORS)],
    ids=lambda _: "",
)
def test_a_package_cut_anywhere_is_refused_with_its_name(unpack, data):
    for size in [*range(0, len(data), 211), len(data) - 2]:
        with pytest.raises(InputError, match="the package: "):
            unpack(data[:size])


@pytest.mark.parametrize("data", [deb(FILES, "gz"), deb(FILES, "xz"), rpm(FILES)], ids=["gz", "xz", "rpm"])
def test_a_changed_byte_is_noticed(unpack, data):
    with pytest.raises(InputError, match="the package: truncated or damaged"):
        unpack(data[:-900] + bytes([data[-900] ^ 1]) + data[-899:])


@pytest.mark.parametrize("data", [b"<html>Not found</html>", b"!<arch>\nlibrary.o/      "])
def test_a_foreign_file_is_refused_with_its_name(unpack, tmp_path, data):
    with pytest.raises(InputError, match=r"the package: neither a \.deb nor an \.rpm"):
        unpack(data)
    assert not is_package(tmp_path / "the package")
    assert not is_package(tmp_path)


def test_an_rpm_in_the_v6_format_is_not_called_damaged(unpack):
    with pytest.raises(InputError, match=r"v6 format.*rpm2archive"):
        unpack(rpm_around(gzip.compress(b"07070X00000000")))


def test_a_missing_package_and_a_blocked_destination_are_told_apart(unpack, tmp_path):
    with pytest.raises(InputError, match=r"absent\.deb: cannot be read"):
        unpack_package(tmp_path / "absent.deb", tmp_path / "elsewhere")
    (tmp_path / "out").write_text("a file")
    with pytest.raises(BootmatrixError, match="cannot be unpacked into"):
        unpack(deb(FILES))


@pytest.mark.parametrize("pack", [deb, rpm])
def test_a_large_file_is_never_held_in_memory(unpack, pack):
    data = pack({"large": os.urandom(1 << 16) * 512}, "zst")
    tracemalloc.start()
    try:
        out = unpack(data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (out / "large").stat().st_size == 32 << 20
    assert peak < 8 << 20


def test_the_checksum_of_a_file(tmp_path):
    (tmp_path / "file").write_bytes(b"text")
    assert sha256_of(tmp_path / "file") == hashlib.sha256(b"text").hexdigest()
