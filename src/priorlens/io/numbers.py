"""Number parsing: decimal and grouping separators, percentages, missing values and precision."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from priorlens.core.numerics.rows import Array
from priorlens.errors import ErrorCollector, InputError
from priorlens.io.table import Table

MISSING = (
    *("", "na", "n/a", "nan", "-nan", "null", "none", "<na>", ".", "-", "–", "—"),
    # Spreadsheet errors. Excel turns -Inf into #NAME?, and exporters write Inf as #NUM!.
    *("#n/a", "#num!", "#name?", "#div/0!", "#value!"),
    *("-nan(ind)", "1.#ind", "-1.#ind", "1.#qnan"),  # the Microsoft C runtime's NaN
)
_INFINITY = r"(?i)^=?([+-]?)(∞|inf|1\.#inf0*)$"
_ASCII_SIGNS = dict(zip("−–‐－＋．０１２３４５６７８９", "----+.0123456789", strict=True))
_SUPERSCRIPTS = dict(zip("⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "-+0123456789", strict=True))
_POWER_OF_TEN = r"\s*[×xX*·]\s*10(?:\^|\*\*)?([+-][0-9]+|[⁻⁺]?[⁰¹²³⁴-⁹]+)$"  # as in 1.2 × 10⁻⁵
_MIN_INFINITY_SENTINEL = 1.79e308  # Cuffdiff and others print the largest double for infinity
_COMMA_GROUPED = r"^[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?%?$"
_POINT_GROUPED = r"^[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*)?%?$"
_MAX_REPORTED_CELLS = 5
_SEPARATOR_FIX = "Write the table with decimal points and no thousands separators."


def parse_numbers(table: Table, column: int, counts: bool = False) -> Array:
    """Return floats, with NaN for missing values. Other text is an error that names its line."""
    values = _parse_cells(table, column, counts)
    is_sentinel = np.abs(values) >= _MIN_INFINITY_SENTINEL
    return (
        np.where(is_sentinel, np.copysign(np.inf, values), values) if is_sentinel.any() else values
    )


def parse_number_columns(table: Table, columns: Sequence[int]) -> Array:
    """Return `parse_numbers` of each column, as (columns, rows), with one cast for all of them."""
    cells = table.frame[[str(column) for column in dict.fromkeys(columns)]]
    if len(columns) != cells.width or not all(
        dtype == pl.String or dtype.is_numeric() for dtype in cells.dtypes
    ):
        return np.array([parse_numbers(table, column) for column in columns])
    values = cells.cast(pl.Float64, strict=False).to_numpy(order="fortran", writable=True).T
    # Only a column in which every value is a multiple of 0.001 can have grouping points.
    thousandths = values[:, :100] * 1000
    may_group = (np.abs(thousandths - np.round(thousandths)) < 1e-6).all(axis=1)
    is_irregular = ~(np.abs(values) < _MIN_INFINITY_SENTINEL).all(axis=1)
    for index in np.flatnonzero(is_irregular | may_group).tolist():
        values[index] = parse_numbers(table, columns[index])
    return values


def parse_numbers_or_nan(table: Table, column: int) -> Array:
    """Like `parse_numbers`, with NaN for any text. For a column that the spec does not name."""
    try:
        return _parse_cells(table, column, counts=False, strict=False)
    except InputError:
        return np.full(len(table), np.nan)


def _parse_cells(table: Table, column: int, counts: bool, strict: bool = True) -> Array:
    cells = table.get_cells(column)
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).to_numpy()
    if cells.dtype != pl.String:
        cells = table.get_text(column)
    query = cells.to_frame().lazy().cast(pl.Float64, strict=False)
    values = query.collect(engine="streaming").to_series()  # the streaming engine is parallel
    if _is_plain(cells, values):
        return values.to_numpy()

    text = _normalize_number_text(table, column, counts)
    values = text.str.strip_suffix("%").cast(pl.Float64, strict=False)
    invalid_rows = (values.is_null() & ~text.str.to_lowercase().is_in(MISSING)).arg_true()
    if strict:
        _report_invalid_cells(table, column, invalid_rows)
    return values.to_numpy() / _get_percent_divisors(text)


def _is_plain(cells: pl.Series, values: pl.Series) -> bool:
    """Return whether `values`, the cells cast to floats, need no normalisation of the text."""
    unparsed = cells.filter(values.is_null()).drop_nulls()
    return unparsed.str.to_lowercase().is_in(MISSING).all() and not _may_group_with_points(cells)


def _report_invalid_cells(table: Table, column: int, rows: pl.Series) -> None:
    errors = ErrorCollector()
    total = f" ({len(rows):,} cells of this column are not numbers)"
    for row in rows[:_MAX_REPORTED_CELLS]:
        cell = str(table.get_cells(column)[row])
        if cell.startswith("="):
            message = "this formula has never been calculated, so it has no value"
            fix = "Open the file in a spreadsheet program, recalculate and save it; or write values"
        elif re.fullmatch(r"\s*\([0-9.,]+\)\s*", cell):
            message = "parentheses could mark a negative number or a standard error"
            fix = "Write a negative number with a minus sign, and any other without parentheses"
        else:
            message = "this is not a number"
            fix = "Type the number, or leave the cell empty or NA if it is unknown"
        suffix = total if len(rows) > _MAX_REPORTED_CELLS else ""
        errors.add(table.get_location(row, column), message, f"{fix}{suffix}.", cell)
    errors.raise_if_any()


def _get_percent_divisors(text: pl.Series) -> Array:
    return np.where(text.str.ends_with("%").fill_null(False).to_numpy(), 100, 1)


def _normalize_number_text(table: Table, column: int, counts: bool = False) -> pl.Series:
    """Return the cells with a decimal point, an ASCII minus and no grouping separators."""
    text = table.get_text(column)
    if _is_plain(text, text.cast(pl.Float64, strict=False)):
        return text
    text = text.str.replace_many(_ASCII_SIGNS)
    # Elsewhere a superscript is a footnote mark, which must not become a digit.
    exponents = text.str.extract(_POWER_OF_TEN).str.replace_many(_SUPERSCRIPTS)
    text = (text.str.replace(_POWER_OF_TEN, "e") + exponents).fill_null(text)
    text = text.str.replace(r"^([0-9.,]+)-$", "-${1}")
    text = text.str.replace(_INFINITY, "${1}inf")
    text = text.str.replace_all(r"([0-9])[\s'’]([0-9]{3}|%)", "${1}${2}")
    has_comma = text.str.contains(",", literal=True)
    comma_cells = text.filter(has_comma)
    if not len(comma_cells):
        return _remove_grouping_points(table, column, text, counts)
    may_group = comma_cells.str.contains(_COMMA_GROUPED).all()
    has_point = text.str.contains(r"[0-9]\.[0-9]").any()
    if may_group and (counts or has_point or comma_cells.str.contains(",.*,").any()):
        return text.str.replace_all(",", "", literal=True)
    row = has_comma.arg_true()[0]
    if may_group and not _uses_decimal_commas(table):
        message = "this comma could mark decimals or thousands"
        raise table.get_location(row, column).make_error(message, _SEPARATOR_FIX, text[row])
    point_cells = text.filter(text.str.contains(r"[0-9]\."))
    if has_point and not point_cells.str.contains(_POINT_GROUPED).all():
        message = "this column mixes decimal commas and decimal points"
        raise table.get_location(row, column).make_error(
            message, "Use one of them throughout.", text[row]
        )
    return text.str.replace_all(r"\.([0-9]{3})", "${1}").str.replace(",", ".", literal=True)


def _may_group_with_points(text: pl.Series) -> bool:
    """Return whether every point in the column could be a grouping separator, as in 12.000."""
    for cells in (text.head(100), text):  # early exit on the first 100 rows
        point_cells = cells.filter(cells.str.contains(r"[0-9]\."))
        if not point_cells.str.contains(_POINT_GROUPED).all():
            return False
    return len(point_cells) > 0


def _remove_grouping_points(table: Table, column: int, text: pl.Series, counts: bool) -> pl.Series:
    if not _may_group_with_points(text):
        return text
    has_decimal_commas = table.separator != "," and _uses_decimal_commas(table)
    has_fraction = text.str.contains(r"\.[0-9]*[1-9]").any()
    if text.str.contains(r"\..*\.").any() or (
        counts and (has_decimal_commas or (table.separator == ";" and has_fraction))
    ):
        return text.str.replace_all(".", "", literal=True)
    # If counts were printed with three decimals, no cell would be a bare integer.
    has_bare_integer = text.str.contains("^[0-9]+$").any()
    if has_decimal_commas or (
        counts and (has_bare_integer or table.separator == ";") and not has_fraction
    ):
        row = text.str.contains(r"[0-9]\.").arg_true()[0]
        message = "this point could mark decimals or thousands"
        raise table.get_location(row, column).make_error(message, _SEPARATOR_FIX, text[row])
    return text


def _uses_decimal_commas(table: Table) -> bool:
    """Return whether some cell, such as 0,25, can only have a decimal comma."""
    if pl.String not in table.frame.dtypes:
        return False
    cells = pl.col(pl.String).str.strip_chars()
    has_comma = cells.str.contains(r"^[+-]?[0-9]+,[0-9]+([eE][+-]?[0-9]+)?$")
    return any(table.frame.select((has_comma & ~cells.str.contains(_COMMA_GROUPED)).any()).row(0))


def compute_rounding(table: Table, column: int) -> Array:
    """Return half a unit of each cell's last printed digit."""
    text = _normalize_number_text(table, column)
    decimals = text.str.extract(r"\.([0-9]*)").str.len_bytes().fill_null(0).cast(pl.Float64)
    exponent = text.str.extract(r"[eE]([+-]?[0-9]+)").cast(pl.Float64).fill_null(0)
    return 0.5 * 10 ** (exponent - decimals).to_numpy() / _get_percent_divisors(text)


def count_significant_digits(table: Table, column: int) -> int:
    """Return the maximum over the column's cells. Rounded to two, 123 is printed as 120."""
    text = _normalize_number_text(table, column)
    digits = text.str.replace_all(r"[eE].*|[^0-9]", "").str.strip_chars("0")
    return int(digits.str.len_bytes().fill_null(0).to_numpy().max(initial=1))
