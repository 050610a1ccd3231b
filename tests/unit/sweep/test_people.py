"""People's work wins over a sweep, and whoever logs in is told and noted."""

import os
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from bootmatrix.analysis.compare import compare
from bootmatrix.axes.config import Config
from bootmatrix.host.people import BusyError
from bootmatrix.host.recovery import HostLostError, reboot
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources
from bootmatrix.results.status import read_status
from bootmatrix.sweep import boots, measuring, preparation
from bootmatrix.sweep.holding import end_own_hold, hold, restore
from bootmatrix.sweep.start import finish
from bootmatrix.targets.survey import survey

TMUX = "someone's work is running: tmux of root (pid 70)"
LOCKS = (
    'a(ssssuu) 3 "shutdown" "Unattended Upgrades" "Stop upgrades" "delay" 0 5 '
    r'"shutdown:sleep" "APT" "it is \"installing\" \\" "block" 0 77 "sleep" "Player" "music" "block" 9 8'
)


def in_first_boot(lab, **settings):
    tree = lab.add(**settings)
    before = tree.lasting_files()
    lab.experiment(rounds=2)
    [assignment] = lab.start()
    lab.prepare(assignment)
    lab.boot(assignment)
    return tree, assignment, before


def log_in(tree, flag="-i", **environment):
    """Runs the host's profile in a real shell."""
    environment |= {"PATH": os.environ["PATH"], "BOOTMATRIX_ROOT": str(tree.root)}
    command = ["sh", flag, "-c", '. "$BOOTMATRIX_ROOT/etc/profile.d/bootmatrix.sh"']
    return subprocess.run(
        command, env=environment, input="", capture_output=True, text=True, check=True, start_new_session=True
    ).stdout


def traces(tree):
    places = ("etc/profile.d", "run/motd.d", "tmp", "var/lib/bootmatrix")
    return {path.name for place in places for path in (tree.root / place).glob("*")} - {
        "other",
        "other.sh",
        "work",
    }


def test_a_busy_host_is_refused_untouched(lab):
    tree = lab.add()
    tree.start_process(70, "tmux: server")
    lab.experiment()
    lab.sweep()
    assert TMUX in lab.results.read_host("one").problem
    assert (tree["boots"], traces(tree)) == ([], set())


def test_work_that_appears_stops_the_sweep_and_the_host_is_held_until_it_ends(lab):
    tree, assignment, before = in_first_boot(lab, power=True)
    boot_id = tree.boot_id
    tree.start_process(70, "tmux: server")
    with pytest.raises(BusyError) as caught:
        lab.boot(assignment)
    preparation.give_up(assignment, str(caught.value))
    preparation.send_home(assignment, lab.host())
    finish(lab.results, lab.started.work)
    assert (tree.boot_id, tree["resets"]) == (boot_id, 0)
    assert (tree.root / "run/bootmatrix-held").exists()
    assert sweep_gaps(lab.results)[0] == f"one: 1 of 2 boots are missing: {TMUX}"
    [away] = read_status(lab.results.path.parents[1], None).not_home
    assert away.cause.startswith(f"left held and not home, because {TMUX}.")
    os.utime(tree.root / "var/lib/bootmatrix/lease", (0, 0))
    assert survey(lab.host()).holder.is_hold
    assert "bootmatrix release one" in log_in(tree)
    with pytest.raises(BusyError, match="left held"):
        restore(lab.host(), lab.owner)
    assert (tree.boot_id, survey(lab.host()).holder.is_hold) == (boot_id, True)
    tree.end_process(70)
    lab.sweep(resume=True)
    assert (sweep_gaps(lab.results), tree.is_home) == ([], True)
    assert (tree.lasting_files(), traces(tree)) == (before, set())


def test_a_reboot_that_was_refused_leaves_no_test_boot_armed(lab):
    tree, assignment, _ = in_first_boot(lab)
    tree.start_process(70, "tmux: server")
    with pytest.raises(BusyError):
        lab.boot(assignment)
    tree.reset()
    assert tree.is_home


@pytest.mark.parametrize(
    "way_out", [restore, lambda *given, force: end_own_hold(*given, force=force, dry_run=False)]
)
def test_only_force_ends_a_hold_under_work(lab, way_out):
    tree = lab.add()
    hold(lab.host(), lab.owner, "default", Config())
    tree.start_process(70, "tmux: server")
    with pytest.raises(BusyError, match="left held"):
        restore(lab.host(), lab.owner, end_hold=True)
    with pytest.raises(BusyError, match="left held"):
        way_out(lab.host(), lab.owner, force=False)
    way_out(lab.host(), lab.owner, force=True)
    assert (tree.is_home, traces(tree)) == (True, set())


