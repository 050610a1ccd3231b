"""The `value` column. Which mark is the decimal one is settled for the table as a whole."""

import polars as pl

from bootmatrix.results.table.cells import Cells

_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAME = {".": "point", ",": "comma"}
_SPACERS = " '\xa0\u2009\u202f\u2019"
# The minus sign, and the full-width forms that an East Asian keyboard types.
_LOOK_ALIKES = {"\u2212": "-"} | {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,+-"}
_NO_GROUP = "([0-9]{1,2}|[0-9]{4,})$"

_TEXT = pl.col("value")


def read_values(cells: Cells) -> tuple[pl.Series, list[str]]:
    """Returns the values, and any warning about how they were read."""
    if (plain := _plain_values(cells)) is not None:
        return plain, []
    numbers = cells.frame.select("row", _TEXT.str.strip_chars().str.replace_many(_LOOK_ALIKES))
    _refuse_first(cells, numbers.filter(_TEXT == ""), "is empty. Fill it in, or delete the row")
    numbers = numbers.with_columns(_fits(mark).alias(name) for mark, name in _MARK_NAME.items())
    not_a_number = "is not a number. Correct it, or delete the row"
    _refuse_first(cells, numbers.filter(~pl.col("point") & ~pl.col("comma")), not_a_number)
    mark, warnings = _decimal_mark(cells, numbers)
    digits = _TEXT.str.replace_all(f"[{_OTHER_MARK[mark]}{_SPACERS}]", "").str.replace(",", ".", literal=True)
    numbers = numbers.with_columns(digits.cast(pl.Float64))
    _refuse_first(cells, numbers.filter(~_TEXT.is_finite()), "is too large. Correct it, or delete the row")
    return numbers["value"], warnings


def _plain_values(cells: Cells) -> pl.Series | None:
    """Reads bare numbers quickly, if the first few show which mark is the decimal one."""
    texts = cells.frame["value"]
    first = texts.head(1000)
    if first.str.contains(f",{_NO_GROUP}").any() and not texts.str.contains(".", literal=True).any():
        texts = texts.str.replace(",", ".", literal=True)
    elif cells.separator != "," and not first.str.contains(f"[.]{_NO_GROUP}").any():
        return None
    values = texts.cast(pl.Float64, strict=False)
    return values if not values.has_nulls() and values.is_finite().all() else None


def _fits(mark: str) -> pl.Expr:
    grouped = f"[1-9][0-9]{{0,2}}(([{_OTHER_MARK[mark]}][0-9]{{3}})+|([{_SPACERS}][0-9]{{3}})+)"
    return _TEXT.str.contains(
        f"^[+-]?(([0-9]+|{grouped})([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][+-]?[0-9]+)?$"
    )


def _decimal_mark(cells: Cells, numbers: pl.DataFrame) -> tuple[str, list[str]]:
    telling = numbers.filter(pl.col("point") != pl.col("comma"))
    doubtful = numbers.filter(pl.col("point") & pl.col("comma") & _TEXT.str.contains("[.,]"))
    if telling.is_empty():
        return _usual_mark(cells, numbers, doubtful)
    witness = telling.row(0, named=True)
    mark = "." if witness["point"] else ","
    _refuse_first(
        cells,
        telling.filter(~pl.col(_MARK_NAME[mark])),
        f"does not agree with {witness['value']!r} in row {witness['row']} about the decimal mark. "
        "Use one mark throughout",
    )
    has_other_mark = _TEXT.str.contains(_OTHER_MARK[mark], literal=True)
    if telling.filter(has_other_mark).is_empty():
        # Nothing shows that this table groups thousands, so 1,234 among 1.5 and 2.25 may be a slip.
        _refuse_doubtful(cells, doubtful.filter(has_other_mark))
    return mark, []


def _usual_mark(cells: Cells, numbers: pl.DataFrame, doubtful: pl.DataFrame) -> tuple[str, list[str]]:
    """Chooses the decimal mark for a table that holds only numbers like 987 and 1,234."""
    if doubtful.is_empty() or cells.separator == ",":
        _refuse_doubtful(cells, doubtful.filter(_TEXT.str.contains(",")))
        return ".", []
    example = doubtful["value"][0]
    mark = "." if "." in example else ","
    if not numbers["value"].str.contains(mark, literal=True).all():
        _refuse_doubtful(cells, doubtful)
    # Every number has the mark, so the ratios are the same whichever way it is read.
    if mark == ("," if cells.separator == ";" else "."):
        return mark, []
    return mark, [f"{cells.path}: the {_MARK_NAME[mark]} in {example!r} was read as a decimal mark"]


def _refuse_doubtful(cells: Cells, doubtful: pl.DataFrame) -> None:
    if not doubtful.is_empty():
        number = doubtful["value"][0]
        whole, fraction = number.replace(",", ".").split(".")
        raise cells.error(
            doubtful["row"][0],
            "value",
            f"is ambiguous: it can mean {whole}{fraction}, or {whole} and a fraction. "
            f"Save the table without thousands separators, or write a fraction as {number}0",
        )


def _refuse_first(cells: Cells, wrong: pl.DataFrame, problem: str) -> None:
    if not wrong.is_empty():
        raise cells.error(wrong["row"][0], "value", problem)
