---
# Variables: experiment, try_size (quick or full), output_format. No host is rebooted, and no result is stored.
- name: Plan the try
  hosts: lab,all,localhost
  strategy: linear
  gather_facts: false
  timeout: 0
  run_once: true  # noqa: run-once[play]
  vars:
    __bootmatrix_play: true
    __try_experiment: "{{ experiment | default('demo') | string }}"
    __try_size: "{{ try_size | default('quick') }}"
  tasks:
    - name: Check the experiment against the inventory
      bootmatrix.lab._try_start:
        experiment: "{{ __try_experiment }}"
        size: "{{ __try_size }}"
      register: __try_plan

    # A task that Ansible cannot load ends the run for every host, so find it before any is claimed.
    - name: Load the workloads' tasks without running them
      ansible.builtin.include_role:
        name: "{{ __sweep_tasks.0 }}"
        tasks_from: "{{ __sweep_tasks.1 }}"
        rolespec_validate: false
        apply:
          when: false
      loop: "{{ __try_plan.roles | product(['install', 'main']) }}"
      loop_control:
        loop_var: __sweep_tasks

    - name: Give each host its assignment
      bootmatrix.lab._try_start:
        experiment: "{{ __try_experiment }}"
        size: "{{ __try_size }}"
        assign: true
      register: __sweep_started

- name: Try the workloads on each host
  hosts: lab
  strategy: host_pinned
  gather_facts: false
  timeout: 0
  become: "{{ ansible_connection | default('') | bootmatrix.lab.needs_become(ansible_shell_type | default('')) }}"
  vars:
    __bootmatrix_play: true
    __sweep_peer: "{{ __sweep_started.peers[inventory_hostname] | default('') }}"
  tasks:
    - name: Pass over a host with nothing to do
      ansible.builtin.meta: end_host
      when: inventory_hostname not in __sweep_started.hosts | default([])

    - name: Try the host
      block:
        - name: Prepare to reach the peer
          ansible.builtin.include_role:
            name: bootmatrix.lab.sweep
            tasks_from: peer
            rolespec_validate: false
          when: __sweep_peer != ""

        - name: Wait for the hosts that need the same machines
          bootmatrix.lab._turn:
          when: __sweep_started.peers | length > 0

        - name: Start the guest
          bootmatrix.lab._guest:
            state: borrowed
          when: bootmatrix_guest is defined

        - name: Claim the host
          bootmatrix.lab._try_host:
            step: claim
          register: __try_claimed

        - name: Claim the peer
          bootmatrix.lab._peer:
            step: claim
          delegate_to: "{{ __sweep_peer or inventory_hostname }}"
          when: __sweep_peer != ""

        - name: Find the link to the peer
          bootmatrix.lab._peer:
            step: link
          when: __sweep_peer != ""

        - name: Install each workload
          ansible.builtin.include_role:
            name: bootmatrix.lab.sweep
            tasks_from: install
            rolespec_validate: false
          loop: "{{ __try_claimed.workloads }}"
          loop_control:
            loop_var: sweep_workload
            label: "{{ sweep_workload.name }}"

        - name: Copy the scripts
          bootmatrix.lab._try_host:
            step: scripts
          register: __try_installed

        - name: Run each workload
          ansible.builtin.include_role:
            name: bootmatrix.lab.sweep
            tasks_from: try
            rolespec_validate: false
          loop: "{{ __try_installed.workloads }}"
          loop_control:
            loop_var: sweep_workload
            label: "{{ sweep_workload.name }}"
      rescue:
        - name: Record why the host is given up
          bootmatrix.lab._record_failure:
            against: host
      always:
        - name: Release the peer
          bootmatrix.lab._peer:
            step: release
          delegate_to: "{{ __sweep_peer or inventory_hostname }}"
          when: __sweep_peer != ""

        - name: Release the host
          bootmatrix.lab._send_home:

        - name: Stop the guest if this try started it
          bootmatrix.lab._guest:
            state: returned
          when: bootmatrix_guest is defined

        - name: Let the next host have the machines
          bootmatrix.lab._turn:
            end: true
          when: __sweep_started.peers | length > 0

- name: Show what was read
  hosts: lab
  strategy: linear
  gather_facts: false
  timeout: 0
  run_once: true  # noqa: run-once[play]
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Print each workload's output and metrics
      bootmatrix.lab._try_end:
        format: "{{ output_format | default('text') }}"
