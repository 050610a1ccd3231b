"""Why a config is slower, from the runs under perf."""
