"""What can be checked of monitoring.yml and compose.yml without a guest, Docker's daemon or Grafana."""

import configparser
import dataclasses
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML
from support.influxdb import local_influxdb
from support.manual import CHECKOUT
from support.playbooks import ansible_playbook, variables_in

from bootmatrix.util import shipped

ROOT = shipped.COLLECTION
_LIBRARIES = json.loads((CHECKOUT / "tests/monitoring/grafana_data/package.json").read_text())["dependencies"]
RELEASE = _LIBRARIES["@grafana/data"]
AWKWARD = "s3cret 'a' \"b\" $HOME `c` \\ #;%é"
COMPOSE_PASSWORDS = {
    f"{name}_PASSWORD": f"of{name}"
    for name in ("INFLUXDB_ADMIN", "INFLUXDB_WRITE", "INFLUXDB_READ", "GRAFANA_ADMIN")
}


def provisioning_variables():
    source = YAML(typ="safe").load(next((ROOT / "dashboards/provisioning/datasources").iterdir()))
    return set(re.findall(r"\$\{?(\w+)", json.dumps(source)))


def dashboards_folder():
    providers = YAML(typ="safe").load(next((ROOT / "dashboards/provisioning/dashboards").iterdir()))
    return providers["providers"][0]["options"]["path"]


@pytest.fixture
def server(tmp_path):
    with local_influxdb(tmp_path, login="admin:first") as server:
        yield server


def set_accounts_up(server, **other):
    wanted = {
        "address": "127.0.0.1",
        "port": server.url.rpartition(":")[2],
        "tls": False,
        "database": 'a "b"',
    }
    wanted |= {"admin": ["admin", "first"], "write": ["w", AWKWARD], "read": ["r", "second"]} | other
    command = [sys.executable, ROOT / "roles/influxdb/files/accounts.py"]
    return subprocess.run(command, input=json.dumps(wanted), capture_output=True, text=True)


def test_accounts_are_made_once_and_a_password_can_be_changed(server):
    assert len(set_accounts_up(server).stdout.splitlines()) == 5
    again = set_accounts_up(server)
    assert (again.returncode, again.stdout) == (0, "")
    assert set_accounts_up(server, read=["r", AWKWARD]).stdout == "changed the password of r\n"
    for login, status in (("r:second", 401), (f"r:{AWKWARD}", 200), (f"w:{AWKWARD}", 403)):
        client = dataclasses.replace(server, login=login)
        assert (
            client.request("GET", "/query", fields={"q": "SELECT * FROM x", "db": 'a "b"'}).status == status
        )


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"admin": ["admin", "s3cret"]}, "has an administrator already"),
        ({"read": ["admin", "s3cret"]}, "three different names"),
        ({"read": ["a:b", "s3cret"]}, "without a colon"),
        ({"read": ["r", "s3cret\n"]}, "line break"),
        ({"database": "a/b"}, "without a slash"),
    ],
)
def test_bad_accounts_are_explained_without_their_passwords(server, other, cause):
    finished = set_accounts_up(server, **other)
    assert (finished.returncode, finished.stdout) == (1, "")
    assert cause in finished.stderr
    assert "s3cret" not in finished.stderr


def test_an_inventory_with_neither_group_is_refused(tmp_path):
    finished = ansible_playbook("bootmatrix.lab.monitoring", tmp_path, {})
    assert finished.returncode == 2
    assert "no host in the group influxdb or grafana" in finished.stdout


