"""The shipped studies on the example inventory, and the values that a lab must supply."""

import re
import shlex

import pytest
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from support.cli import bootmatrix

from bootmatrix.experiment.file.config_search import find_config
from bootmatrix.sweep.plan_text import plan_text
from bootmatrix.sweep.proposal import Order, propose
from bootmatrix.util import shipped
from bootmatrix.util.errors import InputError

CHECKOUT = shipped.EXPERIMENTS.parent
STUDIES = {
    "retbleed-zen": {"zen-01": 6},
    "retbleed-skylake": {"skl-01": 4},
    "retpoline-windows": {"hsw-win": 5},
    "meltdown-spectre-windows": {"snb-win": 2, "kbl-01": 4},
    "meltdown-io": {"cfl-win": 2},
    "pcid": dict.fromkeys(("snb-01", "hsw-01", "skl-01", "cfl-01"), 6),
}
BIOS = "variables: {bios: The new BIOS}"
NEW = "{default: {}, new: {bios: {version: $bios}, only: two}}"


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_is_checked_and_planned_with_nothing_supplied(lab, name):
    example = InventoryManager(DataLoader(), [str(CHECKOUT / "inventory/example")])
    for host in example.get_hosts("lab"):
        lab.list(host.name, system="windows" if host in example.get_hosts("windows") else "linux")
    lab.groups = example.get_groups_dict()
    lab.match = lambda pattern: [host.name for host in example.get_hosts(pattern)]
    lab.named_by = lambda pattern: [part for part in pattern.split(",") if part and part[0] != "&"]
    plans = propose(Order(name), lab).plan.hosts
    assert {host: len({boot.config for boot in plan.boots}) for host, plan in plans.items()} == STUDIES[name]
    assert not [skip for plan in plans.values() for skip in plan.skipped if skip.kind == "workload"]


def test_the_manuals_commands_name_real_studies_and_variables(lab):
    for update in ("kb4056890.msu", "kb4056892.msu"):
        (lab.folder / update).write_text("update")
    commands = re.findall(r"bootmatrix run ([^`\n]*)", (CHECKOUT / "docs/guides/studies.md").read_text())
    for name, *words in map(shlex.split, commands):
        checked = bootmatrix("check", name, *(f"--set={word}" for word in words if "=" in word))
        assert checked.status == 0, checked.stderr
    assert {command.split()[0] for command in commands} == set(STUDIES)


@pytest.mark.parametrize("config", ["default", "off", "nopti"])
def test_the_studies_leave_the_demos_configs_to_be_found_by_name(tmp_path, config):
    assert find_config(config, "", tmp_path) == find_config(config, "demo", tmp_path)


def test_a_sweep_names_what_is_missing_and_touches_nothing(lab):
    lab.list("one")
    lab.list("two")
    lab.experiment(NEW, more=BIOS)
    assert "bios: The new BIOS" in plan_text(lab.propose())
    with pytest.raises(InputError, match=r"supplies:\n  bios: The new BIOS\nGive each with --set NAME=VALUE"):
        lab.start()
    assert not (lab.folder / "results").exists()
    lab.limit = "one"
    assert len(lab.start()) == 1


@pytest.mark.parametrize(
    ("values", "refusal"),
    [
        (("1.80", "1.40"), "one and two differ in bootmatrix_var_bios"),
        ((1.8, 1.8), "in quotes"),
        ((258, 258), "in quotes"),
    ],
)
def test_the_inventory_must_give_one_exact_value(lab, values, refusal):
    for host, value in zip(("one", "two"), values, strict=True):
        lab.list(host, var_bios=value)
    lab.experiment(NEW, more=BIOS)
    with pytest.raises(InputError, match=refusal):
        lab.propose()


def test_a_config_for_hold_takes_its_variables_or_is_refused(lab):
    lab.experiment("{default: {}, tuned: {cmdline: $args}}", more="variables: {args: }")
    assert find_config("tuned", "trial.yml", lab.folder, lambda _: {"args": "nopti"}).cmdline == "nopti"
    assert find_config("default", "trial.yml", lab.folder).cmdline == ""
    with pytest.raises(InputError, match="'tuned' needs bootmatrix_var_args"):
        find_config("tuned", "trial.yml", lab.folder)


def test_the_inventorys_value_is_planned(lab):
    lab.list("two", var_bios="1.80")
    lab.experiment(NEW, more=BIOS)
    assert lab.propose().plan.hosts["two"].groups == {"new": "BIOS 1.80"}


@pytest.mark.parametrize(("setting", "remedy"), [("rat=5", "Did you mean 'rate'?"), ("rate", "NAME=VALUE")])
def test_a_mistake_in_set_is_bad_input(setting, remedy):
    refused = bootmatrix("run", "meltdown-io", "--set", setting)
    assert (refused.status, remedy in refused.stderr) == (2, True)
