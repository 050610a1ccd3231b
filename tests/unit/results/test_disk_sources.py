import subprocess
import sys
from datetime import UTC, datetime

import pytest
from support.cli import bootmatrix
from support.disk_exports import DISKSPD_TEXT, crystal_8, diskspd_xml
from support.influx_stand_in import stand_in

from bootmatrix.results.sources import load_sources

RANDOM_READ = "diskspd-4k-q1t1-read"
TABLE = "host,config,round,workload,metric,value,unit,better\nwindows,old,1,DiskSpd,speed,5,MB/s,higher\n"


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text, encoding="utf-16"):
        (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding, newline="\r\n")
        return file

    return write


@pytest.fixture
def three_boots_each(save):
    for config, speeds in {"off": (100, 101, 99), "on": (80, 79.2, 80.8)}.items():
        for boot, speed in enumerate(speeds):
            save(f"lab/{config}/{boot}.txt", crystal_8(speed, minute=boot))


def compare(*sources):
    return bootmatrix("compare", *sources, "--format", "json").json


def primary(result, workload=RANDOM_READ):
    [row] = (row for row in result["comparisons"] if row["workload"] == workload and row["primary"])
    return row


def warned(result, words):
    return any(words in warning for warning in result["warnings"])


def test_two_files_are_two_configs_with_a_ratio_and_no_verdict(save):
    result = compare(save("off.txt", crystal_8(100)), save("on.txt", crystal_8(80), "utf-8"))
    row = primary(result)
    assert (row["baseline"], row["config"], row["metric"], row["unit"]) == ("off", "on", "throughput", "MB/s")
    assert (row["ratio"], row["low"], row["verdict"]) == (pytest.approx(0.8), None, "inconclusive")


@pytest.mark.parametrize("sources", [("lab/off", "lab/on"), ("lab",)])
def test_a_folder_is_a_config_with_a_boot_for_each_export(three_boots_each, sources):
    result = compare(*sources)
    row = primary(result)
    assert (row["config"], row["boots"], row["paired"], row["verdict"]) == ("on", 3, False, "slower")
    # A t interval with 4 degrees of freedom around logs whose deviation is 0.01.
    assert (row["low"], row["ratio"], row["high"]) == pytest.approx((0.782, 0.8, 0.818), abs=0.001)
    assert warned(result, "counts as a boot")


def test_diskspd_files_of_different_tests_share_a_boot(save):
    for boot in (10, 2):
        save(f"off/small-{boot}.xml", diskspd_xml(1000 * boot))
        save(f"off/large-{boot}.xml", diskspd_xml(100 * boot, block=65536))
    samples = load_sources([save("on.txt", DISKSPD_TEXT).with_name("off")]).samples.filter(metric="iops")
    assert sorted(samples.select("host", "round", "workload", "value").rows()) == [
        ("LAB1", 1, "diskspd-4k-q8t2-read", 800),
        ("LAB1", 1, "diskspd-64k-q8t2-read", 80),
        ("LAB1", 2, "diskspd-4k-q8t2-read", 4000),
        ("LAB1", 2, "diskspd-64k-q8t2-read", 400),
    ]
    assert set(samples["time"]) == {datetime(2024, 3, 5, 8, tzinfo=UTC)}


def test_latency_and_cpu_use_are_better_lower(save):
    slower = DISKSPD_TEXT.replace("0.800", "1.600").replace("12.50%", "50.00%")
    result = compare(save("off.xml", diskspd_xml()), save("on.txt", slower))
    ratios = {row["metric"]: row["ratio"] for row in result["comparisons"]}
    assert (ratios["throughput"], ratios["latency"], ratios["cpu"]) == pytest.approx((1, 0.5, 0.25))


def test_files_of_one_name_are_told_apart_by_their_folders(save):
    result = compare(save("off/cdm.txt", crystal_8(100)), save("on/cdm.txt", crystal_8(80)))
    assert result["configs"] == ["off/cdm", "on/cdm"]


