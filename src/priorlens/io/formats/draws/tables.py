"""Draws in a table of any format that `read_table` supports."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from priorlens.core.numerics.rows import Array
from priorlens.errors import SourceLocation
from priorlens.io.files import read_table
from priorlens.io.formats.draws.draws_file import DrawsFile
from priorlens.io.formats.draws.layout import (
    LAYOUT_COLUMNS,
    DrawLayout,
    detect_layout,
    find_reserved_columns,
)
from priorlens.io.formats.draws.long import LongTableFile
from priorlens.io.formats.draws.wide import WideFile
from priorlens.io.numbers import parse_number_columns
from priorlens.io.table import Table

_HEADER_HINTS = (*LAYOUT_COLUMNS, "lp__", "lprior", "log_lik")

type ColumnLoader = Callable[[Collection[int]], Table]


class WideTableFile(WideFile):
    format = "table"

    def __init__(self, table: Table, layout: DrawLayout, load_columns: ColumnLoader) -> None:
        super().__init__(table.file, table.header)
        self._table, self._load_columns = table, load_columns
        self.warmup_count, self.is_irregular = layout.warmup_count, layout.is_irregular
        # The table's row for each chain and draw.
        self._rows = np.argsort(layout.draw_indices)[-layout.draw_count :].reshape(
            layout.chain_count, -1
        )

    def read_columns(self, columns: list[int]) -> Array:
        used_columns = self._table.used_columns
        used_columns.update(columns)
        self._table = replace(self._load_columns(used_columns), used_columns=used_columns)
        return parse_number_columns(self._table, columns).take(self._rows, axis=1)

    def get_location(self, column: int, chain: int, draw: int) -> SourceLocation:
        return self._table.get_location(int(self._rows[chain, draw]), column)

    def get_used_content(self) -> Table:
        return self._table


def _create_table_file(table: Table, load_columns: ColumnLoader) -> DrawsFile:
    """`table` needs only the layout columns."""
    layout = detect_layout(table)
    if not layout.is_long:
        return WideTableFile(table, layout, load_columns)
    full_table = load_columns(range(len(table.header)))
    return LongTableFile(replace(full_table, used_columns=table.used_columns), layout)


def wrap_draws_table(table: Table) -> DrawsFile:
    """For a table that is already in memory."""
    return _create_table_file(table, lambda _: table)


def open_draws_table(path: Path, name: str) -> DrawsFile:
    def load_columns(columns: Collection[int]) -> Table:
        return read_table(path, name, _HEADER_HINTS, column_filter=lambda _: columns)

    table = read_table(
        path,
        name,
        _HEADER_HINTS,
        column_filter=lambda header: find_reserved_columns(header, LAYOUT_COLUMNS),
    )
    return _create_table_file(table, load_columns)