def test_grafana_gets_settings_that_its_own_role_accepts_and_all_of_our_files(tmp_path):
    import ansible_collections.grafana.grafana as collection

    def tasks_of(role, name):
        return {"include_role": {"name": role, "tasks_from": name}}

    template = f"{collection.__path__[0]}/roles/grafana/templates/grafana.ini.j2"
    with_defaults = "{{ grafana_ini_default | combine(grafana_ini, recursive=true) }}"
    tasks = [
        tasks_of("bootmatrix.lab.grafana", "settings"),
        {"include_vars": f"{collection.__path__[0]}/roles/grafana/defaults/main.yml"},
        {"set_fact": {"grafana_ini": with_defaults}},
        tasks_of("grafana.grafana.grafana", "preflight"),
        {"template": {"src": template, "dest": f"{tmp_path}/grafana.ini"}},
        tasks_of("bootmatrix.lab.grafana", "provisioning"),
    ]
    own = {"grafana_ini": {"server": {"http_port": 3001}}}
    play = {"hosts": "localhost", "gather_facts": False, "vars": own, "tasks": tasks}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    given = {
        "grafana_root": str(tmp_path),
        "grafana_admin_password": AWKWARD,
        "grafana_influxdb_token": "s3cret",
    }
    finished = ansible_playbook("play.yml", tmp_path, given, "-vvv", "--diff")
    assert finished.returncode == 0, finished.stdout[-3000:]
    assert "s3cret" not in finished.stdout

    secrets = tmp_path / "etc/bootmatrix/grafana.env"
    assert secrets.stat().st_mode & 0o777 == 0o600
    environment = variables_in(secrets)
    assert provisioning_variables() <= set(environment)
    ini = configparser.ConfigParser(interpolation=None)
    ini.read_string("[top]\n" + (tmp_path / "grafana.ini").read_text())
    assert (ini["server"]["http_addr"], ini["server"]["http_port"]) == ("127.0.0.1", "3001")
    assert environment[re.fullmatch(r"\$__env\{(\w+)\}", ini["security"]["admin_password"])[1]] == AWKWARD
    for source, place in (("json", dashboards_folder()), ("provisioning", "/etc/grafana/provisioning")):
        assert files_in(tmp_path / place.lstrip("/")) == files_in(ROOT / "dashboards" / source) != {}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("grafana_api_keys", [{"name": "ci", "role": "Viewer"}]),
        ("grafana_use_provisioning", False),
        ("grafana_dashboards", [{"dashboard_id": 1860, "datasource": "prometheus"}]),
    ],
)
def test_settings_of_the_other_role_that_cannot_work_with_ours_are_refused(tmp_path, name, value):
    task = {"include_role": {"name": "bootmatrix.lab.grafana", "tasks_from": "settings"}}
    own = {name: value, "grafana_datasources": [{"name": "prometheus"}]}
    play = {"hosts": "localhost", "gather_facts": False, "vars": own, "tasks": [task]}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    given = {"grafana_root": str(tmp_path), "grafana_admin_password": "a", "grafana_influxdb_token": "b"}
    finished = ansible_playbook("play.yml", tmp_path, given)
    assert finished.returncode == 2
    assert re.search(rf'"msg": "[^"]*{name}', finished.stdout)
    assert not (tmp_path / "etc").exists()


def with_stubs(tasks):
    """Each module that would change a host becomes a line of output. The conditions stay as they are."""
    kept = ("set_fact", "assert", "import_tasks", "include_role")
    for task in tasks:
        with_stubs(task.get("block", []))
        for module in [key for key in task if "." in key and not key.endswith(kept)]:
            task["debug"] = {
                "msg": {"on": "{{ inventory_hostname }}", module.split(".")[-1]: task.pop(module)}
            }
    return tasks


