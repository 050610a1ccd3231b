# The part of the probe that is read again around each run of a workload.
Write-LiveState
