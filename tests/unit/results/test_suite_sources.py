"""What Go, pyperf, Google Benchmark and hyperfine really wrote, as sources."""

import gzip
import json
from pathlib import Path

import pytest
from support.cli import bootmatrix
from support.disk_exports import crystal_8

from bootmatrix.results.sources import load_sources
from bootmatrix.util.errors import InputError

REAL = Path(__file__).parents[2] / "fixtures/benchmarks"
WHOLE = ("go.txt", "pyperf.json", "google-benchmark.json", "hyperfine.json")


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return file

    return write


def real(name):
    return json.loads((REAL / name).read_text())


def read(*paths, primary=False):
    samples = load_sources(paths).samples
    rows = samples.filter("primary") if primary else samples
    grouped = rows.group_by("workload", "metric", "unit", "better", maintain_order=True).agg("value")
    return {tuple(labels): values for *labels, values in grouped.iter_rows()}


def test_go_gives_each_count_and_only_units_whose_direction_is_known():
    assert read(REAL / "go.txt") == {
        ("Join", "time", "ns/op", "lower"): [70.83, 177],
        ("Join", "throughput", "MB/s", "higher"): [903.63, 361.61],
        ("Join", "memory", "B/op", "lower"): [8, 8],
        ("Join", "allocations", "allocs/op", "lower"): [1, 1],
        ("Repeat/size-16", "time", "ns/op", "lower"): [1962, 88.52],
        ("Repeat/size-1024", "time", "ns/op", "lower"): [1399, 607.6],
    }
    unknown, skipped = load_sources([REAL / "go.txt"]).warnings
    assert "Unit hits/op better=higher" in unknown
    assert skipped.endswith("give no number: Skipped")


def test_go_takes_a_declared_direction(save):
    file = save("a.txt", (REAL / "go.txt").read_text() + "Unit hits/op assume=exact better=higher\n")
    assert read(file)["Repeat/size-16", "hits/op", "hits/op", "higher"] == [0.5, 0.5]


def test_go_names_do_not_follow_the_number_of_cpus_unless_it_was_varied():
    assert list(read(REAL / "go-one-cpu.txt")) == list(read(REAL / "go.txt"))
    names = [f"Repeat/size-{each}" for each in ("16", "16-2", "1024", "1024-2")]
    assert [name for name, *_ in read(REAL / "go-cpus.txt")] == names


def test_go_keeps_packages_apart_and_drops_all_of_a_benchmark_that_failed():
    assert {name: values for (name, *_), values in read(REAL / "go-failed.txt", primary=True).items()} == {
        "Join (example.org/bench/other)": [57.41, 36.31],
        "Join (example.org/bench/text)": [76.18, 52.68],
    }
    [warning] = load_sources([REAL / "go-failed.txt"]).warnings
    assert all(f"{name} (" in warning for name in ("Broken", "Late", "Chatty"))


def test_one_name_in_two_packages_is_not_two_boots(save):
    files = [save(f"off/{n}.txt", f"pkg: p{n}\nBenchmarkJoin-4 \t9\t {n} ns/op\n") for n in (1, 2)]
    samples = load_sources([files[0].parent]).samples
    assert samples.select("workload", "round").rows() == [("Join (p1)", 1), ("Join (p2)", 1)]


def test_pyperf_gives_values_and_no_warm_up_or_calibration():
    sort, join = (
        [*each["runs"][1]["values"], *each["runs"][2]["values"]] for each in real("pyperf.json")["benchmarks"]
    )
    assert read(REAL / "pyperf.json") == {
        ("sort", "time", "s", "lower"): sort,
        ("join", "time", "s", "lower"): join,
    }
    assert read(REAL / "pyperf-memory.json") == {("sort", "memory", "B", "lower"): [12554240]}


