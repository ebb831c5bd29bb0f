"""Describes a prior's table for the documents: each row's citation, and the rows left unmatched."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from priorlens.binding import join
from priorlens.binding.row_lookup import RowNames
from priorlens.binding.source_table import SourceTable
from priorlens.core.numerics.rows import Array
from priorlens.io.table import Table
from priorlens.results.inputs import PriorMetadata

_MAX_LISTED_ROWS = 30
_MAX_LISTED_CITED_ROWS = 200
_MAX_LISTED_UNMATCHED_IDS = 20


def _find_citation_column(table: Table | None, text: str | None) -> int | None:
    """`text` names a column only if it equals the header, ignoring case."""
    if table and text and text.casefold() in (name.casefold() for name in table.header):
        return table.find_column(text)
    return None


def add_row_priors(
    metadata: PriorMetadata,
    source: SourceTable,
    names: RowNames,
    data_rows: Array,
    prior_rows: Array,
    describe_row: Callable[[int], PriorMetadata],
) -> PriorMetadata:
    """Lists each row's prior for a small table. `describe_row` takes an index into `data_rows`."""
    table = source.table
    columns = [_find_citation_column(table, text) for text in (metadata.source, metadata.rationale)]
    source_column, rationale_column = columns
    if table and source_column is not None:
        metadata = replace(metadata, source=None, source_column=table.header[source_column])
    if rationale_column is not None:
        metadata = replace(metadata, rationale=None)
    max_count = _MAX_LISTED_ROWS if columns == [None, None] else _MAX_LISTED_CITED_ROWS
    if table is None or len(data_rows) > max_count:
        return metadata
    texts = [None if column is None else table.get_text(column) for column in columns]
    rows: dict[str, PriorMetadata] = {}
    for index, (data_row, prior_row) in enumerate(zip(data_rows, prior_rows, strict=True)):
        citation, rationale = (
            None if column is None else column[int(prior_row)] or None for column in texts
        )
        name = names.get_display_name(int(data_row))
        name = names.items[int(data_row)] if name in rows else name
        rows[name] = replace(describe_row(index), source=citation, rationale=rationale)
    return replace(metadata, rows=rows)


def add_unmatched_rows(
    metadata: PriorMetadata, source: SourceTable, match: join.Match
) -> PriorMetadata:
    keys = match.right_keys
    if source.table is None or not len(keys):
        return metadata
    is_matched = np.zeros(len(keys), bool)
    is_matched[match.rows[match.rows >= 0]] = True
    unmatched = keys.filter(~is_matched).drop_nulls()
    if len(unmatched):  # a repeated id is matched through its first row
        unmatched = unmatched.filter(~unmatched.is_in(keys.filter(is_matched).implode()))
    return replace(
        metadata,
        unmatched=tuple(map(join.format_key, unmatched.head(_MAX_LISTED_UNMATCHED_IDS))),
        unmatched_count=len(unmatched) + source.table.skipped_row_count,
    )