def test_each_package_manager_gets_one_repository_and_the_release_that_the_dashboards_are_checked_with(
    tmp_path,
):
    import ansible_collections.grafana.grafana as collection

    ours, theirs, yaml = tmp_path / "roles/ours", tmp_path / "roles/theirs", YAML(typ="safe")
    shutil.copytree(ROOT / "roles/grafana", ours)
    shutil.copytree(f"{collection.__path__[0]}/roles/grafana", theirs)
    for file in (ours / "tasks").iterdir():
        text = file.read_text().replace("grafana.grafana.grafana", "theirs")
        file.write_text(json.dumps(with_stubs(yaml.load(text))))
    beginning = yaml.load(theirs / "tasks/main.yml")[:2]
    (theirs / "tasks/main.yml").write_text(
        json.dumps(beginning + with_stubs(yaml.load(theirs / "tasks/install.yml")))
    )

    def host(manager, family, **own):
        facts = {"pkg_mgr": manager, "os_family": family, "distribution": family, "architecture": "x86_64"}
        facts |= {"distribution_version": "13", "distribution_major_version": "13"}
        return {"ansible_connection": "local", "facts": facts, **own}

    hosts = {
        "apt": host("apt", "Debian"),
        **{manager: host(manager, "RedHat") for manager in ("yum", "dnf", "dnf5")},
        "zypper": host("zypper", "Suse"),
        "own": host("dnf5", "RedHat", grafana_version="12.0.0", grafana_manage_repo=False),
    }
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
    gathering = {
        "set_fact": {name: f"{{{{ facts.{name} }}}}" for name in hosts["apt"]["facts"]} | {"cacheable": True}
    }
    play = {"hosts": "all", "gather_facts": False, "pre_tasks": [gathering], "roles": ["ours"]}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    given = {"grafana_admin_password": "a", "grafana_influxdb_token": "b"}
    finished = ansible_playbook("play.yml", tmp_path, given, "--inventory=hosts.json", "--forks=2")
    assert finished.returncode == 0, finished.stdout[-3000:]

    calls = [
        json.loads(text)["msg"]
        for text in re.findall(r"^ok: \[\w+\] => (\{.*?^\})", finished.stdout, re.M | re.S)
    ]
    repositories = [
        (call["on"], module) for call in calls for module in call if module.endswith("_repository")
    ]
    assert sorted(repositories) == [
        ("apt", "deb822_repository"),
        *((manager, "yum_repository") for manager in ("dnf", "dnf5", "yum")),
        ("zypper", "zypper_repository"),
    ]
    last_packages = {call["on"]: call["package"] for call in calls if "package" in call}
    names = dict.fromkeys(hosts, f"grafana-{RELEASE}") | {
        "apt": f"grafana={RELEASE}",
        "own": "grafana-12.0.0",
    }
    assert last_packages == {host: {"name": name, "state": "present"} for host, name in names.items()}


def test_facts_are_gathered_also_where_ansible_is_set_not_to():
    """With `gathering = explicit`, a play that does not ask gets none, and both roles need them."""
    plays = YAML(typ="safe").load(ROOT / "playbooks/monitoring.yml")
    assert [play.get("gather_facts") for play in plays if "roles" in play] == [True, True]


def files_in(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def compose_config(folder, passwords):
    assert shutil.which("docker-compose"), "install the package docker-compose"
    (folder / "env").write_text("".join(f"{name}={value}\n" for name, value in passwords.items()))
    command = ["docker-compose", "--env-file", folder / "env", "--file", ROOT / "compose.yml", "config"]
    return subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)


def test_compose_binds_both_servers_to_loopback_and_provisions_grafana(tmp_path):
    finished = compose_config(tmp_path, COMPOSE_PASSWORDS)
    assert finished.returncode == 0, finished.stderr
    services = YAML(typ="safe").load(finished.stdout)["services"]
    assert ["127.0.0.1" in str(port) for service in services.values() for port in service["ports"]] == [
        True
    ] * 2
    influxdb, grafana = (services[name]["environment"] for name in ("influxdb", "grafana"))
    assert provisioning_variables() <= set(grafana)
    assert [grafana[f"INFLUX_{name}"] for name in ("USER", "TOKEN", "BUCKET")] == [
        influxdb[f"INFLUXDB_{name}"] for name in ("READ_USER", "READ_USER_PASSWORD", "DB")
    ]
    assert services["grafana"]["image"] == f"grafana/grafana:{RELEASE}"
    assert dashboards_folder() in str(services["grafana"]["volumes"])


@pytest.mark.parametrize("name", COMPOSE_PASSWORDS)
def test_compose_has_no_default_password(tmp_path, name):
    finished = compose_config(tmp_path, COMPOSE_PASSWORDS | {name: ""})
    assert finished.returncode != 0
    assert "choose a password" in finished.stderr
