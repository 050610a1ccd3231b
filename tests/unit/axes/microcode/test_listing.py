import json

from support.microcode import amd_container, intel_update

from bootmatrix.axes.microcode.sources import Source, read_joined
from bootmatrix.outputs.microcode_text import source_data, source_text

INTEL = intel_update(0x506E3, 0xF0, further=[(0x6F2, 0x01)])
AMD = amd_container(0xA00F11, 0xA0011DE)


def source_of(data):
    return Source("given.deb", "ab" * 32, read_joined(data))


def test_the_table_has_a_row_for_each_cpu_that_an_update_serves(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert source_text(source_of(INTEL)).splitlines() == [
        "given.deb: 1 update for 2 CPUs",
        f"sha256 {'ab' * 32}",
        "",
        "CPU       signature  platforms  revision  date        generation",
        "06-0f-02      0x6f2       0x01      0xf0  2019-05-14",
        "06-5e-03    0x506e3       0x36      0xf0  2019-05-14  Skylake",
    ]


def test_amds_table_has_no_platforms_but_the_bios_that_a_patch_needs(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert source_text(source_of(AMD)).splitlines()[3:] == [
        "CPU       signature   revision  date        generation  needs BIOS",
        "19-01-01   0xa00f11  0xa0011de  2019-05-14  Zen 3        0xa0011db",
    ]


def test_the_data_is_json():
    data = json.loads(json.dumps(source_data(source_of(INTEL))))
    assert (data["name"], data["sha256"], len(data["updates"])) == ("given.deb", "ab" * 32, 2)
    assert data["updates"][1] == {
        "vendor": "GenuineIntel",
        "cpu": "06-5e-03",
        "signature": "0x506e3",
        "platforms": "0x36",
        "revision": "0xf0",
        "date": "2019-05-14",
        "generation": "Skylake",
        "lowest_bios_revision": None,
    }
