# shellcheck shell=sh disable=SC2154
threads=$(bootmatrix_threads "$option_threads")
bootmatrix_require_memory $((option_heap_mib + 128)) "Lower heap_mib"
rm -rf scratch
case $option_input in
small) bootmatrix_require_space 128 "Free some" ;;
*) bootmatrix_require_space 1024 "Choose a smaller input" ;;
esac

jar=${option_jar:-$(command -v dacapo.jar)}
[ -f "$jar" ] || bootmatrix_fail "the host has no file $jar. Give jar the full path of DaCapo's jar there"

# The host's default Java may be another than the one whose version was recorded.
for java in /usr/lib*/jvm/j*-21-openjdk*/bin/java /usr/lib*/jvm/j*-17-openjdk*/bin/java \
    /usr/lib*/jvm/j*-25-openjdk*/bin/java; do
    [ ! -x "$java" ] || break
done
[ -x "$java" ] || bootmatrix_fail "the host has no OpenJDK 21, 17 or 25. Install its package again"
unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS

# DaCapo's own count of threads would leave the collector's and the compiler's to follow the CPUs.
# Below two CPUs Java would choose another collector, which nosmt must not cause.
for benchmark in $option_benchmarks; do
    "$java" -showversion "-XX:ActiveProcessorCount=$threads" -XX:+UseG1GC \
        "-Xms${option_heap_mib}m" "-Xmx${option_heap_mib}m" -XX:+ExitOnOutOfMemoryError \
        -XX:-UsePerfData "-Djava.io.tmpdir=$PWD" "-Duser.home=$PWD" -Djava.awt.headless=true \
        -jar "$jar" --size "$option_input" --iterations "$option_iterations" "$benchmark"
done
