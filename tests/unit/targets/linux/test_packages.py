"""dnf, zypper and rpm are stand-ins here. tests/integration/test_package_install.py uses the real apt."""

import shutil

import pytest
from support.local_shell import LocalShell

from bootmatrix.targets.linux.packages import Installed, System, install_packages, read_system
from bootmatrix.util.errors import BootmatrixError


def rpm_host(folder, manager, install):
    """A host whose PATH has the one package manager, and no apt."""
    programs = folder / "programs"
    programs.mkdir()
    for name in ("sh", "tr", "grep"):
        (programs / name).symlink_to(shutil.which(name))
    scripts = (
        {"rpm": f"[ -e {folder}/done ] && echo installed tool 1.2-3", manager: install} if manager else {}
    )
    for name, script in scripts.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    return LocalShell(folder, {"PATH": str(programs)})


@pytest.mark.parametrize("manager", ["dnf", "zypper"])
def test_a_package_is_installed_once(tmp_path, manager):
    shell = rpm_host(tmp_path, manager, f'echo "$@" >>{tmp_path}/done')
    assert install_packages(shell, ["tool"]) == Installed(True, "tool 1.2-3")
    assert install_packages(shell, ["tool"]) == Installed(False, "tool 1.2-3")
    (call,) = (tmp_path / "done").read_text().splitlines()
    assert call.endswith(" tool")


@pytest.mark.parametrize(
    ("manager", "install", "message"),
    [
        ("dnf", "echo No match for tool; exit 1", "dnf could not install tool: No match for tool. Check"),
        ("dnf", "true", "no package is named tool"),
        (None, "", "none of apt, dnf and zypper"),
    ],
)
def test_a_failure_has_its_cause(tmp_path, manager, install, message):
    with pytest.raises(BootmatrixError, match=message):
        install_packages(rpm_host(tmp_path, manager, install), ["tool"])


@pytest.mark.parametrize("names", [[], [""], ["two words"], ["--help"], ["tool-"], ["too*"], ["tool\n"]])
def test_what_is_no_package_name_never_reaches_the_host(tmp_path, names):
    shell = rpm_host(tmp_path, None, "")
    with pytest.raises(BootmatrixError, match="package"):
        install_packages(shell, names)
    assert shell.scripts == []


@pytest.mark.parametrize(
    ("description", "message"),
    [("system kali rolling amd64\n", "only for"), ("system debian trixie amd64\nkeyring \n", "unreadable")],
)
def test_a_host_that_the_controller_cannot_serve_is_explained(description, message):
    with pytest.raises(BootmatrixError, match=message):
        read_system(description)


def test_a_named_mirror_replaces_the_usual_ones(monkeypatch):
    monkeypatch.setenv("BOOTMATRIX_DEBIAN_MIRROR", "file:/srv/debian")
    assert System("debian", "trixie", "amd64", b"", b"").sources() == "deb file:/srv/debian trixie main\n"


@pytest.mark.parametrize("names", ["tool", ["tool"], [["newer"], ["tool"]]])
def test_a_package_manager_has_its_own_names(tmp_path, names):
    shell = rpm_host(tmp_path, "dnf", f'case "$*" in *" tool") : >{tmp_path}/done ;; *) exit 1 ;; esac')
    by_manager = {"dnf": names, "zypper": ["other"]}
    assert install_packages(shell, ["usual"], by_manager) == Installed(True, "tool 1.2-3")
    assert install_packages(shell, ["usual"], by_manager) == Installed(False, "tool 1.2-3")


@pytest.mark.parametrize(("dnf", "version"), [("exit 1", ""), (": >{}/done", "tool 1.2-3")])
def test_an_empty_last_choice_lets_a_host_go_without(tmp_path, dnf, version):
    shell = rpm_host(tmp_path, "dnf", dnf.format(tmp_path))
    assert install_packages(shell, ["usual"], {"dnf": [["tool"], []]}).version == version


def test_when_no_choice_installs_each_failure_is_told(tmp_path):
    with pytest.raises(BootmatrixError, match=r"could not install newer.*could not install older"):
        install_packages(rpm_host(tmp_path, "dnf", "exit 1"), ["usual"], {"dnf": [["newer"], ["older"]]})


@pytest.mark.parametrize("names", [[], [[]], [[], ["a"]], ["a b"], [["a"], "b"], [7], {"a": "b"}])
def test_a_package_managers_own_names_are_checked_too(tmp_path, names):
    shell = rpm_host(tmp_path, None, "")
    with pytest.raises(BootmatrixError, match="package"):
        install_packages(shell, ["tool"], {"zypper": names})
    assert shell.scripts == []
