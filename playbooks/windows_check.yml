---
# For a lab's first real Windows host. It restarts the host twice, and leaves it as it was.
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

- name: Check each Windows host
  hosts: lab
  strategy: host_pinned
  gather_facts: false
  timeout: 0
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Go on to the summary whatever happens
      block:
        - name: Switch one setting, read it in both ways, and restore it
          bootmatrix.lab._self_check:
          register: __lab_errand
          vars:
            __bootmatrix_in_summary: true
      rescue:
        - name: Keep the failure for the end
          ansible.builtin.set_fact:
            __lab_failed: true

- name: Show the readings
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
