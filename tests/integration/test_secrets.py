"""A simulated host with secrets on its command line, through the real commands and playbook."""

import contextlib
import json
import re
import shutil

import pytest
from support.influxdb import local_influxdb
from support.tree_lab import SPIN
from support.tree_layouts import ARGUMENTS
from support.tree_project import TWO_CONFIGS, Project
from support.webhook import webhook

from bootmatrix.results.folder import find_sweeps

SECRETS = {
    "rd.iscsi.password=": "Zq7hunter2Xw",
    "netroot=": "iscsi:labuser:Vk4ChapWord@192.0.2.9::::iqn.2026-01.example:disk",
    "systemd.set_credential=": "token:Jm3CredValue",
    "": "Ty8BareToken",
}
OWN = " ".join(name + value for name, value in SECRETS.items())
LEAK = re.compile("hunter[23]|ChapWord|CredValue|BareToken")
SHOW_CMDLINE = 'cat "$BOOTMATRIX_ROOT/proc/cmdline"\n'


def files_under(*folders):
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return {str(file): file.read_text(errors="replace") for file in files}


def leaks(texts):
    return {
        name: text[max(found.start() - 80, 0) : found.end()]
        for name, text in texts.items()
        if (found := LEAK.search(text))
    }


def printed(project, *arguments, status=0):
    finished = project.run(*map(str, arguments), status=status)
    return finished.stdout + finished.stderr


def boot_with(tree, arguments):
    tree.set(arguments=f"{ARGUMENTS} {arguments}")
    tree.power_cycle()


def outputs_of(project, source):
    with local_influxdb(project.base / "influxdb") as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment.items():
            patch.setitem(project.environment, name, value)
        texts = {"push": printed(project, "push", source)}
        names = [row["name"] for row in server.query("SHOW MEASUREMENTS")]
        texts["points"] = str([server.query(f'SELECT * FROM "{name}"') for name in names])
    for command in (
        "compare",
        "compare --format json",
        "status",
        "changes",
        "export --format pts",
        "report -o r.html",
    ):
        texts[command] = printed(project, *command.split(), source)
    return texts | {"report": (project.folder / "r.html").read_text()}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """After one night with a panic, and with workloads that print the command line."""
    with contextlib.closing(Project(tmp_path_factory.mktemp("secrets"))) as project, webhook() as inbox:
        console = project.base / "host0/console"
        tree = project.add("one", bootmatrix_console_command=["cat", str(console)])
        boot_with(tree, OWN)
        tree.answer("dmesg", f"[    0.000000] Kernel command line: {tree.cmdline}\n")
        (project.folder / "roles/workload_spin/files/run.sh").write_text(SHOW_CMDLINE + SPIN)
        project.role("crash", f"{SHOW_CMDLINE}exit 3\n")
        more = {"own": {"cmdline": "lab.mode=fast"}, "panic": {"cmdline": "fault=panic"}}
        project.experiment(configs=TWO_CONFIGS | more, workloads=["spin", "crash"])
        project.environment["BOOTMATRIX_WEBHOOK_URL"] = inbox.url
        project.said = {"nightly": printed(project, "nightly", "trial.yml", status=1)}
        [project.said["webhook"]] = inbox.messages
        project.first = project.sweep.path
        yield project


@pytest.fixture(scope="module")
def old_sweep(lab):
    """The same sweep as earlier releases stored it, with every value whole."""
    folder = shutil.copytree(lab.first, lab.base / "old/trial/before")
    for file in [*folder.glob("hosts/*/journal.jsonl"), *folder.glob("hosts/*/host.json")]:
        text = file.read_text()
        for name, value in SECRETS.items():
            text = re.sub(rf"(?<= ){re.escape(name)}\[hidden[^]]*\]", name + value, text)
        # Equal samples would count as the same sweep.
        file.write_text(text.replace("[100.0]", "[101.0]"))
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format": 1, "sweep": "before"}))
    assert len(leaks(files_under(folder))) == 2
    return folder


def test_the_host_boots_with_its_true_command_line(lab):
    boots = lab.trees["one"].test_boots
    assert len(boots) >= 4
    assert all(f"{ARGUMENTS} {OWN} " in cmdline for cmdline in boots[:4])


def test_nothing_that_a_night_stores_or_says_holds_a_secret(lab):
    assert leaks(lab.said | files_under(lab.folder / "results", lab.base / "cache")) == {}
    boots = {boot.config: boot for boot in find_sweeps(lab.first)[0].read_journal("one").boots}
    own = boots["own"]
    assert re.search(r"ttyS0 rd.iscsi.password=\[hidden:\w+:\w+\] .* lab.mode=fast ", own.observed.cmdline)
    assert "rd.iscsi.password=[hidden]" in own.observed.kernel_log[0]
    assert "rd.iscsi.password=[hidden]" in (lab.first / own.workloads["spin"].output).read_text()
    assert "rd.iscsi.password=[hidden]" in boots["panic"].console
    assert "Kernel panic - not syncing" in boots["panic"].cause
    assert (lab.base / "digest.key").stat().st_mode & 0o777 == 0o600


def test_no_output_holds_a_secret_even_of_results_that_do(lab, old_sweep):
    texts = outputs_of(lab, old_sweep)
    assert leaks(texts) == {}
    for name in ("points", "export --format pts"):
        assert "rd.iscsi.password=[hidden:" in texts[name]


def test_errands_hold_no_secret(lab):
    texts = {"survey": printed(lab, "survey", "--format", "json")}
    assert "rd.iscsi.password=[hidden:" in texts["survey"]
    hold = ("hold", "one", "--experiment", "trial.yml", "--config", "own")
    texts["hold"] = printed(lab, *hold, "--", "-vvv")
    texts["held"] = printed(lab, "survey", "--format", "json")
    assert "lab.mode=fast" in texts["held"]
    texts["release"] = printed(lab, "release", "one")
    lab.trees["one"].set(dropped_argument=OWN.split()[0])
    texts["lost"] = printed(lab, *hold, status=1)
    lab.trees["one"].set(dropped_argument="")
    assert "'rd.iscsi.password=[hidden]' did not reach the kernel" in texts["lost"]
    assert leaks(texts) == {}


def test_only_a_changed_value_is_a_confound(lab, old_sweep):
    def confounds(*sources):
        warnings = lab.run("compare", *map(str, sources), "--format", "json").json["warnings"]
        assert not leaks(dict(enumerate(warnings)))
        return [warning for warning in warnings if "other arguments" in warning or "one key" in warning]

    assert confounds(old_sweep, lab.first) == []
    boot_with(lab.trees["one"], OWN.replace("hunter2", "hunter3"))
    lab.experiment(configs={"default": {}})
    lab.run("run", "trial.yml")
    for earlier in (old_sweep, lab.first):
        assert "other arguments (rd.iscsi.password=[hidden:" in confounds(earlier, lab.sweep.path)[0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(lab.environment, "BOOTMATRIX_KEY_FILE", str(lab.base / "other.key"))
        [warning] = confounds(old_sweep, lab.first)
    assert "more than one key" in warning


def test_a_controller_without_a_key_is_not_ready(lab, monkeypatch):
    monkeypatch.setitem(lab.environment, "BOOTMATRIX_KEY_FILE", str(lab.folder / "trial.yml/key"))
    finished = lab.run("survey", "--format", "json")
    assert [problem["check"] for problem in finished.json["hosts"]["one"]["problems"]] == ["key"]
    assert not LEAK.search(finished.stdout)
