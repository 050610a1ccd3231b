# shellcheck shell=sh disable=SC2034
# Sets $perf, or leaves it empty. Ubuntu's own command refuses a kernel that it has no package for.
export PERF_CONFIG=/dev/null DEBUGINFOD_URLS=
perf=
for candidate in perf /usr/lib/linux-tools/*/perf /usr/bin/perf_*; do
    if "$candidate" --version >/dev/null 2>&1; then perf=$candidate && break; fi
done
