"""A far side is a VM or a peer. It runs a script that keeps in step with the host's."""

import base64
from dataclasses import replace

from bootmatrix.targets.linux.shell import workload_script
from bootmatrix.workloads.measure import FarSide, Job, runs_script

_ANSWER_SECONDS = 120
_MOST_RUNS = 10**6
"""The far side goes on for as long as it gets orders."""


def far_script(job: Job, mark: str) -> str:
    """It ends with a line of its own, since the channel stays open."""
    obedient = replace(job, boot_id="", runs=_MOST_RUNS, prelude=workload_script("far"))
    return f"(\n{runs_script(obedient, mark)}\n) 2>&1\necho {mark} over\nread -r _\n"


def packed(script: str) -> str:
    """Each shell on the way would quote the script again, and so triple its quotes."""
    return base64.b64encode(script.encode()).decode()


def with_far_side(job: Job, far: FarSide, start_seconds: int, no_start: str, script: str) -> Job:
    """`script` starts the far side, which may take `start_seconds`. `no_start` says that it did not."""
    waits = (job.runs + 2) * _ANSWER_SECONDS + start_seconds
    near = workload_script(
        "near",
        far_mark=far.mark,
        far_limit=f"{job.time_limit:f}",
        far_seconds=round((job.runs + 1) * (job.time_limit + far.margin) + waits),
        start_seconds=start_seconds,
        answer_seconds=_ANSWER_SECONDS,
        no_start=no_start,
    )
    return replace(job, far=replace(far, waits=waits), prelude=job.prelude + script + near)
