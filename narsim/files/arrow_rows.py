"""Rows from Parquet and Arrow (Feather) files."""

from collections.abc import Iterator

from narsim.files.columns import Columns
from narsim.files.headers import Header
from narsim.files.rows import Row
from narsim.files.source import Source, unpacking

ARROW_FORMATS = {b"PAR1": "parquet", b"ARROW1": "feather"}


def arrow_rows(source: Source, columns: Columns, kind: str) -> Iterator[Row]:
    import pyarrow.dataset

    with unpacking(source.name, kind.title()):
        table = pyarrow.dataset.dataset(source.path, format=kind)
        names = tuple(table.schema.names)
        Header(0, names).check(columns, source, source.name)
        batches = table.to_batches(batch_size=256, batch_readahead=1)
        rows = (row for batch in batches for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            yield Row(f"{source.name}, row {number}", names, tuple(row.values()))
