---
# `make collection` builds the tarball. It needs the Python package of the same version beside it.
namespace: bootmatrix
name: lab
version: 0.1.0
readme: README.md
authors:
  - The bootmatrix maintainers
description: Measure what CPU mitigations cost on your own machines, with proof of every boot
license:
  - GPL-3.0-or-later
tags:
  - linux
  - windows
  - infrastructure
  - benchmark
build_ignore:
  - ".*"
  - "*/__pycache__"
  - "*.lock"
  - "*.toml"
  - Makefile
  - ansible.cfg
  - matrix.yml
  - benchmarks
  - dashboards/generator
  - dev
  - dist
  - molecule
  - results
  - scripts
  - src
  - tests
