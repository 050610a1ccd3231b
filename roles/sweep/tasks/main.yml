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

- name: Run the boots, where every workload is only a script
  ansible.builtin.include_tasks: scripted_boots.yml
  loop: "{{ __sweep_ready.stretches }}"
  loop_control:
    loop_var: sweep_stretch

- name: Run each boot, where a workload has tasks of its own
  ansible.builtin.include_tasks: boot.yml
  loop: "{{ __sweep_ready.boots }}"
  loop_control:
    loop_var: sweep_boot
