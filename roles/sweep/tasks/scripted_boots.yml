---
- name: Reboot into the config, prove it, run the scripts and record the boot
  bootmatrix.lab.scripted_boot:
    number: "{{ sweep_boot }}"
  register: __sweep_recorded
  loop: "{{ sweep_stretch.numbers }}"
  loop_control:
    loop_var: sweep_boot
    break_when: __sweep_recorded is failed or __sweep_recorded.is_over

- name: Pass over the boots that the budget or the precision has dropped
  ansible.builtin.meta: end_role
  when: __sweep_recorded.results[-1].is_over
