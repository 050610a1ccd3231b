"""The report in a real headless Chromium. The sweeps are synthetic."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from support.browser import MISPLACED_TEXT, browser, opened, report_of
from support.pages import AWKWARD_NAMES
from support.profiles import THUNK, Machine
from support.sweeps import Config, Metric, write_sweep

from bootmatrix.outputs.report import palette

__all__ = ["browser"]

HOSTS = ("sandybridge", "haswell", "skylake", "zen")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return report_of(write_sweep(tmp_path_factory.mktemp("results"), hosts=HOSTS, simulated=True))


def rgb(colour):
    return "rgb({}, {}, {})".format(*bytes.fromhex(colour[1:]))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_charts_are_drawn_in_the_readers_colours(browser, report, scheme):
    with opened(browser, report, color_scheme=scheme) as page:
        for section in ("heat-map", "intervals", "machines"):
            chart = page.locator(f"#{section} figure svg").first
            expect(chart.locator("text", has_text="stuff").first).to_be_visible()
            assert chart.locator("path:has(title)").first.bounding_box()["width"] > 2
            label = chart.locator("text[text-anchor=end]").first
            expect(label).to_have_css("fill", rgb(getattr(palette.INK, scheme)))
        expect(page.locator("body")).to_have_css("background-color", rgb(getattr(palette.PAPER, scheme)))
        expect(page.locator("#guests")).to_be_in_viewport()


def test_without_scripts_every_host_is_shown(browser, report):
    with opened(browser, report, java_script_enabled=False) as page:
        expect(page.locator("#heat-map figure svg:visible")).to_have_count(len(HOSTS))
        expect(page.locator("button:visible")).to_have_count(0)


@pytest.mark.parametrize(
    ("section", "name", "texts"),
    [
        ("heat-map", "sandybridge-guest-heat-map", {"sandybridge (guest)", "from 10%", "? inconclusive"}),
        ("intervals", "sandybridge-guest-intervals", {"sandybridge (guest)", "postmark", "a boot"}),
        ("machines", "all-workloads-across-machines", {"All workloads", "estimate and interval"}),
    ],
)
def test_a_saved_chart_has_its_title_and_key(browser, report, tmp_path, section, name, texts):
    with opened(browser, report, color_scheme="dark") as page:
        with page.expect_download() as download:
            page.locator(f"#{section}").get_by_role("button", name="Save SVG").first.click()
        assert download.value.suggested_filename == f"{name}.svg"
        download.value.save_as(tmp_path / "saved.svg")
    svg = ElementTree.parse(tmp_path / "saved.svg").getroot()
    assert svg.findtext("{*}title") in texts
    assert svg.find("{*}rect").get("fill") == palette.PAPER.light
    with opened(browser, tmp_path / "saved.svg") as page:
        assert texts <= set(page.locator("text").all_text_contents())
        assert page.evaluate(MISPLACED_TEXT, ":root") == []


def test_names_stay_text_and_the_page_fits_a_phone(browser, tmp_path):
    configs = {"default": Config(), **{name: Config(name, 1.5) for name in AWKWARD_NAMES}}
    workloads = {name: {name: Metric(1, name, "higher")} for name in AWKWARD_NAMES}
    sweep = write_sweep(
        tmp_path, name=AWKWARD_NAMES[0], hosts=AWKWARD_NAMES[:4], configs=configs, workloads=workloads
    )
    with opened(browser, report_of(sweep), viewport={"width": 390, "height": 800}) as page:
        expect(page.locator("h1")).to_have_text(AWKWARD_NAMES[0])
        assert set(AWKWARD_NAMES) <= set(page.locator("#heat-map svg title").all_text_contents())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.get_by_role("link", name=AWKWARD_NAMES[2], exact=True).last.click()
        expect(page.locator("#state h3:visible")).to_have_text(AWKWARD_NAMES[2])


def test_the_readmes_picture_can_be_taken(report, tmp_path):
    script, picture = Path(__file__).parents[2] / "scripts" / "report_picture.py", tmp_path / "report.png"
    subprocess.run([sys.executable, script, report.parent, "--output", picture], check=True)
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_a_flame_graph_can_be_searched_and_zoomed_and_its_names_stay_text(browser, tmp_path):
    process = '</script><img src=x>"&'
    sweep = Machine({THUNK: -0.05, "f1_[k]": 0.4}, call_ns=400).sweep(tmp_path, process)
    with opened(browser, report_of(sweep)) as page:
        page.locator("#answer").get_by_role("link", name="why").click()
        assert page.url.endswith("#why/skylake")
        frames = page.locator("#why [data-host=skylake] .frames")
        expect(frames.get_by_text(process, exact=True)).to_be_visible()
        assert frames.locator(".more").all_inner_texts() == ["f1"]
        assert frames.locator(".less").all_inner_texts() == ["srso_return_thunk"]
        page.get_by_label("Find a symbol").fill("SRSO")
        expect(frames.locator(".match")).to_have_text("srso_return_thunk")
        expect(page.locator("#why output")).to_contain_text("before, 0.0% after")
        frames.locator(".match").click()
        assert frames.locator("button").all_inner_texts() == ["all", process, "main", "srso_return_thunk"]
        assert frames.locator(".match").bounding_box()["width"] == pytest.approx(
            frames.bounding_box()["width"]
        )
        frames.get_by_text("all", exact=True).click()
        expect(frames.locator(".more")).to_be_visible()
        expect(page.locator("#why td", has_text="(spec_rstack_overflow)")).to_be_visible()
