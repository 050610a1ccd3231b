"""iDRAC makes a job of each change of the BIOS, and takes no other until a boot has run it."""

from http import HTTPStatus
from pathlib import Path

from bootmatrix.axes.bios.model import BiosError
from bootmatrix.axes.bios.redfish import Bmc, Resource, StatusError
from bootmatrix.host.host import Host
from bootmatrix.util.cache import cache_folder
from bootmatrix.util.quoting import printable
from bootmatrix.util.record_files import file_name

_JOBS = "/redfish/v1/Managers/iDRAC.Embedded.1/Oem/Dell/Jobs"


def require_no_job(host: Host) -> None:
    """Our first reboot would run it, and so change the BIOS that was written down as the original."""
    if jobs := _pending(host):
        named = printable(", ".join(f"{job['Id']} ({job.get('Name') or job['JobType']})" for job in jobs))
        raise BiosError(
            f"its BMC has a job that the next boot would run: {named}. Reboot the host, or delete the job"
        )


def remember_job(host: Host, address: str) -> None:
    """The controller keeps it, since it matters only when the host cannot be asked."""
    _file(host).parent.mkdir(exist_ok=True)
    _file(host).write_text(address.rpartition("/")[2], encoding="utf-8")


def delete_own_job(host: Host) -> None:
    """Dell's module idrac_bios would delete anyone's job, and at times the whole queue."""
    if host.settings.bios_bmc and _file(host).exists():
        own = _file(host).read_text(encoding="utf-8")
        if any(job["Id"] == own for job in _pending(host)):
            Bmc(host.settings.bios_bmc, host.settings).request(
                "DELETE", f"{_JOBS}/{own}", f"kept the job {own}"
            )


def _pending(host: Host) -> list[Resource]:
    login = host.settings.bios_bmc
    if login is None or not (bmc := Bmc(login, host.settings)).is_by("Dell"):
        return []
    try:
        jobs = bmc.get(f"{_JOBS}?$expand=*($levels=1)").get("Members", [])
    except StatusError as error:
        # Old firmware has no such list.
        if error.status != HTTPStatus.NOT_FOUND:
            raise
        return []
    return [
        job
        for job in jobs
        if job.get("JobType") in ("BIOSConfiguration", "FirmwareUpdate")
        and job.get("JobState") in ("Scheduling", "Scheduled")
    ]


def _file(host: Host) -> Path:
    return cache_folder() / "bios-jobs" / file_name(host.name)
