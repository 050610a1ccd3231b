# shellcheck shell=sh disable=SC2154
# To stress-ng, 0 workers means the configured CPUs, even those that nosmt took offline. -1 means the online ones.
workers=$option_workers
if [ "$workers" -eq 0 ]; then workers=-1; fi

# One at a time, so that each has the machine to itself.
for stressor in $option_stressors; do
    stress-ng "--$stressor" "$workers" --timeout "$option_seconds" --metrics-brief
done
