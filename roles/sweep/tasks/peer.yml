---
# In a delegated task, inventory_hostname is still the host's. An address made of it would lead back there.
- name: Settle how the peer is reached
  ansible.builtin.set_fact: # noqa: var-naming
    "{{ sweep_variable }}": "{{ hostvars[__sweep_peer][sweep_variable] }}"
  loop: "{{ hostvars[__sweep_peer] | select('match', __sweep_of_connection) | list }}"
  loop_control:
    loop_var: sweep_variable
  vars:
    __sweep_of_connection: ansible_(host|port|user|password|private_key_file|(ssh|paramiko|become)_\w+)$
  delegate_to: "{{ __sweep_peer }}"
  delegate_facts: true
  no_log: true
