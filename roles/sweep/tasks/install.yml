---
- name: Install one workload
  # Ansible would drop an unreachable host with no rescue, and so never send it home.
  ignore_unreachable: true
  # What these tasks leave running is ours, and holds up no reboot.
  environment:
    BOOTMATRIX_OWN: "1"
  block:
    - name: Run the role's tasks
      ansible.builtin.include_role:
        name: "{{ sweep_workload.role }}"
        tasks_from: install
        rolespec_validate: false
      vars:
        sweep_side: host

    - name: Run them on the peer too
      ansible.builtin.include_role:
        name: "{{ sweep_workload.role }}"
        tasks_from: install
        rolespec_validate: false
        apply:
          delegate_to: "{{ __sweep_peer }}"
      vars:
        sweep_side: peer
      when: sweep_workload.where == "peer"

    - name: Install what keeps the peer in step
      bootmatrix.lab._peer:
        step: install
      delegate_to: "{{ __sweep_peer or inventory_hostname }}"
      when: sweep_workload.where == "peer"

    - name: Require that none of them was passed over
      bootmatrix.lab._require_reached:
  rescue:
    - name: Record the failure
      bootmatrix.lab._record_failure:
        against: install
