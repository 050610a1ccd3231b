import io

import pytest
from support.microcode import amd_container, intel_update

from bootmatrix.axes.microcode.sources import read_joined
from bootmatrix.axes.microcode.updates import early_image
from bootmatrix.util.archives import cpio
from bootmatrix.util.archives.members import File

INTEL = [intel_update(0x506E3, 0xF0, 0x02), intel_update(0x506E3, 0xCC, 0x04)]


def files_of(image):
    members = cpio.members(io.BytesIO(image))
    return {member.name: member.content.read() for member in members if isinstance(member, File)}


def test_intel_updates_lie_unchanged_on_16_byte_boundaries():
    image = early_image(read_joined(b"".join(INTEL)))
    assert files_of(image) == {"kernel/x86/microcode/GenuineIntel.bin": b"".join(INTEL)}
    assert [image.index(update) % 16 for update in INTEL] == [0, 0]
    assert len(image) % 512 == 0


def test_order_and_repeats_do_not_change_the_image():
    updates = read_joined(b"".join(INTEL))
    assert early_image(updates) == early_image(updates[::-1] * 2)


@pytest.mark.parametrize(
    "container", [amd_container(0x800F12, 0x8001250), amd_container(0x610F01, 0x6001119)]
)
def test_an_amd_patch_gets_a_container_with_its_own_table(container):
    wanted, _ = read_joined(container + amd_container(0x830F10, 0x830107C))
    assert files_of(early_image([wanted])) == {"kernel/x86/microcode/AuthenticAMD.bin": container}


@pytest.mark.parametrize("data", [b"", INTEL[0] + amd_container(0x800F12, 0x8001250)], ids=["none", "mixed"])
def test_an_image_is_for_one_vendor(data):
    with pytest.raises(ValueError, match="one vendor"):
        early_image(read_joined(data))
