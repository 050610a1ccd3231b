# shellcheck shell=sh disable=SC2154
exec primitives "$option_seconds"
