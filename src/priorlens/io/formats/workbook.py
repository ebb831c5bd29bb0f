"""Workbooks: .xlsx, .xls and .ods. Cells become text, so that a column's type rounds nothing."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from priorlens.errors import SourceLocation, format_names, suggest_names
from priorlens.io.formats.delimited import drop_blank_rows
from priorlens.io.formats.workbook_archive import (
    SheetAnnotations,
    check_cell_count,
    inspect_archive,
)
from priorlens.io.header import HEAD_ROWS, Header, Hints, find_header
from priorlens.io.table import RECORD, Table

type _Rows = list[list[str]]

_READ_ERRORS = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, ParseError),
    *(EOFError, LookupError, RuntimeError, OSError, ValueError),
)


def _format_cell(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _read_rows(
    workbook: CalamineWorkbook, name: str, annotations: SheetAnnotations, location: SourceLocation
) -> _Rows:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=not annotations.is_ods)
    last_row, last_column = sheet.end or (0, 0)
    check_cell_count((last_row + 1) * (last_column + 1), location)
    rows = [[_format_cell(cell) for cell in row] for row in sheet.to_python(False)]
    for (row_index, column), formula in annotations.uncalculated_formulas.items():
        if row_index < len(rows) and column < len(rows[0]):
            rows[row_index][column] = formula
    # A label that is merged vertically applies to each of its rows, and `where` must match all.
    merged_ranges = annotations.merged_ranges if annotations.is_ods else sheet.merged_cell_ranges
    for (top, left), (bottom, right) in merged_ranges:
        if left == right and rows and left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _read_sheets(path: Path, sheet: str | None, location: SourceLocation) -> dict[str, _Rows]:
    """Read the sheet that `sheet` names, or else every visible sheet."""
    try:
        annotations = inspect_archive(path, location) if zipfile.is_zipfile(path) else {}
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            names = [
                metadata.name
                for metadata in workbook.sheets_metadata
                if metadata.visible == SheetVisibleEnum.Visible
            ]
            if sheet is not None:
                names = [_find_sheet(workbook.sheet_names, sheet, location)]
            return {
                name: _read_rows(
                    workbook, name, annotations.get(name, SheetAnnotations()), location
                )
                for name in names
            }
    except _READ_ERRORS:
        raise location.make_error(
            "the workbook cannot be read", "Save it again as .xlsx, without a password."
        ) from None


def _find_sheet(names: Sequence[str], sheet: str, location: SourceLocation) -> str:
    for name in names:
        if name.strip().casefold() == sheet.strip().casefold():
            return name
    if sheet.isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise location.make_error(
        "the workbook has no such sheet", suggest_names(sheet, names, "sheets"), sheet
    )


def _select_table_sheet(headers: dict[str, Header], location: SourceLocation) -> str:
    """Sheets of notes are not candidates, so one table beside them needs no `sheet`."""
    if not headers:
        raise location.make_error(
            "the sheet contains no table", "Give it a header row, then one row for each item."
        )
    names = [name for name, header in headers.items() if len(header.names) > 1] or list(headers)
    names = [name for name in names if headers[name].hint_count] or names
    if len(names) > 1:
        raise location.make_error(
            "the workbook has several sheets", f"Choose one with `sheet`: {format_names(names)}."
        )
    return names[0]


def read_workbook(path: Path, name: str, sheet: str | None, hints: Hints) -> Table:
    location = SourceLocation(name)
    sheets = _read_sheets(path, sheet, location)
    headers = {
        sheet_name: header
        for sheet_name, rows in sheets.items()
        if (header := find_header(rows[:HEAD_ROWS], hints))
    }
    sheet_name = _select_table_sheet(headers, location)
    header, rows = headers[sheet_name], sheets[sheet_name]
    left_margin = min(
        next((index for index, cell in enumerate(row) if cell), len(row))
        for row in rows[header.row_index :]
    )
    columns = [str(index) for index in range(len(header.names) - left_margin)]
    body = [row[left_margin:] for row in rows[header.row_index + 1 :]]
    frame = pl.DataFrame(body, dict.fromkeys(columns, pl.String), orient="row")
    frame = drop_blank_rows(frame.with_row_index(RECORD), columns)
    return Table(
        name,
        header.names[left_margin:],
        frame,
        lambda record: header.row_index + record + 2,
        frame.height,
        metadata={"sheet": sheet_name},
    )
