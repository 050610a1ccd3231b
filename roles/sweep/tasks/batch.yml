---
- name: Reboot into the config, prove it, run the scripts and record the boot
  bootmatrix.lab._advance:
    number: "{{ sweep_boot }}"
  register: __sweep_advanced
  loop: "{{ sweep_batch.numbers }}"
  loop_control:
    loop_var: sweep_boot
    break_when: __sweep_advanced is failed or __sweep_advanced.is_over

- name: Pass over the boots that the budget or the precision has dropped
  ansible.builtin.meta: end_role
  when: __sweep_advanced.results[-1].is_over
