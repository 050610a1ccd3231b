"""Datasets as a sample table that reads back to the same statistics."""

from collections.abc import Iterator, Sequence

import polars as pl

from bootmatrix.results.dataset import Dataset
from bootmatrix.results.table.columns import OPTIONAL, REQUIRED, write_indices, write_text

_ROWS_AT_A_TIME = 50_000


def table_chunks(datasets: Sequence[Dataset]) -> Iterator[bytes]:
    """The file in UTF-8, piece by piece."""
    yield ",".join(REQUIRED + OPTIONAL).encode() + b"\n"
    for dataset in datasets:
        for samples in dataset.samples.iter_slices(_ROWS_AT_A_TIME):
            rows = _rows(dataset, samples)
            yield rows.write_csv(include_header=False, datetime_format="%Y-%m-%dT%H:%M:%S%.fZ").encode()


def _rows(dataset: Dataset, samples: pl.DataFrame) -> pl.DataFrame:
    indices = {
        workload: write_indices([name for name, members in dataset.indices.items() if workload in members])
        for workload in samples["workload"].unique()
    }
    rows = samples.with_columns(
        baseline=pl.lit(dataset.baseline),
        indices=pl.col("workload").replace_strict(indices),
        config_order=pl.col("config").replace_strict(dataset.configs, range(1, len(dataset.configs) + 1)),
    ).select(REQUIRED + OPTIONAL)
    # An empty text is written as a null, which needs no quotes.
    return rows.with_columns(
        column.replace_strict(
            {text: write_text(text) or None for text in column.unique()}, return_dtype=pl.String
        )
        for column in rows.select(pl.col(pl.String))
    )
