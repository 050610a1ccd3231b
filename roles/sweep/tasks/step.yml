---
- name: Run one step, unless an earlier one has ended the boot
  when: __sweep_advanced.tasks | length > 0
  block:
    - name: Run a hook
      ansible.builtin.include_tasks: hook.yml
      vars:
        sweep_hook: "{{ sweep_workload }}"
      when: sweep_workload.file is defined

    - name: Run a workload
      # Ansible would drop an unreachable host with no rescue, and so never send it home.
      ignore_unreachable: true
      # What these tasks leave running is ours, and holds up no reboot.
      environment:
        BOOTMATRIX_OWN: "1"
      when: sweep_workload.role is defined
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
            against: workload

    - name: Go on to the next such step, or record the boot
      bootmatrix.lab._advance:
        number: "{{ sweep_turn.number }}"
      register: __sweep_step

    # A task that is skipped would register that, in place of the boot's last result.
    - name: Keep the result
      ansible.builtin.set_fact:
        __sweep_advanced: "{{ __sweep_step }}"
