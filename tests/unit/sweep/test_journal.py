import tempfile
from datetime import UTC, datetime
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from bootmatrix.axes.interface import Request
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.records import BootRecord


def record(number, cause):
    return BootRecord(
        host="one",
        number=number,
        config="default",
        round=number,
        started=datetime(2026, 1, 1, tzinfo=UTC),
        outcome="failed",
        cause=cause,
        requested=Request(cmdline=""),
    )


@settings(derandomize=True, database=None, deadline=None, max_examples=5)
@given(st.lists(st.text('\n\r\x85\u2028\0"\\{}é漢🙂a', max_size=12), min_size=2, max_size=3))
def test_a_journal_cut_at_any_byte_loads_every_whole_boot_before_the_cut(causes):
    with tempfile.TemporaryDirectory() as path:
        folder = SweepFolder(Path(path))
        file = folder.journal_file("one")
        boots, ends = [record(number, cause) for number, cause in enumerate(causes, 1)], []
        for boot in boots:
            folder.append_boot(boot)
            ends.append(file.stat().st_size - len("\n"))
        with file.open("r+b", buffering=0) as journal:
            for cut in range(ends[-1] + 1, -1, -1):
                journal.truncate(cut)
                assert folder.read_journal("one").boots == boots[: sum(end <= cut for end in ends)]


def test_a_torn_line_does_not_swallow_the_next(tmp_path):
    folder = SweepFolder(tmp_path)
    folder.append_boot(record(1, ""))
    folder.journal_file("one").write_bytes(folder.journal_file("one").read_bytes()[:-20])
    folder.append_boot(record(2, ""))
    journal = folder.read_journal("one")
    assert ([boot.number for boot in journal.boots], journal.damaged_lines) == ([2], [1])
