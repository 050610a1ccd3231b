"""Jobs for `measure` that run on this machine."""

import psutil
from support.local_shell import this_boot_id

from bootmatrix.host.shell import HOST_FOLDER
from bootmatrix.workloads.catalog import Catalog
from bootmatrix.workloads.description import WorkloadDescription
from bootmatrix.workloads.measure import Job, Run, read_into
from bootmatrix.workloads.record import WorkloadRecord

WORK = f"{HOST_FOLDER}/work"


def script_job(script, *, reader=None, errors=(), time_limit=60, **changes):
    """A workload with the one metric `score`, which the script prints as `score N`."""
    size = {"seconds": 1, "time_limit": time_limit}
    metric = {"unit": "points", "better": "higher", "primary": True} | (
        reader or {"pattern": r"^score (\S+)"}
    )
    description = WorkloadDescription(
        systems=["linux"], sizes={"full": size, "quick": size}, metrics={"score": metric}, errors=errors
    )
    usual = {"options": {}, "size": "quick", "runs": 3, "boot_id": this_boot_id(), "work_directory": WORK}
    return Job(script=script, description=description, **usual | changes)


def role_job(name, runs=1, roles_paths=(), **options):
    """A role's workload at its quick size."""
    role = Catalog(roles_paths).find(name)
    script = (
        role.path / "files" / ("run.sh" if "linux" in role.description.systems else "run.ps1")
    ).read_text()
    client = (role.path / "files" / role.description.client).read_text() if role.description.client else ""
    options = role.options_for("quick", options)
    return Job(script, role.description, options, "quick", runs, this_boot_id(), WORK, client=client)


def read(job, output, seconds=1.0):
    """The samples of a warm-up and one run that both printed this."""
    record = WorkloadRecord(outcome="ok")
    read_into(record, [Run(number, 0, seconds, output) for number in (0, 1)], job)
    return record.samples


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
