---
# The controller as an image for AWX and ansible-runner. docs/guides/awx.md says how to build it.
version: 3

images:
  # ansible-builder installs system packages with dnf. Fedora has all of these without added repositories.
  base_image:
    name: quay.io/fedora/fedora:43

dependencies:
  python_interpreter:
    package_system: python3
    python_path: /usr/bin/python3
  ansible_core:
    package_pip: ansible-core>=2.19
  ansible_runner:
    package_pip: ansible-runner>=2.4
  # For Windows hosts.
  python:
    - pypsrp
    - pywinrm
  system:
    - openssh-clients
    - sshpass
    # The workloads' programs are built on the controller, and linked statically.
    - gcc
    - glibc-static
    - mingw64-gcc
    - mingw64-winpthreads-static
    # Packages are fetched for Debian and Ubuntu hosts that have no route to a mirror.
    - apt
    - gnupg2

additional_build_files:
  - src: dist/bootmatrix-*.whl
    dest: bootmatrix
  - src: requirements.lock
    dest: bootmatrix

additional_build_steps:
  append_final:
    # The wheel carries the collection bootmatrix.lab, and brings the collections that it uses.
    - COPY _build/bootmatrix /opt/bootmatrix
    - RUN $PYCMD -m pip install --no-cache-dir --constraint /opt/bootmatrix/requirements.lock /opt/bootmatrix/*.whl
    # ansible-runner replaces the stdout callback with its own, which prints through the one named here.
    - ENV ORIGINAL_STDOUT_CALLBACK=bootmatrix.lab.progress
