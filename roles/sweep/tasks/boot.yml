---
- name: Reboot into the config and prove it
  bootmatrix.lab._advance:
    number: "{{ sweep_turn.number }}"
  register: __sweep_advanced

- name: Run each step that has tasks
  ansible.builtin.include_tasks: step.yml
  vars:
    sweep_boot: "{{ __sweep_advanced.boot }}"
  loop: "{{ __sweep_advanced.tasks }}"
  loop_control:
    loop_var: sweep_workload
    label: "{{ sweep_workload.name }}"

- name: Pass over the boots that the budget or the precision has dropped
  ansible.builtin.meta: end_role
  when: __sweep_advanced.is_over
