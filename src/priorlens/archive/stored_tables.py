"""Result tables as a record stores them, read in batches so that memory stays bounded."""

from collections.abc import Iterator
from typing import IO

import polars as pl

from priorlens import limits
from priorlens.api import Result
from priorlens.archive import layout
from priorlens.archive.reader import Record
from priorlens.report.writers.spreadsheet import escape_formulas
from priorlens.results.columns import COLUMN_DTYPES
from priorlens.results.tables import TABLE_DTYPES

_BATCH_BYTES = 8_000_000
_DTYPES = {layout.RESULTS: COLUMN_DTYPES} | {
    f"{name}.csv": dtypes for name, dtypes in TABLE_DTYPES.items()
}
# Placeholder for a further table that one side of a comparison lacks.
EMPTY_TABLE = pl.DataFrame(schema={"analysis": pl.String, "item": pl.String})


def _build_schema(file_name: str, columns: list[str]) -> pl.Schema:
    """A column that this version does not define is compared as text."""
    dtypes = _DTYPES.get(file_name, {})
    return pl.Schema({name: dtypes.get(name, pl.String) for name in columns})


def iterate_csv_blocks(file: IO[bytes], block_size: int) -> Iterator[bytes]:
    """Blocks of whole records. A newline after an odd number of quotes is inside a field."""
    while block := file.read(block_size):
        parts = [block]
        quote_count = block.count(b'"') if b'"' in block else 0
        while line := file.readline(limits.MAX_LINE_BYTES):
            parts.append(line)
            if (quote_count := quote_count + line.count(b'"')) % 2 == 0:
                break
        yield b"".join(parts)


def read_stored_batches(record: Record, file_name: str) -> Iterator[pl.DataFrame]:
    """Yields an empty batch first, which gives the schema even if there are no rows."""

    def split_blocks(file: IO[bytes]) -> Iterator[bytes]:
        yield file.readline(limits.MAX_LINE_BYTES)
        yield from iterate_csv_blocks(file, _BATCH_BYTES)

    blocks = record.iterate_blocks(file_name, split_blocks)
    try:
        header = pl.read_csv(next(blocks, b""), infer_schema=False)
        header.select(EMPTY_TABLE.columns)
        schema = _build_schema(file_name, header.columns)
        yield pl.DataFrame(schema=schema)
        for block in blocks:
            yield pl.read_csv(block, has_header=False, schema=schema)
    except pl.exceptions.PolarsError:
        raise record.location.make_error(
            f"its {file_name} cannot be read", "Ask its author for another copy."
        ) from None


def collect_tables(result: Result) -> dict[str, pl.DataFrame]:
    """The tables by file name, as reading them back from a record would give them."""
    tables = {layout.RESULTS: result.table}
    tables |= {f"{name}.csv": table for name, table in result.tables.items()}
    return {
        file_name: escape_formulas(table.cast(_build_schema(file_name, table.columns)))
        for file_name, table in tables.items()
    }
