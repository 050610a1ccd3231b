# shellcheck shell=sh disable=SC2154
# This part falls in the warm-up, which gives no sample. The mark is outside the commands' own folder.
if [ ! -e ../prepared ]; then
    [ -z "${option_space_mib:-}" ] || bootmatrix_require_space "$option_space_mib" "Free some"
    [ -z "${option_prepare:-}" ] || sh -e -c -- "$option_prepare" prepare
    : >../prepared
fi
if [ "${option_format:-}" = hyperfine ]; then
    # Told to export to /dev/stdout, it opens that anew, and in a file would write over its own output.
    { sh -e -c -- "$option_run" run || echo $? >../failed; } 2>&1 | cat
    [ ! -e ../failed ] || exit "$(cat ../failed)"
    exit 0
fi
exec sh -e -c -- "$option_run" run
