"""The report in a real headless Chromium. The sweeps are synthetic."""

import contextlib
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright
from support.cli import bootmatrix
from support.pages import AWKWARD_NAMES
from support.profiles import THUNK, Machine
from support.sweeps import Config, Metric, write_sweep

from bootmatrix.outputs.report import palette

DEBIAN_CHROMIUM = Path("/usr/bin/chromium")
PATIENCE_MS = 120_000
HOSTS = ("sandybridge", "haswell", "skylake", "zen")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=DEBIAN_CHROMIUM if DEBIAN_CHROMIUM.exists() else None
        )


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return report_of(write_sweep(tmp_path_factory.mktemp("results"), hosts=HOSTS, simulated=True))


def report_of(sweep):
    finished = bootmatrix("report", sweep.path, "--output", sweep.report_file)
    assert finished.status == 0, finished.stderr
    return sweep.report_file


@contextlib.contextmanager
def opened(browser, file, **options):
    """Fails if the page logs anything or asks for anything, from its loading to the end of the block."""
    with browser.new_context(offline=True, **options) as context:
        page, messages, requests = context.new_page(), [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", lambda error: messages.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        yield page
        assert messages == []
        assert requests == [file.as_uri()]


def rgb(colour):
    return "rgb({}, {}, {})".format(*bytes.fromhex(colour[1:]))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_charts_are_drawn_in_the_readers_colours(browser, report, scheme):
    with opened(browser, report, color_scheme=scheme) as page:
        for section in ("heat-map", "intervals", "machines"):
            chart = page.locator(f"#{section} figure svg").first
            expect(chart.locator("text", has_text="stuff").first).to_be_visible()
            assert chart.locator("path:has(title)").first.bounding_box()["width"] > 2
            expect(chart.locator("rect").first).to_have_css("fill", rgb(getattr(palette.PAPER, scheme)))
            title = chart.locator("text", has_text="default").last
            expect(title).to_have_css("fill", rgb(getattr(palette.MUTED, scheme)))
        expect(page.locator("#guests")).to_be_in_viewport()


def test_one_choice_of_host_holds_for_every_section(browser, report):
    with opened(browser, report) as page:
        shown = page.locator("[data-host]:visible")
        page.locator("#intervals").get_by_role("button", name="skylake").click()
        expect(shown).to_contain_text(["skylake"] * 3)
        expect(shown).to_have_count(3)
        page.locator("#answer").get_by_role("link", name="zen").click()
        expect(shown).to_contain_text(["zen"] * 3)
        page.locator("#state").get_by_role("button", name="All hosts").click()
        expect(shown).to_have_count(3 * len(HOSTS))


def test_without_scripts_every_host_is_shown(browser, report):
    with opened(browser, report, java_script_enabled=False) as page:
        expect(page.locator("#heat-map figure svg:visible")).to_have_count(len(HOSTS))
        expect(page.locator("button:visible")).to_have_count(0)


def test_a_chart_is_saved_as_svg(browser, report):
    with opened(browser, report, color_scheme="dark") as page:
        with page.expect_download() as download:
            page.get_by_role("button", name="Save SVG").first.click()
        assert download.value.suggested_filename == "sandybridge-guest-heat-map.svg"
        svg = ElementTree.parse(download.value.path()).getroot()
    assert svg.tag == "{http://www.w3.org/2000/svg}svg"
    assert svg[0].get("fill") == palette.PAPER.light
    assert {"sandybridge (guest)", "postmark"} <= set(svg.itertext())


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


def test_the_readmes_picture_can_be_taken(report, tmp_path):
    script, picture = Path(__file__).parents[2] / "scripts" / "report_picture.py", tmp_path / "report.png"
    subprocess.run([sys.executable, script, report.parent, "--output", picture], check=True)
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_a_flame_graph_can_be_searched_and_zoomed_and_its_names_stay_text(browser, tmp_path):
    process = '</script><img src=x>"&'
    sweep = Machine({THUNK: -0.05, "f1_[k]": 0.4}, call_ns=400).sweep(tmp_path, process)
    with opened(browser, report_of(sweep)) as page:
        frames = page.locator("#why .frames")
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
