---
# Variables: force (also hosts that are claimed, held or have people's work), end_hold (also hosts that are held),
# results (the sweeps to tell that the hosts are home).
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

- name: Bring each host home
  hosts: lab
  strategy: host_pinned
  gather_facts: false
  timeout: 0
  become: "{{ ansible_connection | default('') | bootmatrix.lab.needs_become(ansible_shell_type | default('')) }}"
  vars:
    __bootmatrix_play: true
  tasks:
    - name: See whether the guest is up
      bootmatrix.lab._guest:
        state: as_it_is
      register: __lab_guest
      when: bootmatrix_guest is defined

    - name: Go on to the summary whatever happens
      block:
        - name: Restore the host
          bootmatrix.lab._restore:
            force: "{{ force | default(false) | bool }}"
            end_hold: "{{ end_hold | default(false) | bool }}"
            results: "{{ results | default('results') | string }}"
            interrupted: "{{ __lab_interrupted | default('') }}"
          register: __lab_errand
          when: __lab_guest.is_up | default(true)
          vars:
            __bootmatrix_in_summary: true
      rescue:
        - name: Keep the failure for the end
          ansible.builtin.set_fact:
            __lab_failed: true

- name: Show what was done
  hosts: lab
  strategy: linear
  gather_facts: false
  timeout: 0
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Print each host
      bootmatrix.lab._summary:
      run_once: true  # noqa: run-once[task]

    - name: Fail each host on which it did not work
      ansible.builtin.fail:
        msg: "{{ __lab_errand.msg }}"
      when: __lab_failed is defined
      vars:
        __bootmatrix_in_summary: true
