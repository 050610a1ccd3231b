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
              bootmatrix_peer: zen
              bootmatrix_peer_address: 10.0.3.1
        amd:
          hosts:
            zen:
    linux:
      children:
        guests:
