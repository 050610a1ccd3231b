"""Each YAML block of the manual is given to whatever would read it in a lab."""

import re

import pytest
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ruamel.yaml import YAML
from support.cli import bootmatrix
from support.experiments import DESCRIPTION, write_role
from support.manual import CHECKOUT, blocks

from bootmatrix.experiment.file.loader import KEYS
from bootmatrix.host.settings import PREFIX, read_settings
from bootmatrix.workloads.description import WorkloadDescription

CHECKSUM = "a" * 64


def kind_of(text):
    data = YAML(typ="safe").load(text)
    if isinstance(data, list):
        return "tasks" if "bootmatrix.lab." in text and "hosts" not in data[0] else "other"
    if all(isinstance(group, dict) and group.keys() & {"hosts", "children"} for group in data.values()):
        return "inventory"
    kinds = {
        "host variables": any(key.startswith(PREFIX) for key in data),
        "role variables": any(key.startswith(("influxdb_", "grafana_", "nightly_")) for key in data),
        "role": data.keys() & {"argument_specs", *WorkloadDescription.model_fields},
        "experiment": data.keys() & KEYS,
    }
    return next((kind for kind, fits in kinds.items() if fits), "other")


def each(kind):
    found = {place: text for place, text in blocks("yaml").items() if kind_of(text) == kind}
    assert found
    return pytest.mark.parametrize("text", found.values(), ids=list(found))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(folder, text):
    """An example may show only its part of an experiment."""
    if not re.search(r"^(configs|axes|attribute):", text, re.M):
        text += "configs: {default: {}}\n"
    if not re.search(r"^workloads:", text, re.M):
        text += "workloads: [syscall]\n"
    (folder / "example.yml").write_text(text)
    return bootmatrix("check", "example.yml", "--format", "json").json


def accept(variables):
    given = {name: value for name, value in variables.items() if name.startswith(PREFIX)}
    assert read_settings("example", given).model_fields_set or not given


def filled_in(text):
    """A checksum suits every place where an example has a template."""
    return re.sub(r"\{\{.*?\}\}|(?<=sha256: )\.\.\.", CHECKSUM, text)


@each("experiment")
def test_an_experiment_passes_check(tmp_path, text):
    for update in re.findall(r"[\w.-]+\.msu", text):
        (tmp_path / update).write_bytes(b"MSCF")
    for script in re.findall(r"script: ([\w./]+)", text):
        (tmp_path / script).parent.mkdir(exist_ok=True)
        (tmp_path / script).write_text("true\n")
    names = [use["name"] for use in check(tmp_path, text)["workloads"]]
    assert names == (re.findall(r"# recorded as (\S+)", text) or names)


@each("inventory")
def test_an_inventory_gives_hosts_whose_variables_are_accepted(tmp_path, text):
    (tmp_path / "hosts.yml").write_text(filled_in(text))
    hosts = InventoryManager(DataLoader(), [str(tmp_path / "hosts.yml")]).get_hosts()
    assert hosts
    for host in hosts:
        for holder in (host, *host.get_groups()):
            accept(holder.vars)


@each("host variables")
def test_host_variables_are_accepted(text):
    accept(YAML(typ="safe").load(filled_in(text)))


@each("role variables")
def test_the_variables_of_our_other_roles_exist(text):
    for name in YAML(typ="safe").load(text):
        specs = YAML(typ="safe").load(CHECKOUT / "roles" / name.partition("_")[0] / "meta/argument_specs.yml")
        assert name in specs["argument_specs"]["main"]["options"]


@each("role")
def test_a_part_of_a_workload_roles_description_is_accepted(tmp_path, text):
    role = write_role(tmp_path / "roles", "workload_example", options="megabytes: {type: int}\n")
    (role / "files").mkdir()
    (role / "files/client.sh").touch()
    if text.startswith("argument_specs"):
        (role / "meta/argument_specs.yml").write_text(text)
    else:
        (role / "meta/workload.yml").write_text(text if "metrics:" in text else DESCRIPTION + text)
    check(tmp_path, "workloads: [example]\n")


@each("tasks")
def test_a_workload_roles_tasks_are_accepted(tmp_path, text):
    role = write_role(tmp_path / "roles", "workload_example")
    for name, content in {"tasks/main.yml": filled_in(text), "files/run.sh": "", "files/spin.c": ""}.items():
        (role / name).parent.mkdir(exist_ok=True)
        (role / name).write_text(content)
    check(tmp_path, "workloads: [example]\n")
