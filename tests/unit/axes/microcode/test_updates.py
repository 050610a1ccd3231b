import pytest
from support.microcode import amd_container, intel_update

from bootmatrix.axes.microcode.sources import read_joined
from bootmatrix.axes.microcode.updates import chosen, family_model_stepping, iso_date, signature

INTEL, AMD = "GenuineIntel", "AuthenticAMD"
SKYLAKE, MILAN = 0x506E3, 0xA00F11


def revisions(files, *cpu):
    return [update.revision for update in chosen(read_joined(b"".join(files)), *cpu)]


@pytest.mark.parametrize(
    ("numbers", "eax"),
    [((6, 94, 3), 0x506E3), ((15, 4, 10), 0xF4A), ((19, 1, 0), 0x400F10), ((23, 113, 0), 0x870F10)],
)
def test_signatures_of_both_vendors(numbers, eax):
    assert signature(*numbers) == eax
    assert family_model_stepping(eax) == numbers


def test_dates_also_with_the_day_first():
    assert [iso_date(0x05142019), iso_date(0x13092011)] == ["2019-05-14", "2011-09-13"]


def test_the_highest_revision_for_this_cpu_wins_wherever_it_stands():
    files = [intel_update(SKYLAKE, revision) for revision in (0xC6, 0xF0, 0xCC)]
    files.append(intel_update(SKYLAKE + 1, 0xFF))
    assert revisions(files, INTEL, SKYLAKE, 2) == [0xF0]
    assert revisions(files, INTEL, SKYLAKE, 1) == []
    assert revisions(files, AMD, SKYLAKE, 2) == []


def test_an_unknown_platform_gets_the_newest_for_each_one_once():
    masks = {0x10: 0x03, 0x20: 0x06, 0x05: 0x02}
    files = [intel_update(SKYLAKE, revision, mask) for revision, mask in masks.items()]
    assert revisions(files * 2, INTEL, SKYLAKE, None) == [0x10, 0x20]
    assert [revisions(files, INTEL, SKYLAKE, bit) for bit in (1, 2, 4)] == [[0x10], [0x20], [0x20]]


def test_each_cpu_in_the_extended_table_has_its_own_platforms():
    files = [intel_update(0x90672, 0x3E, 0x01, further=[(0x90672, 0x01), (0xB06F2, 0x04)])]
    assert revisions(files, INTEL, 0xB06F2, 4) == revisions(files, INTEL, 0x90672, 1) == [0x3E]
    assert revisions(files, INTEL, 0xB06F2, 1) == []


def test_an_empty_mask_fits_a_cpu_without_platforms_and_a_full_one_does_not():
    files = [intel_update(0x632, 2, 0), intel_update(0x632, 3, 0xFF)]
    assert revisions(files, INTEL, 0x632, 0) == [2]
    assert revisions(files[:1], INTEL, 0x632, 1) == revisions(files[:1], INTEL, 0x632, None) == [2]


def test_a_revision_with_the_top_bit_counts_as_high_as_it_does_in_linux():
    files = [intel_update(SKYLAKE, 0x80000001), intel_update(SKYLAKE, 0xF0)]
    assert revisions(files, INTEL, SKYLAKE, 2) == [0x80000001]


@pytest.mark.parametrize("platform", [None, 0, 1])
def test_before_zen_the_table_says_which_cpu_a_patch_is_for(platform):
    assert revisions([amd_container(0x610F01, 0x6001119)], AMD, 0x610F01, platform) == [0x6001119]


def test_from_zen_on_the_revision_says_it():
    files = [amd_container(0x800F11, 0x8001250)]
    assert revisions(files, AMD, 0x800F11, None) == []
    assert revisions(files, AMD, 0x800F12, None) == [0x8001250]


def test_a_patch_that_is_tied_to_a_chipset_is_never_chosen():
    assert revisions([amd_container(0x100F22, 0x1000083, chipset=0x1022)], AMD, 0x100F22, None) == []


@pytest.mark.parametrize(
    ("bios", "expected"),
    [(None, 0xA0011DE), (0xA001173, 0xA0011D5), (0xA0011DA, 0xA0011D5), (0xA0011DB, 0xA0011DE)],
)
def test_a_bios_without_the_signing_fix_gets_the_older_of_two_patches(bios, expected):
    files = [amd_container(MILAN, 0xA0011D5), amd_container(MILAN, 0xA0011DE, 0xA0011D9)]
    assert revisions(files, AMD, MILAN, None, bios) == [expected]


def test_a_cpu_that_is_newer_than_our_table_goes_by_the_patchs_header():
    files = [amd_container(0xC00F10, 0xC001020, 0xC001010)]
    assert revisions(files, AMD, 0xC00F10, None, 0xC00100F) == []
    assert revisions(files, AMD, 0xC00F10, None, 0xC001010) == [0xC001020]