@pytest.mark.parametrize("is_old", [False, True])
def test_google_benchmark_gives_repetitions_in_one_unit_and_no_aggregate(save, is_old):
    document = real("google-benchmark.json")
    rows = document["benchmarks"]
    if is_old:
        rows = document["benchmarks"] = [row for row in rows if not row["name"].endswith("_cv")]
        for row in rows:
            del row["run_type"]

    def given(name, key, scale=1):
        return [scale * row[key] for row in rows if row["name"] == name]

    file = save("a.json", document)
    assert read(file, primary=True) == {
        ("BM_Copy/64", "time", "ns", "lower"): given("BM_Copy/64", "real_time"),
        ("BM_Copy/4096", "time", "ns", "lower"): given("BM_Copy/4096", "real_time"),
        ("BM_Fill", "time", "ns", "lower"): given("BM_Fill", "real_time", 1000),
    }
    assert read(file)["BM_Copy/64", "throughput", "B/s", "higher"] == given("BM_Copy/64", "bytes_per_second")


def test_google_benchmarks_that_failed_or_were_skipped_are_no_numbers(save):
    failed = REAL / "google-benchmark-failed.json"
    skipped = save("a.json", failed.read_text().replace("error_occurred", "skipped"))
    for file, words in {failed: "BM_Broken (no such device)", skipped: "were skipped"}.items():
        assert {name for name, *_ in read(file)} == {"BM_Fill"}
        assert words in load_sources([file]).warnings[0]


def test_hyperfine_gives_each_time_of_the_commands_that_succeeded():
    assert read(REAL / "hyperfine.json") == {
        (each["command"], "time", "s", "lower"): each["times"] for each in real("hyperfine.json")["results"]
    }
    assert [name for name, *_ in read(REAL / "hyperfine-failed.json")] == ["sleep 0.01"]


@pytest.mark.parametrize("name", WHOLE)
def test_one_file_is_one_boot_however_it_was_saved(save, name):
    text = (REAL / name).read_text()
    assert set(load_sources([REAL / name]).samples["round"]) == {1}
    forms = [text.replace("\n", "\r\n").encode(each) for each in ("utf-8-sig", "utf-16")]
    for form in (*forms, text.replace("\n", "\r"), gzip.compress(text.encode())):
        assert read(save("saved", form)) == read(REAL / name)


def test_folders_give_intervals_and_a_copy_is_no_boot(save, tmp_path):
    for config, times in {"on": (200, 202, 198, 198), "off": (100, 101, 99)}.items():
        for boot, time in enumerate(times):
            save(f"{config}/{boot}.txt", f"BenchmarkRead-8 \t1000\t {time} ns/op\n" * 5)
    result = bootmatrix("compare", tmp_path / "on", tmp_path / "off", "--format", "json").json
    [row] = result["comparisons"]
    assert (row["workload"], row["verdict"], row["ratio"]) == ("Read", "faster", pytest.approx(2))
    assert (row["boots"], row["baseline_boots"]) == (3, 3)


ONLY_AGGREGATES = {"context": {}, "benchmarks": [{"name": "A_mean", "run_type": "aggregate", "real_time": 1}]}


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ([(REAL / "google-benchmark.json").read_text()[:-40]], "no whole JSON document"),
        ([ONLY_AGGREGATES], "do not ask for aggregates only"),
        ([{"results": [{"command": "a", "mean": 1}]}], "lacks or misuses 'times'"),
        ([{"results": [{"command": "a", "times": 1}]}], "has another form"),
        ([{"results": [{"command": "a", "times": [float("nan")]}]}], "its time is 'nan'"),
        (["goos: linux\npanic: oh\nFAIL\texample.org/a\t0.1s\n"], "every benchmark failed: example.org/a"),
        ([real("pyperf.json"), real("pyperf-memory.json")], "measure sort in different ways"),
        ([f"cpu: {n}\nBenchmarkA \t1\t {n} ns/op\n" for n in (1, 2)], "not boots of one machine"),
        ([crystal_8(100), real("hyperfine.json")], "compare each kind alone"),
    ],
)
def test_what_would_give_a_wrong_number_is_refused(save, files, problem):
    saved = [save(f"off/{number}", content) for number, content in enumerate(files)]
    with pytest.raises(InputError, match=problem):
        load_sources([saved[0].parent])
