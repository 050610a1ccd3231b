"""Columns that a sample table does not define."""

from itertools import product

import pytest
from support.tables import HEADER, load_table

from bootmatrix.util.errors import InputError

ROWS = list(product(["on", "off"], [1, 2, 3], range(4)))


def load(folder, name, cell):
    """`cell` gives the column's text from the numbers of the row and of its run."""
    lines = (
        f"h,{config},{boot},fio,speed,{100 + at},MB/s,higher,{cell(at, run)}"
        for at, (config, boot, run) in enumerate(ROWS)
    )
    return load_table(folder, *lines, header=f"{HEADER},{name}")


@pytest.mark.parametrize(
    ("name", "cell", "remedy"),
    [
        ("blocksize", lambda _, run: ["4k", "1M"][run // 2], "workload's name"),
        ("blocksize", lambda _, run: ["4k", "8k", "64k", "1M"][run], "workload's name"),
        ("blocksize", lambda at, _: "1M" if at == 5 else "4k", "workload's name"),
        ("threads", lambda _, run: run + 1, "workload's name"),
        ("disk_id", lambda _, run: run % 2, "workload's name"),
        ("length", lambda _, run: run % 2, "workload's name"),
        ("variant", lambda _, run: "direct" * (run % 2), "workload's name"),
        ("mix", lambda _, run: ["70:30", "50:50"][run % 2], "workload's name"),
        ("date", lambda _, run: f"2026-03-0{run + 1}", "call the column time"),
        ("started", lambda _, run: f"2026-03-0{run // 2 + 1} 02:00", "call the column time"),
        ("booted", lambda at, run: f"2026-03-0{run // 2 + 1} 02:0{at // 4}", "call the column time"),
    ],
)
def test_a_column_that_splits_a_boot_is_refused_with_a_remedy(tmp_path, name, cell, remedy):
    with pytest.raises(InputError, match=rf"row \d+, column {name}: .*{remedy}"):
        load(tmp_path, name, cell)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *(
            (name, lambda _, run: run)
            for name in ("run", "Run No.", "iteration", "rep", "sample_id", "#", "")
        ),
        ("row", lambda at, _: at),
        ("key", lambda at, _: f"r{at:03}"),
        ("timestamp", lambda at, _: f"2026-03-01T02:00:{at:02}Z"),
        ("when", lambda at, _: f"3/1/2026 2:{at // 3:02}"),
        ("epoch", lambda at, _: 1772330400 + at // 3),
        ("seconds", lambda at, _: 10 + at % 22 / 100),
        ("Notes", lambda _, run: "warm" if run else "cold"),
        ("Bemerkung", lambda at, _: "Lüfter laut" * (at == 5)),
        ("date", lambda at, _: f"2026-03-0{at // 4 + 1}"),
        ("kernel,kernel", lambda *_: "6.12,6.12"),
    ],
)
def test_a_column_about_single_rows_or_whole_boots_changes_nothing(tmp_path, name, cell):
    dataset = load(tmp_path, name, cell)
    assert dataset.samples.equals(load(tmp_path, "note", lambda *_: "").samples)
    assert dataset.warnings == []
