---
# yaml-language-server: $schema=experiment.schema.json
# What mitigations cost a hypervisor's VMs: the host's, the VM's own, and both. See docs/guides/vms.md.
name: hypervisor
hosts: linux
configs:
  default: {}
  hypervisor:
    preset: hypervisor
  host-off:
    cmdline: mitigations=off
  vm-off:
    vm: {cmdline: mitigations=off}
  both-off:
    cmdline: mitigations=off
    vm: {cmdline: mitigations=off}
workloads:
  - vmexit
  - syscall: {where: vm}
  - fio: {profile: 4k-q32t1, where: vm}
  - server: {where: vm}
  - memory: {where: vm}
