"""Extracts of delimited text, workbooks and Parquet."""

import csv
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import polars as pl
from python_calamine import CalamineWorkbook

from priorlens.archive.extracts.text import create_text_file
from priorlens.io.table import RECORD, Table
from priorlens.report.writers import spreadsheet


def _merge_used_cells(tables: Sequence[Table]) -> tuple[list[str], pl.DataFrame]:
    """The header and the cells, then RECORD. A cell that no analysis read is null."""
    columns = sorted(set().union(*(table.used_columns for table in tables)))
    parts = [table.frame.select(*map(str, table.used_columns), RECORD) for table in tables]
    cells = pl.concat(parts, how="diagonal")
    if len(parts) > 1:
        cells = cells.group_by(RECORD).agg(pl.all().drop_nulls().first()).sort(RECORD)
    return [tables[0].header[column] for column in columns], cells.select(
        *map(str, columns), RECORD
    )


def _fill_blank_rows(cells: pl.DataFrame) -> pl.DataFrame:
    """A blank row would be skipped on reading, so it gets an NA."""
    is_blank = pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == "")
    last = cells.columns[-1]
    return cells.with_columns(pl.when(is_blank).then(pl.lit("NA")).otherwise(last).alias(last))


def _name_columns(cells: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(header, cells.get_columns(), strict=True)))


def write_delimited(tables: Sequence[Table], target: Path) -> None:
    header, cells = _merge_used_cells(tables)
    rows = _fill_blank_rows(cells.drop(RECORD)).iter_rows()
    is_short = cells[RECORD].is_in(tables[0].short_records)
    if is_short.any():
        # A row with too few cells is not assessed, so it must stay shorter than the header.
        header.append("row_is_complete")
        rows = (row if short else (*row, 1) for row, short in zip(rows, is_short, strict=True))
    with create_text_file(target) as file:
        writer = csv.writer(
            file,
            delimiter=(tables[0].separator or ",").replace(" ", "\t"),
            lineterminator="\n",
            # Without a second column, a space or a comma could be taken for the separator.
            quoting=csv.QUOTE_ALL if len(header) == 1 else csv.QUOTE_MINIMAL,
        )
        writer.writerow(header)
        writer.writerows(rows)


def write_parquet(tables: Sequence[Table], target: Path) -> None:
    header, cells = _merge_used_cells(tables)
    _name_columns(cells.drop(RECORD), header).write_parquet(target)


def write_workbook(source: Path, tables: Sequence[Table], target: Path) -> None:
    """Unused sheets before a used one stay, empty and renamed, since `sheet` may be a number."""
    with source.open("rb") as file, CalamineWorkbook.from_filelike(file) as original:
        titles = original.sheet_names
    used_titles = {str(table.metadata["sheet"]) for table in tables}
    placeholders = (title for n in count(1) if (title := f"omitted {n}") not in used_titles)
    sheets = {}
    for title in titles[: max(map(titles.index, used_titles)) + 1]:
        if title in used_titles:
            header, cells = _merge_used_cells([t for t in tables if t.metadata["sheet"] == title])
            sheets[title] = _name_columns(_fill_blank_rows(cells.drop(RECORD)), header)
        else:
            sheets[next(placeholders)] = pl.DataFrame()
    spreadsheet.write_workbook(sheets, target)
