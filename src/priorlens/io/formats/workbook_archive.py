"""Inspects the XML in an .xlsx or .ods archive for what calamine does not check or report.

calamine allocates a sheet's bounding rectangle, so one distant cell can exhaust memory. It also
returns the placeholder of an uncalculated formula as a value, and no merged cells for .ods.
"""

import html
import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from priorlens import limits
from priorlens.errors import SourceLocation

type Cell = tuple[int, int]  # zero-based row and column

# A cell that has only formatting is an empty element, which calamine skips.
_CELL_COLUMN = re.compile(rb""" r=["']([A-Z]{1,3})[0-9]{1,9}["'][^>/]*>(?!</)""")
_CELL_ROW = re.compile(rb""" r=["'][A-Z]{1,3}([0-9]{1,9})["'][^>/]*>(?!</)""")
_FORMULA_CELL = re.compile(
    rb""" r=["']([A-Z]{1,3})([0-9]{1,9})["']([^>/]*)>\s*<f(?: [^>]*?)?(?:/>|>([^<]*)</f>)"""
    rb"\s*(?:<v>([^<]*)</v>)?"
)
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class SheetAnnotations:
    uncalculated_formulas: dict[Cell, str] = field(default_factory=dict)
    merged_ranges: list[tuple[Cell, Cell]] = field(default_factory=list)
    is_ods: bool = False


def check_cell_count(cell_count: int, location: SourceLocation) -> None:
    if cell_count > limits.MAX_WORKBOOK_CELLS:
        raise location.make_error(
            f"a sheet spans more than {limits.MAX_WORKBOOK_CELLS:,} cells",
            "Delete the cells that are far from the table, or save it as CSV.",
        )


def inspect_archive(path: Path, location: SourceLocation) -> dict[str, SheetAnnotations]:
    """Check the size limits, and return annotations by sheet name."""
    with ZipFile(path) as archive:
        entries = archive.namelist()
        if "xl/workbook.xml" not in entries and "content.xml" not in entries:
            raise location.make_error(
                "this is a zip file, but not an .xlsx or .ods workbook",
                "Unzip it, or save the sheet as .xlsx or CSV.",
            )
        if sum(entry.file_size for entry in archive.infolist()) > limits.MAX_WORKBOOK_BYTES:
            raise location.make_error(
                f"the workbook has more than {limits.MAX_WORKBOOK_BYTES:,} bytes when decompressed",
                "Save the sheet as CSV.",
            )
        inspect = _inspect_xlsx if "xl/workbook.xml" in entries else _inspect_ods
        return inspect(archive, location)


def _parse_column_index(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _read_sheet_names(archive: ZipFile) -> dict[str, str]:
    """Map each worksheet's archive entry to its name."""
    targets = {
        element.get("Id"): posixpath.join("/xl", element.get("Target", "")).lstrip("/")
        for element in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    }
    return {
        targets[value]: element.get("name", "")
        for element in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(
            ".//{*}sheet"
        )
        for key, value in element.items()
        if key.endswith("}id") and value in targets
    }


def _inspect_xlsx(archive: ZipFile, location: SourceLocation) -> dict[str, SheetAnnotations]:
    sheet_names = _read_sheet_names(archive)
    # Libraries that cannot calculate set this flag. A spreadsheet program clears it on saving.
    needs_calculation = bool(
        re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    )
    annotations = {}
    for entry in archive.namelist():
        content = archive.read(entry) if entry.endswith(".xml") or entry in sheet_names else b""
        if columns := set(_CELL_COLUMN.findall(content)):
            width = max(map(_parse_column_index, columns)) + 1
            check_cell_count(width * max(map(int, set(_CELL_ROW.findall(content)))), location)
        if entry in sheet_names and b"</f>" in content:
            formulas = _find_uncalculated_formulas(content, needs_calculation)
            annotations[sheet_names[entry]] = SheetAnnotations(formulas)
    return annotations


def _find_uncalculated_formulas(content: bytes, needs_calculation: bool) -> dict[Cell, str]:
    """Find columns in which every formula has no stored value, or only the placeholder 0."""
    formulas: dict[int, dict[Cell, str]] = defaultdict(dict)
    calculated_columns = set()
    for match in _FORMULA_CELL.finditer(content):
        letters, row, attributes, formula, value = match.groups()
        column = _parse_column_index(letters)
        formulas[column][int(row) - 1, column] = f"={html.unescape((formula or b'').decode())}"
        is_empty_string = value == b"" and b'"str"' in attributes
        if is_empty_string or (value and not (value == b"0" and needs_calculation)):
            calculated_columns.add(column)
    return {
        cell: formula
        for column in formulas.keys() - calculated_columns
        for cell, formula in formulas[column].items()
    }


def _inspect_ods(archive: ZipFile, location: SourceLocation) -> dict[str, SheetAnnotations]:
    annotations, sheet = {}, SheetAnnotations(is_ods=True)
    row = width = 0
    with archive.open("content.xml") as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag == f"{_ODS_TABLE}table":
                annotations[element.get(f"{_ODS_TABLE}name", "")] = sheet
                sheet, row, width = SheetAnnotations(is_ods=True), 0, 0
            elif element.tag == f"{_ODS_TABLE}table-row":
                row_count, column = _get_count(element, "rows-repeated"), 0
                for cell in element:
                    if (height := _get_count(cell, "rows-spanned")) > 1:
                        right = column + _get_count(cell, "columns-spanned") - 1
                        sheet.merged_ranges.append(((row, column), (row + height - 1, right)))
                    column += _get_count(cell, "columns-repeated")
                    if len(cell) or any("value" in key for key in cell.attrib):
                        width = max(width, column)
                        check_cell_count(width * (row + row_count), location)
                row += row_count
                element.clear()
    return annotations


def _get_count(element: ElementTree.Element, attribute: str) -> int:
    return int(element.get(f"{_ODS_TABLE}number-{attribute}", "1"))
