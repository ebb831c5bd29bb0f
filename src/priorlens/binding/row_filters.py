"""Evaluates conditions on a table's columns."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_

import polars as pl

from priorlens.errors import SourceLocation, format_names, suggest_names
from priorlens.io.table import Table
from priorlens.spec.values import ValueOrColumn

_MAX_SUGGESTION_CANDIDATES = 500


def normalize_text(values: pl.Series) -> pl.Series:
    """Removes differences of case, whitespace, Unicode form and a trailing full stop."""
    folded = values.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    return folded.str.strip_chars().str.replace(r"(.)\.$", "${1}")


def match_values(
    table: Table, column: int, values: Sequence[ValueOrColumn], allow_absent: bool = False
) -> pl.Series:
    """The mask of rows whose cell equals one of `values`."""
    cells = table.get_text(column)
    distinct = cells.drop_nulls().unique(maintain_order=True)
    numbers, normalized = distinct.cast(pl.Float64, strict=False), normalize_text(distinct)
    specified, accepted = {value.text for value in values}, []
    for value in values:
        is_equal = normalized == normalize_text(pl.Series([value.text]))[0]
        spellings = distinct.filter(is_equal).to_list()
        if len(spellings) > 1 and not specified.issuperset(spellings):
            raise value.location.make_error(
                f"{table.file} spells this value in several ways: {format_names(spellings)}",
                "List every spelling that you mean, or make the file consistent.",
                value.text,
            )
        if not spellings and value.number is not None:
            spellings = distinct.filter(numbers == value.number).to_list()
        if not spellings and not allow_absent:
            raise value.location.make_error(
                f"no row of {table.file} has this {table.header[column]}",
                suggest_names(value.text, distinct[:_MAX_SUGGESTION_CANDIDATES], "values there"),
                value.text,
            )
        accepted += spellings
    return cells.is_in(accepted)


def apply_where(
    table: Table, where: Mapping[str, Sequence[ValueOrColumn]], location: SourceLocation
) -> Table:
    masks = [
        match_values(table, table.find_column(name, location), values)
        for name, values in where.items()
    ]
    table = table.filter_rows(reduce(and_, masks))
    if not len(table):
        raise location.make_error("no row meets all of `where`", "Relax one condition.")
    return table
