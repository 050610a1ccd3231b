import pytest
from support.cli import bootmatrix
from support.pages import parse, report_of, rows, section, words, write_table
from support.sweeps import write_sweep

from bootmatrix.analysis.compare import compare
from bootmatrix.outputs.report import page as report_page
from bootmatrix.results.sources import load_sources


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "t.csv", [("h", "on", 1, "w", 100), ("h", "off", 1, "w", 125)])


def test_writes_into_a_new_folder_and_warns_on_stderr(table, tmp_path):
    file = tmp_path / "new" / "page.html"
    finished = bootmatrix("report", table, "--output", file)
    assert (finished.status, finished.stdout) == (0, "")
    assert "warning: h: " in finished.stderr
    assert "measured +25%" in file.read_text(encoding="utf-8")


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


def drawn_hosts(page):
    charts = section(page, "heat-map").iterfind(".//figure//svg")
    return [chart.get("aria-label").split()[0] for chart in charts]


def test_only_the_named_hosts_are_drawn_and_all_keep_their_figures(tmp_path):
    sweep = write_sweep(tmp_path, hosts=("haswell", "skylake", "zen"), rounds=2)
    page = report_of(sweep.path, "--draw", "zen")
    assert drawn_hosts(page) == ["zen"]
    assert "Charts are drawn for 1 of 3 hosts" in words(section(page, "heat-map"))
    assert len(section(page, "intervals").findall(".//table")) == 3


def test_an_unknown_host_to_draw_is_refused(table):
    finished = bootmatrix("report", table, "--draw", "g", "--output", "-")
    assert (finished.status, finished.stdout) == (2, "")
    assert "no host 'g'" in finished.stderr


def test_a_sweep_draws_each_generation_first_and_the_command_draws_all(tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "MOST_HOSTS_DRAWN", 3)
    hosts = ["haswell1", "haswell2", "haswell3", "zen1"]
    sweep = write_sweep(tmp_path, hosts=hosts, rounds=2)
    dataset = load_sources([sweep.path])
    own = parse(report_page.render_report(dataset, compare(dataset)))
    assert drawn_hosts(own) == ["haswell1", "haswell2", "zen1"]
    whole = report_of(sweep.path)
    assert drawn_hosts(whole) == hosts
    assert "Charts are drawn for" not in words(whole)
    for name in ("answer", "machines", "state", "warnings"):
        assert words(section(own, name)) == words(section(whole, name))
    assert rows(section(own, "intervals")) == rows(section(whole, "intervals"))
