"""`by`: splits a table into one analysis for each value of a column."""

from dataclasses import replace

import polars as pl

from priorlens import limits
from priorlens.binding.input_files import InputFiles, RowGroup
from priorlens.binding.row_filters import normalize_text
from priorlens.binding.table_loader import load_source
from priorlens.errors import format_names
from priorlens.spec.blocks import TableBlock
from priorlens.spec.values import ValueOrColumn


def split_inputs(by: ValueOrColumn, data: TableBlock, inputs: InputFiles) -> list[InputFiles]:
    """Returns a view of `inputs` for each group: in numeric order, else in the table's order."""
    inputs = replace(inputs, table_cache={})
    if (table := load_source(data, inputs).table) is None:
        raise by.location.make_error("`by` needs `data` with a `table`", "Remove `by`.")
    column = table.find_column(by.text, by.location)
    cells = table.get_text(column).fill_null("")
    if len(blank_rows := (cells == "").arg_true()):
        raise table.get_location(blank_rows[0], column).make_error(
            f"`by` needs a value in every row, and {len(blank_rows):,} have none",
            "Fill in the column, or keep the other rows with `where`.",
        )
    values = cells.unique(maintain_order=True)
    if len(values) > limits.MAX_ANALYSES:
        raise by.location.make_error(
            f"`by` gives {len(values):,} analyses, more than the limit of {limits.MAX_ANALYSES:,}",
            "Name a column of groups, not of ids.",
            by.text,
        )
    if len(spellings := values.filter(normalize_text(values).is_duplicated())):
        raise by.location.make_error(
            f"{table.file} spells a group in several ways: {format_names(spellings)}",
            "Make the file consistent.",
            by.text,
        )
    if not (numbers := values.cast(pl.Float64, strict=False)).has_nulls():
        values = values.gather(numbers.arg_sort())
    return [replace(inputs, group=RowGroup(table.header[column], value)) for value in values]
