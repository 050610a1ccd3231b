import contextlib
import os
import shutil

import pytest
from support import chroot, chroot_tools
from support.chroot_host import ChrootHost
from support.tree_project import Project


@pytest.fixture(scope="session")
def chroot_project(tmp_path_factory):
    """Its one host, `debian`, starts with none of the workloads' packages."""
    yield from _project(tmp_path_factory)


@pytest.fixture
def own_chroot_project(tmp_path_factory):
    """For a test that changes the system beyond repair."""
    yield from _project(tmp_path_factory)


def _project(tmp_path_factory):
    if os.geteuid():
        pytest.skip("a chroot needs root; run `molecule test --scenario-name workloads`")
    with contextlib.closing(Project(tmp_path_factory.mktemp("workloads"))) as project:
        inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        paths = [project.environment["PYTHONPATH"], *filter(None, inherited)]
        project.environment |= {"PYTHONPATH": os.pathsep.join(paths), "ANSIBLE_NOCOLOR": "1"}
        tools = tmp_path_factory.mktemp("tools")
        host = project.trees["debian"] = ChrootHost(
            project.add("debian", ansible_connection="chroot_tree", bootmatrix_tools=str(tools)).folder
        )
        chroot.unpack(host.system)
        chroot_tools.stock(tools)
        chroot_tools.install_pts_profile(host.system)
        yield project
    # Gigabytes, which pytest would keep for three sessions.
    shutil.rmtree(host.system)
