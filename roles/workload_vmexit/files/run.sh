# shellcheck shell=sh disable=SC2154
bootmatrix_require_kvm
exec vm_exits "$option_seconds"
