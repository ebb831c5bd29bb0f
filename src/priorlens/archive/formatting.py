"""Differences between result tables, as lines of text."""

from collections.abc import Mapping
from typing import Any

from priorlens.archive.comparison import (
    KEY_COLUMNS,
    MAX_EXAMPLES,
    NEW_SUFFIX,
    ROWS_ADDED,
    ROWS_REMOVED,
    ColumnDifference,
    Differences,
    TableComparison,
)
from priorlens.errors import truncate_text

_MAX_DETAILED_COLUMNS = 5
_MAX_EXPLAINED_ROWS = 3
_COMMONLY_REPORTED = ("conflict", "data_estimate", "posterior_mean", "posterior_probability")
_SECTION_TITLES = {
    "verdict": "Verdicts changed",
    ROWS_REMOVED: "Rows removed",
    ROWS_ADDED: "Rows added",
}


def _format_row_name(row: Mapping[str, Any]) -> str:
    name = ", ".join(dict.fromkeys(row[key] for key in KEY_COLUMNS if row.get(key) is not None))
    return truncate_text("".join(char if char.isprintable() else " " for char in name), 120)


def format_value(value: object) -> str:
    if value is None:
        return "empty"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.7g}" if isinstance(value, float) else truncate_text(repr(value)[1:-1])


def _format_change(row: Mapping[str, Any], column: str) -> str:
    return f"{format_value(row[column])} -> {format_value(row[column + NEW_SUFFIX])}"


def _format_section(name: str, difference: ColumnDifference, max_rows: int) -> list[str]:
    lines = [f"{_SECTION_TITLES[name]} ({difference.row_count:,}):"]
    for row in difference.examples[:max_rows]:
        change = f": {_format_change(row, name)}" if name == "verdict" else ""
        lines.append(f"  {_format_row_name(row)}{change}")
    if (omitted_count := difference.row_count - max_rows) > 0:
        lines.append(f"  ... and {omitted_count:,} more")
    return lines


def _format_column(name: str, difference: ColumnDifference) -> str:
    row = difference.examples[0]
    prefix = f"{difference.row_count:,} rows, such as " if difference.row_count > 1 else ""
    return f"  {name} in {prefix}{_format_row_name(row)}: {_format_change(row, name)}"


def format_differences(differences: Differences, max_rows: int = MAX_EXAMPLES) -> list[str]:
    """Verdicts first, then rows removed and added, then the other columns."""
    lines = [
        line
        for name in _SECTION_TITLES
        if name in differences
        for line in _format_section(name, differences[name], max_rows)
    ]
    # One changed input changes most columns, so only a few are given in detail.
    names = [name for name in differences if name not in _SECTION_TITLES]
    names.sort(key=lambda name: name not in _COMMONLY_REPORTED)
    if names:
        lines.append("Other results changed:" if lines else "Results changed:")
        lines += [_format_column(name, differences[name]) for name in names[:_MAX_DETAILED_COLUMNS]]
    if other_names := names[_MAX_DETAILED_COLUMNS:]:
        lines.append(f"  and {', '.join(other_names)}")
    return lines


def format_explained_differences(comparison: TableComparison) -> list[str]:
    """Each reason, followed by the differences that it explains."""
    lines = []
    for reason, differences in comparison.by_reason.items():
        if reason is not None:
            lines.append(f"Changed: {reason}.")
            lines += [f"  {line}" for line in format_differences(differences, _MAX_EXPLAINED_ROWS)]
    return lines
