"""Result tables as CSV and xlsx. No cell can be evaluated as a formula."""

import io
import os
import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from copy import copy
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

from priorlens.errors import SourceLocation
from priorlens.report.page import get_build_time
from priorlens.results.columns import COLUMNS

MAX_DEFAULT_WORKBOOK_ROWS = 5_000  # a larger workbook is written only for `--format xlsx`
_MAX_SHEET_ROWS = 1_048_575
_MAX_CELL_LENGTH = 32_767
_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
_PROPERTIES_PATH = "docProps/core.xml"
_DATE_NAMESPACE = "http://purl.org/dc/terms/"


def escape_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """Prefixes an apostrophe to any text that a spreadsheet would evaluate."""
    names = [name for name, dtype in table.schema.items() if dtype == pl.String]
    affected = [name for name in names if table[name].str.contains(_FORMULA_START).any()]
    return table.with_columns(pl.col(affected).str.replace(_FORMULA_START, "'${1}"))


def write_csv(table: pl.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        escape_formulas(table).write_csv(file)


def build_column_dictionary() -> pl.DataFrame:
    rows = [(column.name, column.meaning) for column in COLUMNS]
    return pl.DataFrame(rows, ["column", "meaning"], orient="row")


def _replace_timestamps(path: Path) -> None:
    """Makes the workbook reproducible: the library stamps it with the current time."""
    with (
        zipfile.ZipFile(io.BytesIO(path.read_bytes())) as source,
        zipfile.ZipFile(path, "w") as target,
    ):
        properties = ElementTree.fromstring(source.read(_PROPERTIES_PATH))
        ElementTree.register_namespace("dcterms", _DATE_NAMESPACE)  # its xsi:type names the prefix
        for element in properties.iterfind(f"{{{_DATE_NAMESPACE}}}*"):
            element.text = f"{get_build_time():%Y-%m-%dT%H:%M:%SZ}"
        for member in source.infolist():
            with source.open(member) as reader, target.open(copy(member), "w") as writer:
                if member.filename == _PROPERTIES_PATH:
                    ElementTree.ElementTree(properties).write(writer, "utf-8")
                else:
                    shutil.copyfileobj(reader, writer)


def write_workbook(sheets: Mapping[str, pl.DataFrame], path: Path) -> None:
    """One worksheet for each of `sheets`, by title. Text is truncated to _MAX_CELL_LENGTH."""
    from rustpy_xlsxwriter import write_worksheets

    shortened = pl.col(pl.String).str.head(_MAX_CELL_LENGTH)
    try:
        write_worksheets(
            [(title, frame.with_columns(shortened)) for title, frame in sheets.items()],
            str(path),
            freeze_panes={"general": {"row": 1}},
            bold_headers=True,
            autofilter={"general": True},
            column_width={"general": 22},
            inf_value="inf",
        )
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # which cannot be imported
            raise
        raise SourceLocation(tempfile.gettempdir()).make_error(
            f"the rows of {path.name} cannot be buffered: {error}",
            "Free some space in this directory, or set TMPDIR to another.",
        ) from None
    if os.environ.get("SOURCE_DATE_EPOCH"):
        _replace_timestamps(path)


def write_results_workbook(table: pl.DataFrame, path: Path) -> None:
    if table.height > _MAX_SHEET_ROWS:
        raise SourceLocation(key="--format").make_error(
            f"a worksheet holds at most {_MAX_SHEET_ROWS:,} rows, got {table.height:,}",
            "Use results.csv.",
            "xlsx",
        )
    write_workbook({"Results": table, "Columns": build_column_dictionary()}, path)
