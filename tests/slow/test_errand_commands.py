"""survey, hold, release and restore, through the real commands, on simulated hosts."""

from support.tree_host import WORKLOAD
from support.tree_project import project, wait_for

__all__ = ["project"]


def test_a_survey_tells_of_every_host_and_changes_nothing(project):
    sound = project.add("sound", "rhel8")
    project.add("busy", "debian").answer("who", "builder tty1\n")
    project.add("off-line").set(down="No route to host")
    # A survey has no step that reboots or writes, so this is safe even if its guard fails.
    project.list("here", ansible_connection="local", ansible_become=False)
    before = sound.lasting_files()
    hosts = project.run("survey", "--format", "json").json["hosts"]
    assert {host: [problem["check"] for problem in data["problems"]] for host, data in hosts.items()} == {
        "sound": [],
        "busy": ["logged_in"],
        "off-line": ["connection"],
        "here": ["controller"],
    }
    assert (hosts["sound"]["ready"], hosts["sound"]["loader"]) == (True, "GRUB (BLS)")
    assert (sound.lasting_files(), sound.is_claimed, sound["boots"]) == (before, False, [])


def test_a_host_is_held_and_released(project):
    tree, other = project.add("one", "debian"), project.add("two")
    before = tree.lasting_files()
    held = project.run("hold", "one", "--config", "off", "--experiment", "trial.yml")
    assert held.stdout == "one: held in the config 'off', verified\n"
    assert "mitigations=off" in tree.cmdline
    surveyed = project.run("survey", "--limit", "one").stdout
    assert surveyed.startswith("one: NOT READY")
    assert "in a test boot" in surveyed
    assert project.run("release", "one").stdout == "one: rebooted into its default entry\n"
    assert (tree.is_home, tree.is_claimed, tree.lasting_files(), other["scripts"]) == (True, False, before, 0)


def test_a_lost_connection_says_what_to_do_and_that_works(project):
    tree = project.add("one")
    tree.when("# bootmatrix claim_take", "drop")
    hold = ["hold", "one", "--config", "off", "--experiment", "trial.yml"]
    assert project.run(*hold, status=1).stdout == (
        "one: lost the connection: Connection reset by peer. "
        "Once the host answers, run `bootmatrix restore --limit one`, and try again\n"
    )
    project.run("restore", "--limit", "one")
    assert "verified" in project.run(*hold).stdout


def test_sudo_that_is_lost_on_the_way_is_not_called_a_lost_connection(project):
    tree = project.add("one")
    tree.when("# bootmatrix claim_take", "pause")
    process = project.start("hold", "one", "--config", "off", "--experiment", "trial.yml")
    wait_for(lambda: tree.is_paused or process.poll() is not None)
    tree.set(answers=["sudo: a password is required"])
    tree.unpause()
    finished = project.finish(process)
    assert (finished.status, finished.stdout) == (
        1,
        "one: cannot become root: sudo: a password is required. Connect as root, or as a user with sudo "
        "(give its password with --ask-become-pass). "
        "Then run `bootmatrix restore --limit one`, and try again\n",
    )


def test_restore_needs_nothing_from_the_sweep_that_died(project):
    tree = project.add("one", "suse")
    before = tree.lasting_files()
    tree.when(WORKLOAD, "pause")
    process = project.start("run", "trial.yml")
    wait_for(lambda: tree.is_paused or process.poll() is not None)
    project.close()
    project.environment["BOOTMATRIX_CACHE"] = str(project.base / "another cache")
    (project.folder / "results").rename(project.base / "elsewhere")
    lost = project.add("lost", bootmatrix_reboot_timeout=1)
    lost.set(down="No route to host")
    finished = project.run("restore", status=1)
    assert "one: rebooted into its default entry" in finished.stdout
    assert "this did not work on: lost" in finished.stderr
    assert (tree.is_home, tree.is_claimed, tree.lasting_files()) == (True, False, before)


def test_a_hang_is_ended_by_the_inventorys_power_command(project):
    tree = project.add("one")
    project.list(
        "one",
        **project.groups["lab"]["hosts"]["one"]
        | {"bootmatrix_power": {"command": tree.power_command}, "bootmatrix_reboot_timeout": 10},
    )
    project.experiment(configs={"stuck": {"cmdline": "fault=hang"}})
    finished = project.run("hold", "one", "--config", "stuck", "--experiment", "trial.yml", status=1)
    assert "was reset by command" in finished.stdout
    assert (tree["resets"], tree.is_home, tree.is_claimed) == (1, True, False)
