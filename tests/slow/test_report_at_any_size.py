"""Reports of many hosts and configs in Chromium: on a screen, a phone and paper. The sweeps are synthetic."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from support.browser import BEYOND_THE_EDGE, MISPLACED_TEXT, browser, opened, report_of, written
from support.cli import bootmatrix
from support.pages import write_table
from support.sweeps import Config, write_sweep

__all__ = ["browser"]

FLEET = [f"rack {number}/ü" for number in range(14)]
LONG_NAMES = [
    *(f"nosmt+nopti+retbleed=stuff+spectre_v2=retpoline,generic-{number}" for number in range(10)),
    *(f"WWW_MEMORY_MANAGEMENT_WMW_{number}" for number in range(10)),
    *(f"c{number}" for number in range(9)),
]
A4_WIDTH, PHONE = 718, {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Each of the first hosts has a trouble of its own."""
    configs = {
        "default": Config(),
        "nosmt": Config("nosmt", {"syscall": 3, "postmark": 0.8}),
        "amd": Config("retbleed=unret", 1.1),
    }
    faults = {(FLEET[0], "nosmt", 2): "failed"}
    faults |= {(FLEET[1], "nosmt", number, "sockperf"): "failed" for number in (1, 2, 3)}
    folder = tmp_path_factory.mktemp("results")
    sweep = write_sweep(folder, hosts=FLEET, configs=configs, faults=faults, rounds=3, boot_noise=0.002)
    console = "\x1b[0;31mKernel panic\x1b[0m - not syncing: <VFS>\r\n"
    rewrite(sweep, FLEET[0], "nosmt", 2, console=console, recovery="power")
    away = {"away": True, "restore_problem": "no answer after a power cycle"}
    sweep.write_host(sweep.read_host(FLEET[2]).model_copy(update=away))
    for number in (1, 2, 3):
        skipped = {"outcome": "skipped", "cause": "only for AMD", "observed": None, "workloads": {}}
        rewrite(sweep, FLEET[3], "amd", number, applies=False, **skipped)
    rewrite(sweep, FLEET[4], "nosmt", 1, disturbed_by=["a login of ann"])
    assert bootmatrix("note", sweep.path, "The fan was replaced.").status == 0
    assert (
        bootmatrix("exclude", sweep.path, "--host", FLEET[5], "--round", 1, "--why", "door open").status == 0
    )
    return report_of(sweep)


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    configs = {"default": Config(), **{name: Config(f"x={name}", 1.2) for name in LONG_NAMES}}
    return report_of(write_sweep(tmp_path_factory.mktemp("results"), configs=configs, rounds=2))


def rewrite(sweep, host, config, number, **changes):
    boots = sweep.read_journal(host).boots
    sweep.journal_file(host).unlink()
    for boot in boots:
        sweep.append_boot(
            boot.model_copy(update=changes if (boot.config, boot.round) == (config, number) else {})
        )


def part_of(page, section, host):
    return page.locator(f'[id="{section}/{quote(host, safe="")}"]')


def expect_shown(page, section, host):
    expect(page.locator("[data-host]:visible")).to_contain_text([host] * 3)
    expect(page.locator("[data-host]:visible")).to_have_count(3)
    expect(part_of(page, section, host)).to_be_in_viewport()


def test_links_and_the_back_button_lead_to_the_host_and_section_that_they_name(browser, fleet):
    with opened(browser, fleet) as page:
        part_of(page, "answer", FLEET[13]).get_by_role("link", name=FLEET[13]).click()
        expect_shown(page, "heat-map", FLEET[13])
        page.get_by_role("link", name="Mitigation state").click()
        expect_shown(page, "state", FLEET[13])
        page.get_by_label("Host to show").select_option(label=FLEET[7])
        expect_shown(page, "state", FLEET[7])
        fragment = "#" + page.url.partition("#")[2]
        page.get_by_role("link", name="Repeat", exact=True).click()
        part_of(page, "answer", FLEET[1]).get_by_role("link", name="incomplete").click()
        expect_shown(page, "boots", FLEET[1])
        page.go_back()
        expect(page.locator("#repeat h2")).to_be_in_viewport()
        expect(page.locator("#state h3:visible")).to_have_text(FLEET[7])
        for section, host in (("state", FLEET[7]), ("state", FLEET[13]), ("heat-map", FLEET[13])):
            page.go_back()
            expect_shown(page, section, host)
        page.go_back()
        expect(part_of(page, "answer", FLEET[13])).to_be_in_viewport()
        page.get_by_label("Host to show").select_option(label="All hosts")
        expect(page.locator("[data-host]:visible")).to_have_count(3 * len(FLEET))
        dead = "links => links.map(a => a.hash.slice(1)).filter(id => !document.getElementById(id))"
        assert page.locator("main a").evaluate_all(dead) == []
    with opened(browser, fleet, fragment) as page:
        expect_shown(page, "state", FLEET[7])
    with opened(browser, fleet, fragment, java_script_enabled=False) as page:
        expect(part_of(page, "state", FLEET[7])).to_be_in_viewport()


@pytest.mark.parametrize("name", ["fleet", "wide"])
def test_paper_holds_every_host_and_folded_part_within_its_width(browser, request, name):
    unseen = "parts => parts.filter(part => !part.checkVisibility()).length"
    with opened(browser, request.getfixturevalue(name), viewport={"width": A4_WIDTH, "height": 1000}) as page:
        parts = page.locator("[data-host], table, figure svg, pre")
        hidden = parts.evaluate_all(unseen)
        page.evaluate(
            """addEventListener("beforeprint", () => {
              window.folded = document.querySelectorAll("details:not([open])").length
            })"""
        )
        assert page.pdf(format="A4").startswith(b"%PDF")
        assert page.evaluate("window.folded") == 0
        assert parts.evaluate_all(unseen) == hidden > 0
        page.emulate_media(media="print")
        assert parts.evaluate_all(unseen) == 0
        assert page.evaluate(BEYOND_THE_EDGE, "td, th, svg, pre, p") == []


