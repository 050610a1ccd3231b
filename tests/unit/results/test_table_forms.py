"""One table, however it was saved, gives the same samples."""

import csv
import io

import pytest
from support.tables import HEADER, load_table, write_table

from bootmatrix.results.sources import load_sources
from bootmatrix.results.table import cells
from bootmatrix.util.errors import InputError

ROWS = [
    HEADER.split(","),
    ["café", "default", "1", "syscall", "null call", "4210.5", "µs", "lower"],
    ["café", "default", "1", "syscall", "null call", "0.25", "µs", "lower"],
    ["café", "off", "1", "syscall", "null call", "17", "µs", "lower"],
]
PLAIN = "".join(",".join(row) + "\n" for row in ROWS)
GERMAN = PLAIN.replace(",", ";").replace(".", ",")


def all_quoted():
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(ROWS)
    return text.getvalue()


FORMS = {
    "plain": PLAIN,
    "no last line end": PLAIN.rstrip(),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "utf-8 with a mark": PLAIN.encode("utf-8-sig"),
    "utf-16 and tabs": PLAIN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": PLAIN.encode("utf-16-be"),
    "windows-1252": GERMAN.encode("cp1252"),
    "decomposed accents": PLAIN.replace("é", "e\u0301"),
    "semicolons and decimal commas": GERMAN,
    "semicolons and decimal points": PLAIN.replace(",", ";"),
    "thousands": GERMAN.replace("4210", "4.210"),
    "quoted thousands": PLAIN.replace("4210.5", '"4,210.5"'),
    "full-width digits": PLAIN.replace("17", "\uff11\uff17"),
    "sep line": "sep=:\n" + PLAIN.replace(",", ":"),
    "letter case": PLAIN.replace(HEADER, HEADER.title()).replace("lower", "LOWER"),
    "title": "Results, week 9\n\n" + PLAIN,
    "empty rows": PLAIN.replace("\n", "\n\n,,,,,,,\n"),
    "spaces": PLAIN.replace(",", " , "),
    "spaces before quotes": all_quoted().replace(",", ", "),
    "all quoted": all_quoted(),
    "other columns": PLAIN.replace("\n", ',"a\nnote"\n').replace('better,"a\nnote"', "better,note"),
    "reordered": "".join(",".join(reversed(row)) + "\n" for row in ROWS),
    "trailing separators": PLAIN.replace("lower\n", "lower,,\n"),
    "comment and repeated header": PLAIN.replace("café,off", f"# later\n{HEADER}\ncafé,off"),
}


@pytest.mark.parametrize("piece_bytes", [1, cells.PIECE_BYTES])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(tmp_path, monkeypatch, form, piece_bytes):
    monkeypatch.setattr(cells, "PIECE_BYTES", piece_bytes)
    file = tmp_path / "table.csv"
    file.write_bytes(FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode())
    dataset = load_sources([file])
    assert dataset.samples.select("host", "config", "run", "metric", "value", "unit", "better").rows() == [
        ("café", "default", 1, "null call", 4210.5, "µs", "lower"),
        ("café", "default", 2, "null call", 0.25, "µs", "lower"),
        ("café", "off", 1, "null call", 17.0, "µs", "lower"),
    ]
    assert dataset.warnings == []


def values_of(folder, separator, texts):
    lines = (separator.join(["h", "c", "1", "w", "m", f'"{text}"', "s", "lower"]) for text in texts)
    return load_table(folder, *lines, header=HEADER.replace(",", separator)).samples["value"].to_list()


@pytest.mark.parametrize(
    ("separator", "texts", "values"),
    [
        (",", ["1.234", "987"], [1.234, 987]),
        (",", ["1,5", "1,234"], [1.5, 1.234]),
        (",", ["1,234,567", "1,234"], [1234567, 1234]),
        (",", ["1e3", "-2", "0", ".5"], [1000, -2, 0, 0.5]),
        (";", ["1,234", "0,421"], [1.234, 0.421]),
        (";", ["1.234,5", "1.234"], [1234.5, 1234]),
        (";", ["1 234,5", "1,5E+03"], [1234.5, 1500]),
        ("\t", ["54375", "56.9"], [54375, 56.9]),
    ],
)
def test_the_whole_column_settles_the_decimal_mark(tmp_path, separator, texts, values):
    assert values_of(tmp_path, separator, texts) == values


@pytest.mark.parametrize(
    ("separator", "texts", "message"),
    [
        (",", ["987", "1,234"], "row 3, column value: '1,234' is ambiguous"),
        (";", ["987", "1.234"], "row 3, column value: '1.234' is ambiguous"),
        (";", ["2,5", "1.234"], "row 3, column value: '1.234' is ambiguous"),
        (";", ["2,5", "3.5"], "row 3, column value: '3.5' does not agree with '2,5' in row 2"),
        (";", ["2,5", "1,2,3"], "'1,2,3' is not a number"),
        (",", ["1", "NaN"], "'NaN' is not a number"),
        (",", ["1", "inf"], "'inf' is not a number"),
        (",", ["1", "12 ms"], "'12 ms' is not a number"),
        (",", ["1", "10\u00b2"], "is not a number"),
        (",", ["1", "1e999"], "'1e999' is too large"),
        (",", ["1", ""], "row 3, column value: the cell is empty"),
    ],
)
def test_a_doubtful_value_is_refused(tmp_path, separator, texts, message):
    with pytest.raises(InputError, match=message):
        values_of(tmp_path, separator, texts)


@pytest.mark.parametrize("piece_bytes", [1, cells.PIECE_BYTES])
def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path, monkeypatch, piece_bytes):
    monkeypatch.setattr(cells, "PIECE_BYTES", piece_bytes)
    lines = ["h,c,1,w,m,1,s,lower", "", 'h,"two\nlines",1,w,m,1,s,lower', "h,c,1,w,m,x,s,lower"]
    with pytest.raises(InputError, match="row 7, column value: 'x'"):
        load_sources([write_table(tmp_path, *lines, header=f"Title\n\n{HEADER}")])


def test_inch_marks_do_not_join_rows(tmp_path):
    dataset = load_table(tmp_path, 'h,c,1,2.5" disk,m,1,s,lower', 'h,c,1,3.5" disk,m,2,s,lower')
    assert dataset.samples.select("workload", "value").rows() == [('2.5" disk', 1), ('3.5" disk', 2)]
