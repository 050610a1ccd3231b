"""What counts as people's work: on process tables as hosts have them, and on real processes."""

import contextlib
import os
import re
import shutil
import subprocess
import time
import uuid

import psutil
import pytest

from bootmatrix.targets.survey import survey

HUP = "0000000000000001"
SESSION = "user.slice/user-1000.slice/session-3.scope"
MANAGER = "user.slice/user-1000.slice/user@1000.service"
SSH = "system.slice/ssh.service"
ID = "0123456789abcdef" * 4


def work(lab):
    host = lab.host()
    return host.run(host.script("busy"), "look")["work"].splitlines()


def seat(tree, **sessions):
    tree.write({"run/systemd/seats/seat0": "", "run/dbus/system_bus_socket": ""})
    tree.answer("loginctl --no-legend", "".join(f"{each} 110 user seat0 tty1\n" for each in sessions))
    for name, facts in sessions.items():
        tree.answer(f"loginctl {name}", "\n".join([f"Id={name}", *facts.split(), ""]))


def test_an_ordinary_server_with_a_login_screen_and_a_desktop_is_not_busy(lab):
    tree = lab.add()
    seat(tree, c1="Class=greeter Type=wayland", c2="Class=user Type=x11 State=active")
    table = [
        (1, "systemd", "init.scope", {"PPid": 0}),
        (2, "kthreadd", "", {"PPid": 0}),
        (30, "kvm", "", {"PPid": 2}),
        (300, "cron", "system.slice/cron.service", {}),
        (301, "backup", "system.slice/cron.service", {"PPid": 300, "Uid": 1000, "SigIgn": HUP}),
        (310, "screen", "system.slice/game-server.service", {"Uid": 1001}),
        (320, "unattended-upgr", "system.slice/unattended-upgrades.service", {}),
        (330, "containerd-shim", "system.slice/containerd.service", {}),
        (331, "lxcfs", "system.slice/lxcfs.service", {}),
        (340, "agetty", "system.slice/system-getty.slice/getty@tty1.service", {"SigIgn": HUP}),
        (400, "sshd", SSH, {}),
        (410, "sshd-session", SESSION, {"PPid": 400}),
        (411, "bash", SESSION, {"PPid": 410, "Uid": 1000}),
        (412, "sudo", SESSION, {"PPid": 411, "SigIgn": HUP}),
        (413, "less", SESSION, {"PPid": 412}),
        (420, "ssh-agent", SESSION, {"Uid": 1000}),
        (430, "ended", SESSION, {"State": "Z (zombie)"}),
        (500, "systemd", f"{MANAGER}/init.scope", {"Uid": 1000}),
        (501, "(sd-pam)", f"{MANAGER}/init.scope", {"PPid": 500, "Uid": 1000}),
        (502, "pipewire", f"{MANAGER}/session.slice/pipewire.service", {"PPid": 500, "Uid": 1000}),
        (503, "catatonit", f"{MANAGER}/user.slice/podman-pause-1a2b.scope", {"SigIgn": HUP}),
        (600, "ibus-x11", "user.slice/user-110.slice/session-c1.scope", {"SigIgn": HUP}),
        (610, "xfsettingsd", "user.slice/user-1000.slice/session-c2.scope", {"Uid": 1000}),
        (700, "syslogd", "", {"SigIgn": HUP}),
        (800, "java", SESSION, {"environ": "A=b\0BOOTMATRIX_OWN=1\0"}),
        (801, "qemu-system-x86", SESSION, {"PPid": 800, "SigIgn": HUP}),
    ]
    for pid, name, cgroup, fields in table:
        tree.start_process(pid, name, cgroup, **fields)
    assert survey(lab.host()).findings == []


@pytest.mark.parametrize(
    ("name", "cgroup", "fields", "told"),
    [
        ("train.py", SESSION, {}, "the job train.py"),
        ("train.py", SSH, {}, "the job train.py"),
        ("make", SESSION, {"PPid": 50, "SigIgn": HUP}, "the job make"),
        ("make", f"{MANAGER}/app.slice/vte-spawn-1.scope", {"SigIgn": HUP}, "the job make"),
        ("make", "system.slice/run-u7.service", {}, "the job make"),
        ("make", "", {"environ": "SSH_CONNECTION=a\0"}, "the job make"),
        ("tmux: server", f"{MANAGER}/app.slice/vte-spawn-1.scope", {}, "tmux"),
        ("qemu-system-x86", r"machine.slice/machine-qemu\x2d1\x2dweb.scope", {}, "the VM qemu-system-x86"),
        ("kvm", "qemu.slice/100.scope", {}, "the VM kvm"),
        ("redis", f"system.slice/docker-{ID}.scope", {}, f"the container docker-{ID[:12]} with redis"),
        ("redis", f"docker/{ID}", {}, f"the container docker/{ID[:12]} with redis"),
        ("redis", f"{MANAGER}/libpod-{ID}.scope/container", {}, f"the container libpod-{ID[:12]} with redis"),
        ("systemd", "lxc.payload.web/init.scope", {}, "the container lxc.payload.web with systemd"),
    ],
)
def test_work_is_named_once_with_its_user(lab, name, cgroup, fields, told):
    tree = lab.add()
    tree.start_process(50, "sshd", SSH)
    tree.start_process(100, name, cgroup, **fields)
    tree.start_process(101, "child", cgroup, PPid=100, SigIgn=HUP)
    assert work(lab) == [f"{told} of root (pid 100)"]


