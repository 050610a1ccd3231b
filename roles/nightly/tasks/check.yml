---
- name: Find out who is logged in, and whether systemd runs
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", user, service_mgr]
  become: false

- name: Require times of day
  ansible.builtin.assert:
    that: lookup('vars', item) is string and lookup('vars', item) is match(__nightly_clock)
    fail_msg: "{{ item }} is not a time such as '22:00'. Put it in quotes: YAML reads a bare 22:00 as 1320."
    quiet: true
  loop: [nightly_start, nightly_deadline]

- name: Require time for a sweep
  ansible.builtin.assert:
    that: 0 < nightly_way_home_minutes | int < (__nightly_minutes[1] - __nightly_minutes[0]) % 1440
    fail_msg: nightly_way_home_minutes must be above 0, and fit between nightly_start and nightly_deadline.
    quiet: true
  vars:
    __nightly_minutes:
      - "{{ nightly_start.split(':')[0] | int * 60 + nightly_start[-2:] | int }}"
      - "{{ nightly_deadline.split(':')[0] | int * 60 + nightly_deadline[-2:] | int }}"

- name: Require a name that suits a unit
  ansible.builtin.assert:
    that: nightly_name is match('[A-Za-z0-9][A-Za-z0-9_.-]*\Z')
    fail_msg: nightly_name names the units. Use only letters, digits and _.-
    quiet: true

- name: Require absolute paths
  ansible.builtin.assert:
    that: lookup('vars', item) is match('/.*\Z')
    fail_msg: "{{ item }} is not an absolute path. Give one that starts with /."
    quiet: true
  loop: [nightly_directory, nightly_python, nightly_environment_folder]

- name: Require arguments that fit on a line
  ansible.builtin.assert:
    that: __nightly_command | select('search', '[\x00-\x1f]') | length == 0
    fail_msg: The experiment, an inventory, the limit or an option holds a line break or a tab. Remove it.
    quiet: true

- name: Require names that suit environment variables
  ansible.builtin.assert:
    that: nightly_environment | reject('match', '[A-Za-z_][A-Za-z0-9_]*\Z') | length == 0
    fail_msg: A name in nightly_environment is not a variable's name. Use only letters, digits and _.
    quiet: true

- name: Require a webhook that is an address
  ansible.builtin.assert:
    that: not nightly_webhook_url or nightly_webhook_url | trim is match('(?i)https?://[!-~]+\Z')
    fail_msg: nightly_webhook_url is not an http or https address. Copy it from Slack or Mattermost.
    quiet: true

- name: Require systemd for the timer
  ansible.builtin.assert:
    that: ansible_facts.service_mgr == 'systemd'
    fail_msg: This controller does not run systemd. Set nightly_scheduler=cron, and use the line that is printed.
    quiet: true
  when: nightly_scheduler == 'systemd' and nightly_start_timer | bool
