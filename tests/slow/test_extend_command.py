"""A morning's repair with the real commands, each taken from `status` and run in another folder."""

import json
import shlex

from support.tree_project import ANSIBLE_PLAYBOOK, project

__all__ = ["project"]


def test_the_printed_command_retries_from_anywhere_and_the_playbook_extends(project):
    tree = project.add("one")
    project.add("two")
    (project.base / "hosts.yml").rename(project.folder / "my hosts.yml")
    del project.environment["ANSIBLE_INVENTORY"]
    configs = {"default": {}, "off": {"cmdline": "$switch"}}

    def experiment(rounds):
        project.experiment(rounds=rounds, configs=configs, variables={"switch": "What to turn off."})
        file = project.folder / "trial.yml"
        file.write_text(file.read_text().replace('"$switch"', "$switch"))

    experiment(rounds=1)
    tree.set(dropped_argument="mitigations=off")
    given = ("-i", "my hosts.yml", "--limit", "one")
    secret = ("--", "-e", "bootmatrix_size=quick api_token=hunter2")
    failed = project.run("run", "trial.yml", *given, "--set", "switch=mitigations=off", *secret, status=1)
    assert "run the same command with: --resume --retry" in failed.stderr
    sweep, lab = project.sweep, project.folder
    assert not any(b"hunter2" in file.read_bytes() for file in sweep.path.rglob("*") if file.is_file())

    tree.set(dropped_argument="")
    project.folder = project.base
    [status] = project.run("status", "project/results", "--format", "json").json["sweeps"]
    assert (status["state"], status["to_add"]) == ("incomplete", "-e api_token=...")
    project.run(*shlex.split(status["retry"])[1:])
    [status] = project.run("status", "project/results", "--format", "json").json["sweeps"]
    assert (status["state"], status["boots_done"], status["retry"]) == ("finished", 4, "")

    project.folder = lab
    experiment(rounds=2)
    variables = {"experiment": "trial.yml", "resume": True, "retry": True, "bootmatrix_size": "quick"}
    variables["bootmatrix_var_switch"] = "mitigations=off"
    playbook = ("bootmatrix.lab.matrix", *given, "-e", json.dumps(variables))
    record = sweep.host_folder("one") / "host.json"
    before = record.read_text()
    record.write_text(before.replace('"kernel": "', '"kernel": "older-'))
    refused = project.run(*playbook, program=ANSIBLE_PLAYBOOK, status=2)
    assert "one: was not extended: its system has changed" in refused.stdout + refused.stderr
    record.write_text(before)
    project.run(*playbook, program=ANSIBLE_PLAYBOOK)
    assert [boot.round for boot in project.journal("one")] == [1, 1, 2, 2, 3, 3]
