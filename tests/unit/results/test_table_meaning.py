"""What a table's columns mean, and which tables are refused."""

from datetime import UTC, datetime

import pytest
from support.cli import bootmatrix
from support.tables import HEADER, load_table, write_table

from bootmatrix.analysis.compare import compare
from bootmatrix.results.sources import load_sources, load_sweeps
from bootmatrix.results.table import reader
from bootmatrix.util.errors import InputError

GOOD = "h,a,1,w,m,1,s,lower"

# AIDA64 on a Core i7-5930K under five settings of BIOS and Spectre v2, as published in March 2019.
AIDA64 = {
    ("Memory Read", "MB/s", "higher"): [54375, 54228, 51576, 51647, 51667],
    ("Memory Latency", "ns", "lower"): [56.9, 57.1, 59.4, 59.3, 59.3],
    ("CPU Queen", "score", "higher"): [76689, 76716, 63223, 63159, 63190],
    ("CPU AES", "MB/s", "higher"): [29749, 29722, 24471, 24470, 24468],
    ("FPU Julia", "score", "higher"): [51827, 51662, 41477, 41477, 41483],
}


def test_a_published_table_gives_its_ratios_and_no_verdict(tmp_path):
    rows = [
        f"i7-5930K,{case},1,{workload},result,{value},{unit},{better}"
        for (workload, unit, better), values in AIDA64.items()
        for case, value in enumerate(values, start=1)
    ]
    comparisons = compare(load_table(tmp_path, *rows)).comparisons
    ratios = {(one.workload, one.config): one.ratio for one in comparisons}
    assert ratios == pytest.approx(
        {
            (workload, str(case)): value / values[0] if better == "higher" else values[0] / value
            for (workload, _, better), values in AIDA64.items()
            for case, value in enumerate(values[1:], start=2)
        }
    )
    assert ratios["Memory Latency", "3"] == pytest.approx(0.958, abs=0.001)
    assert {(one.verdict, one.low, one.high) for one in comparisons} == {("inconclusive", None, None)}


def test_the_first_config_and_metric_are_the_defaults(tmp_path):
    dataset = load_table(tmp_path, "h,z,1,w,n,1,s,lower", GOOD, "h,z,1,w,n,2,s,lower")
    assert (dataset.name, dataset.baseline, dataset.configs) == ("table", "z", ["z", "a"])
    assert dataset.samples.select("metric", "primary", "run").rows() == [
        ("n", True, 1),
        ("m", False, 1),
        ("n", True, 2),
    ]


@pytest.mark.parametrize(("first", "second"), [("b", "b"), ("", "x"), ("FALSCH", "WAHR")])
def test_the_baseline_is_named_or_ticked(tmp_path, first, second):
    rows = [f"{GOOD},{first}", f"h,b,1,w,m,1,s,lower,{second}"]
    assert load_table(tmp_path, *rows, header=f"{HEADER},baseline").baseline == "b"


def test_optional_columns(tmp_path):
    dataset = load_table(
        tmp_path,
        f"{GOOD},,io;net,old,yes",
        "h,a,1,w,n,1,s,lower,TRUE,io;net,old,yes",
        "h,b,1,v,m,1,s,lower,,io,new,",
        header=f"{HEADER},primary,indices,group,simulated",
    )
    assert dataset.indices == {"io": ["w", "v"], "net": ["w"]}
    assert dataset.samples.select("primary", "group", "simulated").rows() == [
        (False, "old", True),
        (True, "old", True),
        (True, "new", False),
    ]


def test_of_a_history_the_newest_sweep_is_compared(tmp_path):
    file = write_table(
        tmp_path, "h,a,1,w,m,2,s,lower,2026-03-02 03:00+01:00", f"{GOOD},2026-03-01", header=f"{HEADER},time"
    )
    times = [sweep.time for sweep in load_sweeps([file])]
    assert times == [datetime(2026, 3, 1, tzinfo=UTC), datetime(2026, 3, 2, 2, tzinfo=UTC)]
    newest = load_sources([file])
    assert newest.samples["value"].to_list() == [2]
    assert "holds 2 sweeps: this is the newest" in newest.warnings[0]


