---
- name: Install PostMark where a package has it
  bootmatrix.lab.packages:
    names: [postmark]
    dnf: [[postmark], []]
    zypper: [[postmark], []]
  register: __workload_postmark_package

- name: Build PostMark
  bootmatrix.lab.program:
    file: postmark-1.53.c
    url: https://deb.debian.org/debian/pool/main/p/postmark/postmark_1.53.orig.tar.gz
    sha256: 8a88fd322e1c5f0772df759de73c42aa055b1cd36cbba4ce6ee610ac5a3c47d3
    # From 14 on, GCC otherwise refuses C of this age.
    flags: [-std=gnu89]
  when: __workload_postmark_package.version is not defined
