"""The real image, with no guest booted to the end."""

from bootmatrix.virtual import qemu
from bootmatrix.virtual.guests import GUESTS, QUICK_GUESTS
from bootmatrix.virtual.image import ensure_image
from bootmatrix.virtual.power import create_guest


def test_the_boot_probe_tells_a_kernel_that_boots_from_one_that_does_not(tmp_path):
    kernel, cpu = ensure_image(print).kernel, GUESTS["zen"].cpu
    assert qemu.boots_kernel(qemu.EMULATION, kernel, cpu, time_limit=600)
    (tmp_path / "broken").write_bytes(b"not a kernel")
    assert not qemu.boots_kernel(qemu.EMULATION, tmp_path / "broken", cpu, time_limit=600)


def test_each_guest_has_its_own_host_key(tmp_path, monkeypatch):
    image = ensure_image(print)
    monkeypatch.setenv("BOOTMATRIX_CACHE", str(tmp_path / "a cache, 100%"))
    for guest in QUICK_GUESTS:
        guest.folder.mkdir()
        create_guest(guest, image, guest.preferred_port)
    assert len({(guest.folder / "known_hosts").read_text().split()[2] for guest in QUICK_GUESTS}) == 4
