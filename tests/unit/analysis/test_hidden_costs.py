"""Records shaped like the published studies. No number here was measured."""

import pytest
from support.sweeps import Config, Metric, write_sweep

from bootmatrix.analysis.compare import compare
from bootmatrix.analysis.gate import losses
from bootmatrix.outputs.influx.dashboard_points import view_lines
from bootmatrix.outputs.report.page import write_report
from bootmatrix.outputs.terminal import render
from bootmatrix.results.sources import load_sources

UPDATE = {"before": Config("nopti"), "after": Config()}


def sweep(folder, workloads, change, configs=UPDATE, **settings):
    """`change` edits each boot of the second config."""
    written = write_sweep(
        folder, configs=configs, workloads=workloads, **{"boot_noise": 2e-4, "run_noise": 2e-4} | settings
    )
    boots = written.read_journal("skylake").boots
    written.journal_file("skylake").unlink()
    for boot in boots:
        if boot.config == list(configs)[1]:
            change(boot)
        written.append_boot(boot)
    return load_sources([written.path])


def scale(workload, **factors):
    def change(boot):
        samples = boot.workloads[workload].samples
        for metric, factor in factors.items():
            samples[metric] = [value * factor for value in samples[metric]]

    return change


def web_server(folder, cost="cpu_time", unit="us/IO", **factors):
    metrics = {"throughput": Metric(90, "MB/s", "higher"), cost: Metric(4.85, unit, "lower")}
    return sweep(folder, {"web": metrics}, scale("web", **{cost: 6.52 / 4.85} | factors))


def shown_everywhere(dataset, folder):
    analysis = compare(dataset)
    write_report(dataset, analysis, folder / "report.html")
    points = view_lines(dataset, analysis, 0)
    return render(analysis, 400, colour=False), (folder / "report.html").read_text(), "\n".join(points)


def test_equal_throughput_with_a_third_more_cpu_is_reported(tmp_path):
    terminal, report, dashboards = shown_everywhere(web_server(tmp_path), tmp_path)
    said = "web has a hidden cost: under after against before its speed holds, but CPU time rises by 34%"
    assert said in terminal
    assert said in dashboards
    assert said in report.partition('<section id="answer">')[2].partition("</section>")[0]
    assert "no data" in report


@pytest.mark.parametrize("name", ["cpu", "cpu_use", "CPU usage", "energy"])
def test_other_tools_names_for_a_cost_count_too(tmp_path, name):
    assert any(f"{name} rises by 34%" in text for text in compare(web_server(tmp_path, name, "%")).warnings)


def test_seen_from_the_other_side_the_cost_falls(tmp_path):
    assert any("CPU time falls by 26%" in text for text in compare(web_server(tmp_path), "after").warnings)


@pytest.mark.parametrize("factors", [{"throughput": 0.75}, {"cpu_time": 1}])
def test_a_cost_that_shows_in_the_speed_or_does_not_move_is_not_hidden(tmp_path, factors):
    assert not any("hidden" in text for text in compare(web_server(tmp_path, **factors)).warnings)


def test_a_hidden_cost_is_in_no_mean_and_trips_no_gate(tmp_path):
    analysis = compare(web_server(tmp_path))
    assert [one.verdict for one in analysis.comparisons] == ["equivalent", "slower"]
    assert analysis.geomeans[0].verdict == "equivalent"
    assert losses(analysis, 0.05) == []


def test_a_users_own_metric_of_that_name_still_trips_the_gate(tmp_path):
    assert [one.metric for one in losses(compare(web_server(tmp_path, unit="s")), 0.05)] == ["cpu_time"]


def test_a_small_clear_loss_of_speed_does_not_hide_the_cost(tmp_path):
    [warning] = compare(web_server(tmp_path, throughput=0.98)).warnings
    assert warning.endswith("it is only 2.0% slower, but CPU time rises by 34%")


def test_a_cost_below_one_tick_is_not_compared_and_stays_in_the_samples(tmp_path):
    dataset = web_server(tmp_path, "cpu_kernel_time", cpu_kernel_time=0)
    analysis = compare(dataset)
    assert [one.metric for one in analysis.comparisons] == ["throughput"]
    assert not any("cpu_kernel_time" in text for text in analysis.warnings)
    assert (dataset.samples["value"] == 0).sum() == 15


def test_a_bios_that_slows_the_control_by_18_percent_is_a_confound(tmp_path):
    workloads = {
        "disk": {"iops": Metric(90_000, "IOPS", "higher")},
        "control": {"speed": Metric(900, "Msteps/s", "higher"), "clock": Metric(4300, "MHz", "higher")},
    }
    configs = {"old": Config(), "new": Config(speed=0.82, observed={"bios": "1.80"})}

    def ask_for_the_bios(boot):
        boot.requested.bios = "1.80"

    dataset = sweep(tmp_path, workloads, ask_for_the_bios, configs, boot_noise=0, run_noise=1e-5)
    for shown in shown_everywhere(dataset, tmp_path):
        assert "the control is 18.0% slower under new than under old" in shown
        assert "the effective clock is 3526 MHz under new and 4300 MHz under old" in shown
    assert len(compare(dataset).comparisons[0].warnings) == 2


def test_throttling_marks_only_the_workload_that_it_hit(tmp_path):
    def overheat(boot):
        boot.workloads["hot"].throttled = boot.round in (2, 4)

    workloads = {name: {"speed": Metric(5, "", "higher")} for name in ("hot", "cool")}
    hot, cool = compare(sweep(tmp_path, workloads, overheat)).comparisons
    assert "after, rounds 2 and 4: heat throttled the CPU during hot" in hot.warnings[0]
    assert cool.warnings == ()
