"""Phoronix Test Suite results, in and out."""

import json
from xml.etree import ElementTree

import pytest
from polars.testing import assert_frame_equal
from support.cli import bootmatrix
from support.samples import SAMPLES, needs_samples
from support.sweeps import write_sweep
from support.tables import write_table

from bootmatrix.analysis.compare import compare
from bootmatrix.results.sources import load_sources
from bootmatrix.util.errors import InputError
from bootmatrix.workloads.readers import phoronix


def tags(**children):
    return "".join(f"<{tag}>{text}</{tag}>" for tag, text in children.items())


def entry(system, value, raw="", **more):
    return tags(Entry=tags(Identifier=system, Value=value, RawString=raw, **more))


def result(title, *entries, **changes):
    usual = {"Scale": "TPS", "Proportion": "HIB", "DisplayFormat": "BAR_GRAPH"}
    return tags(Result=tags(Title=title, **(usual | changes), Data="".join(entries)))


def write_composite(folder, *results, encoding="utf-8"):
    folder.mkdir(exist_ok=True)
    hardware = "Processor: AMD Ryzen 7 1700 @ 3.00GHz (8 Cores), Memory: 16GB"
    systems = "".join(tags(System=tags(Identifier=name, Hardware=hardware)) for name in ("on", "off"))
    text = tags(PhoronixTestSuite=tags(Generated=tags(Title="Zen")) + systems + "".join(results))
    (folder / "composite.xml").write_text(f'<?xml version="1.0"?>\n{text}', encoding=encoding)
    return folder / "composite.xml"


POSTMARK = result("PostMark", entry("on", 100, "99:100:101"), entry("off", 125))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_system_is_a_config_with_one_boot(tmp_path, encoding):
    seconds = result("Build", entry("on", 50), entry("off", 40), Scale="Seconds", Proportion="LIB")
    write_composite(tmp_path, POSTMARK, seconds, encoding=encoding)
    dataset = load_sources([tmp_path])
    assert dataset.samples.filter(workload="PostMark", config="on")["value"].to_list() == [99, 100, 101]
    assert [(one.host, one.config, one.ratio, one.verdict) for one in compare(dataset).comparisons] == [
        ("AMD Ryzen 7 1700", "off", pytest.approx(1.25, abs=0.001), "inconclusive")
    ] * 2


def test_sensors_and_failures_are_passed_over_with_a_note(tmp_path):
    file = write_composite(
        tmp_path,
        POSTMARK,
        result("CPU Temperature", entry("on", "40,41,43"), DisplayFormat="LINE_GRAPH"),
        result("Sizes", entry("on", 3), Proportion=" "),
        result("GIMP", entry("on", 7), entry("off", "", JSON=json.dumps({"error": "It quit"}))),
    )
    dataset = load_sources([file])
    assert set(dataset.samples["workload"]) == {"PostMark", "GIMP"}
    notes = "\n".join(dataset.warnings)
    assert all(subject in notes for subject in ("CPU Temperature", "Sizes", "GIMP on off (It quit)"))


def test_results_that_differ_are_never_merged(tmp_path):
    variants = [{"Arguments": "-a"}, {"Arguments": "-b"}, {"Arguments": "-b"}, {"AppVersion": "2"}]
    file = write_composite(tmp_path, *(result("fio", entry("on", 1), **one) for one in variants))
    assert load_sources([file]).samples["workload"].to_list() == [
        "fio [-a]",
        "fio [-b]",
        "fio [-b] #2",
        "fio 2",
    ]


