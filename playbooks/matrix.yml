---
# Variables: experiment, results, resume, retry, sweep_id.
# Each play sets its strategy and timeout, since a lab's own defaults would undo run_once or cut a reboot short.

# With localhost, this play runs and explains itself even when the inventory has no lab.
# It runs as the first host, so the lab comes first: another's variables may not even evaluate.
- name: Plan the sweep
  hosts: lab,all,localhost
  strategy: linear
  gather_facts: false
  timeout: 0
  run_once: true  # noqa: run-once[play]
  vars:
    __bootmatrix_play: true
    __sweep_order:
      experiment: "{{ experiment | default('demo') | string }}"
      results: "{{ results | default('results') | string }}"
      resume: "{{ resume | default(false) | bool }}"
      retry: "{{ retry | default(false) | bool }}"
      sweep_id: "{{ sweep_id | default('') | string }}"
      bisection: "{{ __bisection | default('') }}"
  tasks:
    - name: Check the experiment against the inventory
      bootmatrix.lab._plan:
        order: "{{ __sweep_order }}"
        format: "{{ output_format | default('text') }}"
      register: __sweep_plan

    # A task that Ansible cannot load ends the run for every host, so find it before any is changed.
    - name: Load the workloads' tasks without running them
      ansible.builtin.include_role:
        name: "{{ __sweep_tasks.0 }}"
        tasks_from: "{{ __sweep_tasks.1 }}"
        rolespec_validate: false
        apply:
          when: false
      loop: "{{ __sweep_plan.roles | product(['install', 'main']) }}"
      loop_control:
        loop_var: __sweep_tasks

    - name: Load the hooks' tasks without running them
      ansible.builtin.include_tasks:
        file: "{{ __sweep_hook }}"
        apply:
          when: false
      loop: "{{ __sweep_plan.hooks }}"
      loop_control:
        loop_var: __sweep_hook

    - name: Open the results folder
      bootmatrix.lab._start:
        order: "{{ __sweep_order }}"
      register: __sweep_started

# Only in check mode. A sweep completes a host's plan once it has claimed it, so that no host waits for another.
- name: Survey the hosts whose plan depends on their state
  hosts: lab
  strategy: host_pinned
  gather_facts: false
  timeout: 0
  become: "{{ ansible_connection | default('') | bootmatrix.lab.needs_become(ansible_shell_type | default('')) }}"
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Pass over a host whose plan is complete
      ansible.builtin.meta: end_host
      when: inventory_hostname not in __sweep_plan.to_survey

    - name: Look at the host
      block:
        - name: Start the guest
          bootmatrix.lab._guest:
            state: borrowed
          when: bootmatrix_guest is defined

        - name: Read the host's state
          bootmatrix.lab._read_state:
          register: __sweep_survey
      rescue:
        - name: Keep the cause for the plan
          ansible.builtin.set_fact:
            __sweep_survey: "{{ ansible_failed_result }}"
      always:
        - name: Stop the guest if this plan started it
          bootmatrix.lab._guest:
            state: returned
          when: bootmatrix_guest is defined

- name: Take each host through its boots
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

    - name: Sweep the host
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

        - name: Run the boots
          ansible.builtin.import_role:
            name: bootmatrix.lab.sweep
            rolespec_validate: false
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

        - name: Send the host home
          bootmatrix.lab._send_home:
          register: __sweep_home

        - name: Run the hooks after the sweep
          ansible.builtin.include_role:
            name: bootmatrix.lab.sweep
            tasks_from: hook
            rolespec_validate: false
          loop: "{{ __sweep_home.hooks | default([]) }}"
          loop_control:
            loop_var: sweep_hook

        - name: Stop the guest if this sweep started it
          bootmatrix.lab._guest:
            state: returned
          when: bootmatrix_guest is defined

        - name: Let the next host have the machines
          bootmatrix.lab._turn:
            end: true
          when: __sweep_started.peers | length > 0

# Not on localhost, which --limit would leave out.
- name: Conclude the sweep
  hosts: lab
  strategy: linear
  gather_facts: false
  timeout: 0
  run_once: true  # noqa: run-once[play]
  vars:
    __bootmatrix_play: true
  tasks:
    - name: Print the plan that awaited the surveys
      bootmatrix.lab._plan:
        order: "{{ __sweep_plan.order }}"
        format: "{{ output_format | default('text') }}"
        surveyed: "{{ __sweep_plan.to_survey }}"
      when: __sweep_plan.to_survey | length > 0

    - name: Compare the configs, and hold the record against the plan
      bootmatrix.lab._verdict:
        folder: "{{ __sweep_started.folder }}"
        work: "{{ __sweep_started.work }}"
      when: not ansible_check_mode
