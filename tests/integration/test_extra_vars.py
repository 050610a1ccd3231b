import json
import subprocess

from support.guests import BIN, users_environment

from bootmatrix.util.handover import as_extra_vars


def test_text_reaches_a_playbook_as_the_same_text(tmp_path):
    given = {
        "texts": ["", "off", "null", "007", "1.80", "{{ 6 * 7 }}", "a\nb", "'\"\\", "é😀"],
        "flag": False,
    }
    task = ["-m", "debug", "-a", "var=given", "--tree", tmp_path, "-e", as_extra_vars({"given": given})]
    subprocess.run([BIN / "ansible", "localhost", *task], cwd=tmp_path, env=users_environment(), check=True)
    assert json.loads((tmp_path / "localhost").read_text())["given"] == given
