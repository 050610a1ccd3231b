"""`exclude`, its undo and `note`, as every output shows them."""

import csv
import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from html import escape
from xml.etree import ElementTree

import pytest
from support.cli import bootmatrix
from support.histories import speeds, write_history
from support.sweeps import STARTED, Config, write_sweep

from bootmatrix.cli.nightly import job
from bootmatrix.cli.nightly.summary import Summary
from bootmatrix.experiment.plan import Extension, PlannedBoot
from bootmatrix.results import curating
from bootmatrix.results.curation import Choice
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources
from bootmatrix.results.sweep_reader import read_host_samples
from bootmatrix.util.record_files import write_record

WHY = "a backup ran"
ODD = '=1+1 <b x="y">&amp; *a* [l](u) | \\ \x1b[31m µ\r\n# two, "lines"'
OFF_2 = ("--config", "off", "--round", 2)
BASELINE = ("--config", "default")


def exclude(sweep, *options, host="skylake", why=WHY):
    done = bootmatrix(
        "exclude", sweep.path, "--host", host, *options, *(["--why", why] if why else ["--undo"])
    )
    assert done.status == 0, done.stderr
    return done


def undo(sweep, *options, **more):
    return exclude(sweep, *options, why=None, **more)


def compared(*sources):
    return bootmatrix("compare", *sources, "--format", "json").json


def figures(sweep):
    found = compared(sweep.path)
    return [{**one, "warnings": None} for one in found["comparisons"] + found["geomeans"]], found["failures"]


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def gate(sweep):
    return bootmatrix("compare", sweep.path, "--fail-on-regression", 5)


def drop_lines(sweep, is_dropped):
    boots = sweep.read_journal("skylake").boots
    sweep.journal_file("skylake").unlink()
    for boot in (boot for boot in boots if not is_dropped(boot)):
        sweep.append_boot(boot)
    return list(filter(is_dropped, boots))


@pytest.fixture
def sweep(tmp_path):
    return write_sweep(tmp_path / "results", rounds=4)


def test_the_figures_are_those_of_a_sweep_without_the_boot_until_it_is_put_back(sweep, tmp_path):
    twin = write_sweep(tmp_path / "twin", rounds=4)
    drop_lines(twin, lambda boot: (boot.config, boot.round) == ("off", 2))
    before, record = compared(sweep.path), files(sweep.path)
    assert f"skylake: excluded 1 boot (off, round 2): {WHY}" in exclude(sweep, *OFF_2).stdout
    assert figures(sweep) == figures(twin)
    assert compared(sweep.path)["warnings"] == [f"skylake: excluded 1 boot (off, round 2): {WHY}"]
    assert read_host_samples(sweep, "skylake").equals(read_host_samples(twin, "skylake"))
    record |= files(sweep.curation_folder)
    assert "put back 1 boot" in undo(sweep, *OFF_2).stdout
    assert compared(sweep.path) == before
    assert files(sweep.path).items() > record.items()


@pytest.mark.parametrize(
    ("fault", "options"),
    [(("skylake", "off", 2), ()), (("skylake", "off", 2, "syscall"), ("--workload", "syscall"))],
)
def test_an_excluded_failure_counts_against_nothing(tmp_path, fault, options):
    sweep = write_sweep(tmp_path, faults={fault: "failed"})

    def judged():
        [status] = bootmatrix("status", tmp_path, "--format", "json").json["sweeps"]
        assert (status["boots_done"], status["boots_due"], status["resume"]) == (15, 15, "")
        advice = bootmatrix("advise", sweep.path, "--require", "mds", "--format", "json").json
        lost = "lost" in advice["advice"][0]["passed_over"].get("off", "")
        return gate(sweep).status, status["state"], len(sweep_gaps(sweep)), lost

    assert judged() == (1, "incomplete", 1, True)
    assert "1 had failed" in exclude(sweep, *OFF_2, *options).stdout
    assert judged() == (0, "finished", 0, False)
    boots = {
        one["workload"]: one["boots"] for one in compared(sweep.path)["comparisons"] if one["config"] == "off"
    }
    assert boots == {"syscall": 4, "postmark": 4 + bool(options), "sockperf": 4 + bool(options)}
    undo(sweep, *OFF_2, *options)
    assert judged() == (1, "incomplete", 1, True)


