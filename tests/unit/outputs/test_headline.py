import re

import pytest
from support.cli import bootmatrix
from support.pages import report_of, section, words, write_table
from support.sweeps import WORKLOADS, Config, Metric, as_extended, write_sweep

from bootmatrix.analysis.compare import compare
from bootmatrix.outputs import units
from bootmatrix.outputs.headline import fleet_lines, headlines
from bootmatrix.outputs.spans import plain
from bootmatrix.results.sources import load_sources
from bootmatrix.sweep.conclusion import conclude


def told(lines):
    return [f"{line.label}: {plain(line.text).replace(' †', '')}" for line in lines]


def answer_of(*sources):
    return told(headlines(compare(load_sources(sources)))[0].lines)


def quiet_sweep(folder, **settings):
    return write_sweep(folder, **{"boot_noise": 0.0002, "run_noise": 0.0002} | settings).path


def test_names_the_overall_change_the_worst_loss_and_the_best_gain(tmp_path):
    configs = {"default": Config(), "nosmt": Config("nosmt", {"postmark": 0.9, "syscall": 3, "control": 0.5})}
    workloads = WORKLOADS | {"control": {"loop": Metric(900, "1/s", "higher")}}
    assert answer_of(quiet_sweep(tmp_path, configs=configs, workloads=workloads)) == [
        "Overall: Against default, over 3 workloads, nosmt is 39% faster (+39% to +39%).",
        "Worst loss: postmark is 10% slower (-10% to -10%) under nosmt.",
        "Best gain: syscall is 3× as fast (3× to 3×) under nosmt.",
    ]


def test_many_configs_are_told_by_their_ends(tmp_path):
    configs = {"default": Config()} | {f"c{n}": Config(f"x={n}", 1 + n / 10) for n in (1, 3, -2, 2)}
    overall = answer_of(quiet_sweep(tmp_path, configs=configs))[0]
    assert "4 configs differ, from c3 at 30% faster (+30% to +30%) to c-2 at 20% slower" in overall


@pytest.mark.parametrize(
    ("noise", "clause"), [(0.0002, "nopti is equivalent, within 1%."), (0.1, "nopti is inconclusive (")]
)
def test_claims_no_change_that_the_verdict_does_not(tmp_path, noise, clause):
    configs = {"default": Config(), "nopti": Config("nopti")}
    overall, *ends = answer_of(quiet_sweep(tmp_path, configs=configs, boot_noise=noise))
    assert clause in overall
    assert ends == ["Worst loss: None is clear.", "Best gain: None is clear."]


def test_a_config_that_changes_nothing_gets_no_credit(tmp_path):
    configs = {"default": Config(), "idle": Config("retbleed=off"), "odd": Config("retbleed=off", 1.2)}
    only, _, best = answer_of(quiet_sweep(tmp_path, hosts=("haswell",), configs=configs))
    assert "idle has no effect on this host" in only
    assert "odd measured 20% faster (+20% to +20%) although it changes nothing" in only
    assert best.endswith("under odd, although that changes nothing on this host.")


def test_a_config_whose_boots_were_all_rejected_is_mentioned(tmp_path):
    faults = {("skylake", "stuff", number): "rejected" for number in range(1, 6)}
    assert "stuff has no overall result" in answer_of(quiet_sweep(tmp_path, faults=faults))[0]


def test_a_lost_baseline_is_the_answer(tmp_path):
    faults = {("skylake", "default", number): "failed" for number in range(1, 6)}
    assert answer_of(quiet_sweep(tmp_path, faults=faults)) == [
        "Overall: No result: the baseline, default, has no samples here.",
        "Failed: default lost 5 of 5 boots: did not come back.",
    ]


def test_one_boot_a_side_is_inconclusive(tmp_path):
    table = write_table(tmp_path / "t.csv", [("h", "on", 1, "redis", 100), ("h", "off", 1, "redis", 125)])
    expected = "Overall: Against on, in redis, off measured +25%, which is inconclusive without more boots."
    assert answer_of(table) == [expected]


def test_an_unpaired_comparison_says_so(tmp_path):
    first = quiet_sweep(tmp_path, sweep="a", configs={"default": Config()})
    second = quiet_sweep(tmp_path, sweep="b", configs={"off": Config("mitigations=off", 1.5)})
    assert "off is 50% faster (+50% to +50%, unpaired)" in answer_of(first, second)[0]


