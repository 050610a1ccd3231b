"""The virtual fleet: QEMU guests with real GRUB and real SSH."""