def test_work_of_a_moment_and_work_that_is_ignored_stop_nothing(lab):
    tree = lab.add()
    tree.start_process(70, "sh")
    lab.clock.on_sleep = lambda: lab.clock.now == 5 and tree.end_process(70)
    reboot(lab.host(), tree.boot_id)
    other = lab.add("two", ignore="busy")
    other.start_process(70, "sh")
    reboot(lab.host("two"), other.boot_id)
    assert (len(tree["boots"]), len(other["boots"])) == (1, 1)


def test_a_shutdown_lock_is_named_and_waited_for(lab):
    tree = lab.add(reboot_timeout=70)
    tree.write({"run/systemd/seats/seat0": "", "run/dbus/system_bus_socket": ""})
    tree.answer("busctl", LOCKS)
    lab.clock.on_sleep = lambda: lab.clock.now > 60 and tree.answer("busctl", "a(ssssuu) 0")
    tree.set(slow_shutdown=30)
    reboot(lab.host(), tree.boot_id)
    assert lab.said[0] == "a reboot is blocked by APT (pid 77: it is 'installing' '). Waiting up to 70 s."
    assert len(tree["boots"]) == 1


def test_nothing_reboots_or_resets_a_host_under_dpkg(lab):
    tree = lab.add(power=True, ignore="busy")
    tree.start_process(70, "dpkg", "system.slice/apt-daily-upgrade.service")
    with pytest.raises(BusyError, match=r"blocked by dpkg of root \(pid 70\)"):
        reboot(lab.host(), tree.boot_id)
    lab.clock.on_sleep = lambda: tree.set(down="no answer")
    with pytest.raises(HostLostError, match="not reset, because a reboot is blocked by dpkg"):
        reboot(lab.host(), tree.boot_id)
    assert (tree["boots"], tree["resets"]) == ([], 0)


def test_a_shutdown_that_waits_for_dpkg_is_not_ended_by_a_reset(lab):
    tree = lab.add(power=True)
    tree.set(slow_shutdown=1000)
    lab.clock.on_sleep = lambda: tree.start_process(70, "dpkg")
    with pytest.raises(BusyError, match="dpkg"):
        reboot(lab.host(), tree.boot_id)
    assert tree["resets"] == 0


@pytest.mark.parametrize(("ignore", "waits"), [([], 2), (["busy"], 0)])
def test_the_dead_man_timer_waits_for_work_to_end(lab, ignore, waits):
    tree, _, _ = in_first_boot(lab, ignore=ignore)
    tree.start_process(70, "tmux: server")
    # Only the part before the reboot runs here.
    waiting, found, _ = (
        (tree.root / "etc/bootmatrix-dead-man.sh").read_text().partition("echo 'bootmatrix: no")
    )
    assert found
    assert "systemctl" not in waiting
    for path in "/proc/uptime", "/run/bootmatrix":
        waiting = waiting.replace(path, f"$BOOTMATRIX_ROOT{path}")
    tree.write({"run/bootmatrix-deadlines": "1\n"})
    sleep = 'set -- 0; slept=; sleep() { echo waited; [ -z "$slept" ] || rm -r proc/70; slept=yes; }\n'
    assert tree.run(f"{sleep}{waiting}echo fired", 20).output.split() == [*["waited"] * waits, "fired"]


def test_whoever_logs_in_is_told_who_has_the_host_and_until_when(lab):
    lab.owner = lab.owner.model_copy(update={"user": "a'$(id)`id`\x1b[2J%s\nb"})
    tree, assignment, _ = in_first_boot(lab)
    told = log_in(tree)
    assert told == (tree.root / "run/motd.d/bootmatrix").read_text()
    assert told.startswith(r"bootmatrix: a'$(id)`id`\x1b[2J%s\nb@")
    assert f"(sweep {assignment.claim.subject}) until about " in told
    until = datetime.fromisoformat(told.partition("about ")[2][:16]).replace(tzinfo=UTC)
    assert timedelta(minutes=-2) < until - datetime.now(UTC) < timedelta(hours=1)
    assert (log_in(tree, MOTD_SHOWN="pam"), log_in(tree, "+i")) == ("", "")
    tree.reset()
    assert log_in(tree, MOTD_SHOWN="pam") == told
    os.utime(tree.root / "var/lib/bootmatrix/lease", (0, 0))
    assert log_in(tree) == ""


def test_a_boot_with_a_login_or_someones_job_is_marked_as_disturbed(lab):
    tree, assignment, _ = in_first_boot(lab)
    boots.begin_boot(assignment, lab.host(), 2)
    log_in(tree)
    tree.start_process(70, "make")
    measuring.measure_workload(assignment, lab.host(), "spin", "echo speed 1")
    boots.record_boot(assignment)
    causes = [f"a login by {(tree.root / 'tmp').owner()}", "the job make of root (pid 70)"]
    assert [boot.disturbed_by for boot in lab.journal()] == [[], causes]
    warnings = "\n".join(compare(load_sources([lab.results.path])).warnings)
    assert f"default, round 2: disturbed by {' and '.join(causes)}." in warnings
