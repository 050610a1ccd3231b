"""What the terminal of `bootmatrix run` shows while its hosts keep it waiting."""

import os
import pty
import re
import select

from support.kernels import kernel_files, write_deb
from support.tree_host import WORKLOAD
from support.tree_project import project, wait_for

__all__ = ["project"]

WAITS = {
    "staging": ("# bootmatrix kernel_initramfs", "to build an initramfs for 6.99.0: .* of at most 30 min"),
    "upload": ("/upload >", r"to upload \S+ \(0.0 MiB\)"),
    "reboot": ("# bootmatrix reboot", "for it to answer after its reboot"),
    "start-up": ("# bootmatrix start_up", "for it to finish its start-up"),
}


def test_each_wait_is_named_while_it_lasts_and_a_timed_host_is_left_alone(project):
    write_deb(project.folder / "kernel.deb", kernel_files("6.99.0"))
    project.experiment(configs={"new": {"kernel": {"file": "kernel.deb"}}})
    for host, (text, _) in WAITS.items():
        project.add(host).when(text, "pause")
    timed = project.add("timed")
    timed.when(WORKLOAD, "pause")
    ours, theirs = pty.openpty()
    process = project.start("run", "trial.yml", stderr=theirs)
    os.close(theirs)
    shown = bytearray()

    def shows(*patterns):
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 65536))
        return all(re.search(pattern.encode(), shown) for pattern in patterns)

    wait_for(lambda: shows() and timed.is_paused)
    contacts = timed["scripts"]
    wait_for(lambda: shows(*(f"{host}: waiting {words}" for host, (_, words) in WAITS.items())))
    assert all(tree.is_paused for tree in project.trees.values())
    assert (timed["scripts"], process.poll()) == (contacts, None)
    os.close(ours)
