---
- name: Install GCC and make
  bootmatrix.lab.packages:
    names: [gcc, make, glibc-devel, tar, gzip]
    apt: [gcc, make, libc6-dev]

- name: Install the source of Lua
  bootmatrix.lab.tool:
    file: lua-source.tar.gz
    url: https://www.lua.org/ftp/lua-5.4.7.tar.gz
    sha256: 9fbf5e28ef86c69858f6d3d34eccc32e911c1a28b4120ff3e84aaa70cfbf1e30

- name: Install the program that stands in for make on Windows
  bootmatrix.lab.program:
    windows: run_jobs.c
