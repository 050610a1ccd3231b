---
- name: Run one workload
  # Ansible would drop an unreachable host with no rescue, and so never send it home.
  ignore_unreachable: true
  block:
    - name: Run the role's tasks
      ansible.builtin.include_role:
        name: "{{ sweep_workload.role }}"
        tasks_from: main
        rolespec_validate: false

    - name: Require that none of them was passed over
      bootmatrix.lab.require_reached:
  rescue:
    - name: Record the failure
      bootmatrix.lab.record_failure:
        against: workload
  always:
    - name: Require that the machine is still as it was proved
      bootmatrix.lab.check_state:
