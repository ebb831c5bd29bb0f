"""Chooses the columns that identify a table's rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import takewhile

import polars as pl

from priorlens.io.adapters.adapter import TableAdapter
from priorlens.io.header import NUMBER
from priorlens.io.numbers import MISSING
from priorlens.io.table import Table, find_column_indices
from priorlens.spec.blocks import TableBlock

_SAMPLE_ROW_COUNT = 200
_INDEX_HEADERS = ("", "Unnamed: 0", "X", "...1", "index")
_QUANTITY_NAME = re.compile(r"n([._ ].*)?|.*(counts?|size|total|length|rank)", re.IGNORECASE)
_UNIQUE_SUFFIX = r"^[._-]*[0-9]+$"


def get_id_names(
    block: TableBlock,
    header: tuple[str, ...],
    adapter: TableAdapter | None,
    data_id_names: Sequence[str],
) -> Sequence[str]:
    """Return the block's `id`, else the data's id columns if present, else the adapter's."""
    if block.id:
        return [value.text for value in block.id]
    if data_id_names and all(name and find_column_indices(header, name) for name in data_id_names):
        return data_id_names
    return adapter.ids if adapter else ()


def find_id_columns(
    block: TableBlock,
    table: Table,
    adapter: TableAdapter | None,
    id_width: int,
    data_id_names: Sequence[str],
    skipped_columns: Collection[int] = (),
) -> list[int]:
    """Default to the first `id_width` columns if they can hold ids, else to the text columns."""
    if block.id:
        return [table.find_column(value.text, value.location) for value in block.id]
    if names := get_id_names(block, table.header, adapter, data_id_names):
        return [table.find_column(name) for name in names]
    value_names = block.get_value_column_names()
    value_names += [
        name
        for name in (adapter.signature if adapter else ())
        if not _has_text(table, table.find_column(name))
    ]
    value_columns = {
        index for name in value_names for index in find_column_indices(table.header, name)
    }

    def can_hold_ids(column: int) -> bool:
        return column not in value_columns and not _has_fractions(table, column)

    candidates = [index for index in range(len(table.header)) if index not in skipped_columns]
    if (
        len(candidates) > 1
        and _is_index_column(table, candidates[0])
        and can_hold_ids(candidates[1])
    ):
        del candidates[0]
    width = len(data_id_names) or id_width
    leading = list(takewhile(can_hold_ids, candidates[:width]))
    if leading and (width > 1 or not _has_quantities(table, leading[0])):
        return [_find_unsuffixed_column(table, leading[0])] if width == 1 else leading
    text_columns = [
        index for index in candidates if index not in value_columns and _has_text(table, index)
    ]
    if width > 1:
        return text_columns if len(text_columns) == width else []
    distinct_counts = {index: table.get_text(index).n_unique() for index in text_columns}
    best = max(text_columns, key=distinct_counts.__getitem__, default=None)
    return [best] if best is not None and distinct_counts[best] > len(table) / 2 else leading


def _has_quantities(table: Table, column: int) -> bool:
    """Integers can be ids, but sample sizes and cluster numbers are not."""
    if _has_text(table, column):
        return False
    has_quantity_name = _QUANTITY_NAME.fullmatch(table.header[column])
    return bool(has_quantity_name) or table.get_text(column).n_unique() < 0.9 * len(table)


def _find_unsuffixed_column(table: Table, column: int) -> int:
    """R appends digits to repeated row names (RPL3 becomes RPL31), so prefer their source."""
    if table.header[column] not in _INDEX_HEADERS:
        return column
    row_names = table.get_text(column)
    for index in range(column + 1, len(table.header)):
        if not _has_text(table, index):
            continue
        suffixes = row_names.str.strip_prefix(table.get_text(index))
        is_equal, is_suffixed = (
            suffixes == "",
            suffixes.str.contains(_UNIQUE_SUFFIX) & (suffixes != row_names),
        )
        if is_equal.any() and is_suffixed.any() and (is_equal | is_suffixed).all():
            return index
    return column


def has_row_numbers(table: Table, column: int) -> bool:
    """Entrez ids are integers too, but much larger than the row count."""
    if not _is_index_column(table, column):
        return False
    return bool(table.get_text(column).cast(pl.Int64).to_numpy().max() <= 3 * table.rows_read)


def _is_index_column(table: Table, column: int) -> bool:
    """Return whether the column is the unnamed integer index that R and pandas write."""
    return (
        table.header[column] in _INDEX_HEADERS
        and table.get_text(column).cast(pl.Int64, strict=False).null_count() == 0
    )


def _has_text(table: Table, column: int) -> bool:
    cells = table.get_cells(column).head(_SAMPLE_ROW_COUNT)
    if cells.dtype != pl.String:
        return False
    cells = cells.str.strip_chars()
    return not (cells.str.contains(NUMBER) | cells.str.to_lowercase().is_in(MISSING)).all()


def _has_fractions(table: Table, column: int) -> bool:
    """Ids can be integers, but not fractional numbers."""
    cells = replace(table, frame=table.frame.head(_SAMPLE_ROW_COUNT)).get_text(column)
    cells = cells.filter(~cells.str.to_lowercase().is_in(MISSING))
    numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return not numbers.null_count() and (numbers != numbers.floor()).any()