def test_a_name_stays_text_and_a_crowd_is_counted(lab):
    tree = lab.add()
    tree.start_process(100, "sudo")
    tree.start_process(101, "$(id) \x1b[2J%s", PPid=100, Uid=54321)
    for pid in range(200, 210):
        tree.start_process(pid, "sleep")
    [finding] = survey(lab.host()).findings
    assert finding.check == "busy"
    assert r"the job $(id) \x1b[2J%s of user 54321 (pid 101)" in finding.problem
    assert finding.problem.endswith("and 3 more")


def test_only_the_listed_kernel_threads_are_passed_over(lab):
    tree = lab.add()
    tree.write({"proc/2/task/2/children": "130 3011 77 "})
    for pid in 13, 30, 130, 301, 77, 777:
        tree.start_process(pid, "sleep")
    assert sorted(work(lab)) == [f"the job sleep of root (pid {pid})" for pid in (13, 30, 301, 777)]


def test_a_login_screen_is_nobody(lab):
    tree = lab.add()
    tree.answer("who", "Debian-gdm seat0 2026-01-01 10:00\nDebian-gdm tty1 10:00\nann tty2 10:00\n")
    seat(tree, c1="Name=Debian-gdm Class=greeter", c2="Name=ann Class=user")
    assert [each.problem for each in survey(lab.host()).findings] == ["someone is logged in: ann on tty2"]


@pytest.mark.parametrize(
    ("version", "is_armed"), [("239 (239-82.el8)", False), ("249", False), ("250", True)]
)
def test_the_watchdog_is_promised_only_where_systemd_can_arm_it(lab, version, is_armed):
    tree = lab.add()
    tree.write({"sys/class/watchdog/watchdog0/identity": "i6300ESB timer\n"})
    tree.answer("systemd-version", f"systemd {version}\n+PAM\n")
    found = survey(lab.host())
    assert ("watchdog" in found.recovery) is is_armed
    assert ("systemd.watchdog_sec=180" in found.target.safety) is is_armed


@contextlib.contextmanager
def really_running(tree, command, last, **environment):
    """The simulated host sees what the command leaves running, as if it had come over SSH, and no more."""
    tag = uuid.uuid4().hex
    environment = {"PATH": os.environ["PATH"], "SHELL": "/bin/sh", "TEST_TAG": tag} | environment
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.run(["sh", "-c", command], env=environment, cwd=tree.folder, check=True, **quiet)

    def started():
        every = psutil.process_iter(["environ", "name"])
        return [each for each in every if (each.info["environ"] or {}).get("TEST_TAG") == tag]

    try:
        deadline = time.monotonic() + 20
        while last not in [each.info["name"] for each in started()]:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        for process in started():
            tree.write({f"proc/{process.pid}/cgroup": f"0::/{SSH}\n"})
            for name in "status", "environ", "cmdline":
                (tree.root / f"proc/{process.pid}/{name}").symlink_to(f"/proc/{process.pid}/{name}")
        yield
    finally:
        for process in started():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("nohup sleep 60 &", "the job sleep"),
        ("setsid sh -c 'sleep 60; :' &", "the job sh"),
        ("tmux -S tmux new-session -d 'sleep 60'", "tmux"),
        ("screen -dm sleep 60", "screen"),
    ],
)
def test_real_processes_count_unless_they_are_ours_or_have_ended(lab, command, told, tmp_path_factory):
    if not shutil.which(command.split()[0]):
        pytest.skip("the program is not installed")
    tree = lab.add()
    sockets = tmp_path_factory.mktemp("s")
    with really_running(tree, command, "sleep", SCREENDIR=str(sockets)):
        [found] = work(lab)
        assert re.fullmatch(rf"{told} of {psutil.Process().username()} \(pid \d+\)", found)
    with really_running(tree, command, "sleep", SCREENDIR=str(sockets), BOOTMATRIX_OWN="1"):
        assert work(lab) == []
