"""Loads a block's table: reads the file, applies `where`, and detects the adapter and the ids."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from priorlens.binding import join
from priorlens.binding.alleles import AlleleKeys, read_alleles
from priorlens.binding.exclusions import RowExclusions
from priorlens.binding.id_detection import find_id_columns, get_id_names, has_row_numbers
from priorlens.binding.input_files import InputFiles, RowGroup
from priorlens.binding.row_filters import apply_where, match_values
from priorlens.binding.source_table import SourceTable
from priorlens.binding.summary_rows import check_summary_rows
from priorlens.errors import SourceLocation
from priorlens.io import adapters
from priorlens.io.files import convert_frame, read_table
from priorlens.io.table import RECORD, Table, find_column_indices
from priorlens.spec.blocks import TableBlock
from priorlens.spec.tree import Frame
from priorlens.spec.values import ValueOrColumn


def load_source(
    block: TableBlock,
    inputs: InputFiles,
    id_width: int = 1,
    samples: list[str] | None = None,
    join_to: SourceTable | None = None,
    directed: bool = False,
) -> SourceTable:
    """`join_to` is the data whose ids this table will be matched to.

    `id_width` is the default number of id columns, and `samples` selects columns of a VCF.
    """
    if block.table is None:
        for key in block.get_specified_keys(("sheet", "where", "id")):
            raise block.location.make_error(
                f"`{key}` needs a `table` in the same block", f"Add the table, or remove `{key}`."
            )
        return SourceTable(block.location)
    path = None if isinstance(block.table, Frame) else inputs.resolve_path(block.table)
    if inputs.table_cache is None:
        table = _read_block_table(block, path, samples, join_to, directed)
    elif (cache_key := (block.table.location, tuple(samples or ()))) in inputs.table_cache:
        table = inputs.table_cache[cache_key]
    else:
        table = inputs.table_cache[cache_key] = _read_block_table(
            block, path, samples, None, directed
        )
    if not table.rows_read:
        raise block.table.location.make_error(
            f"{table.file} has no rows below its header", "Check the file."
        )
    if block.where:
        table = apply_where(table, block.where, block.location)
    check_summary_rows(table)
    adapter = adapters.detect_adapter(table.header, "samples" in table.metadata)
    group_columns = find_column_indices(table.header, inputs.group.column) if inputs.group else ()
    columns = []
    if id_width or block.id:
        data_id_names = join_to.id_columns if join_to else ()
        columns = find_id_columns(block, table, adapter, id_width, data_id_names, group_columns)
    # `verify` uses `has_inner_id` to explain changed ids.
    if not block.id and columns != list(range(len(columns))):
        table = replace(table, metadata={**table.metadata, "has_inner_id": True})
    signature = adapter.signature if adapter else ()
    table.used_columns.update(
        columns, *(find_column_indices(table.header, name) for name in signature)
    )
    if path and inputs.on_read:
        inputs.on_read(path, table)
    has_row_number_ids = not block.id and len(columns) == 1 and has_row_numbers(table, columns[0])
    table, is_group_absent = _restrict_to_group(table, inputs.group)
    if is_group_absent and join_to is None:
        raise block.location.make_error(
            f"no row of {table.file} is in the group {inputs.group and inputs.group.value!r}",
            "Add rows for every value of `by`, or remove that column from this table.",
        )
    ids = pl.DataFrame(
        {
            str(index): table.get_text(column).replace("", None)
            for index, column in enumerate(columns)
        }
    )
    if is_group_absent:  # null ids match no data row
        ids = ids.clear(ids.height)
    exclusions = RowExclusions.from_row_count(len(table))
    if table.short_records:
        exclusions = exclusions.exclude(
            table.frame[RECORD].is_in(table.short_records).to_numpy(),
            "the row has fewer cells than the header, so its values may have shifted",
        )
    return SourceTable(
        block.location,
        table,
        adapter,
        ids if columns else None,
        exclusions,
        tuple(table.header[column] for column in columns),
        has_row_number_ids=has_row_number_ids,
        is_group=inputs.group is not None,
        alleles=read_alleles(block, table) if isinstance(block, AlleleKeys) else None,
        has_specified_alleles=bool(block.get_specified_keys(["effect_allele"])),
        joined_data=join_to,
    )


def _restrict_to_group(table: Table, group: RowGroup | None) -> tuple[Table, bool]:
    """Also returns whether the group is absent from the table, which is then not filtered."""
    if group is None or not table.has_columns(group.column):
        return table, False
    value = ValueOrColumn(group.value, SourceLocation(table.file))
    mask = match_values(table, table.find_column(group.column), [value], allow_absent=True)
    return (table.filter_rows(mask), False) if mask.any() else (table, True)


def _read_block_table(
    block: TableBlock,
    path: Path | None,
    samples: list[str] | None,
    join_to: SourceTable | None,
    directed: bool,
) -> Table:
    if path is None:
        assert isinstance(block.table, Frame)
        return convert_frame(block.table.frame, block.table.location.key)

    def build_row_filter(header: tuple[str, ...]) -> pl.Expr | None:
        if join_to is None or join_to.ids is None or block.where or block.is_aggregated:
            return None
        names = get_id_names(block, header, adapters.detect_adapter(header), join_to.id_columns)
        indices = [find_column_indices(header, name) for name in names]
        if len(indices) != join_to.ids.width or not all(indices):
            return None
        columns = [pl.col(str(index)).str.strip_chars() for index, *_ in indices]
        return join.build_row_filter(columns, join_to.ids, join_to.id_columns, directed)

    names = {value.text for value in block.iterate_values() if value.number is None}
    hints = (
        names
        | set(block.where or ())
        | set(type(block).model_fields)
        | adapters.collect_header_hints()
    )
    return read_table(path, str(block.table), hints, block.sheet, samples, build_row_filter)
