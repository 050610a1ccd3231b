---
# Variables: consent (true in place of the question), output_format. Choose the host with --limit.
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

- name: Plan each host's rehearsal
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

    - name: Find the host's rungs of recovery
      bootmatrix.lab._rehearse:
      register: __lab_errand

    - name: Stop the guest if this plan started it
      bootmatrix.lab._guest:
        state: returned
      when: bootmatrix_guest is defined

- name: Ask for consent
  hosts: lab
  strategy: linear
  gather_facts: false
  timeout: 0
  run_once: true  # noqa: run-once[play]
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Show the plan and its risks, and ask
      bootmatrix.lab._consent:
        given: "{{ consent | default(false) | bool }}"
      register: __lab_agreed

- name: Rehearse each host
  hosts: lab
  strategy: host_pinned
  gather_facts: false
  timeout: 0
  become: "{{ ansible_connection | default('') | bootmatrix.lab.needs_become(ansible_shell_type | default('')) }}"
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Pass over a host that is not ready
      ansible.builtin.meta: end_host
      when: inventory_hostname not in __lab_agreed.hosts

    - name: Start the guest
      bootmatrix.lab._guest:
        state: borrowed
      when: bootmatrix_guest is defined

    - name: Try the test boot and each rung
      bootmatrix.lab._rehearse:
        rungs: "{{ __lab_errand.rungs }}"
        subject: "{{ __lab_agreed.rehearsal }}"
      register: __lab_errand

    - name: Stop the guest if this rehearsal started it
      bootmatrix.lab._guest:
        state: returned
      when: bootmatrix_guest is defined

- name: Show what worked
  hosts: lab
  strategy: linear
  gather_facts: false
  timeout: 0
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Print each host
      bootmatrix.lab._summary:
        format: "{{ output_format | default('text') }}"
      run_once: true  # noqa: run-once[task]

    - name: Fail each host on which something did not work
      ansible.builtin.fail:
        msg: "{{ __lab_errand.outcome.text }}"
      when: not __lab_errand.outcome.ok
      vars:
        __bootmatrix_in_summary: true
