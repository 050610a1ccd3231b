# Prints a finished job's log and output as an archive, and then deletes the job. Argument: key.
job=$top/jobs/$key
mkdir -p "$job/output" && tar -C "$job" -cf - log output && rm -rf "$job"
