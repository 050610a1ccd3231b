# Starts every script on the machine that builds. A job is one kernel's build, in a folder of its own.
top=${BOOTMATRIX_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bootmatrix}/builder
mkdir -p "$top/jobs" && cd "$top" || exit 1
top=$PWD
export LC_ALL=C
section() { printf '\n@@bootmatrix %s\n' "$1"; }
sources() { git --git-dir="$top/git" "$@"; }
is_running() { [ -e "$1/alive" ] && ! flock -n "$1/alive" true; }
