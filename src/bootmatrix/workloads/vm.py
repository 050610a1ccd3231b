"""A workload's runs in a VM under QEMU and KVM. Each workload gets a fresh one, of the host's own files."""

import re
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from bootmatrix.axes.vm import VmConfig
from bootmatrix.host.host import SCRIPT_SECONDS
from bootmatrix.host.shell import HOST_FOLDER, Shell, last_words, run_script
from bootmatrix.mitigations.live_changes import linux_changes
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.remarks import Proof
from bootmatrix.targets.linux.packages import install_packages
from bootmatrix.targets.linux.probe import probe_script, read_partial_state, read_state
from bootmatrix.targets.linux.shell import script, workload_script
from bootmatrix.targets.linux.target import PROGRAMS, Linux
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.workloads.far_side import far_script, packed, with_far_side
from bootmatrix.workloads.measure import FarSide, Job, Transcript, new_mark, run_label
from bootmatrix.workloads.program import install_program

_FOLDER = f"{HOST_FOLDER}/scripts/vm"
"""It goes with the other scripts when the host is released."""
_INIT = Path(__file__).with_name("vm_init.c")
_MODULES = "virtio_pci virtio_blk virtio_net virtio_console virtio_rng 9pnet_virtio 9p overlay ext4"
_PACKAGES = {
    "qemu-system-x86_64": {"apt": "qemu-system-x86", "dnf": "qemu-system-x86-core", "zypper": "qemu-x86"},
    "cpio": {"apt": "cpio"},
    "mkfs.ext4": {"apt": "e2fsprogs"},
}
_CMDLINE = "console=ttyS0 quiet panic=-1 no_timer_check"
_START_SECONDS = 600
_MARGIN_SECONDS = 60
"""A VM that does not report the end of a run this long after its time limit has hung."""
_MIB_A_CPU, _MOST_DISK_MIB = 4096, 256 * 1024


class VmShape(BaseModel):
    """Holds an experiment's key `vm`. What it leaves out follows from the host."""

    cpus: int | None = None
    memory_mib: int | None = None
    cpu: str = "host"


def require_kvm(shell: Shell) -> None:
    reply = shell.run(workload_script("functions") + "bootmatrix_require_kvm", SCRIPT_SECONDS)
    if reply.status:
        raise BootmatrixError(last_words(reply.output))


def install_vm(shell: Shell) -> str:
    """Returns QEMU's version. A host's own QEMU is kept, whichever package it came in."""
    for program, packages in _PACKAGES.items():
        if shell.run(f"PATH=$PATH:/usr/sbin:/sbin; command -v {program}", SCRIPT_SECONDS).status:
            install_packages(shell, [packages["apt"]], packages)
    install_program(shell, _INIT, flags=[f'-DJOB="{_FOLDER}/job.sh"'], role="vm")
    version = re.search(r"version (\S+)", shell.run("qemu-system-x86_64 --version", SCRIPT_SECONDS).output)
    return f"QEMU {version[1] if version else 'unknown'}"


def stage_vm(shell: Shell, asked: VmShape, home: ObservedState) -> VmShape:
    """The VM has the default entry's kernel, and one shape, whatever a config does to the host."""
    init = f"{PROGRAMS}/{_INIT.stem}"
    text = script("vm_stage", folder=_FOLDER, release=home.kernel, init=init, modules=_MODULES)
    found = run_script(shell, text, SCRIPT_SECONDS, "prepare the VM")
    cpus, host_mib = asked.cpus or max(int(found["cores"]) // 2, 1), int(found["memory_kib"]) // 1024
    if cpus > (online := int(found["cpus"])):
        raise BootmatrixError(f"the VM is to have {cpus} CPUs, and the host has {online}. Lower vm.cpus")
    if (mib := asked.memory_mib or min(host_mib // 2, cpus * _MIB_A_CPU) // 128 * 128) > 0.9 * host_mib:
        raise BootmatrixError(f"the VM is to have {mib} MiB, and the host has {host_mib}. Lower vm.memory")
    return VmShape(cpus=cpus, memory_mib=mib, cpu=asked.cpu)


def in_vm(job: Job, shape: VmShape, config: VmConfig) -> Job:
    """The job that is returned times each run on the host, while the given one does it in the VM."""
    far = FarSide("the VM", new_mark(), _MARGIN_SECONDS, does_the_run=True)
    inside = replace(
        job,
        work_directory="/run/work",
        state_script=Linux().live_script(),
        opening_script=probe_script() + config.readings,
        closing_script="",
    )
    starting = workload_script(
        "vm",
        far_script=packed(workload_script("vm_job") + far_script(inside, far.mark)),
        folder=_FOLDER,
        vm_cpus=shape.cpus or 1,
        vm_mib=shape.memory_mib or 0,
        vm_cpu=shape.cpu,
        vm_cmdline=f"{_CMDLINE} {config.cmdline}".strip(),
        most_disk_mib=_MOST_DISK_MIB,
    )
    outside = replace(job, script="bootmatrix_client")
    return with_far_side(outside, far, _START_SECONDS, "the VM did not start", starting)


def prove_vm(transcript: Transcript, shape: VmShape, config: VmConfig) -> tuple[ObservedState, Proof] | None:
    """Returns None if the VM never reported its state, in which case it gave no samples either."""
    if transcript.far is None or not (opening := transcript.far.opening):
        return None
    state = read_state(opening)
    pinned = re.search(rf"^{transcript.mark} pinned (\S+)$", transcript.text, re.M)
    state.settings = {"pinned to": pinned[1] if pinned else "", "memory": f"{shape.memory_mib} MiB"}
    return state, config.prove(state, opening)


def change_in_vm(transcript: Transcript, proved: ObservedState, config: VmConfig) -> str:
    for reading in transcript.far.states if transcript.far else ():
        if changes := linux_changes(proved, read_partial_state(reading.sections), config.arguments, {}, None):
            return f"the VM changed during {run_label(reading.after_run or 0)}: {'; '.join(changes)}"
    return ""
