"""No output option may overwrite a source."""

from datetime import timedelta
from pathlib import Path

import pytest
from support.cli import bootmatrix
from support.sweeps import STARTED, write_sweep
from support.tables import write_table

COMMANDS = [("export", "--output"), ("report", "--output"), ("advise", "--write-experiment")]
RAW = "hosts/skylake/output/001-off/syscall.txt"
RECORD = [
    "manifest.json",
    "experiment.yml",
    "slices/a.json",
    "hosts/skylake/host.json",
    "hosts/skylake/journal.jsonl",
    RAW,
]


@pytest.fixture
def history(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old, new = (write_sweep(Path("results"), rounds=1, started=STARTED + timedelta(day)) for day in (0, 1))
    old.write_manifest(old.read_manifest().model_copy(update={"slice": "a"}))
    (old.path / "manifest.json").write_bytes(old.slice_file("a").read_bytes())
    (old.path / RAW).parent.mkdir(parents=True)
    (old.path / RAW).write_text("raw")
    return old.path, new.path


def assert_refused(command, source, option, output):
    def files():
        return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}

    before = files()
    finished = bootmatrix(command, source, option, output)
    assert (finished.status, files()) == (2, before)
    assert f"Choose another {option}" in finished.stderr


@pytest.mark.parametrize(("command", "option"), COMMANDS)
@pytest.mark.parametrize("name", RECORD)
def test_no_file_of_a_record_is_overwritten_under_any_name(history, command, option, name):
    old, new = history
    Path("soft.html").symlink_to(old / name)
    Path("hard.html").hardlink_to(old / name)
    Path("folder").symlink_to(old)
    for output in (old / name, "soft.html", "hard.html", f"folder/{name}", f"absent/../{old / name}"):
        assert_refused(command, "results", option, output)
    for source in (old, old / "manifest.json", new):
        assert_refused(command, source, option, "hard.html")


@pytest.mark.parametrize(("command", "option"), COMMANDS)
def test_no_file_is_slipped_into_a_record(history, command, option):
    old, new = history
    for output in (old / "slices/b.json", new / "hosts/zen/journal.jsonl", old.parent / "manifest.json"):
        assert_refused(command, new, option, output)


@pytest.mark.parametrize("command", ["export", "report"])
def test_a_record_that_is_kept_elsewhere_is_safe(history, command):
    journal, raw = (history[0] / "hosts/skylake" / name for name in ("journal.jsonl", "output"))
    raw.symlink_to(raw.rename("disk").absolute())
    assert_refused(command, "results", "--output", "disk/001-off/syscall.txt")
    journal.symlink_to(journal.rename("moved.html").absolute())
    assert_refused(command, "results", "--output", "moved.html")


@pytest.mark.parametrize("command", ["export", "report"])
def test_a_table_is_safe_under_any_name(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    table = write_table(tmp_path, "h,c,1,w,m,1,s,lower")
    Path("soft.html").symlink_to(table)
    Path("hard.html").hardlink_to(table)
    for output in ("soft.html", "hard.html", f"absent/../{table.name}"):
        assert_refused(command, table, "--output", output)


def test_earlier_outputs_beside_a_record_can_be_replaced(history):
    for command, output in (("export", history[1] / "samples.csv"), ("report", history[1] / "report.html")):
        output.write_text("old")
        assert bootmatrix(command, "results", "--output", output).status == 0
        assert "skylake" in output.read_text(encoding="utf-8")
    assert bootmatrix("export", "results", "--output", "/dev/null").status == 0
