import pytest
from support.dashboard_words import MISSING, words
from support.lab_history import DOTTED, LAST_HOSTS, NEW_AND_BROKEN, QUOTED, SINCE_2018, TWIN
from support.sweeps import Config, Metric, write_sweep

from bootmatrix.analysis.compare import compare
from bootmatrix.experiment.plan import Skip
from bootmatrix.outputs import phrases
from bootmatrix.outputs.report.palette import FASTER_STEPS, SLOWER_STEPS
from bootmatrix.results.sources import load_sources

ROWS = ["control · loops", "postmark · transactions", "sockperf · latency", "syscall · null_call"]
WORKLOADS, MEANS = "Workloads against", "Geometric means against"


def without_gaps(grid):
    return {place: text for place, text in grid.items() if text != MISSING}


@pytest.mark.parametrize(("night", "baseline"), [(-1, "default"), (-1, "off"), (0, "default")])
def test_every_cell_is_a_result_of_compare(visit, nights, hosts, night, baseline):
    analysis = compare(nights[night], baseline)
    # Which workloads count as affected is settled once, against the sweep's own baseline.
    pairs = compare(nights[night], all_pairs=True)
    means = [one for one in analysis.geomeans if one.index != "affected"]
    means += [
        one
        for one in pairs.geomeans + pairs.pair_geomeans
        if (one.index, one.baseline) == ("affected", baseline)
    ]
    page = visit("compare-configs", sweep=nights[night].sweep_id, baseline=baseline, host=hosts)
    assert page.values["host"]
    for host in page.values["host"]:
        grid = page.show(WORKLOADS, host=host).grid()
        assert set(grid) == {
            (row, config) for row in ROWS for config in analysis.configs if config != baseline
        }
        assert without_gaps(grid) == {
            (f"{one.workload} · {one.metric}", one.config): words(one)
            for one in analysis.comparisons
            if one.host == host and one.primary
        }
        assert without_gaps(page.show(MEANS, host=host).grid()) == {
            (one.index.replace("affected", "affected (chosen after the fact)"), one.config): words(one)
            for one in means
            if one.host == host
        }


def test_intervals_and_notes_are_those_of_compare(visit, analyses):
    page, analysis = visit("compare-configs"), analyses[-1]
    for host in LAST_HOSTS:
        for title, label, results in (
            ("Intervals of workloads", "workload", [one for one in analysis.comparisons if one.primary]),
            ("Intervals of geometric means", "index", analysis.geomeans),
        ):
            rows = page.show(title, host=host).rows(label, "config", "result", "interval", "evidence", "note")
            assert sorted(row for row in rows if row[2] != MISSING) == sorted(
                (
                    *(
                        getattr(one, label),
                        one.config,
                        words(one),
                        phrases.interval(one),
                        phrases.evidence([one]),
                    ),
                    "; ".join(
                        filter(
                            None,
                            [*one.warnings, phrases.lacks(one), phrases.next_step(one)],
                        )
                    ),
                )
                for one in results
                if one.host == host
            )


def test_rows_are_in_the_order_of_the_experiment(visit):
    page = visit("compare-configs")
    workloads = [row.split()[0] for (row,) in page.show(WORKLOADS, host=DOTTED).rows("workload")]
    assert workloads == ["syscall", "postmark", "sockperf", "control"]
    means = page.show(MEANS, host=DOTTED).rows("index")
    assert means == [("all",), ("storage",), ("affected (chosen after the fact)",)]


def test_what_is_missing_looks_missing(visit):
    page = visit("compare-configs")
    for host, expected in (
        (QUOTED, {(row, "stuff") for row in ROWS}),
        (TWIN, {("sockperf · latency", "off")}),
        (NEW_AND_BROKEN, {(row, config) for row in ROWS for config in ("off", "stuff")}),
    ):
        shown = page.show(WORKLOADS, host=host)
        assert {place for place, text in shown.grid().items() if text == MISSING} == expected
        assert {shown.grid("fill")[place] for place in expected} == {None}
    assert page.show(MEANS, host=QUOTED).grid()["storage", "stuff"] == MISSING


def test_a_skipped_config_gives_its_reason(visit, empty, tmp_path):
    source, push = empty
    folder = write_sweep(tmp_path, faults={("skylake", "stuff", n): "missing" for n in range(1, 6)})
    manifest = folder.read_manifest()
    manifest.plan.hosts["skylake"].skipped.append(Skip(kind="config", name="stuff", reason="only: amd"))
    folder.write_manifest(manifest)
    push(folder.path)
    rows = visit("compare-configs", source).show("Intervals of workloads", host="skylake")
    assert rows.rows("config", "result", "note").count(("stuff", "— skipped —", "only: amd")) == 3


def test_colours_follow_direction_size_and_verdict(visit, empty, tmp_path):
    source, push = empty
    speeds = (1.05, 1.2, 1.6, 3, 0.95, 0.8, 0.6, 0.2, 1)
    configs = {"default": Config(), **{str(speed): Config(speed=speed) for speed in speeds}}
    workloads = {"w": {"less": Metric(5, "s", "lower")}, "x": {"more": Metric(5, "1/s", "higher")}}
    push(write_sweep(tmp_path, configs=configs, workloads=workloads, boot_noise=5e-4, run_noise=5e-4).path)
    shown = visit("compare-configs", source).show(WORKLOADS, host="skylake")
    assert next(iter(shown.columns)) == "workload"
    assert shown.rows("workload", part="fill") == [(None,), (None,)]
    expected = [*(step.light for step in (*FASTER_STEPS, *SLOWER_STEPS)), "#c7ccd4"]
    for row in ("w · less", "x · more"):
        assert [shown.grid("fill")[row, str(speed)] for speed in speeds] == expected


def test_a_large_inconclusive_result_has_no_colour(visit):
    page = visit("compare-configs", experiment="from 2018", days=SINCE_2018)
    assert page.values["host"] == ["101", "back\uff3c"]
    for host, size in zip(page.values["host"], ("-20%", "+25%"), strict=True):
        shown = page.show(WORKLOADS, host=host)
        assert shown.grid()["a/b (c) · time", "3.0"].startswith(f"{size} inconclusive")
        assert set(shown.grid("fill").values()) == {None}


@pytest.mark.parametrize("name", ["compare-configs", "across-machines", "workload-detail"])
def test_the_warnings_are_those_of_compare(visit, analyses, name):
    assert analyses[-1].warnings
    assert visit(name).show("Warnings").rows("warning") == [(text,) for text in analyses[-1].warnings]
    assert "guest" in visit(name, experiment="one-off (a+b)").show("Warnings").rows("warning")[0][0]


def test_a_finished_sweep_replaces_the_gaps_and_warnings_of_an_earlier_push(visit, empty, tmp_path):
    source, push = empty
    to_come = {(DOTTED, config, n): "missing" for config in ("off", "stuff") for n in range(1, 6)}
    push(write_sweep(tmp_path / "early", hosts=[DOTTED], faults=to_come).path)
    page = visit("compare-configs", source)
    assert set(page.show(WORKLOADS, host=DOTTED).grid().values()) == {MISSING}
    early_warnings = page.show("Warnings").rows("warning")

    finished = write_sweep(tmp_path / "late", hosts=[DOTTED]).path
    push(finished)
    page = visit("compare-configs", source)
    assert MISSING not in page.show(WORKLOADS, host=DOTTED).grid().values()
    warnings = [(text,) for text in compare(load_sources([finished])).warnings]
    assert page.show("Warnings").rows("warning") == warnings
    assert len(warnings) < len(early_warnings)
