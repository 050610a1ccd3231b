"""One host's share of a running sweep. Ansible runs each step in a new process, so it lives in a file."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from bootmatrix.axes.config import Config
from bootmatrix.axes.interface import Visit
from bootmatrix.axes.vm import VmConfig
from bootmatrix.experiment.plan import HostPlan, PlannedWorkload
from bootmatrix.host.claims import Claim, ClaimError
from bootmatrix.host.findings import Finding
from bootmatrix.outputs.try_text import Tried
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.invocation import Invocation
from bootmatrix.results.records import BootRecord, HostRecord
from bootmatrix.sweep import disk_space
from bootmatrix.sweep.digests import UsedFile
from bootmatrix.sweep.extension import Growth
from bootmatrix.util.processes import uptime
from bootmatrix.util.record_files import file_name
from bootmatrix.workloads.command import scripts_of
from bootmatrix.workloads.description import WorkloadDescription
from bootmatrix.workloads.record import Link
from bootmatrix.workloads.role import WorkloadRole
from bootmatrix.workloads.vm import VmShape


class AssignedRole(BaseModel):
    reference: str
    path: Path
    description: WorkloadDescription
    scripts: dict[str, Path] = {}
    """The user's own scripts on the controller, by the option that names each."""
    commands: dict[str, str] = {}
    """Once a script is on the host, the option that runs it."""

    @classmethod
    def of(cls, role: WorkloadRole, options: dict[str, Any], experiment_file: Path) -> Self:
        scripts = scripts_of(options, experiment_file) if role.description.is_command else {}
        return cls(reference=role.reference, path=role.path, description=role.description, scripts=scripts)


class Step(BaseModel):
    """A workload or a hook in a boot. Without a script, it has tasks for Ansible to run."""

    name: str
    script: Path | None = None
    hook: Path | None = None
    is_under_perf: bool = False


class Peer(BaseModel):
    """Holds what is known of a host's peer while that is claimed."""

    address: str = ""
    """The peer reaches the host there."""
    link: Link = Link()
    mark: str = ""
    """It tells the client that waits for the workload under way from an earlier one."""


class Assignment(BaseModel):
    work: Path
    """The folder of this file: one for each start or resume, in the cache."""
    results: Path
    run: str = ""
    claim: Claim
    plan: HostPlan
    runs: int
    configs: dict[str, Config]
    baseline: str
    roles: dict[str, AssignedRole]
    record: HostRecord
    pending: list[int]
    """The numbers of the boots still to do, in order."""
    is_bisection: bool = False
    staged_as: dict[str, str] = {}
    """For each config that a bisection has made, the config that it was made from."""
    failures: dict[str, list[str]] = {}
    """By config, the cause of each boot that failed."""
    boot_seconds: list[float] = []
    reboot_seconds: list[float] = []
    """The part of each boot's time that was not spent measuring."""
    last_booted: str | None = None
    """The config of the latest boot that was not skipped."""
    deadline: float | None = None
    """The controller's uptime when the budget ends."""
    epoch: datetime
    """When the controller's uptime was 0, by its clock as that stood at the start or resume."""
    files: list[UsedFile] = []
    """The files on the controller that decide what the workloads run."""

    scripts: dict[str, Path] = {}
    """The script of each workload whose role does nothing else in a boot."""

    hooks: dict[str, list[Path]] = {}
    """The lab's task files, by moment."""

    tried: dict[str, Tried] = {}
    """What each workload gave in a try, which has no boots."""

    growth: Growth | None = None
    """What is to be added to the plan, until that is on record."""
    invocation: Invocation | None = None

    vm: VmShape = VmShape()
    """What the experiment's VM comes to on this host."""
    peer: Peer | None = None

    why_no_perf: str = ""
    skips_perf: bool = False
    """A bisection explains only the boots that confirm its culprit."""
    is_under_perf: bool = False
    """The step under way is the untimed repeat of a workload."""

    is_claimed: bool = False
    is_refused: bool = False
    """Its machine or its tools are not those of the sweep, so its record stays as it was."""
    was_in_test_boot: bool = False
    """Whether the survey found the host in a test boot."""
    findings: list[Finding] = []
    visit: Visit | None = None
    boot: BootRecord | None = None
    steps: list[Step] = []
    """What is still to do in that boot."""
    boot_is_over: bool = False
    """The host was lost in a workload, or a hook failed, so the steps after it are not run."""
    state_change: str = ""
    """How the machine now differs from what this boot proved. While it does, no workload is run."""
    unsafe: str = ""
    is_lost: bool = False
    claim_lost: str = ""
    """The host is another's now, so the boot under way is not recorded and a resume runs it."""

    @property
    def folder(self) -> SweepFolder:
        return SweepFolder(self.results, self.run)

    @property
    def is_try(self) -> bool:
        return self.claim.kind == "try"

    @property
    def is_extending(self) -> bool:
        return bool(self.growth or self.plan.extensions)

    @property
    def vm_config(self) -> VmConfig:
        return self.configs[self.boot.config].vm if self.boot else VmConfig()

    def now(self) -> datetime:
        """The time by a clock that does not jump, so that the times of one run can be subtracted."""
        return self.epoch + timedelta(seconds=uptime())

    def workload(self, name: str) -> PlannedWorkload:
        return next(workload for workload in self.plan.workloads if workload.name == name)

    def explains(self, name: str) -> bool:
        return self.plan.explain and not self.skips_perf and not self.workload(name).implied

    def note_tool(self, workload: str, version: str) -> None:
        known = self.record.tool_versions.get(workload)
        self.record.tool_versions[workload] = f"{known}, {version}" if known else version

    def require_owner(self) -> None:
        """A worker that outlives its killed playbook must not write beside the resume."""
        if not self.claim.owner.process.is_alive():
            raise ClaimError("the playbook that began this step has ended")

    @classmethod
    def load(cls, work: Path, host: str) -> Self:
        return cls.model_validate_json(_file(work, host).read_bytes())

    def save(self) -> None:
        file = _file(self.work, self.record.host)
        draft = file.with_suffix(".new")
        # The cache is often on the same disk as the results.
        disk_space.store(self.folder, lambda: draft.write_text(self.model_dump_json(), encoding="utf-8"))
        draft.replace(file)


def _file(work: Path, host: str) -> Path:
    return work / f"{file_name(host)}.json"
