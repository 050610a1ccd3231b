"""A stand-in for perf on a simulated host. It prints in the forms that perf's manual describes."""

PERF = r"""#!/bin/sh
command=$1 output=/dev/stderr
[ "$command" != script ] || exec cat "$BOOTMATRIX_ROOT/samples"
while [ $# -gt 0 ] && [ "$1" != -- ]; do
    case $1 in -o) output=$2 ;; -e) events=$2 ;; esac
    shift
done
! grep -qsxF "$events" "$BOOTMATRIX_ROOT/refused" || { echo "event syntax error" >&2 && exit 129; }
[ "$command" != stat ] || echo "$events" | tr , '\n' | sed 's/.*/7,,&,1000,100.00,,/' >"$output"
[ $# -eq 0 ] || { shift && UNDER=$command exec "$@"; }
"""
SAMPLES = """\
  a;b
c 12   700   3000000 \n\tffffffff81000010 srso_return_thunk ([kernel.kallsyms])
\tffffffffc0000020 [unknown] ([kernel.kallsyms])
\t           1f0a2 std::map<int>::find (int) const (/opt/my (old)/app (deleted))
\t           1f0a3 [unknown] (/usr/lib/libc.so.6)

swapper     0   1000000 \n\tffffffff81000030 intel_idle ([kernel.kallsyms])

"""


def install_perf(tree):
    (tree.folder / "bin/perf").write_text(PERF)
    (tree.folder / "bin/perf").chmod(0o755)
    tree.write({"samples": SAMPLES})
