"""`bootmatrix init`: what it writes, what it keeps, and what it says."""

import configparser
import os
import sysconfig
from pathlib import Path

import pytest
from support.cli import bootmatrix

from bootmatrix.cli.init import FILES, TEMPLATES
from bootmatrix.util import shipped

SCRIPTS = sysconfig.get_path("scripts")


@pytest.fixture(autouse=True)
def _at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", SCRIPTS)
    monkeypatch.delenv("ANSIBLE_CONFIG", raising=False)
    monkeypatch.delenv("ANSIBLE_INVENTORY", raising=False)


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_it_writes_the_folder_and_says_what_to_do_next():
    finished = bootmatrix("init", "labs/my lab")
    assert finished.status == 0
    assert files_in(Path("labs/my lab")) == files_in(TEMPLATES)
    assert "add a host that may be rebooted to labs/my lab/inventory/hosts.yml" in finished.stderr
    assert "\n  cd 'labs/my lab'\n  bootmatrix survey " in finished.stderr
    assert "\n  ansible-playbook matrix.yml " in finished.stderr
    assert "warning" not in finished.stderr


def test_the_first_experiment_is_valid():
    assert "cd " not in bootmatrix("init", ".").stderr
    checked = bootmatrix("check", "first", "--format", "json").json
    assert (checked["name"], list(checked["configs"])) == ("first", ["default", "off"])


def test_the_settings_are_those_of_the_checkout():
    def settings(folder):
        parser = configparser.ConfigParser()
        parser.read_string((folder / "ansible.cfg").read_text())
        parser.remove_option("defaults", "inventory")
        return {name: dict(section) for name, section in parser.items()}

    assert settings(TEMPLATES) == settings(shipped.COLLECTION)


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_there_is_kept_and_the_others_are_written(name):
    mine = Path("lab", name)
    mine.parent.mkdir(parents=True)
    mine.write_bytes(b"mine")
    finished = bootmatrix("init", "lab")
    assert files_in(Path("lab")) == files_in(TEMPLATES) | {name: b"mine"}
    assert f"Kept your {mine}" in finished.stderr
    assert ("warning" in finished.stderr) == (name in ("ansible.cfg", "matrix.yml"))


def test_nothing_is_written_through_a_link():
    Path("matrix.yml").symlink_to("elsewhere.yml")
    assert "Kept your matrix.yml" in bootmatrix("init", ".").stderr
    assert not Path("elsewhere.yml").exists()


@pytest.mark.parametrize(
    ("file", "folder"), [("lab", "lab"), ("experiments", "."), ("lab", "lab/inner"), ("lab", "x" * 300)]
)
def test_a_folder_that_cannot_be_is_refused_before_anything_is_written(file, folder):
    Path(file).touch()
    finished = bootmatrix("init", folder)
    assert (finished.status, "hoose another folder" in finished.stderr) == (2, True)
    assert os.listdir() == [file]  # noqa: PTH208


def test_it_warns_of_what_makes_ansible_pass_over_the_settings(monkeypatch):
    Path("lab").mkdir()
    Path("lab").chmod(0o777)
    monkeypatch.setenv("ANSIBLE_CONFIG", "other.cfg")
    said = bootmatrix("init", "lab").stderr
    assert "chmod o-w lab" in said
    assert "ANSIBLE_CONFIG is set" in said


def test_an_ansible_that_is_not_on_the_path_is_named_in_full(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert f"{SCRIPTS}/ansible-playbook matrix.yml" in bootmatrix("init", "lab").stderr
