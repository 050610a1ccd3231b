---
# Run by the guard callback when a sweep is interrupted.
- name: Send an interrupted sweep's hosts home
  hosts: lab
  strategy: host_pinned
  gather_facts: false
  timeout: 0
  become: "{{ ansible_connection | default('') | bootmatrix.lab.needs_become(ansible_shell_type | default('')) }}"
  vars:
    __bootmatrix_play: true
    __sweep_peer: "{{ __sweep_started.peers[inventory_hostname] | default('') }}"
  tasks:
    - name: Pass over a host that was not in the sweep
      ansible.builtin.meta: end_host
      when: inventory_hostname not in __sweep_started.hosts

    - name: Stop the guest if the sweep started it
      bootmatrix.lab._guest:
        state: returned
        borrower: "{{ __sweep_started.owner }}"
      register: __lab_guest
      when: bootmatrix_guest is defined

    - name: Prepare to reach the peer
      ansible.builtin.include_role:
        name: bootmatrix.lab.sweep
        tasks_from: peer
        rolespec_validate: false
      when: __sweep_peer != ""

    - name: Release the peer
      bootmatrix.lab._peer:
        step: release
      delegate_to: "{{ __sweep_peer or inventory_hostname }}"
      when: __sweep_peer != "" and __lab_guest.peer_is_up | default(true)

    - name: Send the host home
      bootmatrix.lab._send_home:
        may_ask: false
      register: __lab_home
      failed_when: __lab_home is failed or __lab_home.progress.problem is defined
      when: __lab_guest.is_up | default(true)

    - name: Run the hooks after the sweep
      ansible.builtin.include_role:
        name: bootmatrix.lab.sweep
        tasks_from: hook
        rolespec_validate: false
      loop: "{{ __lab_home.hooks | default([]) }}"
      loop_control:
        loop_var: sweep_hook
