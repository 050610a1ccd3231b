---
# The stock guests: Debian as its installer leaves it. A sweep builds and starts those that it needs.
lab:
  children:
    guests:
      children:
        intel:
          hosts:
            stock:
            lvm:
            raid:
            btrfs:
            secureboot:
            uki:
    linux:
      children:
        guests:
