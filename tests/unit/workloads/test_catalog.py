import pytest
from support.experiments import DESCRIPTION, write_role

from bootmatrix.util import shipped
from bootmatrix.util.errors import InputError
from bootmatrix.workloads.catalog import Catalog, default_catalog


@pytest.fixture(autouse=True)
def _own_surroundings(lab, monkeypatch):
    monkeypatch.setattr(shipped, "ROLES", lab.folder / "shipped")
    write_role(shipped.ROLES, "workload_ours")
    monkeypatch.setenv("HOME", str(lab.folder))
    for variable in ("CONFIG", "HOME", "ROLES_PATH", "COLLECTIONS_PATH"):
        monkeypatch.delenv(f"ANSIBLE_{variable}", raising=False)


def test_given_options_beat_the_size_which_beats_the_defaults(lab):
    disk = Catalog([lab.roles]).find("disk")
    assert disk.options_for("full", {}) == {"profile": "1m-seq", "files": 1000}
    assert disk.options_for("quick", {}) == {"profile": "1m-seq", "files": 10}
    given = {"files": 7, "direct": False, "seconds": 1e-7, "engines": ["a,b", "null"], "label": "null"}
    assert disk.options_for("quick", given) == {"profile": "1m-seq", **given}


@pytest.mark.parametrize("name", ["ours", "bootmatrix.lab.workload_ours"])
def test_a_shipped_role_is_included_by_its_qualified_name(name):
    role = Catalog().find(name)
    assert (role.name, role.reference) == ("ours", "bootmatrix.lab.workload_ours")


def test_a_users_role_comes_before_a_shipped_one(lab):
    path = write_role(lab.roles, "workload_ours")
    assert default_catalog(None).find("ours").reference == str(path)


@pytest.mark.parametrize("folder", ["project/experiments/roles", "project/roles", "roles", ".ansible/roles"])
def test_roles_are_found_with_no_setting(lab, folder):
    path = write_role(lab.folder / folder, "workload_mine")
    assert default_catalog(lab.folder / "project/experiments/a.yml").find("mine").path == path


def test_the_environment_beats_ansible_cfg(lab, monkeypatch):
    first, second = (write_role(lab.folder / folder, "workload_mine") for folder in ("a", "b"))
    (lab.folder / "ansible.cfg").write_text("[defaults]\nroles_path = absent:a ; ours\n")
    assert default_catalog(None).find("mine").path == first
    monkeypatch.setenv("ANSIBLE_ROLES_PATH", "b")
    assert default_catalog(None).find("mine").path == second


def test_a_broken_ansible_cfg_is_named(lab):
    (lab.folder / "ansible.cfg").write_text("roles_path = a\n")
    with pytest.raises(InputError, match=r"(?s)not a valid Ansible configuration.*ansible\.cfg"):
        default_catalog(None)


def test_a_role_in_a_collection(lab):
    write_role(lab.folder / "collections/ansible_collections/acme/bench/roles", "redis")
    catalog = default_catalog(None)
    role = catalog.find("acme.bench.redis")
    assert (role.name, role.reference) == ("redis", "acme.bench.redis")
    with pytest.raises(InputError, match=r"Did you mean 'acme\.bench\.redis'"):
        catalog.find("acme.bench.reddis")
    with pytest.raises(InputError, match=r"acme\.other is not on the collections path"):
        catalog.find("acme.other.redis")


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        (DESCRIPTION + "error: [x]", ":7: unknown key 'error'. Did you mean 'errors'?"),
        (DESCRIPTION.replace("systems: [linux]", ""), "the key 'systems' is missing"),
        (DESCRIPTION.replace("primary: true", "primary: no"), "exactly one metric"),
        (DESCRIPTION.replace("time_limit: 30", "time_limit: 30, options: {x: 1}"), ":4: unknown key 'x'"),
        (DESCRIPTION + "minimum: {label: 1}", ":7: 'label' is not a numeric option"),
        (DESCRIPTION.replace("primary: true", "primary: true, for_each: label"), "not a list option"),
        (DESCRIPTION.replace("[linux]", "linux"), "'systems' must be a list. Put [ and ] around it."),
        (DESCRIPTION.replace("[linux]", "[]"), "'systems' is empty."),
        (DESCRIPTION.replace("  quick", "#"), "'sizes' needs both `full` and `quick`."),
        (DESCRIPTION.replace("time_limit: 30", "time_limit: 30s"), "must be a number, with no unit."),
        (DESCRIPTION + "work: requests", ":7: 'work' must be a mapping"),
        (DESCRIPTION + "costs: some", ":7: costs: must be 'all', 'totals' or 'none'."),
        (DESCRIPTION + r'errors: ["\d+ failed"]', "in single quotes, where a backslash stands for itself."),
    ],
    ids=lambda text: "" if text.startswith(("systems", "\n")) else text,
)
def test_a_mistake_in_a_roles_description(lab, description, expected):
    write_role(lab.roles, "workload_bad", description, "label: {type: str}\n")
    with pytest.raises(InputError) as caught:
        Catalog([lab.roles]).find("bad")
    assert expected in str(caught.value)


@pytest.mark.parametrize("items", ["[]", "[a, a]"])
def test_a_list_that_names_metrics_needs_distinct_items(lab, items):
    description = DESCRIPTION.replace("primary: true", "primary: true, for_each: tests")
    write_role(lab.roles, "workload_many", description, "tests: {type: list, default: [a]}\n")
    assert "at least one item, and each only once" in lab.problem(f"workloads: [many: {{tests: {items}}}]")


def test_a_role_without_the_prefix_is_to_be_renamed(lab):
    path = write_role(lab.roles, "gzip")
    assert f"Rename {path} to workload_gzip." in lab.problem("workloads: [gzip]")


def test_a_size_with_options_needs_their_declaration(lab):
    write_role(lab.roles, "workload_bad", DESCRIPTION.replace(": 30", ": 30, options: {x: 1}"))
    assert "Declare them in meta/argument_specs.yml" in lab.problem("workloads: [bad]")
