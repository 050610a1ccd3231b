# What the machine has. It also keeps the store of sources small. Argument: programs.
for job in "$top"/jobs/*; do
    is_running "$job" || find "$job" -maxdepth 0 -mtime +1 -exec rm -rf {} + 2>/dev/null
done
if [ -z "$(ls "$top/jobs")" ] && [ "$(sources for-each-ref 2>/dev/null | wc -l)" -gt 100 ]; then
    rm -rf "$top/git" "$top/tree"
fi
section lacking
for program in $programs; do
    command -v "$program" >/dev/null || echo "$program"
done
section compiler
gcc --version 2>/dev/null | head -n 1
section claimed
[ ! -e /var/lib/bootmatrix/claim ] || echo yes
section trees
git init --quiet --bare "$top/git" 2>/dev/null && sources for-each-ref --format='%(objectname)' refs/trees
exit 0
