import csv
import io
import re

import pytest
from rich.cells import cell_len
from support.cli import bootmatrix
from support.sweeps import WORKLOADS, Config, Metric, write_sweep

AIDA64 = {
    ("Memory Read", "MB/s", "higher"): [54375, 54228, 51576, 51647, 51667],
    ("Memory Latency", "ns", "lower"): [56.9, 57.1, 59.4, 59.3, 59.3],
    ("CPU Queen", "score", "higher"): [76689, 76716, 63223, 63159, 63190],
    ("CPU AES", "MB/s", "higher"): [29749, 29722, 24471, 24470, 24468],
    ("FPU Julia", "score", "higher"): [51827, 51662, 41477, 41477, 41483],
}


def table(folder, rows):
    path = folder / "samples.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        header = ["host", "config", "round", "workload", "metric", "value", "unit", "better"]
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    configs = {
        "default": Config(),
        "open": Config("retbleed=off"),
        "off": Config("mitigations=off", {"syscall": 3, "postmark": 1.5}),
    }
    folder = tmp_path_factory.mktemp("results")
    faults = {("skylake", "open", 2): "rejected"}
    return write_sweep(
        folder, hosts=("skylake", "haswell"), configs=configs, faults=faults, simulated=True
    ).path


@pytest.fixture
def published(tmp_path):
    return table(
        tmp_path,
        [
            ("x99", f"case{case}", 1, name, "result", value, unit, better)
            for (name, unit, better), values in AIDA64.items()
            for case, value in enumerate(values, start=1)
        ],
    )


def test_the_table_gives_values_change_interval_and_verdict(sweep):
    done = bootmatrix("compare", sweep)
    assert done.status == 0
    row = r"^postmark transactions +4,\d{3} +6,\d{3} 1/s +\d\d% faster +\+\d\d% to \+\d\d%$"
    assert len(re.findall(row, done.stdout, re.MULTILINE)) == 2
    assert max(map(cell_len, done.stdout.splitlines())) <= 80
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_what_a_reader_must_know_is_beside_the_figures(sweep, output):
    done = bootmatrix("compare", sweep, "--format", output)
    text = " ".join(done.stdout.split())
    assert text.index("haswell and skylake are guests") < text.index("faster")
    assert text.count("open has no effect on this host: ") == 1
    for words in ("rounds would settle it", "chosen after the fact", "Across machines", "round 2: rejected"):
        assert words in text
    assert "warning: skylake: open, round 2: rejected" in done.stderr


def test_json_has_the_promised_keys(sweep):
    found = bootmatrix("compare", sweep, "--format", "json").json
    shared = {"host", "config", "baseline", "ratio", "low", "high", "verdict"}
    assert len(found["comparisons"]) == 20
    assert all(one.keys() >= shared | {"workload", "metric"} for one in found["comparisons"])
    assert all(one.keys() >= shared for one in found["geomeans"])
    assert {one["index"] for one in found["geomeans"]} == {"all", "affected"}
    assert [(host["name"], host["no_effect"]) for host in found["hosts"]] == [
        ("haswell", ["open"]),
        ("skylake", []),
    ]
    assert "guests" in found["warnings"][0]


def test_csv_has_the_numbers_of_json(sweep):
    found = bootmatrix("compare", sweep, "--format", "json").json
    rows = list(csv.DictReader(io.StringIO(bootmatrix("compare", sweep, "--format", "csv").stdout)))
    assert [(float(row["low"]), row["verdict"]) for row in rows] == [
        (one["low"], one["verdict"]) for one in found["comparisons"] + found["geomeans"]
    ]
    assert {(row["kind"], row["simulated"]) for row in rows} == {("comparison", "true"), ("geomean", "true")}


def test_all_pairs(sweep):
    found = bootmatrix("compare", sweep, "--all-pairs", "--format", "json").json
    assert len({(one["config"], one["baseline"]) for one in found["comparisons"]}) == 6
    text = bootmatrix("compare", sweep, "--all-pairs").stdout
    assert re.search(
        r"open reaches +of default +of off\n.*\npostmark transactions +[\d.]+%[?=] +6\d%\n", text
    )


def test_filters_and_another_baseline(sweep):
    options = ["--baseline", "off", "--host", "skylake", "--config", "open", "--workload", "postmark"]
    (result,) = bootmatrix("compare", sweep, *options, "--format", "json").json["comparisons"]
    assert (result["host"], result["config"], result["baseline"]) == ("skylake", "open", "off")
    assert result["ratio"] == pytest.approx(1 / 1.5, rel=0.03)