@pytest.mark.parametrize("options", [(), ("--config", "slow"), ("--config", "slow", "--workload", "syscall")])
def test_the_gate_asks_for_nothing_that_is_excluded_as_a_whole(tmp_path, options):
    slow = Config("nosmt", on={"zen": Config("nosmt", {"syscall": 0.5})})
    sweep = write_sweep(tmp_path, hosts=("skylake", "zen"), configs={"default": Config(), "slow": slow})
    assert gate(sweep).status == 1
    exclude(sweep, *options, host="zen")
    passed = gate(sweep)
    assert (passed.status, WHY in passed.stdout) == (0, True), passed.stderr
    rows = list(csv.DictReader(io.StringIO(bootmatrix("compare", sweep.path, "--format", "csv").stdout)))
    assert {WHY in row["exclusions"] for row in rows} == {True}


def test_the_gate_still_asks_for_what_is_only_missing(tmp_path):
    sweep = write_sweep(tmp_path, faults={("skylake", "stuff", number): "missing" for number in range(1, 6)})
    exclude(sweep, *OFF_2)
    assert "stuff has no ratio" in gate(sweep).stderr


@pytest.mark.parametrize(
    "command",
    [
        "compare",
        "compare --format markdown",
        "compare --format csv",
        "compare --format json",
        "advise",
        "advise --format json",
        "changes",
        "changes --format json",
        "status",
        "status --format json",
        "export",
        "export --format pts",
    ],
)
def test_every_output_says_how_many_and_why(sweep, command):
    exclude(sweep, "--round", 2)
    name, *options = command.split()
    done = bootmatrix(name, sweep.path, *options)
    assert WHY in done.stdout
    if "json" in options:
        [found] = (done.json["sweeps"][0] if name == "status" else done.json)["exclusions"]
        assert (found["host"], found["boots"], found["rounds"], found["why"]) == ("skylake", 3, [2], WHY)
    else:
        assert "3 boots" in done.stdout or '""boots"": 3' in done.stdout


@pytest.mark.parametrize("name", ["samples.csv", "composite.xml"])
def test_an_export_carries_its_exclusions_to_whoever_reads_it(sweep, tmp_path, name):
    exclude(sweep, *OFF_2, why=ODD)
    bootmatrix("export", sweep.path, "--output", tmp_path / name)
    read, original = compared(tmp_path / name), compared(sweep.path)
    assert read["exclusions"] == original["exclusions"] != []
    assert original["warnings"][0] in read["warnings"]


def test_a_copy_from_before_an_exclusion_does_not_bring_the_boots_back(sweep, tmp_path):
    bootmatrix("export", sweep.path, "--output", tmp_path / "old.csv")
    exclude(sweep, *OFF_2)
    assert compared(tmp_path / "old.csv", sweep.path)["comparisons"] == compared(sweep.path)["comparisons"]


def test_reasons_and_notes_stay_text(sweep):
    exclude(sweep, *OFF_2, why=ODD)
    assert bootmatrix("note", sweep.path, ODD).status == 0
    found = compared(sweep.path)
    assert found["notes"][0]["text"] == found["exclusions"][0]["why"] == ODD.replace("\r", "")
    for name in ("compare", "status", "advise", "changes"):
        done = bootmatrix(name, sweep.path)
        assert "<b x=" in done.stdout
        assert "\x1b" not in done.stdout + done.stderr
    markdown = bootmatrix("compare", sweep.path, "--format", "markdown").stdout
    assert markdown.count(r'\<b x="y"\>\&amp; \*a\* \[l\](u) \| \\') == markdown.count("b x=") == 2
    assert "\n# two" not in markdown
    for command in (["compare", "--format", "csv"], ["export"]):
        cells = [
            cell for row in csv.reader(io.StringIO(bootmatrix(*command, sweep.path).stdout)) for cell in row
        ]
        assert {cell[0] for cell in cells if "=1+1" in cell} - {"s", "E", "["} == set()
        assert any("=1+1" in cell for cell in cells)
    document = ElementTree.fromstring(bootmatrix("export", sweep.path, "--format", "pts").stdout)
    assert '<b x="y">' in document.findtext("Generated/Description")


def test_the_sweeps_own_report_is_renewed(tmp_path):
    faults = {("skylake", "off", 2): "failed"}
    sweep = write_sweep(tmp_path, rounds=2, configs={"default": Config(), "off": Config()}, faults=faults)
    bootmatrix("note", sweep.path, "<i>new</i> fan")
    assert not sweep.report_file.exists()
    sweep.report_file.write_text("old")
    exclude(sweep, *OFF_2, why="<script>power</script> cut")
    page = sweep.report_file.read_text()
    assert escape("excluded 1 boot (off, round 2; 1 had failed): <script>power</script> cut") in page
    assert escape("<i>new</i> fan") in page
    assert "3 of 3 boots ok, not counting exclusions" in page
    assert [text for text in ("<script>power", "<i>new", "did not come back") if text in page] == []


