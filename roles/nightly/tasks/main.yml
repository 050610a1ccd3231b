---
- name: Check the settings
  ansible.builtin.import_tasks: check.yml

- name: Make the folder for the secrets and the cron line
  ansible.builtin.file:
    path: "{{ nightly_environment_folder }}"
    state: directory
    mode: "0755"

# The user owns the file because cron, unlike systemd, reads it as that user.
- name: Write the secrets
  ansible.builtin.template:
    src: environment.j2
    dest: "{{ __nightly_environment_file }}"
    owner: "{{ nightly_user }}"
    mode: "0600"
  diff: false
  no_log: true

# A mistake should show now, and not at night. No host is touched.
- name: Plan the sweep as the night will
  ansible.builtin.command:
    argv: "{{ [__nightly_with_secrets, __nightly_plan, __nightly_passed_on] | flatten | map('string') }}"
    chdir: "{{ nightly_directory }}"
    expand_argument_vars: false
  vars:
    __nightly_with_secrets: [sh, -c, 'set -a && . "$0" && exec "$@"', "{{ __nightly_environment_file }}"]
    __nightly_plan: ["{{ __nightly_bootmatrix }}", plan, "{{ __nightly_target }}"]
  become: true
  become_user: "{{ nightly_user }}"
  changed_when: false
  when: not ansible_check_mode

# Also in a file, because Ansible's output doubles backslashes.
- name: Write the cron line
  ansible.builtin.template:
    src: cron.j2
    dest: "{{ nightly_environment_folder }}/{{ nightly_name }}.cron"
    mode: "0644"

- name: Install the timer
  when: nightly_scheduler == 'systemd'
  block:
    - name: Write the units
      ansible.builtin.template:
        src: "{{ item }}.j2"
        dest: "{{ nightly_unit_folder }}/{{ nightly_name }}.{{ item }}"
        mode: "0644"
      loop: [service, timer]
      register: __nightly_units

    # Stopped while systemd reads the new hour: a running timer would fire at once if that has passed today.
    - name: Stop the timer while it changes
      ansible.builtin.systemd_service:
        name: "{{ nightly_name }}.timer"
        state: stopped
      when: __nightly_units is changed and nightly_start_timer | bool and not ansible_check_mode

    - name: Start the timer
      ansible.builtin.systemd_service:
        name: "{{ nightly_name }}.timer"
        enabled: true
        state: started
        daemon_reload: true
      when: nightly_start_timer | bool and not ansible_check_mode

- name: Say what was set up
  ansible.builtin.debug:
    msg:
      - Each night runs from {{ nightly_start }} as {{ nightly_user }}, with the hosts home by {{ nightly_deadline }}.
      - "{{ 'The summary goes to the webhook.' if nightly_webhook_url else 'No webhook is set: nothing is posted.' }}"
      - "{{ 'Results go to InfluxDB.' if nightly_influx_url else 'No InfluxDB is set: nothing is pushed.' }}"

- name: Print the line for that user's crontab, which does what the timer does
  ansible.builtin.debug:
    msg: "{{ lookup('template', 'cron.j2') | trim }}"
