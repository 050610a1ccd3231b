---
# The virtual fleet: QEMU guests on this machine. A sweep starts those that it needs.
lab:
  children:
    guests:
      children:
        intel:
          hosts:
            sandybridge:
            haswell:
              ansible_user: lab
            skylake:
        amd:
          hosts:
            zen:
    linux:
      children:
        guests:
