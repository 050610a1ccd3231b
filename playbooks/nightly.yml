---
# Variables: nightly_controller, and those of the role.
- name: Run a sweep every night
  hosts: "{{ nightly_controller | default('localhost') }}"
  gather_facts: false
  become: true
  roles:
    - bootmatrix.lab.nightly
