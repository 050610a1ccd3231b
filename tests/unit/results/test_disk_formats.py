import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.disk_exports import DISKSPD_TEXT, crystal_8, diskspd_xml

from bootmatrix.results.crystaldiskmark import read_crystal
from bootmatrix.results.saved import tool_of
from bootmatrix.util.tool_output import UnreadableError
from bootmatrix.workloads.readers.diskspd import diskspd_metrics, read_diskspd

CRYSTAL = {
    "diskspd-seq1m-q8t1-read": {"throughput": 2097.152, "iops": 2000, "latency": 3990.5},
    "diskspd-4k-q1t1-read": {"throughput": 40.96, "iops": 10000, "latency": 99.75},
    "diskspd-seq-q32t1-write": {"throughput": 1310.72, "iops": 10000, "latency": 3100.25},
    "diskspd-4k-q32t16-70r30w": {"throughput": 819.2, "iops": 200000, "latency": 2500},
}
DISKSPD = {
    "throughput": 81.92,
    "iops": 20000,
    "latency": 800,
    "latency_p50": 700,
    "latency_p99": 1500,
    "latency_p99_9": 2250,
    "latency_max": 9000,
    "cpu": 12.5,
    "cpu_kernel": 11,
}
OTHER_TARGET = (
    "<Target><BlockSize>512</BlockSize><WriteRatio>0</WriteRatio><RequestCount>8</RequestCount></Target>"
)
PASTED = {
    "as saved": str,
    "decimal commas": lambda text: re.sub(r"(?<![.\d])(\d+)\.(\d+)(?![.\d])", r"\1,\2", text),
    "quoted mail": lambda text: "Ann wrote:\n" + textwrap.indent(text, "> "),
    "web page": lambda text: re.sub(r"[ \t]+", "\xa0", text),
    "prompts": lambda text: f"PS C:\\> .\\test.ps1\nWARNING: no privilege\n{text}\nPS C:\\>",
    "double spaced": lambda text: text.replace("\n", "\n\n"),
}


def by_workload(runs):
    return {run.workload: run.metrics for run in runs}


@pytest.mark.parametrize("form", PASTED)
def test_crystaldiskmark_however_it_was_pasted(form):
    text = PASTED[form](crystal_8() + "Comment: Zufälliges Lesen 550 MB/s, 対策なし\n")
    assert tool_of(text.encode()) == tool_of(text.encode("utf-16")) == "CrystalDiskMark"
    assert by_workload(read_crystal(text)) == CRYSTAL


def test_crystaldiskmark_wrapped_by_a_mail_program():
    for width in range(30, 80):
        text = "\n".join(textwrap.fill(line, width) for line in crystal_8().split("\n"))
        assert by_workload(read_crystal(text)) == CRYSTAL, width


def test_older_crystaldiskmark_leaves_its_sequential_block_sizes_unsaid():
    text = """
       Sequential Read (Q= 32,T= 1) :   500.000 MB/s
            Sequential Write (T= 1) :   400.000 MB/s
     Random Write 4KiB (Q=  8,T= 8) :   204.800 MB/s [  50000.0 IOPS]
                    Sequential Read :   300.000 MB/s
            Random Read 4KB (QD=32) :     4.096 MB/s [  1000.0 IOPS]
    """
    assert by_workload(read_crystal(text)) == {
        "diskspd-seq-q32t1-read": {"throughput": 500},
        "diskspd-seq1m-q1t1-write": {"throughput": 400},
        "diskspd-4k-q8t8-write": {"throughput": 204.8, "iops": 50000},
        "diskspd-seq1m-q1t1-read": {"throughput": 300},
        "diskspd-4k-q32t1-read": {"throughput": 4.096, "iops": 1000},
    }


ALTERATIONS = {
    ("2097.152", "2,097"): "line 5: 2,097 MB/s does not agree with 2000.0 IOPS",
    ("2097.152", "20.97.152"): "line 5: '20.97.152' is not a number",
    ("2097.152 MB", "2097.152 Mo"): "line 5: a result is not worded",
    ("RND    4KiB (Q=  1", "Zufall 4KiB (Q=  1"): "line 6: a result is not worded",
    ("[Read]", ""): "line 5: no .* heading",
    ("[Write]", "[Schreiben]"): "line 8: a heading is not worded",
    (" Read 70%/Write 30%", ""): "line 12: no .* heading",
}


@pytest.mark.parametrize(("old", "new"), ALTERATIONS)
def test_altered_crystaldiskmark_is_refused_rather_than_misread(old, new):
    with pytest.raises(UnreadableError, match=ALTERATIONS[old, new]):
        read_crystal(crystal_8().replace(old, new))


@pytest.mark.parametrize("form", PASTED)
@pytest.mark.parametrize("report", [diskspd_xml(), DISKSPD_TEXT], ids=["xml", "text"])
def test_diskspd_however_it_was_pasted(report, form):
    text = PASTED[form](report)
    assert tool_of(text.encode()) == tool_of(text.encode("utf-16")) == "DiskSpd"
    assert by_workload(read_diskspd(text)) == {"diskspd-4k-q8t2-read": pytest.approx(DISKSPD)}