def test_each_hosts_trouble_is_told_and_a_config_that_does_not_apply_is_none(browser, fleet):
    with opened(browser, fleet) as page:
        expect(page.locator("header")).to_contain_text("119 of 120 boots ok")
        expect(page.locator("header")).to_contain_text("The fan was replaced.")
        expect(page.locator("#exclusions")).to_contain_text("door open")
        expect(page.locator(".fleet")).to_contain_text(
            f"Not home {FLEET[2]}. Failed {FLEET[0]} and {FLEET[1]}."
        )
        expect(page.locator(".fleet")).to_be_in_viewport()
        expect(part_of(page, "answer", FLEET[2])).to_contain_text("Not home No answer after a power cycle")
        expect(page.locator(".tag", has_text="not home")).to_have_count(1)
        expect(part_of(page, "answer", FLEET[6])).to_contain_text("Worst loss postmark is 20% slower")

        failed = part_of(page, "boots", FLEET[0])
        expect(failed.get_by_text("root=/dev/sda2 ro nosmt")).to_be_visible()
        assert failed.locator("pre").inner_text() == "Kernel panic - not syncing: <VFS>\n"

        expect(part_of(page, "answer", FLEET[1])).to_contain_text("The mean of nosmt lacks sockperf.")
        expect(part_of(page, "heat-map", FLEET[1])).to_contain_text("‡")
        expect(part_of(page, "intervals", FLEET[1]).locator("tbody tr").first).to_contain_text(
            "lacks sockperf"
        )
        expect(page.locator("#machines figure text", has_text="‡")).to_have_count(1)

        expect(part_of(page, "answer", FLEET[3])).not_to_contain_text(re.compile("amd|incomplete|Failed"))
        expect(part_of(page, "boots", FLEET[3])).to_have_count(0)
        expect(page.locator("#boots li")).to_have_text(f"{FLEET[3]}: the config amd: only for AMD")
        expect(page.locator("#machines text", has_text="does not apply")).to_have_count(1)

        expect(part_of(page, "warnings", FLEET[4])).to_contain_text("disturbed by a login of ann")
        assert part_of(page, "intervals", FLEET[4]).locator("circle[stroke]").count() == 5


def table_report(folder, **configs):
    samples = [
        ("h", config, number, "w", value)
        for config, values in configs.items()
        for number, value in enumerate(values, start=1)
        if value
    ]
    return written(write_table(folder / "t.csv", samples), folder / "report.html")


def test_only_a_verdict_gives_a_direction_and_its_interval_is_in_the_same_terms(browser, tmp_path):
    configs = {"on": [100, 101, 99], "up": [90, 160, 121], "down": [5, 30, 105], "slow": [25, 25.5, 24.6]}
    with opened(browser, table_report(tmp_path, **configs)) as page:
        page.get_by_text("All figures for").click()
        cells = page.locator(".figures tbody:last-child td.number").all_inner_texts()
        tips = "\n".join(page.locator("#heat-map title").all_text_contents())
    for config, change, interval in zip(("up", "down", "slow"), cells[2::5], cells[3::5], strict=True):
        assert f"w, {config}: {change}\n95% interval: {interval}" in tips
    assert cells[2::5] == ["+20%", "0.25×", "3.99× as slow"]
    for change, interval in zip((0.25, 3.99), cells[8::5], strict=True):
        low, high = (float(end.rstrip("×")) for end in interval.split(" to "))
        assert low < change < high


def test_no_text_of_a_chart_prints_over_another_or_is_cut(browser, wide):
    with opened(browser, wide) as page:
        assert set(LONG_NAMES) <= set(page.locator("#heat-map title").all_text_contents())
        assert (
            page.evaluate(MISPLACED_TEXT, "#heat-map svg, #intervals .key svg, [data-host] > figure svg")
            == []
        )
        assert page.evaluate(BEYOND_THE_EDGE, "svg, th") == []


@pytest.mark.parametrize("odd", [[None, 75, 130], [104, 0.001, 105]], ids=["lost", "wild"])
def test_one_bad_boot_leaves_the_axis_to_the_others(browser, tmp_path, odd):
    report = table_report(tmp_path, on=[100, 101, 99], fast=[110, 111.5, 108.7], slow=[90, 91.2, 89], odd=odd)
    with opened(browser, report) as page:
        chart = page.locator("#intervals figure svg")
        fast, slow = (
            chart.locator("path", has_text=f"w, {name}:").bounding_box() for name in ("fast", "slow")
        )
        assert fast["x"] - slow["x"] > 75
        assert page.evaluate(MISPLACED_TEXT, "#intervals figure svg") == []
        arrows = chart.locator("path[d$='l7,4l-7,4z'], path[d$='l-7,4l7,4z']")
        assert arrows.count() >= 2


@pytest.mark.parametrize("name", ["fleet", "wide"])
def test_a_phone_reaches_every_link_column_and_tip(browser, request, name):
    with opened(browser, request.getfixturevalue(name), viewport=PHONE, has_touch=True) as page:
        page.locator("#heat-map figure path").first.tap()
        expect(page.locator("#tip")).to_contain_text("95% interval")
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert page.evaluate(BEYOND_THE_EDGE, "body *:not(.scroll *)") == []
        page.evaluate("document.querySelectorAll('.scroll').forEach(each => each.scrollLeft = 1e6)")
        assert page.evaluate(BEYOND_THE_EDGE, "svg, td, th") == []