def test_a_published_table_gives_the_ratios_that_its_numbers_imply(published):
    found = bootmatrix("compare", published, "--format", "json").json
    expected = {
        (name, f"case{case}"): (value / values[0]) ** (1 if better == "higher" else -1)
        for (name, _, better), values in AIDA64.items()
        for case, value in enumerate(values[1:], start=2)
    }
    assert {(one["workload"], one["config"]): one["ratio"] for one in found["comparisons"]} == pytest.approx(
        expected
    )
    assert {(one["low"], one["high"], one["verdict"]) for one in found["comparisons"]} == {
        (None, None, "inconclusive")
    }
    assert "slower" not in bootmatrix("compare", published).stdout


@pytest.mark.parametrize(("percent", "status"), [("5", 1), ("50%", 1), ("70", 0)])
def test_the_gate_trips_on_a_proven_loss_beyond_its_limit(sweep, percent, status):
    done = bootmatrix(
        "compare", sweep, "--baseline", "off", "--config", "default", "--fail-on-regression", percent
    )
    assert done.status == status
    assert ("skylake: default: syscall null_call is" in done.stderr) == bool(status)
    assert "slower" in done.stdout


def test_the_gate_warns_of_a_loss_that_is_not_proven(tmp_path):
    values = {"a": [100.1, 101.3, 99.2], "b": [60.4, 130.7, 71.9]}
    rows = [
        ("h", config, number, "w", "m", value, "1/s", "higher")
        for config in values
        for number, value in enumerate(values[config], start=1)
    ]
    done = bootmatrix("compare", table(tmp_path, rows), "--fail-on-regression", "10")
    assert done.status == 0
    assert "b: w m looks 17% slower, but is inconclusive" in done.stderr


def test_the_gate_fails_on_a_loss_that_has_no_interval(published):
    done = bootmatrix("compare", published, "--fail-on-regression", "10")
    assert done.status == 1
    assert "case3: CPU Queen result looks 18% slower, but one boot a side" in done.stderr
    assert bootmatrix("compare", published, "--fail-on-regression", "25").status == 0


def test_the_control_does_not_trip_the_gate(tmp_path):
    configs = {"default": Config(), "off": Config("mitigations=off", {"control": 0.5})}
    workloads = WORKLOADS | {"control": {"loop": Metric(900, "1/s", "higher")}}
    done = bootmatrix(
        "compare", write_sweep(tmp_path, configs=configs, workloads=workloads).path, "--fail-on-regression", 5
    )
    assert done.status == 0
    assert "the control is" in done.stderr


def test_the_gate_does_not_pass_when_nothing_was_compared(tmp_path):
    path = table(tmp_path, [("h", "a", 1, "w", "m", 1, "s", "lower")])
    assert bootmatrix("compare", path, "--fail-on-regression", "5").status == 1
    for output in ("text", "json", "csv", "markdown"):
        done = bootmatrix("compare", path, "--format", output)
        assert done.status == 0
        assert "needs a second config" in done.stderr


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--baseline", "of", "Did you mean 'off'?"),
        ("--host", "skylak", "Did you mean 'skylake'?"),
        ("--config", "zzz", "Choose from: default, open, off."),
        ("--margin", "nan", "takes a percentage"),
        ("--fail-on-regression", "-5", "takes a percentage"),
        ("--fail-on-regression", "100", "takes a percentage"),
        ("--format", "xml", "markdown"),
    ],
)
def test_a_bad_option_is_explained(sweep, option, value, message):
    done = bootmatrix("compare", sweep, option, value)
    assert (done.status, done.stdout) == (2, "")
    assert message in done.stderr


def test_names_stay_text(tmp_path):
    path = table(
        tmp_path,
        [
            ("\x1b[2Jhost", config, 1, "=1+1", "<b>|[x](y)", value, "[red]", "higher")
            for config, value in (("a", 1.5), ("@b", 2.5))
        ],
    )
    text, markdown, spreadsheet = (
        bootmatrix("compare", path, "--format", one) for one in ("text", "markdown", "csv")
    )
    assert "\x1b" not in text.stdout + text.stderr + markdown.stdout
    assert "[red]" in text.stdout
    assert r"| =1+1 \<b\>\|\[x\](y) |" in markdown.stdout
    row = next(csv.DictReader(io.StringIO(spreadsheet.stdout)))
    assert (row["workload"], row["config"]) == ("'=1+1", "'@b")
