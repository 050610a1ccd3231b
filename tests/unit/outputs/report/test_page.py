import re

import pytest
from support.pages import AWKWARD_NAMES, report_of, rows, section, words, write_table
from support.samples import SAMPLES, needs_samples
from support.sweeps import Config, Metric, write_sweep

from bootmatrix.experiment.plan import Skip
from bootmatrix.outputs.report import palette

ONE_WORKLOAD = {"syscall": {"null_call": Metric(400, "ns", "lower")}}
FAULTS = {
    ("skylake", "stuff", 2): "rejected",
    ("haswell", "off", 1, "postmark"): "failed",
    ("haswell", "off", 3): "missing",
}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    hosts = {"skylake": {}, "haswell": {"flags": ["hypervisor"]}}
    folder = tmp_path_factory.mktemp("my results")
    return write_sweep(folder, hosts=hosts, faults=FAULTS, seed=77, boot_noise=0.0005, run_noise=0.0005)


@pytest.fixture(scope="module")
def page(sweep):
    return report_of(sweep.path)


def tips(element):
    return [title.text for svg in element.iter("svg") for title in svg.iter("title")]


def fault_rows(page):
    return [row for row in rows(section(page, "boots"))[1:] if len(row) > 1]


def test_the_answer_comes_first(page):
    expected = ["answer", "heat-map", "intervals", "machines", "state", "warnings", "boots", "repeat"]
    assert [part.get("id") for part in page.iter("section")] == expected


def test_the_top_names_the_guests_and_counts_the_boots(page):
    header = words(page.find(".//header"))
    assert "Some results come from guests, not bare metal. Those of haswell do not show" in header
    assert "28 of 30 boots ok" in header


def test_the_heat_map_gives_each_change(page):
    skylake = section(page, "heat-map").findall(".//figure")[1]
    assert {"+40%", "+20%", "+50%", "+10%", "3\u00d7"} <= {text.text for text in skylake.iter("text")}
    assert any(tip.startswith("postmark, off: 50% faster\n95% interval:") for tip in tips(skylake))


def test_every_boot_that_counts_is_a_dot(page):
    haswell, _, skylake, _ = section(page, "intervals").iter("figure")
    dots = [sum(tip.startswith("round ") for tip in tips(figure)) for figure in (haswell, skylake)]
    assert dots == [14 * 3 - 1, 14 * 3]


def test_machines_are_in_order_of_generation(page):
    labels = [text.text for text in section(page, "machines").iter("text")]
    assert labels.index("haswell (guest)") < labels.index("skylake")


def test_every_chart_colour_has_a_dark_counterpart(page):
    marks = [mark for svg in page.iter("svg") for mark in svg.iter()]
    used = {
        mark.get(paint) for mark in marks if mark.tag != "text" or mark.text for paint in ("fill", "stroke")
    }
    assert used - {None, "none"} <= {colour.light for colour in palette.COLOURS}
    assert len({colour.light for colour in palette.COLOURS}) == len(palette.COLOURS)


def test_the_state_marks_only_what_differs(page):
    skylake = section(page, "state").findall("div")[1]
    retbleed = next(row for row in skylake.iter("tr") if words(row[0]) == "retbleed")
    assert [words(cell) for cell in retbleed[1:]] == [
        "Mitigation: IBRS",
        "Mitigation: Stuffing",
        "Vulnerable",
    ]
    assert [cell.get("class") for cell in retbleed[1:]] == [None, "changed", "changed"]
    assert ["meltdown", "Mitigation: PTI", "same", "Vulnerable"] in rows(skylake)


def test_every_boot_that_was_not_ok_has_its_cause(page):
    assert fault_rows(page) == [
        ["haswell", "off", "1", "postmark", "failed", "exit status 1"],
        ["haswell", "off", "3", "all", "missing", "the sweep is still running, or was interrupted"],
        ["skylake", "stuff", "2", "all", "rejected", "retbleed reads 'Mitigation: IBRS'"],
    ]


def test_the_sweep_can_be_repeated_from_the_page(page, sweep):
    command, experiment = section(page, "repeat").iter("pre")
    assert command.text == f"bootmatrix run '{sweep.experiment_file}'"
    assert experiment.text == sweep.experiment_file.read_text()
    assert "seed: 77" in words(section(page, "repeat"))


