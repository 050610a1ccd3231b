---
- name: Choose the hosts
  hosts: lab,all,localhost
  strategy: linear
  gather_facts: false
  timeout: 0
  run_once: true  # noqa: run-once[play]
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Check the inventory and the limit
      bootmatrix.lab._select_hosts:

- name: Survey each host
  hosts: lab
  strategy: host_pinned
  gather_facts: false
  timeout: 0
  become: "{{ ansible_connection | default('') | bootmatrix.lab.needs_become(ansible_shell_type | default('')) }}"
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Start the guest
      bootmatrix.lab._guest:
        state: borrowed
      when: bootmatrix_guest is defined

    - name: Survey the host
      bootmatrix.lab._survey:
        microcode: "{{ __lab_microcode | default('') }}"
        bundle: "{{ __lab_bundle | default('') | length > 0 }}"
      register: __lab_errand

    - name: Stop the guest if this survey started it
      bootmatrix.lab._guest:
        state: returned
      when: bootmatrix_guest is defined

- name: Show the survey
  hosts: lab
  strategy: linear
  gather_facts: false
  timeout: 0
  run_once: true  # noqa: run-once[play]
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Print each host
      bootmatrix.lab._summary:
        format: "{{ output_format | default('text') }}"
        must_succeed: false

    - name: Write the bundle
      bootmatrix.lab._bundle:
        file: "{{ __lab_bundle }}"
      when: __lab_bundle | default('') | length > 0
