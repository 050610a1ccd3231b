---
- name: Try one workload
  # Ansible would drop an unreachable host with no rescue, and so never release it.
  ignore_unreachable: true
  # What these tasks leave running is ours, and holds up no reboot.
  environment:
    BOOTMATRIX_OWN: "1"
  block:
    - name: Have the peer wait for the host
      bootmatrix.lab._peer:
        step: start
      delegate_to: "{{ __sweep_peer or inventory_hostname }}"
      when: sweep_workload.where == "peer"

    - name: Run the role's tasks
      ansible.builtin.include_role:
        name: "{{ sweep_workload.role }}"
        tasks_from: main
        rolespec_validate: false

    - name: Require that none of them was passed over
      bootmatrix.lab._require_reached:
  rescue:
    - name: Record the failure
      bootmatrix.lab._record_failure:
        against: try
