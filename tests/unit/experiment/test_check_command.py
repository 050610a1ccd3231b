import pytest
from support.cli import bootmatrix

from bootmatrix.util import shipped

EXPERIMENT = """\
configs:
  default:
  off: {cmdline: mitigations=off, only: intel, expect: {mds: Vulnerable}}
axes:
  x: {a: {only: intel}}
  y: {b: {only: old}}
workloads: [spin, disk: {files: 5}]
indices: {storage: [disk-5]}
"""


def test_json(lab):
    answer = bootmatrix("check", lab.write(EXPERIMENT), "--format", "json").json
    assert (answer["name"], answer["baseline"]) == ("trial", "default")
    assert answer["configs"] == {
        "default": {"cmdline": ""},
        "off": {"cmdline": "mitigations=off", "only": "intel", "expect": {"mds": "Vulnerable"}},
        "a+b": {"cmdline": "", "only": ["intel", "old"]},
    }
    assert answer["workloads"][1] == {
        "name": "disk-5",
        "role": "disk",
        "options": {"files": 5},
        "where": "host",
    }


def test_text(lab):
    finished = bootmatrix("check", lab.write(EXPERIMENT).name)
    assert (finished.status, finished.stderr) == (0, "")
    lines = finished.stdout.splitlines()
    assert lines[0] == "The experiment trial is valid."
    assert "  off      mitigations=off  [only intel]  [expect mds: Vulnerable]" in lines
    assert '  disk-5  disk {"files": 5}' in lines


def test_a_mistake_is_exit_status_2_with_nothing_on_stdout(lab):
    finished = bootmatrix(
        "check", lab.write("configs:\n  off: {cmdline: mitigation=off}"), "--format", "json"
    )
    assert (finished.status, finished.stdout) == (2, "")
    assert finished.stderr.startswith(f"error: {lab.file}:2: ")


@pytest.mark.usefixtures("lab")
def test_a_missing_file_is_exit_status_2():
    finished = bootmatrix("check", "absent.yml")
    assert finished.status == 2
    assert "no experiment 'absent.yml'" in finished.stderr


@pytest.mark.usefixtures("lab")
@pytest.mark.parametrize("name", sorted(file.stem for file in shipped.EXPERIMENTS.glob("*.yml")))
def test_shipped_experiments_are_valid(name):
    assert bootmatrix("check", name, "--format", "json").json["name"] == name
