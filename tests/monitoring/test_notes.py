from datetime import UTC, datetime, timedelta

from support.cli import bootmatrix
from support.dashboard_words import milliseconds
from support.grafana import NAMES
from support.sweeps import write_sweep

from bootmatrix.results.curation import record_description

TEXT = '<a href="x">fan</a> & \\ µ'
ESCAPED = "&lt;a href=&quot;x&quot;&gt;fan&lt;/a&gt; &amp; \\ µ"
EXCLUDED = "zen: excluded 1 boot (off, round 2; 1 had failed): "


def test_notes_and_exclusions_are_annotations_and_rows_until_they_are_undone(visit, empty, tmp_path):
    source, push = empty
    started = datetime.now(UTC).replace(microsecond=0) - timedelta(days=1)
    older = write_sweep(tmp_path, started=started - timedelta(days=1), rounds=2)
    faults = {("zen", "off", 2): "failed"}
    sweep = write_sweep(tmp_path, started=started, hosts=("skylake", "zen"), rounds=3, faults=faults)
    boot = ("--host", "zen", "--config", "off", "--round", 2)
    bootmatrix("note", sweep.path, TEXT)
    bootmatrix("exclude", sweep.path, *boot, "--why", TEXT)
    record_description(sweep, "What it is for")
    push(tmp_path)

    assert visit("trends", source).marks("Notes") == [(milliseconds(started), "note", ESCAPED)]
    marks = [(milliseconds(started), "exclusion", EXCLUDED + ESCAPED)]
    assert visit("trends", source).marks("Exclusions") == marks
    assert visit("trends", source, host=["skylake"]).marks("Exclusions") == []
    rows = [("description", "What it is for"), ("exclusion", EXCLUDED + TEXT), ("note", TEXT)]
    for name in (name for name in NAMES if name != "trends"):
        assert sorted(visit(name, source).show("Notes").rows("kind", "text")) == rows
    assert visit("fleet", source, sweep=older.path.name).show("Notes").rows("text") == []

    def counts():
        return visit("fleet", source, host=["zen"]).show("Each host's last").rows("ok", "failed", "excluded")

    assert counts() == [("8", "0", "1")]
    bootmatrix("exclude", sweep.path, *boot, "--undo")
    push(sweep.path)
    assert (counts(), visit("trends", source).marks("Exclusions")) == ([("8", "1", "0")], [])
