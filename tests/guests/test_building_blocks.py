"""A playbook outside the checkout that reboots a real guest with the collection's public actions."""

import subprocess

from support.guests import BIN, CHECKOUT, PATIENCE, assert_home, boot_files, guest_up, users_environment

PLAYBOOK = """
- hosts: haswell
  gather_facts: false
  tasks:
    - bootmatrix.lab.mitigation_facts:
    - ansible.builtin.assert: {that: ansible_facts.mitigations.vulnerabilities.meltdown.active}
    - become: true
      block:
        - bootmatrix.lab.boot_once:
            config: {cmdline: pti=off, sysctl: {vm.swappiness: 7}}
          register: booted
        - ansible.builtin.raw: cat /proc/sys/vm/swappiness
          register: read
        - bootmatrix.lab.mitigation_facts:
        - ansible.builtin.assert:
            that:
              - booted.observed.vulnerabilities.meltdown == 'Vulnerable'
              - not ansible_facts.mitigations.vulnerabilities.meltdown.active
              - read.stdout | trim == '7'
          when: not ansible_check_mode
      always:
        - bootmatrix.lab.go_home:
"""


def test_a_playbook_boots_the_guest_once_and_sends_it_home(tmp_path):
    (tmp_path / "own.yml").write_text(PLAYBOOK)
    with guest_up("haswell") as guest:
        files_before, console = boot_files(guest), guest.console_log.read_bytes()
        for options in (["--check"], []):
            assert guest.console_log.read_bytes().count(b"Loading Linux") == console.count(b"Loading Linux")
            subprocess.run(
                [BIN / "ansible-playbook", "-i", CHECKOUT / "inventory/virtual", "own.yml", *options],
                cwd=tmp_path,
                env=users_environment(),
                stdin=subprocess.DEVNULL,
                timeout=PATIENCE,
                check=True,
            )
        assert_home(guest, files_before)
