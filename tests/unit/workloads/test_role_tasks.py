import pytest

from bootmatrix.util import shipped
from bootmatrix.workloads.role_tasks import only_script

MEASURE = "- name: Measure\n  bootmatrix.lab.measure:\n    script: run.sh\n    windows: run.ps1\n"


def write(role, files):
    for name, text in ({"files/run.sh": "", "files/run.ps1": "", "tasks/main.yml": MEASURE} | files).items():
        (role / name).parent.mkdir(exist_ok=True)
        (role / name).write_text(text)


def test_each_system_has_its_script(tmp_path):
    write(tmp_path, {})
    assert only_script(tmp_path, "linux") == tmp_path / "files/run.sh"
    assert only_script(tmp_path, "windows") == tmp_path / "files/run.ps1"


@pytest.mark.parametrize(
    "files",
    [
        {"tasks/main.yml": MEASURE + "  when: false\n"},
        {"tasks/main.yml": MEASURE + "  become_user: games\n"},
        {"tasks/main.yml": MEASURE + "    scrpit: other.sh\n"},
        {"tasks/main.yml": MEASURE + "- ansible.builtin.ping:\n"},
        {"tasks/main.yml": MEASURE.replace("run.sh", "'{{ name }}'"), "files/{{ name }}": ""},
        {"tasks/main.yml": MEASURE.replace("run.sh", "absent.sh")},
        {"tasks/main.yml": "- bootmatrix.lab.measure: script=run.sh\n"},
        {"tasks/main.yml": "- bootmatrix.lab.measure: {windows: run.ps1}\n"},
        {"tasks/main.yml": "$ANSIBLE_VAULT;1.1;AES256\n3132\n"},
        {"tasks/main.yml": "- [unclosed\n"},
        {"tasks/main.yml": "[]\n"},
        {"tasks/main.yaml": "[]\n"},
        {"defaults/main.yml": "bootmatrix_work_directory: /mnt\n"},
        {"vars/main.yml": "ansible_become_user: games\n"},
        {"meta/main.yml": "dependencies: [other]\n"},
    ],
    ids=str,
)
def test_all_else_is_left_to_ansible(tmp_path, files):
    write(tmp_path, files)
    assert only_script(tmp_path, "linux") is None


def test_every_shipped_role_is_only_a_script():
    roles = sorted((shipped.COLLECTION / "roles").glob("workload_*"))
    assert len(roles) > 20
    assert [
        role.name for role in roles if not (only_script(role, "linux") or only_script(role, "windows"))
    ] == []
