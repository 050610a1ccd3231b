---
- name: Survey the host and claim it
  bootmatrix.lab.prepare:
  register: __sweep_prepared

- name: Install each workload
  ansible.builtin.include_tasks: install.yml
  loop: "{{ __sweep_prepared.workloads }}"
  loop_control:
    loop_var: sweep_workload
    label: "{{ sweep_workload.name }}"

- name: Require the host to be ready
  bootmatrix.lab.ready:
  register: __sweep_ready

- name: Run each boot
  ansible.builtin.include_tasks: boot.yml
  loop: "{{ __sweep_ready.boots }}"
  loop_control:
    loop_var: sweep_boot