def test_copies_and_repeats_in_one_file_do_not_pass_for_boots(save):
    save("on/a.txt", crystal_8(80) + crystal_8(81, minute=5))
    save("on/a - Copy.txt", crystal_8(80) + crystal_8(81, minute=5), "utf-8")
    save("on/notes.txt", "after the update")
    result = compare(save("off.txt", crystal_8(100)), "on", "off.txt")
    assert (result["configs"], primary(result)["boots"]) == (["off", "on"], 1)
    for words in ("repeats the results", "runs of one boot", "on/notes.txt", "named twice"):
        assert warned(result, words), words


def test_a_test_that_was_not_run_gives_no_sample(save):
    dataset = load_sources([save("off.txt", crystal_8(0))])
    assert RANDOM_READ not in dataset.samples["workload"]
    assert f"not run: {RANDOM_READ}" in dataset.warnings[0]


def test_two_drives_are_never_boots_of_one_config(save):
    save("off/nvme.txt", crystal_8(50))
    save("off/ram.txt", crystal_8(900, drive="R"))
    finished = bootmatrix("compare", "off")
    assert finished.status == 2
    assert "the drive is 'C:' in off/nvme.txt but 'R:' in off/ram.txt" in finished.stderr


def test_configs_that_were_not_measured_alike_get_a_warning(save):
    cached = diskspd_xml(computer="LAB2").replace(">true<", ">false<")
    result = compare(save("off.xml", diskspd_xml()), save("on.xml", cached))
    assert warned(result, "the caching is 'uncached' in")
    assert warned(result, "the computer is 'LAB1' in")


def test_a_damaged_export_in_a_folder_is_refused_by_name(save):
    save("off/1.xml", diskspd_xml())
    save("off/2.xml", diskspd_xml()[:-50])
    finished = bootmatrix("compare", "off")
    assert finished.status == 2
    assert "off/2.xml: not read as a result of DiskSpd: damaged XML" in finished.stderr


def test_exports_keep_their_place_among_other_sources(save):
    sources = [save("old.csv", TABLE), save("off.txt", crystal_8(100)), save("on.txt", crystal_8(80))]
    assert load_sources(sources).configs == ["old", "off", "on"]
    assert load_sources(sources[::-1]).baseline == "on"


def test_an_exported_table_gives_the_same_comparison(three_boots_each):
    assert bootmatrix("export", "lab", "--output", "samples.csv").status == 0
    assert compare("samples.csv")["comparisons"] == compare("lab")["comparisons"]


def test_a_push_holds_the_comparison(three_boots_each, monkeypatch):
    with stand_in((204, b"")) as server:
        for name, value in {"URL": server.url, "TOKEN": "token", "ORG": "lab"}.items():
            monkeypatch.setenv(f"INFLUX_{name}", value)
        assert bootmatrix("push", "lab/off", "lab/on").status == 0
    lines = b"\n".join(request.body for request in server.requests).decode().splitlines()
    marks = ("comparison,", "config=on", "metric=throughput", f"workload={RANDOM_READ}")
    [line] = (line for line in lines if line.startswith(marks[0]) and all(mark in line for mark in marks))
    assert 'verdict="slower"' in line


def test_export_does_not_replace_a_file_that_it_reads(three_boots_each):
    finished = bootmatrix("export", "lab", "--output", "lab/on/1.txt")
    assert finished.status == 2
    assert "is one of the sources" in finished.stderr


def test_comparing_a_table_loads_none_of_the_models_of_a_sweep(save):
    """They take a fifth of the time that a million samples may."""
    code = (
        "import sys, pathlib; from bootmatrix.results.sources import load_sources\n"
        "from bootmatrix.analysis.compare import compare; import bootmatrix.outputs.terminal\n"
        "compare(load_sources([pathlib.Path(sys.argv[1])]))\n"
        "print('bootmatrix.results.records' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, save("old.csv", TABLE)]) == b"False\n"


def test_kdiskmark_is_refused_under_its_own_name(save):
    text = (
        "KDiskMark (3.1.4): https://github.com/JonMagon/KDiskMark\n\n[Read]\n"
        "Sequential   1 MiB (Q=  8, T= 1):   512.000 MB/s [    500.0 IOPS] < 15900.00 us>\n"
    )
    finished = bootmatrix("compare", save("a.txt", text, "utf-8"))
    assert (finished.status, "is a result of KDiskMark" in finished.stderr) == (2, True)
    assert "CrystalDiskMark" not in finished.stderr