def test_a_loss_without_an_interval_is_named_but_not_called_slower(tmp_path):
    values = [("on", "a", 100), ("on", "b", 100), ("off", "a", 70), ("off", "b", 90)]
    table = write_table(tmp_path / "t.csv", [("h", config, 1, name, value) for config, name, value in values])
    assert answer_of(table)[1] == "Worst loss: None is clear, but a measured -30% under off."


def test_faults_that_count_against_no_config_are_told_too(tmp_path):
    faults = {("skylake", "off", 5): "missing", ("skylake", "default", 1, "postmark"): "failed"}
    assert answer_of(quiet_sweep(tmp_path, faults=faults))[-2:] == [
        "Failed: 1 of 15 boots did not run: the sweep is still running, or was interrupted.",
        "Failed: default lost postmark in 1 of 5 boots: exit status 1.",
    ]


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_each_failure_is_told_once_however_many_there_are(tmp_path, output):
    configs = {"default": Config()} | {f"c{n}": Config("nopti") for n in range(5)}
    sweep = quiet_sweep(
        tmp_path, configs=configs, faults={("skylake", f"c{n}", 1): "failed" for n in range(5)}
    )
    opening, _, rest = bootmatrix("compare", sweep, "--format", output).stdout.partition("More failures")
    first, more = (
        re.findall(r"c(\d) lost 1 of 5 boots: did not come back", text) for text in (opening, rest)
    )
    assert (len(first), sorted(first + more)) == (3, list("01234"))


def test_a_filter_makes_nothing_look_lost(tmp_path):
    sweep = quiet_sweep(tmp_path, faults={("skylake", "stuff", 1): "failed"})
    text = bootmatrix("compare", sweep, "--config", "off", "--workload", "postmark").stdout
    opening = " ".join(text.split("\n\n")[1].split())
    assert opening.endswith(
        "Worst loss None is clear. Best gain postmark is 50% faster (+50% to +50%) under off."
    )
    assert "Overall" not in opening


def test_many_hosts_open_with_what_stands_out(tmp_path):
    nosmt = Config("nosmt", {"postmark": 0.9}, on={"c": Config("nosmt", {"sockperf": 0.6})})
    faults = {("b", "nosmt", 1): "failed"}
    sweep = quiet_sweep(tmp_path, hosts="abcd", configs={"default": Config(), "nosmt": nosmt}, faults=faults)
    assert told(fleet_lines(headlines(compare(load_sources([sweep]))))) == [
        "Failed: b.",
        "Overall: nosmt measured -16% to -3.5%. It is slower on 4 hosts.",
        "Worst loss: sockperf on c is 40% slower (-40% to -40%) under nosmt.",
        "Best gain: None is clear.",
    ]


def test_a_fleet_counts_its_verdicts_for_the_configs_that_moved_most(tmp_path):
    configs = {
        "default": Config(),
        "off": Config("retbleed=off", 1.5, on={"haswell": Config("retbleed=off")}),
    }
    configs |= {f"c{n}": Config("nopti", 1 + n / 100) for n in (2, 3, 4, 5)}
    faults = {("c", "off", number, "syscall"): "failed" for number in range(1, 6)}
    sweep = quiet_sweep(tmp_path, hosts=("a", "b", "c", "haswell"), configs=configs, faults=faults)
    _, off, second, _, rest, *_ = told(fleet_lines(headlines(compare(load_sources([sweep])))))
    assert off.endswith(
        " to +50%. It is faster on 2 hosts, without effect on 1 and inconclusive on 1. "
        "Its mean lacks a workload on 1 host."
    )
    assert second == "Overall: c5 measured +5%. It is faster on 4 hosts."
    assert rest == "Overall: 2 more configs moved less."


def test_many_inconclusive_configs_are_only_counted(tmp_path):
    configs = {"default": Config()} | {f"c{n}": Config("nopti") for n in range(8)}
    overall = answer_of(quiet_sweep(tmp_path, configs=configs, boot_noise=0.1))[0]
    assert overall == "Overall: Against default, over 3 workloads, 8 configs are inconclusive."