def test_the_output_of_one_run_gives_its_metrics():
    assert diskspd_metrics(DISKSPD_TEXT.replace("\n", "\r\n")) == pytest.approx(DISKSPD)
    assert diskspd_metrics(diskspd_xml().replace("test.dat", "R&D.dat")) == pytest.approx(DISKSPD)
    with pytest.raises(UnreadableError, match="2 tests"):
        diskspd_metrics(diskspd_xml() * 2)


def test_without_latency_no_other_column_is_taken_for_it():
    text = DISKSPD_TEXT.partition("Total latency")[0].replace("AvgLat  | LatStdDev", "IopsStdDev")
    assert set(diskspd_metrics(text.replace("|    0.800 ", ""))) == {
        "throughput",
        "iops",
        "cpu",
        "cpu_kernel",
    }


def test_the_percentiles_of_one_target_do_not_stand_for_all():
    target = DISKSPD_TEXT[DISKSPD_TEXT.index("\tpath") : DISKSPD_TEXT.index("\tcomputer")]
    text = DISKSPD_TEXT.replace(target, target + target.replace("test.dat", "other.dat"))
    assert diskspd_metrics(text)["latency_p99"] == 1500
    assert "latency_p99" not in diskspd_metrics(text.replace("Total latency", "D:\\test.dat latency"))


@pytest.mark.parametrize(
    ("report", "old", "new", "preset"),
    [
        (DISKSPD_TEXT, "read test", "mix test (read/write ratio: 70/30)", "4k-q8t2-70r30w"),
        (DISKSPD_TEXT, "read test", "mix test (write/read ratio: 30/100)", "4k-q8t2-70r30w"),
        (DISKSPD_TEXT, "size: 4KiB\n\t\tusing random", "size: 131072\nusing sequential", "seq-q8t2-read"),
        (DISKSPD_TEXT, "4KiB\n\t\tusing random", "1MiB\nusing interlocked sequential", "seq1m-q8t2-read"),
        (DISKSPD_TEXT, "random I/O", "mixed random/sequential I/O (60% random)", "4k-rand60-q8t2-read"),
        (DISKSPD_TEXT, "size: 4KiB", "size: 512", "512b-q8t2-read"),
        (diskspd_xml(), "</Random>", "</Random><RandomRatio>60</RandomRatio>", "4k-rand60-q8t2-read"),
        (diskspd_xml(), "<Random>4096</Random>", "<StrideSize>4096</StrideSize>", "seq4k-q8t2-read"),
        (diskspd_xml(), "<WriteRatio>0", "<WriteRatio>100", "4k-q8t2-write"),
        (diskspd_xml(), "0</ThreadCount><RequestCount>0", "2</ThreadCount><RequestCount>64", "4k-q64t2-read"),
    ],
    ids=lambda value: value[:20],
)
def test_diskspd_settings_name_the_workload(report, old, new, preset):
    assert list(by_workload(read_diskspd(report.replace(old, new)))) == [f"diskspd-{preset}"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no results"),
        (diskspd_xml()[:-40], "damaged XML"),
        ('<!DOCTYPE r [<!ENTITY a "b">]>' + diskspd_xml(computer="&a;"), "damaged XML"),
        (diskspd_xml().replace("5.00", "0.00"), "no time"),
        (diskspd_xml().replace("5.00", "NaN"), "'NaN' is not a number"),
        (diskspd_xml().replace("<TestTime", "<Error/><TestTime"), "interrupted"),
        (re.sub("<Profile>.*</Profile>", "", diskspd_xml(), flags=re.DOTALL), "without their <Profile>"),
        (DISKSPD_TEXT[DISKSPD_TEXT.index("Results") :], "without their 'Input parameters'"),
        (DISKSPD_TEXT.partition("total:")[0], "'Total IO' is missing"),
        (DISKSPD_TEXT[:-3], "'9.0' is cut off"),
        (DISKSPD_TEXT.replace("\tcomputer", "path: 'x'\nblock size: 1\n"), "random or sequential"),
        (diskspd_xml().replace("</Targets>", f"{OTHER_TARGET}</Targets>"), "different settings"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_diskspd_report_is_refused_with_the_cause(text, cause):
    with pytest.raises(UnreadableError, match=cause):
        read_diskspd(text)


@pytest.mark.parametrize(
    ("read", "text"), [(read_crystal, crystal_8()), (read_diskspd, DISKSPD_TEXT)], ids=["crystal", "diskspd"]
)
@given(data=st.data())
def test_a_report_that_is_cut_off_never_gives_another_value(read, text, data):
    whole = by_workload(read(text))
    try:
        part = by_workload(read(text[: data.draw(st.integers(0, len(text)))]))
    except UnreadableError:
        return
    assert all(metrics.items() <= whole[workload].items() for workload, metrics in part.items())