def test_boots_that_come_later_count(sweep):
    later = drop_lines(sweep, lambda boot: boot.round > 2)
    [again] = (
        boot for boot in sweep.read_journal("skylake").boots if (boot.config, boot.round) == ("off", 1)
    )
    assert "2 boots" in exclude(sweep, "--config", "off").stdout
    for boot in [*later, again.model_copy(update={"started": again.started + timedelta(days=1)})]:
        sweep.append_boot(boot)
    dataset = load_sources([sweep.path])
    assert set(dataset.samples.filter(config="off")["round"]) == {1, 3, 4}
    assert [one.rounds for one in dataset.exclusions] == [[2]]


def test_an_undo_takes_back_its_own_exclusion_or_else_all_that_it_covers(sweep):
    def left():
        return [(one.workload, one.boots) for one in load_sources([sweep.path]).exclusions]

    exclude(sweep, "--workload", "syscall")
    exclude(sweep, "--round", 2)
    assert left() == [("syscall", 9), (None, 3)]
    undo(sweep, "--round", 2)
    assert left() == [("syscall", 12)]
    undo(sweep, "--round", 3)
    assert left() == [("syscall", 9)]
    exclude(sweep, "--round", 2)
    undo(sweep)
    assert left() == []


def test_a_step_that_excluded_boots_made_is_gone_from_changes_and_the_night(tmp_path):
    def settings(night):
        return {"hosts": ("skylake", "zen"), "configs": speeds(off=0.5 if night >= 6 else 1)}

    nights = write_history(tmp_path, 10, settings)
    assert bootmatrix("changes", tmp_path, "--format", "json").json["changes"]
    for night in nights[6:]:
        for host in ("skylake", "zen"):
            exclude(night, "--config", "off", host=host)
    assert bootmatrix("changes", tmp_path, "--format", "json").json["changes"] == []
    summary = Summary("nightly")
    job._count_boots(nights[-1], summary)
    job.look_for_steps(nights[-1].path.parent, summary)
    assert (summary.steps, summary.problems) == ([], [])
    assert summary.as_chat().count(WHY) == 3


def write_slices(tmp_path):
    folders = []
    for host in ("skylake", "zen"):
        folder = write_sweep(tmp_path / host, hosts=[host], sweep="it", rounds=4)
        manifest = folder.read_manifest()
        (folder.path / "manifest.json").unlink()
        manifest.experiment["description"] = f"from {host}"
        folder.write_manifest(manifest.model_copy(update={"slice": host}))
        folders.append(folder)
    return folders


def test_slices_keep_their_entries_when_they_are_read_or_copied_together(tmp_path):
    first, second = write_slices(tmp_path)
    for folder, host in ((first, "skylake"), (second, "zen")):
        exclude(folder, *OFF_2, host=host)
        bootmatrix("note", folder.path, host)
    apart = compared(first.path, second.path)
    shutil.copytree(second.path, first.path, dirs_exist_ok=True)
    for found in (apart, compared(first.path), compared(first.path, second.path)):
        assert [one["host"] for one in found["exclusions"]] == ["skylake", "zen"]
        assert sorted(one["text"] for one in found["notes"]) == ["skylake", "zen"]


def test_entries_that_are_made_at_once_are_all_kept(sweep):
    with ThreadPoolExecutor(8) as pool:
        jobs = [pool.submit(curating.add_note, [sweep], f"note {number}") for number in range(16)]
        jobs += [pool.submit(curating.exclude, [sweep], Choice(host="skylake", round=n), WHY) for n in (1, 2)]
    assert [one.exception() for one in jobs] == [None] * 18
    dataset = load_sources([sweep.path])
    assert (len({note.text for note in dataset.notes}), set(dataset.samples["round"])) == (16, {3, 4})


def test_an_experiments_folder_stands_for_its_newest_sweep(sweep, tmp_path):
    newer = write_sweep(tmp_path / "results", started=STARTED + timedelta(days=1))
    assert str(newer.path) in bootmatrix("note", sweep.path.parent, "caf\udce9").stdout
    assert [note["text"] for note in compared(newer.path)["notes"]] == ["caf\ufffd"]
    assert compared(sweep.path)["notes"] == []


