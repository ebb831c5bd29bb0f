"""Rejects a row that summarises the others, which would count as one more item or study."""

import re

import numpy as np
import polars as pl

from priorlens.errors import InputError
from priorlens.io.header import NUMBER
from priorlens.io.numbers import parse_numbers
from priorlens.io.table import RECORD, Table

_TOTAL_LABEL = re.compile(r"\s*((grand )?totals?|sum|overall|all):?\s*", re.IGNORECASE)
# The labels of metafor, meta, RevMan, Stata and broom, such as "Total (95% CI)" or "RE Model".
_POOLED_LABEL = (
    r"(?i)^\s*((grand |sub)?totals?|overall|pooled|summary|combined|all( studies| trials)?"
    r"|meta[ -]?analysis|[rfe]e|(random|fixed|common|equal)([ -]effects?)?)"
    r"([ _-](estimate|effect|model|result|mean))?\s*([:(,].*)?$"
)


def check_summary_rows(table: Table) -> None:
    last_row = table.frame.drop(RECORD).row(-1) if len(table) > 2 else ()
    labels = [cell for cell in last_row if isinstance(cell, str) and _TOTAL_LABEL.fullmatch(cell)]
    if labels and any(_is_last_row_sum(table, column) for column in range(len(last_row))):
        raise table.get_location(len(table) - 1).make_error(
            "this row totals those above it",
            "Remove the row; or rename it, if it is an item.",
            labels[0],
        )


def check_no_pooled_row(table: Table) -> None:
    """For a table of studies, in which a pooled estimate would count every study twice.

    Among ordinary items, such as subgroups, a row named "Overall" is a claim of its own.
    """
    label_columns = [
        table.get_text(column).fill_null("")
        for column in range(len(table.header))
        if table.get_cells(column).dtype == pl.String
        and not table.get_cells(column).str.contains(NUMBER).all()
    ]
    for index, labels in enumerate(label_columns):
        # In a later column, "combined" or "all" is likelier to describe a therapy or a population.
        is_pooled = labels.str.contains(_POOLED_LABEL if index == 0 else r"(?i)^(summary|pooled)$")
        if 0 < is_pooled.sum() <= len(table) / 2:
            row = is_pooled.arg_true()[0]
            raise table.get_location(row).make_error(
                "this row pools the other studies, so each of them would count twice",
                "Remove it, or select the studies with `where`. If it is a study, rename it.",
                labels[row],
            )


def _is_last_row_sum(table: Table, column: int) -> bool:
    try:
        values = parse_numbers(table, column)
    except InputError:
        return False
    return bool(values[-1] and np.isclose(np.nansum(values[:-1]), values[-1], 1e-3, 0))
