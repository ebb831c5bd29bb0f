"""Selects a table's reader by the file's magic bytes, since extensions are often wrong."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from priorlens import limits
from priorlens.errors import SourceLocation
from priorlens.io.formats.delimited import ColumnFilter, RowFilter, read_delimited
from priorlens.io.header import NUMBER, Hints
from priorlens.io.table import RECORD, Table
from priorlens.io.text import open_text, translate_read_errors

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # zip (.xlsx, .ods) and OLE2 (.xls)
_VCF_START = re.compile(rb"[\x80-\xff]*(##fileformat=VCF|#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER)")
_UNIT = re.compile(r"[(\[].*[^\d\s.,+-].*[)\]]|-")
_UNSUPPORTED_FORMATS = {
    b"BCF\x02": ("BCF", "Convert it with `bcftools view -Oz`."),
    b"X\n\0\0\0": ("an R object", "Export it with write.csv."),
    b"RDX3\n": ("an R workspace", "Export the table with write.csv."),
}


def read_table(
    path: Path,
    name: str,
    hints: Hints = (),
    sheet: str | None = None,
    samples: list[str] | None = None,
    row_filter: RowFilter | None = None,
    column_filter: ColumnFilter | None = None,
) -> Table:
    """The filters only save memory: a reader may load more rows or columns than they select."""
    with translate_read_errors(name), open_text(path) as file:
        start = file.read(128)
    if not start:
        raise SourceLocation(name).make_error(
            "the file is empty", "Check that it was saved or copied completely."
        )
    for magic, (kind, fix) in _UNSUPPORTED_FORMATS.items():
        if start.startswith(magic):
            raise SourceLocation(name).make_error(f"this is {kind}, which cannot be read", fix)
    if start.startswith(_WORKBOOK_MAGIC):
        from priorlens.io.formats.workbook import read_workbook

        return _check_header_alignment(_drop_units_row(read_workbook(path, name, sheet, hints)))
    if sheet is not None:
        raise SourceLocation(name).make_error(
            "`sheet` is given, but the file is not a workbook", "Remove `sheet`."
        )
    if _VCF_START.match(start.replace(b"\0", b"")):  # UTF-16 has NULs between the letters
        from priorlens.io.formats.vcf import read_vcf

        return read_vcf(path, name, samples)
    if samples is not None:
        raise SourceLocation(name).make_error(
            "`sample` or `samples` is given, but the file is not a VCF",
            "Use `where: {column: value}`.",
        )
    if start.startswith(b"PAR1"):
        return _read_parquet(path, name, column_filter)
    table = read_delimited(path, name, hints, row_filter, column_filter)
    return _check_header_alignment(_drop_units_row(table))


def _drop_units_row(table: Table) -> Table:
    """A first row with no id and only units, such as (mg) or a dash, continues the header."""
    cells = (
        [(cell or "").strip() for cell in table.frame.drop(RECORD).row(0)] if len(table) else [""]
    )
    if cells[0] or not any(cells) or not all(_UNIT.fullmatch(cell) for cell in cells if cell):
        return table
    metadata = {**table.metadata, "has_units_row": True}
    return replace(
        table, frame=table.frame.slice(1), rows_read=table.rows_read - 1, metadata=metadata
    )


def _check_header_alignment(table: Table) -> Table:
    """A spreadsheet pads R's short header on the right, which shifts every name by one."""
    if table.header[0] and not table.header[-1] and len(table):
        last_cells = table.get_cells(len(table.header) - 1)
        has_numbers = last_cells.str.contains(NUMBER).any()
        if has_numbers and (last_cells.str.strip_chars() != "").sum() > len(table) / 2:
            raise SourceLocation(table.file).make_error(
                "the last column has numbers but no name, so the header may be shifted left",
                "If the first column holds R's row names, move the header one cell to the right. "
                "If not, name the last column.",
            )
    return table


def _read_parquet(path: Path, name: str, column_filter: ColumnFilter | None) -> Table:
    try:
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        with path.open("rb") as file:
            pandas_metadata = pl.read_parquet_metadata(file).get("pandas", "{}")
        index_columns = json.loads(pandas_metadata).get("index_columns", [])
        # pandas stores its index, which contains the ids, as the last columns.
        names = sorted(scan.collect_schema(), key=lambda column: column not in index_columns)
        header = tuple(column.strip() for column in names)
        indices = sorted({0, *column_filter(header)}) if column_filter else range(len(names))
        max_rows = min(limits.MAX_TABLE_ROWS, limits.MAX_TABLE_CELLS // max(len(indices), 1))
        if scan.select(pl.len()).collect().item() > max_rows:
            raise SourceLocation(name).make_error(
                f"the table has more than {max_rows:,} rows", "Split it."
            )
        scan = scan.rename({column: str(index) for index, column in enumerate(names)})
        frame = scan.select(map(str, indices)).with_row_index(RECORD).collect()
    except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError:
        raise SourceLocation(name).make_error(
            "the Parquet file cannot be read", "Write it again."
        ) from None
    return Table(name, header, frame, lambda record: None, frame.height)


def convert_frame(frame: Any, name: str) -> Table:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        return Table.from_frame(name, frame)
    # Converting pandas by column avoids pyarrow. A named or non-integer index contains the ids.
    has_named_index = any(level is not None for level in frame.index.names)
    if (
        has_named_index or frame.index.dtype.kind not in "iu"
    ) and frame.index.name not in frame.columns:
        frame = frame.reset_index(allow_duplicates=True)
    if len(set(map(str, frame.columns))) < len(frame.columns):
        raise SourceLocation(name).make_error(
            "the frame has duplicate column names", "Rename all but one."
        )
    columns = {
        str(column): pl.Series(values.to_numpy(float, na_value=float("nan")), nan_to_null=True)
        if values.dtype.kind == "f"
        else pl.Series(
            [
                None if is_null else str(cell)
                for cell, is_null in zip(values, values.isna(), strict=True)
            ],
            dtype=pl.String,
        )
        for column, values in frame.items()
    }
    return Table.from_frame(name, pl.DataFrame(columns))