def test_a_damaged_entry_is_told_and_stops_the_gate(sweep):
    exclude(sweep, *OFF_2)
    [file] = sweep.curation_folder.iterdir()
    assert bootmatrix("export", sweep.path, "--output", file).status == 2
    file.write_text("{")
    assert f"{file} is damaged" in compared(sweep.path)["warnings"][0]
    assert (gate(sweep).status, "is damaged" in bootmatrix("status", sweep.path).stdout) == (1, True)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("exclude nowhere --host skylake --why x", "does not exist"),
        ("exclude table.csv --host skylake --why x", "is not a sweep's folder"),
        ("note empty x", "is not a sweep's folder"),
        ("note results x", "holds sweeps of other, retbleed"),
        ("note SWEEP BLANK", "The note is empty"),
        ("note SWEEP LONG", "may have 2,000"),
        ("exclude SWEEP --host skylak --why x", "Did you mean 'skylake'?"),
        ("exclude SWEEP --host skylake --config of --why x", "has no config 'of'"),
        ("exclude SWEEP --host skylake --config= --why x", "has no config ''"),
        ("exclude SWEEP --host skylake --round 0 --why x", "has no round 0. Choose from 1 to 3."),
        ("exclude SWEEP --host skylake --round 1 --round 2 --why x", "--round takes one value"),
        ("exclude SWEEP --host skylake --workload fio --why x", "has no workload 'fio'"),
        ("exclude SWEEP --host skylake --round 2 --why BLANK", "--why is empty"),
        ("exclude SWEEP --host skylake --round 2", "Give either --why"),
        ("exclude SWEEP --host skylake --round 2 --why x --undo", "Give either --why"),
        ("exclude SWEEP --host skylake --config off --round 3 --why x", "is not on record"),
        (
            "exclude SWEEP --host skylake --config stuff --round 3 --workload syscall --why x",
            "leave --workload out",
        ),
        ("exclude SWEEP --host skylake --round 1 --why x", "is excluded already"),
        ("exclude SWEEP --host skylake --round 2 --undo", "nothing to undo"),
        ("exclude SWEEP --host skylake --round 1 --workload syscall --undo", "with its whole boot"),
        ("exclude SWEEP --host skylake --config default --why x", "no ok boot of the baseline, default, to"),
        ("exclude SWEEP --host skylake --config default --round 2 --why x", "no ok boot of the baseline"),
        ("exclude SWEEP --host skylake --config default --workload syscall --why x", "stuff in syscall."),
        ("exclude SWEEP --host skylake --why x", "no result of the baseline"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(tmp_path, monkeypatch, words, said):
    monkeypatch.chdir(tmp_path)
    faults = {"off": "missing", "stuff": "failed", "default": "rejected"}
    sweep = write_sweep(
        tmp_path / "results", rounds=3, faults={("skylake", c, 3): f for c, f in faults.items()}
    )
    write_sweep(tmp_path / "results", name="other", rounds=1)
    (tmp_path / "empty").mkdir()
    (tmp_path / "table.csv").write_text("host\n")
    exclude(sweep, "--round", 1)
    before, given = files(tmp_path), {"SWEEP": sweep.path, "BLANK": " \n", "LONG": "x" * 2001}
    refused = bootmatrix(*(given.get(word, word) for word in words.split()))
    assert (refused.status, refused.stdout) == (2, "")
    assert said in refused.stderr
    assert files(tmp_path) == before


def test_a_config_that_was_added_keeps_a_baseline_of_its_own_time(sweep):
    planned = [PlannedBoot(config=config, round=5) for config in ("default", "late")]
    added = {"rounds": 4, "baseline": "default", "configs": {"late": {}}, "first_boot": 13, "boots": planned}
    write_record(sweep.extension_file("skylake", 1), Extension(started=STARTED, **added))
    model = sweep.read_journal("skylake").boots[0]
    for number, boot in enumerate(planned, start=13):
        sweep.append_boot(model.model_copy(update={"number": number, **boot.model_dump()}))
    refused = bootmatrix("exclude", sweep.path, "--host", "skylake", *BASELINE, "--round", 5, "--why", WHY)
    assert (refused.status, "to compare with late in" in refused.stderr) == (2, True)
    assert "2 boots (default, late, round 5)" in exclude(sweep, "--round", 5).stdout


def test_an_undo_may_not_bring_a_config_back_without_the_baseline(tmp_path):
    sweep = write_sweep(tmp_path, hosts=("skylake", "zen"), rounds=2)
    exclude(sweep, host="zen")
    refused = bootmatrix("exclude", sweep.path, "--host", "zen", "--config", "off", "--undo")
    assert (refused.status, "no ok boot of the baseline" in refused.stderr) == (2, True)
    undo(sweep, *BASELINE, host="zen")
    undo(sweep, "--config", "off", host="zen")
    assert compared(sweep.path)["exclusions"][0]["configs"] == ["stuff"]