def test_a_value_that_is_no_number_is_refused(tmp_path):
    with pytest.raises(InputError, match="'fio on on': '1,5' in RawString is not a number"):
        load_sources([write_composite(tmp_path, result("fio", entry("on", 1, "1:1,5")))])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY e "x">]><PhoronixTestSuite>&e;</PhoronixTestSuite>', "entities are refused"),
        ("<PhoronixTestSuite>" + "<a>" * 100_000, "nested deeper than the limit of 32"),
        ("<PhoronixTestSuite>" + "<a/>" * 1001, "more XML elements than the limit"),
        ("<PhoronixTestSuite><Result>", "damaged XML"),
        ("<PhoronixTestSuite/>", "has no result that can be compared"),
        ("<html/>", "its root element is 'html'"),
        ("", "it is empty"),
    ],
    ids=["entity", "deep", "wide", "cut", "no results", "html", "empty"],
)
def test_other_xml_is_refused(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(phoronix, "ELEMENT_LIMIT", 1000)
    (tmp_path / "composite.xml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_sources([tmp_path])


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "composite.xml").open("wb") as file:
        file.truncate(phoronix.LIMIT_MIB * 2**20 + 1)
    with pytest.raises(InputError, match="larger than the limit of 64 MiB"):
        load_sources([tmp_path])


def test_an_export_keeps_names_values_and_the_baseline(tmp_path):
    sweep = write_sweep(tmp_path, hosts=("skylake", "zen"), baseline="off", rounds=2, runs=1, simulated=True)
    assert bootmatrix("export", sweep.path, "--output", tmp_path / "composite.xml").status == 0
    kept = ["host", "config", "workload", "metric", "value", "unit", "better", "primary", "simulated"]
    back, original = load_sources([tmp_path / "composite.xml"]), load_sources([sweep.path])
    assert_frame_equal(back.samples.select(kept).sort(kept), original.samples.select(kept).sort(kept))
    assert back.baseline == "off"


def test_an_export_has_one_value_for_each_boot(tmp_path):
    runs = {1: (2, 8), 2: (6, 6, 6), 3: (0, 4)}
    table = write_table(tmp_path, *(f"h,c,{boot},w,m,{run},s,lower" for boot in runs for run in runs[boot]))
    root = ElementTree.fromstring(bootmatrix("export", table, "--format", "pts").stdout)
    assert [child.text for child in root.find("Result/Data/Entry")] == ["c", "4", "4.0:6.0:2.0"]


@pytest.mark.parametrize("in_one_file", [False, True])
@pytest.mark.parametrize("version", ["1.5.1", "1.5.2", "1.6.0", "2.5.1"])
def test_only_comparable_versions_of_a_profile_are_compared(tmp_path, version, in_one_file):
    on = [result("FFT", entry("on", 100), Identifier="pts/fft-1.5.1"), result("Zip", entry("on", 10))]
    off = [result("FFT", entry("off", 200), Identifier=f"pts/fft-{version}"), result("Zip", entry("off", 30))]
    both = [on[0], off[0], result("Zip", entry("on", 10), entry("off", 30))]
    files = {"both": both} if in_one_file else {"on": on, "off": off}
    sources = [write_composite(tmp_path / name, *results) for name, results in files.items()]
    found = bootmatrix("compare", *sources, "--format", "json").json
    ratios = {each["workload"]: round(each["ratio"], 6) for each in found["comparisons"]}
    notes = [warning for warning in found["warnings"] if "FFT" in warning]
    if version.startswith("1.5."):
        assert (ratios, notes) == ({"FFT": 2, "Zip": 3}, [])
    else:
        assert ratios == {"Zip": 3}
        assert f"FFT ran as pts/fft-1.5.1 and as pts/fft-{version}" in notes[0]
        assert (len(notes), found["failures"]) == (1, [])
        assert bootmatrix("compare", *sources, "--fail-on-regression", "5").status == 1


def test_markup_in_a_name_stays_text(tmp_path):
    table = write_table(tmp_path, "h,<b>&amp;,1,w\x01,m,1,s,lower", "h,<b>&amp;,2,w\x01,m,3,s,lower")
    root = ElementTree.fromstring(bootmatrix("export", table, "--format", "pts").stdout)
    assert [child.text for child in root.find("Result/Data/Entry")] == ["<b>&amp;", "2", "1.0:3.0"]


@needs_samples
@pytest.mark.parametrize(("name", "count"), [("v10.8.5-two-systems", 18), ("v10.8.6-security-json", 14)])
def test_real_results_load(name, count):
    dataset = load_sources([SAMPLES / "pts" / f"{name}.xml"])
    assert dataset.samples.height == count
    assert dataset.samples["simulated"].all()