def test_a_loss_that_may_be_chance_is_named_and_such_a_gain_is_not(tmp_path):
    changes = {"down": [79, 91, 85], "up": [109, 121, 115]} | {f"w{n}": [95, 106, 100] for n in range(12)}
    samples = [
        ("h", config, number, name, value)
        for name, values in changes.items()
        for config, of_config in (("on", [100, 103, 101]), ("off", values))
        for number, value in enumerate(of_config, start=1)
    ]
    _, worst, best = answer_of(write_table(tmp_path / "t.csv", samples))
    assert worst.startswith("Worst loss: None is clear, but down measured -16% (-")
    assert best == "Best gain: None is clear."


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({"microcode": ["0xf4"]}, "off differs from default in what neither asked for: microcode"),
        ({"rounds": [5], "microcode": ["0xf4"]}, "off changed during the sweep, round 5 against round 1"),
        ({"tool": "2.0"}, "off ran syscall with another version of its tool than default"),
    ],
)
def test_a_confound_stands_beside_the_answer(tmp_path, changes, text):
    sweep = write_sweep(tmp_path)
    boots = sweep.read_journal("skylake").boots
    sweep.journal_file("skylake").unlink()
    for boot in boots:
        if boot.config == "off" and boot.round in changes.get("rounds", range(6)):
            boot.observed = boot.observed.model_copy(update={"microcode": changes.get("microcode", ["0xf0"])})
            boot.workloads["syscall"].tool_version = changes.get("tool", "1.0")
        sweep.append_boot(boot)
    assert answer_of(sweep.path)[-1].startswith(f"Confound: {text}")


def test_an_extended_sweep_is_told_with_the_level_of_its_intervals(tmp_path):
    sweep = as_extended(write_sweep(tmp_path, rounds=6), after=3).path
    page = report_of(sweep)
    texts = [bootmatrix("compare", sweep, "--format", each).stdout for each in ("text", "markdown")]
    for text in (*texts, words(page.find(".//main"))):
        assert ("99% interval" in text, "95% interval" in text) == (True, False)
    assert "extended later" in words(page.find(".//header"))
    assert words(section(page, "extensions")) == "2026-03-08, on every host: rounds: 3."


def test_every_output_opens_with_the_same_lines(tmp_path):
    sweep = write_sweep(tmp_path, faults={("skylake", "stuff", 2): "failed"})
    sweep.write_host(sweep.read_host("skylake").model_copy(update={"away": True}))
    lines = headlines(compare(load_sources([sweep.path])))[0].lines
    assert [line.label for line in lines] == ["Not home", "Overall", "Worst loss", "Best gain", "Failed"]
    expected = " ".join(f"{line.label} {plain(line.text)}" for line in lines)
    for text in (bootmatrix("compare", sweep.path).stdout, conclude(sweep, {}, 100).comparison):
        assert expected in " ".join(text.split("\n\n")[1].split())
    markdown = bootmatrix("compare", sweep.path, "--format", "markdown").stdout
    assert (
        "\n".join(f"- **{line.label}:** {plain(line.text)}" for line in lines) in markdown.partition("##")[0]
    )
    assert expected in words(section(report_of(sweep.path), "answer"))


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_secondary_metrics_fold_away_and_values_are_scaled(tmp_path, output):
    metrics = {"build": Metric(4_396_148, "ns", "lower"), "link": Metric(2500, "us", "lower")}
    configs = {"default": Config(), "nosmt": Config("nosmt", 0.8)}
    sweep = quiet_sweep(tmp_path, configs=configs, workloads={"make": metrics})
    short, whole = (
        " ".join(bootmatrix("compare", sweep, "--format", output, *flag).stdout.split())
        for flag in ([], ["--all-metrics"])
    )
    assert "4.40" in short
    assert "5.50 ms" in short or "5.49 ms" in short
    assert ("link" in short, "link" in whole, "Not shown" in whole) == (False, True, False)
    assert "Not shown: 1 result of secondary metrics, 1 of them clearly worse." in short
    raw = bootmatrix("compare", sweep, "--format", "json").json["comparisons"]
    assert [(one["baseline_value"], one["unit"]) for one in raw] == [
        (pytest.approx(4_396_148, rel=0.001), "ns"),
        (pytest.approx(2500, rel=0.001), "us"),
    ]


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (4_396_148, "ns", "4.40 ms"),
        (999_700, "ns", "1.00 ms"),
        (420.13, "ns", "420.1 ns"),
        (0.3, "ns", "0.3 ns"),
        (0.00125, "s", "1.25 ms"),
        (86_400, "s", "86,400 s"),
        (15_300, "µs/op", "15.3 ms/op"),
        (2048, "MiB/s", "2.00 GiB/s"),
        (54_375, "MB/s", "54.4 GB/s"),
        (310_903, "msg/s", "310,903 msg/s"),
        (12_345_678, "ops/s", "12.3M ops/s"),
        (0, "ms", "0 ms"),
        (1e300, "ns", "1e+300 ns"),
    ],
)
def test_units(value, unit, text):
    assert units.quantity(value, unit) == text


def test_two_values_share_the_unit_of_the_smaller():
    assert units.scaled(1_200_000, 980_000, "ns") == ("1,200", "980", "us")
