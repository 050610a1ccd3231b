"""Many tables laid out at once, as `Screen.table` would, where they need no colour and no wrapping."""

from collections.abc import Sequence

import polars as pl

from bootmatrix.outputs.screen import Column, Row, Screen

_NOT_ONE_CELL_WIDE = r"[^ -~\xa1-\xac\xae-\xff]"
_TEXTS = ("label", "note", "heading")


def cell_names(columns: Sequence[Column]) -> list[str]:
    return [f"cell_{at}" for at in range(len(columns))]


def as_frame(columns: Sequence[Column], tables: Sequence[Sequence[Row]]) -> pl.DataFrame:
    """A row for each Row, without its styles, and with the number of its `table`. Absent cells are null."""
    absent = (None,) * len(columns)
    return pl.DataFrame(
        [
            (number, row.indent, row.label, row.note, row.heading, *(row.cells or absent))
            for number, rows in enumerate(tables)
            for row in rows
        ],
        {"table": pl.Int64, "indent": pl.Int64} | dict.fromkeys((*_TEXTS, *cell_names(columns)), pl.String),
        orient="row",
    )


def plain_tables(screen: Screen, columns: Sequence[Column], rows: pl.DataFrame) -> dict[int, str]:
    """By number, the text of each table that fits the screen and has only characters of the usual width.

    `rows` has the columns that `as_frame` gives. Each row needs a label or cells, and each table
    a cell that is not empty.
    """
    names = cell_names(columns)
    has_cells = pl.col(names[0]).is_not_null()
    label_size = pl.when(has_cells).then(pl.col("label").str.len_chars() + pl.col("indent"))
    sizes = rows.select("table", pl.col(names).str.len_chars(), label=label_size).group_by("table").max()
    gaps = {name: column.gap for name, column in zip(names, columns, strict=True)}
    widths = sizes.select(
        "table", "label", *((pl.col(name) + gap) * (pl.col(name) > 0) for name, gap in gaps.items())
    ).filter(pl.sum_horizontal("label", *names) <= screen.width)
    rows = rows.join(widths, "table", suffix="_width", maintain_order="left")

    cells = []
    for name, column in zip(names, columns, strict=True):
        cell, width = pl.col(name), pl.col(f"{name}_width")
        after_gap = cell.str.pad_start(cell.str.len_chars() + width.clip(0, column.gap))
        cells.append(cell.str.pad_start(width) if column.right else after_gap.str.pad_end(width))
    label = pl.col("label").str.pad_start(label_size).str.pad_end("label_width")
    lines = rows.select(
        "table",
        line=pl.concat_str(label, *cells).str.strip_chars_end(" "),
        heading=_paragraphs(screen, rows.select("heading", indent=0)),
        alone=_paragraphs(screen, rows.select(pl.when(~has_cells).then("label"), "indent")),
        note=_paragraphs(screen, rows.select("note", pl.col("indent") + 4)),
    )
    text = pl.concat_str("heading", "line", "alone", "note", separator="\n", ignore_nulls=True)
    unusual = lines.filter(pl.col("line").str.contains(_NOT_ONE_CELL_WIDE))["table"]
    tables = lines.select("table", text=text).group_by("table").agg(pl.col("text").str.join("\n"))
    return dict(tables.filter(~pl.col("table").is_in(unusual.implode())).iter_rows())


def _paragraphs(screen: Screen, texts: pl.DataFrame) -> pl.Series:
    """Each distinct text and indent is wrapped once. Null where there is no text."""
    text = pl.nth(0)
    distinct = texts.filter(text != "").unique()
    wrapped = ["\n".join(screen.wrapped(*one)) for one in distinct.iter_rows()]
    known = distinct.with_columns(wrapped=pl.Series(wrapped, dtype=pl.String))
    return texts.join(known, texts.columns, how="left", maintain_order="left")["wrapped"]
