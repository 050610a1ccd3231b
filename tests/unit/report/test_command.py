import pytest
from support.cli import bootmatrix
from support.pages import write_table
from support.sweeps import write_sweep


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "t.csv", [("h", "on", 1, "w", 100), ("h", "off", 1, "w", 125)])


def test_writes_into_a_new_folder_and_warns_on_stderr(table, tmp_path):
    file = tmp_path / "new" / "page.html"
    finished = bootmatrix("report", table, "--output", file)
    assert (finished.status, finished.stdout) == (0, "")
    assert "warning: h: " in finished.stderr
    assert "25% faster" in file.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("output", "cause"),
    [(".", "is a folder"), ("t.csv", "holds results"), ("t.csv/x.html", "cannot be written")],
)
def test_a_bad_output_is_refused(table, output, cause):
    before = table.read_bytes()
    finished = bootmatrix("report", table, "--output", table.parent / output)
    assert finished.status == 2
    assert cause in finished.stderr
    assert table.read_bytes() == before


def test_replaces_a_sweeps_report_but_not_its_records(tmp_path):
    sweep = write_sweep(tmp_path, rounds=1)
    sweep.report_file.write_text("old")
    assert bootmatrix("report", sweep.path, "--output", sweep.journal_file("skylake")).status == 2
    assert bootmatrix("report", sweep.path, "--output", sweep.report_file).status == 0
    assert sweep.report_file.read_text(encoding="utf-8").startswith("<!DOCTYPE html>")


def test_an_unknown_baseline_writes_nothing(table, tmp_path):
    finished = bootmatrix("report", table, "--baseline", "of", "--output", tmp_path / "page.html")
    assert finished.status == 2
    assert "off" in finished.stderr
    assert not (tmp_path / "page.html").exists()