def test_sweeps_of_one_date_are_all_the_newest(tmp_path):
    rows = [f"{GOOD},1607,2026-03-01", "h,a,1,w,m,2,s,lower,1709,2026-03-01"]
    assert load_table(tmp_path, *rows, header=f"{HEADER},sweep,time").configs == ["a", "a@1709"]


@pytest.mark.parametrize(
    ("more", "rows", "message"),
    [
        ("", [], "has a header but no samples"),
        ("", [GOOD, ",a,1,w,m,1,s,lower"], "row 3, column host: the cell is empty"),
        ("", ["h,a,one,w,m,1,s,lower"], "row 2, column round: 'one' is not a whole number"),
        ("", ["h,a,1,w,m,1,s,best"], "column better: 'best' does not say which way"),
        ("", [GOOD, "h,a,1,w,m,1,s"], "row 3, column better: the cell"),
        ("", [GOOD, "h,a,1,w,m,1,5,s,lower"], "row 3 has more cells than the header"),
        ("", ['h,"a,1,w,m,1,s,lower', GOOD], "row 2 opens a double quote"),
        ("", [GOOD, GOOD, "h,b,1,w,m,1,ms,lower"], "row 4, column unit: 'ms' differs from 's' in row 2"),
        ("", [GOOD, "h,b,1,w,m,1,s,higher"], "row 3, column better: 'higher' differs"),
        ("", [GOOD, "h,A,2,w,m,1,s,lower"], "'A' looks like another spelling of 'a'"),
        (",value", [f"{GOOD},2"], "two columns are called value"),
        (",primary", [f"{GOOD},maybe"], "'maybe' is neither true nor false"),
        (",primary", [f"{GOOD},x", "h,a,1,w,n,1,s,lower,x"], "A workload has one primary metric"),
        (",baseline", [f"{GOOD},aa"], "'aa' is no config of this table. Did you mean 'a'"),
        (",baseline", [f"{GOOD},a", "h,b,1,w,m,1,s,lower,b"], "but row 2 says 'a'"),
        (",time", [f"{GOOD},01/02/2026"], "'01/02/2026' is not a time in ISO 8601"),
        (",time", [f"{GOOD},2026-01-02", f"{GOOD},"], "row 3, column time: the cell is empty"),
        (",time", [f"{GOOD},2026-01-02T10:00", "h,b,1,w,m,1,s,lower,2026-01-02T10:05"], "starts a new sweep"),
        (",time,sweep", [f"{GOOD},2026-01-02,s", f"{GOOD},2026-01-03,s"], "have the same time"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, more, rows, message):
    with pytest.raises(InputError, match=message):
        load_table(tmp_path, *rows, header=HEADER + more)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf", "is empty"),
        (b"Dear all,\nsee attached.\n", "neither a Phoronix Test Suite result nor a sample table"),
        (b"sep=", "no header"),
        (b"sep=\n", "no header"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00" + bytes(range(256)), "not text"),
        (HEADER.replace("value", "valeu").encode(), "Is 'valeu' meant to be value?"),
    ],
)
def test_a_file_that_is_no_table_exits_with_2(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    finished = bootmatrix("export", tmp_path / "file")
    assert (finished.status, finished.stdout) == (2, "")
    assert message in finished.stderr


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(reader.LIMIT_MIB * 2**20 + 1)
    with pytest.raises(InputError, match="larger than the limit of 1024 MiB"):
        load_sources([tmp_path / "huge.csv"])


def test_too_many_sweeps_are_refused(tmp_path):
    rows = [f"{GOOD},{number}" for number in range(reader.SWEEP_LIMIT + 1)]
    with pytest.raises(InputError, match="more sweeps than the limit of 10,000"):
        load_table(tmp_path, *rows, header=f"{HEADER},sweep")
