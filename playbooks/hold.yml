---
# Variables: config, experiment. Choose the host with --limit.
- name: Choose the config
  hosts: lab,all,localhost
  strategy: linear
  gather_facts: false
  timeout: 0
  run_once: true  # noqa: run-once[play]
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Find the config, and check that it applies
      bootmatrix.lab._choose_config:
        config: "{{ config }}"
        experiment: "{{ experiment | default('') }}"
      register: __lab_chosen

- name: Hold each host
  hosts: lab
  strategy: host_pinned
  gather_facts: false
  timeout: 0
  become: "{{ ansible_connection | default('') | bootmatrix.lab.needs_become(ansible_shell_type | default('')) }}"
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Start the guest, and leave it up
      bootmatrix.lab._guest:
        state: up
      when: bootmatrix_guest is defined and not ansible_check_mode

    - name: Go on to the summary whatever happens
      block:
        - name: Boot the config and prove it
          bootmatrix.lab._hold:
            name: "{{ config }}"
            config: "{{ __lab_chosen.config }}"
          register: __lab_errand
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
