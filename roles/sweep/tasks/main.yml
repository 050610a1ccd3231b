---
# Two sweeps claim the same two machines in the same order, so that neither holds one and waits for the other.
- name: Claim a peer that comes first by name
  bootmatrix.lab._peer:
    step: claim
  delegate_to: "{{ __sweep_peer or inventory_hostname }}"
  when: __sweep_peer != "" and __sweep_peer < inventory_hostname

- name: Survey the host and claim it
  bootmatrix.lab._prepare:
  register: __sweep_prepared

- name: Claim a peer that comes second
  bootmatrix.lab._peer:
    step: claim
  delegate_to: "{{ __sweep_peer or inventory_hostname }}"
  when: __sweep_peer > inventory_hostname

- name: Find the link to the peer
  bootmatrix.lab._peer:
    step: link
  when: __sweep_peer != ""

- name: Run the hooks before the sweep
  ansible.builtin.include_tasks: hook.yml
  loop: "{{ __sweep_prepared.hooks }}"
  loop_control:
    loop_var: sweep_hook

- name: Install each workload
  ansible.builtin.include_tasks: install.yml
  loop: "{{ __sweep_prepared.workloads }}"
  loop_control:
    loop_var: sweep_workload
    label: "{{ sweep_workload.name }}"

- name: Require the host to be ready
  bootmatrix.lab._ready:
  register: __sweep_ready

- name: Run the boots, where every workload is only a script
  ansible.builtin.include_tasks: batch.yml
  loop: "{{ __sweep_ready.batches }}"
  loop_control:
    loop_var: sweep_batch

- name: Run each boot, where a workload or a hook has tasks
  ansible.builtin.include_tasks: boot.yml
  loop: "{{ __sweep_ready.boots }}"
  loop_control:
    loop_var: sweep_turn