def test_a_sweep_in_which_nothing_succeeded(tmp_path):
    faults = {("skylake", config, 1): "failed" for config in ("default", "stuff", "off")}
    sweep = write_sweep(tmp_path, rounds=1, faults=faults)
    sweep.experiment_file.unlink()
    page = report_of(sweep.path)
    assert "No result: this host has no usable samples." in words(section(page, "answer"))
    assert [row[-1] for row in fault_rows(page)] == ["did not come back"] * 3
    assert '"baseline": "default"' in words(section(page, "repeat"))
    assert section(page, "guests") is None


def test_another_baseline_turns_the_answer_round(tmp_path):
    configs = {"default": Config(), "off": Config("mitigations=off", 1.25)}
    sweep = write_sweep(
        tmp_path, configs=configs, workloads=ONE_WORKLOAD, boot_noise=0.0005, run_noise=0.0005
    )
    page = report_of(sweep.path, "--baseline", "off")
    assert "Against off, in syscall, default is 20% slower" in words(section(page, "answer"))
    assert rows(section(page, "state"))[0] == ["", "off", "default"]


def test_two_sweeps_each_have_their_recipe(tmp_path):
    sweeps = [
        write_sweep(tmp_path, sweep=name, seed=ord(name), workloads=ONE_WORKLOAD, rounds=2).path
        for name in "ab"
    ]
    page = report_of(*sweeps)
    assert words(section(page, "repeat")).count("bootmatrix run ") == 2
    headings = [row[1:] for head in section(page, "state").iter("thead") for row in rows(head)]
    assert headings == [["default", "stuff", "off", "default@b", "stuff@b"], ["default", "off@b"]]


def test_names_stay_text(tmp_path):
    names = [*AWKWARD_NAMES, "bell\x07\u202e"]
    configs = {"default": Config(), **{name: Config(name, 1.5) for name in names}}
    workloads = {name: {name: Metric(1, name, "higher")} for name in names}
    sweep = write_sweep(
        tmp_path, name=names[0], hosts=names[1:3], configs=configs, workloads=workloads, rounds=2
    )
    page = report_of(sweep.path)
    assert (len(page.findall(".//script")), page.find(".//img")) == (1, None)
    assert page.find(".//h1").text == names[0]
    assert {*AWKWARD_NAMES, "bell\\x07\\u202e"} <= set(tips(section(page, "heat-map")))


def test_values_far_apart_are_still_drawn(tmp_path):
    values = [("on", 1, 1e-9), ("on", 2, 1e9), ("off", 1, 1e12), ("off", 2, 1e-6), ("zero", 1, 0)]
    page = report_of(write_table(tmp_path / "t.csv", [("h", c, r, "w", value) for c, r, value in values]))
    assert sum(tip.startswith("round ") for tip in tips(section(page, "intervals"))) == 4
    assert not any(re.search("nan|inf", mark.get("d", "") + mark.get("cx", "")) for mark in page.iter())


def test_an_outlying_boot_is_pointed_out(tmp_path):
    samples = [
        (
            "h",
            config,
            number,
            "w",
            200 if (config, number) == ("off", 4) else 100 + number * (7 + place) % 5 / 10,
        )
        for place, config in enumerate(("on", "off", "half"))
        for number in range(1, 9)
    ]
    page = report_of(write_table(tmp_path / "t.csv", samples))
    assert [tip for tip in tips(page) if tip.endswith("an outlier")] == ["round 4: 200 1/s, an outlier"]


def test_what_the_plan_left_out_is_listed(tmp_path):
    sweep = write_sweep(tmp_path, configs={"default": Config()}, rounds=1)
    manifest = sweep.read_manifest()
    manifest.plan.hosts["skylake"].skipped = [Skip(kind="config", name="unret", reason="only on amd")]
    sweep.write_manifest(manifest)
    assert "skylake: the config unret: only on amd" in words(section(report_of(sweep.path), "boots"))


def test_a_sample_table_claims_no_proof(tmp_path):
    page = report_of(write_table(tmp_path / "t.csv", [("h", "on", 1, "w", 100), ("h", "off", 1, "w", 125)]))
    assert "no proof of state" in words(page.find(".//header"))
    assert any(
        re.fullmatch(r"\+25% \? †", text.text or "") for text in section(page, "heat-map").iter("text")
    )
    assert section(page, "repeat") is None


@needs_samples
def test_phoronix_results():
    files = sorted((SAMPLES / "pts").glob("*.xml"))
    assert files
    for file in files:
        assert section(report_of(file), "answer").find(".//dd/p") is not None
